"""A second clip's notes, made ready to stand among a passage's: in its key, register and feel."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from phasewalk.dynamics.paths import cheapest_path
from phasewalk.music.events import event_numbers, run_starts
from phasewalk.music.harmony import class_shares
from phasewalk.music.roles import Role
from phasewalk.music.table import BEAT, Ints, Table, in_order, joined, shifted
from phasewalk.music.voices import tops
from phasewalk.variation.measures import INTERVAL_EDGES
from phasewalk.variation.method import LINES
from phasewalk.variation.passage import Passage
from phasewalk.variation.reading import Palette, Reading

#: How many of the best transpositions are tried, and how much worse than the best one may fit.
KEYS_TRIED, KEY_SLACK = 3, 0.15
#: How many notes before a bar may still be held in it.
LOOK_BACK = 32
#: What giving a borrowed note another pitch class costs, where bending one of its moves costs 1.
NEW_CLASS = 0.3
#: What moving a whole figure to another degree costs, and what it costs for each note.
NEW_DEGREE, NEW_DEGREE_EACH = 0.8, 0.1


@dataclass(frozen=True)
class Donor:
    reading: Reading
    #: Quantised to its own grid.
    notes: Table
    #: Semitones that bring it to the passage's key, the best first.
    shifts: tuple[int, ...]
    #: False if only its rhythm can be used, as with drums for a melody.
    same_kind: bool


def donors_of(passage: Passage) -> list[Donor]:
    return [_donor(passage.role, passage.palette, partner) for partner in passage.partners]


def excerpt(notes: Table, lines: Ints, start: int, end: int, pitched: bool) -> Table:
    """The notes of a stretch, cut at its end. A note held well into it is struck afresh."""
    held = pitched & (lines < start) & (notes["end"] >= start + min(BEAT, (end - start) // 2))
    chosen = held | ((lines >= start) & (lines < end))
    part = notes[chosen]
    part["start"][held[chosen]] = start
    part["end"] = np.maximum(np.minimum(part["end"], end), part["start"] + 1)
    return part


def borrowed(
    passage: Passage, donor: Donor, start: int, end: int, offset: int, shift: int
) -> Table:
    """What the donor plays at this place in the bar, `offset` bars on. A shorter bar repeats."""
    ours, theirs, lines = passage.grid.bars, donor.reading.grid.bars, donor.notes["start"]
    bar = int(ours.index(np.array([start]))[0])
    first, stop = theirs.lines[(bar + offset) % len(theirs) :][:2].tolist()
    near = slice(max(np.searchsorted(lines, first) - LOOK_BACK, 0), np.searchsorted(lines, stop))
    pieces = [donor.notes[:0]]
    for line in range(int(ours.lines[bar]), end, stop - first):
        begin, finish = max(start - line, 0) + first, min(end - line + first, stop)
        if begin < finish:
            part = excerpt(
                donor.notes[near], lines[near], begin, finish, donor.reading.role != "drums"
            )
            pieces.append(shifted(part, line - first))
    notes = joined(pieces)
    if len(notes) == 0:
        return notes
    # Where the two grids meet, the borrowed notes take on the clip's groove.
    on_grid = passage.grid.snap(notes["start"]) == notes["start"]
    notes["start"] += passage.grid.lean(passage.grid.snap(notes["start"])) * on_grid
    notes["end"] = np.maximum(notes["end"], notes["start"] + 1)
    if not donor.same_kind:
        return _in_rhythm_of(passage, in_order(notes), end)
    if passage.role != "drums":
        notes["pitch"] = _placed(passage, notes["pitch"] + shift)
    return notes


def lineage(reading: Reading, take: Table) -> tuple[str, ...]:
    """Each bar's parents: A for the clip itself, then B, C and so on for the partners' clips.

    A bar of the clip's own notes in a partner's rhythm or contour is "A+".
    """
    grid, bars = reading.grid, reading.grid.bars
    own = reading.table.take(take["origin"] * (take["parent"] == 0))
    lines = grid.snap(take["start"])
    # A held note that is struck afresh after a seam is still the clip's own.
    moved = (
        (take["start"] < own["start"])
        | (take["start"] >= own["end"])
        | (take["pitch"] != own["pitch"])
    )
    names: list[set[str]] = [set() for _ in range(len(bars))]
    for bar, parent, mixed in zip(
        bars.index(lines).tolist(), take["parent"].tolist(), moved.tolist(), strict=True
    ):
        names[bar].add(chr(ord("A") + min(parent, 25)) + "+" * (mixed and not parent))
    return tuple("".join(sorted(bar - {"A"} if "A+" in bar else bar)) or "-" for bar in names)


@lru_cache(maxsize=4)
def _donor(role: Role, palette: Palette, partner: Reading) -> Donor:
    """Remembered, since every passage of a long clip asks for the same."""
    notes = partner.heard
    events = event_numbers(notes["start"])
    lines = partner.grid.snap(notes["start"][run_starts(events)])[events]
    notes = shifted(notes, lines - notes["start"])
    drums = (role == "drums", partner.role == "drums")
    if any(drums) or (role not in LINES and partner.role in LINES):
        return Donor(partner, notes, (0,), same_kind=all(drums))
    if role in LINES:
        heights = notes.copy()
        heights["pitch"] *= -1 if role == "bass" else 1
        notes = notes[tops(heights, lines, np.ones(len(notes), dtype=bool))]
        # A line stays a line, however long the partner held its notes.
        notes["end"][:-1] = np.minimum(notes["end"][:-1], notes["start"][1:])
    in_key = np.isin(np.arange(12), np.flatnonzero(palette.allowed) % 12)
    shares, weights = class_shares(notes), in_key + palette.shares
    fits = {shift: float(np.roll(shares, shift) @ weights) for shift in range(-5, 7)}
    best = sorted(fits, key=lambda shift: -fits[shift])[:KEYS_TRIED]
    return Donor(
        partner, notes, tuple(s for s in best if fits[s] > fits[best[0]] - KEY_SLACK), True
    )


def _nearest_allowed(passage: Passage) -> Ints:
    """For pitches from -128 up: the nearest allowed, but an octave before a far-off neighbour."""
    allowed = np.flatnonzero(passage.palette.allowed)
    distance = np.abs(np.arange(-128, 256)[:, None] - allowed)
    return np.asarray(allowed[np.where(distance % 12 == 0, distance / 5, distance).argmin(axis=1)])


def _placed(passage: Passage, pitches: Ints) -> Ints:
    """In the key and register, wherever the figure has to be bent least.

    Another octave is free. Another degree loses the partner's harmony, so it must save more.
    """
    moves = np.arange(-17, 18)[:, None]
    placed = pitches + 12 * round((passage.notes["pitch"].mean() - pitches.mean()) / 12) + moves
    fitted = passage.derive(_nearest_allowed)[np.clip(placed + 128, 0, 383)]
    kinds = np.searchsorted(INTERVAL_EDGES, np.diff(fitted))
    bent = (kinds != np.searchsorted(INTERVAL_EDGES, np.diff(pitches))).sum(axis=1)
    cost = (
        bent
        + NEW_CLASS * (fitted != placed).sum(axis=1)
        + (moves[:, 0] % 12 > 0) * (NEW_DEGREE + NEW_DEGREE_EACH * len(pitches))
    )
    best = (cost + np.abs(moves[:, 0]) / 100).argmin()
    line = bent[best] and passage.role in LINES
    return _unbent(passage, fitted[best], pitches) if line else np.asarray(fitted[best])


def _unbent(passage: Passage, fitted: Ints, model: Ints) -> Ints:
    """A line too wide for the register, with single notes moved to get its model's shape back."""
    allowed = np.flatnonzero(passage.palette.allowed)
    kinds = np.searchsorted(INTERVAL_EDGES, allowed - allowed[:, None])
    # An octave that becomes a fifth is bent less than one that becomes a repeated note.
    bends = np.sqrt(np.abs(kinds - np.searchsorted(INTERVAL_EDGES, np.diff(model))[:, None, None]))
    moves = np.abs(allowed - fitted[:, None])
    return allowed[cheapest_path(NEW_CLASS * (moves % 12 > 0) + moves / 100, bends)]


def _in_rhythm_of(passage: Passage, rhythm: Table, end: int) -> Table:
    """The clip's own events, struck where the given notes are."""
    strikes = np.unique(rhythm["start"])
    sounding = np.searchsorted(passage.lines, passage.grid.snap(strikes), side="right") - 1
    strike, note = np.nonzero(np.maximum(sounding, 0)[:, None] == passage.event)
    struck = shifted(passage.notes[note], strikes[strike] - passage.notes["start"][note])
    struck["end"] = np.minimum(
        struck["end"], np.append(strikes[1:], max(end, strikes[-1] + 1))[strike]
    )
    return struck
