"""The single lines in a passage, and new pitches for them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from phasewalk.dynamics.wavelets import loop_bands
from phasewalk.music.events import TOGETHER
from phasewalk.music.harmony import CLASHES
from phasewalk.music.table import Floats, Ints, Table, among, with_column
from phasewalk.music.voices import tops
from phasewalk.variation.passage import Passage
from phasewalk.variation.sieve import note_sieves, overlaps


@dataclass(frozen=True)
class Line:
    """One voice. Every array has an entry for each of its notes."""

    #: Indexes into the passage's notes.
    index: Ints
    pitches: Floats
    #: Grid lines, and the gap from each to the next round the loop.
    times: Ints
    gaps: Ints
    #: The mean pitch of the note's bar.
    centres: Floats
    #: The first note of the line that plays the same part in the same figure.
    model: Ints

    def __len__(self) -> int:
        return len(self.index)


#: Gives a line one free contour for each strength. Shape (strengths, notes).
Shaper = Callable[[Line], Floats]


def lines_of(passage: Passage) -> list[Line]:
    """A melody or bass is one line; chords have their top; a piano has a tune and a figuration."""
    notes, event = passage.notes, passage.event
    leading = passage.leaders == np.arange(len(notes))
    if passage.role == "piano":
        voices = [tops(notes, event, leading & side) for side in (passage.tune, ~passage.tune)]
    else:
        voices = [tops(notes, event, leading)]
    return [_line(passage, index) for index in voices if len(index) >= 2]


def reshaped(passage: Passage, count: int, shape: Shaper) -> list[Table]:
    """`count` drafts, with each line's contour from `shape` fitted to the sieves."""
    own = passage.notes["pitch"]
    sieves = passage.derive(note_sieves)
    pitches = np.tile(own, (count, 1))
    for line in passage.derive(lines_of):
        fitted = sieves.fit(line.index, shape(line))
        # A figure that repeats changes alike, as far as each bar's harmony lets it.
        fitted = sieves.fit(line.index, fitted[:, line.model].astype(np.float64))
        # The ends stay, so that the line still joins what comes before and after it.
        ends = among(line.model, line.model[[0, -1] if len(line) > 4 else [0]])
        pitches[:, line.index[~ends]] = fitted[:, ~ends]
    pitches = own + (pitches - own)[:, passage.leaders]
    _part_colliding(passage, pitches)
    return with_column(passage.notes, "pitch", pitches)


def bands_of(series: Floats) -> Floats:
    return loop_bands(series, max(1, len(series).bit_length() - 3))


def scaled_detail(series: Floats, gains: Floats, rng: np.random.Generator) -> Floats:
    """For each gain g, the finest detail times 1 + g and the rest times 1 + g / 2.

    The gain drifts along the series, differently each time, or all takes would be the same.
    """
    bands = bands_of(series)
    detail = bands[-1] + bands[1:-1].sum(axis=0) / 2
    cycles = rng.integers(1, 4, (len(gains), 1)) * np.arange(len(series)) / len(series)
    drift = 1 + 0.5 * np.sin(2 * np.pi * (cycles + rng.random((len(gains), 1))))
    return np.asarray(series + np.maximum(gains[:, None] * drift, -1) * detail)


def _line(passage: Passage, index: Ints) -> Line:
    pitches = passage.notes["pitch"][index]
    times, bar = passage.lines[passage.event[index]], passage.bar[index]
    gaps = np.diff(times, append=times[0] + passage.end - passage.start)
    centres = np.bincount(bar, pitches)[bar] / np.bincount(bar)[bar]
    halves = passage.bars.halves()
    place = times - halves[np.maximum(np.searchsorted(halves, times, side="right") - 1, 0)]
    figures = np.column_stack([place, gaps, pitches, np.roll(pitches, 1), np.roll(pitches, -1)])
    first: dict[tuple[int, ...], int] = {}
    model = [first.setdefault(tuple(figure), n) for n, figure in enumerate(figures.tolist())]
    return Line(index, pitches.astype(np.float64), times, gaps, centres, np.array(model))


def _simultaneous(passage: Passage) -> tuple[Ints, Ints]:
    ringing = passage.reading.ringing(passage.notes)
    apart = passage.leaders[:, None] != passage.leaders
    first, second = np.nonzero(np.triu((overlaps(ringing, ringing) > TOGETHER) & apart))
    return first, second


def _part_colliding(passage: Passage, pitches: Ints) -> None:
    """Each note was sieved against the others as they were. If two collide, the lower goes back."""
    own, (a, b) = passage.notes["pitch"], passage.derive(_simultaneous)
    moved = pitches != own
    clashing = CLASHES[pitches[:, a] % 12, pitches[:, b] % 12] > CLASHES[own[a] % 12, own[b] % 12]
    crossing = np.sign(pitches[:, a] - pitches[:, b]) != np.sign(own[a] - own[b])
    held = passage.notes["end"][a] > passage.notes["start"][b] + TOGETHER
    draft, pair = np.nonzero(moved[:, a] & moved[:, b] & (clashing | (crossing & held)))
    back = np.zeros_like(moved)
    back[draft, passage.leaders[np.where(own[a] < own[b], a, b)[pair]]] = True
    np.copyto(pitches, own, where=back[:, passage.leaders])
