"""Chimaera: a cross between the clip and its partners, brought to the clip's key and register."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from phasewalk.music.events import event_numbers, run_starts, skyline
from phasewalk.music.harmony import class_shares
from phasewalk.music.roles import ROLES
from phasewalk.music.table import BEAT, Floats, Ints, Table, in_order, joined, shifted
from phasewalk.music.voices import tops
from phasewalk.variation.lines import Line, reshaped
from phasewalk.variation.measures import Measures
from phasewalk.variation.method import LINES, TUNEFUL, Method, Move
from phasewalk.variation.parameters import AMOUNT
from phasewalk.variation.passage import Passage
from phasewalk.variation.published.flows import cross
from phasewalk.variation.published.parameters import ALIGN, CROSS, FLOW, LEVELS, WAVELET
from phasewalk.variation.reading import Reading


@dataclass(frozen=True)
class Donor:
    """A partner's notes, ready to stand among the passage's."""

    reading: Reading
    notes: Table
    lines: Ints
    #: False if only its rhythm can be used, as with drums for a melody.
    same_kind: bool


def splice(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    """Take the amount's share of the segments from a partner, where the seams fit best."""
    edges, donors = passage.derive(_segment_edges), passage.derive(_donors)
    own = passage.derive(_own_segments)
    count, amount = len(own), passage.settings[AMOUNT]
    quota = min(max(round(amount * count), 1), count if amount == 1 else max(count - 1, 1))
    drafts = []
    for _ in strengths:
        # Often the partner starts from its first bar, so that the two phrases run side by side.
        offset = int(rng.integers(64)) * (rng.random() < 0.6)
        turn = rng.permutation(count) % len(donors)
        theirs = [
            _borrowed(passage, donors[turn[n]], edges[n], edges[n + 1], offset)
            for n in range(count)
        ]
        cost = np.array([_seam(a, b) for a, b in zip(own, theirs, strict=True)])
        cost += rng.normal(0, 4, count)
        cost[0] += 100  # The clip is known by how it opens.
        taken = set(np.argsort(cost)[:quota].tolist())
        drafts.append(_assembled(passage, edges, theirs, taken))
    return drafts


def blend(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    """Keep the clip's rhythm, and mix its contour with a partner's."""
    donors = [donor for donor in passage.derive(_donors) if donor.reading.role != "drums"]
    if not donors:
        return []

    def shape(line: Line) -> Floats:
        ours, contours = line.pitches - line.pitches.mean(), []
        for mix in strengths:
            donor = donors[rng.integers(len(donors))]
            bars, heard = donor.reading.grid.bars, in_order(donor.reading.heard)
            start = bars.lines[rng.integers(len(bars))] - bars.lines[0]
            times = (line.times - passage.grid.bars.lines[0] + start) % np.ptp(bars.lines)
            onsets = donor.reading.grid.snap(
                heard["start"][run_starts(event_numbers(heard["start"]))]
            )
            theirs = skyline(heard)[
                np.searchsorted(onsets - bars.lines[0], times, side="right") - 1
            ]
            mixed = (1 - mix) * ours + mix * (theirs - theirs.mean())
            # Mixing two contours flattens them, so the mix gets its spread back.
            wanted = (1 - mix) * ours.std() + mix * theirs.std()
            contours.append(line.pitches.mean() + mixed * wanted / max(mixed.std(), 0.1))
        return np.array(contours)

    return reshaped(passage, len(strengths), shape)


def balance(passage: Passage, measures: Measures) -> float:
    return 0.3 * measures.harmony - abs(measures.change - 0.95 * passage.settings[AMOUNT])


def _segment_edges(passage: Passage) -> list[int]:
    """Bars; in a short clip half bars, or beats."""
    bars = passage.bars
    for starts in (bars.lines[:-1], bars.halves(), bars.beats()):
        inside = starts[(starts > passage.start) & (starts < passage.end)].tolist()
        if len(inside) >= 3:
            break
    return [passage.start, *inside, passage.end]


def _own_segments(passage: Passage) -> list[Table]:
    edges, lines = passage.derive(_segment_edges), passage.lines[passage.event]
    pitched = passage.role != "drums"
    return [_excerpt(passage.notes, lines, a, b, pitched) for a, b in pairwise(edges)]


def _excerpt(notes: Table, lines: Ints, start: int, end: int, pitched: bool) -> Table:
    """The notes of a stretch, cut at its end. A note held well into it is struck afresh."""
    held = pitched & (lines < start) & (notes["end"] >= start + min(BEAT, (end - start) // 2))
    excerpt = notes[held | ((lines >= start) & (lines < end))]
    excerpt["start"] = np.where(
        lines[held | ((lines >= start) & (lines < end))] < start, start, excerpt["start"]
    )
    excerpt["end"] = np.maximum(np.minimum(excerpt["end"], end), excerpt["start"] + 1)
    return excerpt


def _assembled(passage: Passage, edges: list[int], theirs: list[Table], taken: set[int]) -> Table:
    notes, lines = passage.notes, passage.lines[passage.event]
    pieces, start = [theirs[n] for n in sorted(taken)], edges[0]
    # The clip's own segments go in whole runs, so that only a seam cuts a note.
    for n in [*sorted(taken), len(theirs)]:
        last = n == len(theirs)
        if edges[n] > start:
            end = 1 << 40 if last else edges[n]
            begin = -(1 << 40) if start == edges[0] else start
            pieces.append(_excerpt(notes, lines, begin, end, passage.role != "drums"))
        start = start if last else edges[n + 1]
    return joined(pieces)


def _borrowed(passage: Passage, donor: Donor, start: int, end: int, offset: int) -> Table:
    """What the partner plays at this place in one of its bars. A shorter bar repeats."""
    ours, theirs = passage.grid.bars, donor.reading.grid.bars
    bar = int(ours.index(np.array([start]))[0])
    first, stop = theirs.lines[(bar + offset) % len(theirs) :][:2].tolist()
    near = slice(
        max(np.searchsorted(donor.lines, first) - 32, 0), np.searchsorted(donor.lines, stop)
    )
    pieces = []
    for line in range(int(ours.lines[bar]), end, stop - first):
        begin, finish = max(start - line, 0) + first, min(end - line + first, stop)
        if begin < finish:
            pitched = donor.reading.role != "drums"
            excerpt = _excerpt(donor.notes[near], donor.lines[near], begin, finish, pitched)
            pieces.append(shifted(excerpt, line - first))
    borrowed = _regridded(passage, donor, joined(pieces))
    return borrowed if donor.same_kind else _in_rhythm_of(passage, borrowed)


def _regridded(passage: Passage, donor: Donor, notes: Table) -> Table:
    """Move borrowed notes onto the clip's own grid and groove, unless both are straight."""
    grid, other = passage.grid, donor.reading.grid
    if (
        not grid.groove.any()
        and not other.groove.any()
        and (grid.step % other.step == 0 or other.step % grid.step == 0)
    ):
        return notes
    lines = (other if grid.step % other.step == 0 else grid).snap(notes["start"])
    on_grid = grid.snap(lines) == lines
    moved = shifted(notes, lines + grid.lean(lines) * on_grid - notes["start"])
    moved["end"] = np.maximum(np.minimum(moved["end"], notes["end"]), moved["start"] + 1)
    return moved


def _in_rhythm_of(passage: Passage, rhythm: Table) -> Table:
    """The clip's own events, struck where the given notes are."""
    if len(rhythm) == 0:
        return rhythm
    rhythm = in_order(rhythm)
    strikes = rhythm[run_starts(passage.grid.snap(rhythm["start"]))]
    sounding = np.maximum(
        np.searchsorted(passage.lines, passage.grid.snap(strikes["start"]), side="right") - 1, 0
    )
    strike, note = np.nonzero(sounding[:, None] == passage.event)
    struck = passage.notes[note]
    gap_ends = np.append(
        strikes["start"][1:], max(rhythm["end"].max(), strikes["start"][-1] + passage.grid.step)
    )
    struck["end"] = np.minimum(
        strikes["start"][strike] + struck["end"] - struck["start"], gap_ends[strike]
    )
    struck["start"] = strikes["start"][strike]
    return struck


def _seam(ours: Table, theirs: Table) -> float:
    """How far a borrowed segment starts and ends from where the clip's own did."""
    if len(theirs) == 0:
        return 50.0
    if len(ours) == 0:
        return 12.0
    return float(np.abs(ours["pitch"][[0, -1]] - theirs["pitch"][[0, -1]]).clip(max=12).sum()) / 2


def _donors(passage: Passage) -> list[Donor]:
    return [_donor(passage, partner) for partner in passage.partners]


def _donor(passage: Passage, partner: Reading) -> Donor:
    notes = in_order(partner.heard)
    events = event_numbers(notes["start"])
    lines = partner.grid.snap(notes["start"][run_starts(events)])[events]
    drums = (passage.role == "drums", partner.role == "drums")
    if all(drums):
        return Donor(partner, notes, lines, same_kind=True)
    if any(drums) or (passage.role not in LINES and partner.role in LINES):
        return Donor(partner, notes, lines, same_kind=False)
    if passage.role in LINES:
        voice = notes.copy()
        voice["pitch"] *= -1 if passage.role == "bass" else 1
        chosen = tops(voice, events, np.ones(len(notes), dtype=bool))
        notes, lines = notes[chosen], lines[chosen]
        if partner.role not in LINES:
            notes["end"][:-1] = np.minimum(notes["end"][:-1], notes["start"][1:])
    notes["pitch"] = _transposed(passage, notes)
    return Donor(partner, notes, lines, same_kind=True)


def _transposed(passage: Passage, notes: Table) -> Ints:
    """The partner's pitches, moved to match the clip's classes and height, then sieved."""
    allowed = np.flatnonzero(passage.palette.allowed)
    in_key = np.isin(np.arange(12), allowed % 12)
    shares, ours = class_shares(notes), passage.reading.heard["pitch"]
    middle = round(ours.mean() - notes["pitch"].mean())

    def fit(shift: int) -> float:
        pitches = notes["pitch"] + shift
        inside = np.mean((pitches >= allowed[0]) & (pitches <= allowed[-1]))
        return float(np.roll(shares, shift) @ (in_key + passage.palette.shares) + 0.5 * inside)

    pitches = notes["pitch"] + max(range(middle - 6, middle + 6), key=fit)
    # The nearest allowed pitch, but an octave of the same class before a far-off neighbour.
    distance = np.abs(np.arange(-64, 192)[:, None] - allowed)
    nearest = allowed[np.where(distance % 12 == 0, distance / 5, distance).argmin(axis=1)]
    return np.asarray(nearest[np.clip(pitches + 64, 0, 255)])


CHIMAERA = Method(
    "chimaera",
    "A cross with a second clip",
    "the second clip's share",
    (Move(splice, ROLES), Move(blend, TUNEFUL, last_resort=True)),
    merit=balance,
    partner="notes",
    published=cross,
    published_parameters=(CROSS, ALIGN, *FLOW, WAVELET, LEVELS),
)
