"""Where a clip is cut into passages, and how boldly each is varied."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from phasewalk.features.events import event_numbers, run_starts
from phasewalk.features.listening import ClipAnalysis
from phasewalk.music.bars import Bars
from phasewalk.music.table import Ints, Table, Ticks
from phasewalk.variation.target import Directions, Target

#: Operators compare every note of a passage with every other, so passages stay this small.
#: That is sixteen bars and a pickup.
MOST_NOTES, MOST_BARS = 300, 17
#: Times the amount, for each time round a loop. These are added in the second half of every two,
#: four and eight laps.
BANDS = (1.05, 0.45, 0.3)
MOST_PASSES = 16
#: Shorter loops are varied this many bars at a time, in a take with room for two such phrases.
PHRASE_BARS = 4


class Stretch(NamedTuple):
    """A passage's notes and their grid positions, before the rest is known."""

    notes: Table
    positions: Ints
    start: Ticks
    end: Ticks
    #: Multiplies the amount.
    boldness: float = 1.0
    #: What a method's stage puts in place of the user's directions, where they are 0.
    directions: Directions | None = None
    ends_phrase: bool | None = None


def in_laps(clip: ClipAnalysis, target: Target, period: Ticks) -> list[Stretch]:
    """With no notes yet. A clip is cut at its scopes and, if it repeats, every `period` ticks."""
    lines, pieces = clip.grid.bars.lines, list[Stretch]()
    if period and len(lines) > 2 * PHRASE_BARS:
        period *= max(int(lines[PHRASE_BARS] - lines[0]) // period, 1)
    seams = np.arange(clip.start + period, clip.end, period) if period else lines[:0]
    seams = seams[len(seams) // MOST_PASSES :: len(seams) // MOST_PASSES + 1]
    for start, end in target.scopes or [(clip.start, clip.end)]:
        edges = [start, *seams[(seams > start) & (seams < end)].tolist(), end]
        for lap, edge in enumerate(pairwise(edges)):
            piece = Stretch(clip.heard[:0], lines[:0], *edge)
            if len(edges) > 2:
                # The last lap ends a phrase, however many there are.
                place = lap | (lap == len(edges) - 2)
                boldness = sum(band for n, band in enumerate(BANDS) if place >> n & 1)
                piece = piece._replace(
                    boldness=boldness or BANDS[-1] * (lap > 0), ends_phrase=bool(place & 1)
                )
            pieces.append(piece)
    return pieces


def staged(clip: ClipAnalysis, target: Target, stages: list[Directions]) -> list[Stretch]:
    """With no notes yet. Stages change at bar lines or, in a short clip, on beats."""
    bars, pieces = clip.grid.bars, list[Stretch]()
    for start, end in target.scopes or [(clip.start, clip.end)]:
        choices = [c[(c > start) & (c < end)].tolist() for c in (bars.lines, bars.beats())]
        cuts = [start, *next((c for c in choices if len(c) >= len(stages) - 1), choices[-1]), end]
        edges = [cuts[n * (len(cuts) - 1) // len(stages)] for n in range(len(stages) + 1)]
        pieces += [
            Stretch(clip.heard[:0], bars.lines[:0], first, last, directions=directions)
            for (first, last), directions in zip(pairwise(edges), stages, strict=True)
            if last > first
        ]
    return pieces


def stretches(clip: ClipAnalysis, notes: Table, pieces: list[Stretch]) -> Iterator[Stretch]:
    """The pieces with their notes, each small enough to search."""
    events = event_numbers(notes["start"])
    positions = clip.fine_grid.snap(notes["start"][run_starts(events)])[events]
    firsts = [
        0,
        *positions.searchsorted([piece.start for piece in pieces[1:]]).tolist(),
        len(notes),
    ]
    for piece, part in zip(pieces, map(slice, firsts, firsts[1:]), strict=True):
        yield from _halved(
            piece._replace(notes=notes[part], positions=positions[part]), clip.grid.bars
        )


def _halved(whole: Stretch, bars: Bars) -> Iterator[Stretch]:
    """Halve a stretch at bar lines until it is small enough, leaving out silence."""
    notes, positions, start, end = whole[:4]
    if len(notes) == 0:
        return
    first, last = bars.index(np.array([start, end - 1])).tolist()
    if last - first < MOST_BARS and len(notes) <= MOST_NOTES:
        yield whole
        return
    if last > first:
        seam = int(bars.lines[first + (1 << (last - first).bit_length() - 1)])
        middle = int(positions.searchsorted(seam))
    else:
        middle = len(notes) // 2
        seam = min(max(int(positions[middle]), start), end)
    halves = (
        (slice(middle), start, max(seam, start + 1)),
        (slice(middle, None), min(seam, end - 1), end),
    )
    for part, first, last in halves:
        half = whole._replace(notes=notes[part], positions=positions[part], start=first, end=last)
        yield from _halved(half, bars)
