"""What each beat says about its chord: several views of it, each a value for every pitch class."""

from dataclasses import dataclass

import numpy as np

from phasewalk.features.harmony import classes_between
from phasewalk.features.rows import shares_of
from phasewalk.music.bars import Bars, bars_near
from phasewalk.music.table import BEAT, Floats, Ints, Mask, Table

#: A note is looked at as a bass for this many spans at most, which bounds the memory.
LONGEST_BASS = 64
#: Above any pitch: the bass of a rest.
NO_BASS = 128


@dataclass(frozen=True)
class Beats:
    """Each array but `edges` has one entry for each felt beat.

    A long stretch in which no note starts or ends is one beat, so memory follows the notes.
    """

    #: The tick at which each beat starts, and then the end of the last.
    edges: Ints
    #: 0 at a bar line, 1 in the middle of a bar, and 2 on any other beat.
    places: Ints
    #: Ticks for which each pitch class sounds. Shape (beats, 12).
    sounding: Floats
    #: The lowest pitch, or `NO_BASS`.
    basses: Ints
    #: Whether three pitch classes or more sound as it starts.
    is_block: Mask
    #: Shape (beats, views, 12).
    views: Floats


def beats_of(notes: Table, bars: Bars) -> Beats:
    """`notes` are all the pitched notes that sound together, with times in ticks."""
    edges = np.append(eventful(notes, bars), bars.lines[-1])
    starts, lengths = edges[:-1], np.diff(edges)
    # Each beat in three parts: its first quarter, its second, and the rest.
    cuts = np.append((starts[:, None] + lengths[:, None] * [0, 1, 2] // 4).ravel(), edges[-1])
    parts = classes_between(notes, cuts).reshape(-1, 3, 12)
    lowest = _lowest(notes, cuts).reshape(-1, 3)
    sounding, basses = parts.sum(axis=1), lowest.min(axis=1)
    bar, half = bars.index(starts), bars.halves().searchsorted(starts, "right") - 1
    from_step, to_step = by_step(notes)
    passing = classes_between(notes[from_step & to_step], edges)
    leaping = classes_between(notes[~to_step], edges)
    held = (sounding / lengths[:, None]).clip(max=1)
    on_beat, bass = (parts[:, 0] > lengths[:, None] / 16) * 1.0, one_hot(basses)
    views = [
        *(held, np.sqrt(shares_of(sounding)), on_beat, parts[:, 2] > lengths[:, None] / 16),
        *((each / lengths[:, None]).clip(max=1) for each in (passing, leaping)),
        *(bass, one_hot(lowest[:, 0]), one_hot(least_of(half, basses))),
        one_hot(least_of(bar, basses)),
        *(np.sqrt(shares_of(total_of(group, sounding))) for group in (half, bar)),
        *(np.roll(view, by, axis=0) for view in (held, bass) for by in (1, -1)),
    ]
    places = np.where(bars.phase(starts) == 0, 0, np.where(np.diff(half, prepend=-1), 1, 2))
    return Beats(edges, places, sounding, basses, on_beat.sum(axis=1) >= 3, np.stack(views, axis=1))


def eventful(notes: Table, bars: Bars) -> Ints:
    """The beats of the first bar, and of those near a note's start or end."""
    near = bars_near(bars.index(np.concatenate([notes["start"], notes["end"]])))
    beats = bars.beats()
    return beats[np.isin(bars.index(beats), np.append(0, near))]


def _lowest(notes: Table, edges: Ints) -> Ints:
    """The lowest pitch that sounds for over a quarter of each span."""
    first = (edges.searchsorted(notes["start"], "right") - 1).clip(0, len(edges) - 2)
    counts = (edges[:-1].searchsorted(notes["end"]) - first).clip(0, LONGEST_BASS)
    note = np.repeat(np.arange(len(notes)), counts)
    span = first[note] + np.arange(len(note)) - np.repeat(counts.cumsum() - counts, counts)
    held = np.minimum(notes["end"][note], edges[span + 1])
    held = 4 * (held - np.maximum(notes["start"][note], edges[span])) > np.diff(edges)[span]
    lowest = np.full(len(edges) - 1, NO_BASS)
    np.minimum.at(lowest, span[held], notes["pitch"][note[held]])
    return lowest


def by_step(notes: Table) -> tuple[Mask, Mask]:
    """Whether each note starts as one a step away ends, and whether it ends as one starts."""
    starts, ends = (
        (notes[edge] + BEAT // 8) // (BEAT // 4) * 256 + notes["pitch"] for edge in ("start", "end")
    )
    steps = np.array([-2, -1, 1, 2])[:, None]
    return np.isin(starts + steps, ends).max(axis=0), np.isin(ends + steps, starts).max(axis=0)


def one_hot(pitches: Ints) -> Floats:
    return np.asarray(np.eye(12)[pitches % 12] * (pitches < NO_BASS)[:, None])


def least_of(groups: Ints, values: Ints) -> Ints:
    least = np.full(groups[-1] + 1, NO_BASS)
    np.minimum.at(least, groups, values)
    return least[groups]


def total_of(groups: Ints, rows: Floats) -> Floats:
    totals = np.zeros((groups[-1] + 1, 12))
    np.add.at(totals, groups, rows)
    return totals[groups]
