"""Pairs of successive moves, by which a listener might know a parent in a cross."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from phasewalk.features.events import event_numbers, run_starts
from phasewalk.features.grid import Grid
from phasewalk.features.repeats import INTERVAL_EDGES
from phasewalk.music.table import Table, in_order

Move = tuple[int, int]
Idiom = tuple[Move, Move]


def idioms(notes: Table, grids: Sequence[Grid], drums: bool) -> list[Idiom]:
    """A move is a gap with an interval class or, for drums, with the set of pads that it leads to.

    Each onset counts as lying on whichever of the grids explains it best.
    """
    if len(notes) == 0:
        return []
    notes = in_order(notes)
    firsts = run_starts(event_numbers(notes["start"]))
    onsets = notes["start"][firsts]
    lines = np.array([grid.snap(onsets) for grid in grids])
    errors = np.abs(onsets - lines - [grids[0].offset(lines[0]), *np.zeros_like(lines[1:])])
    gaps = np.diff(lines[errors.argmin(axis=0), np.arange(len(onsets))])
    if drums:
        kinds = np.bitwise_or.reduceat(1 << notes["pitch"] % 61, firsts)[1:]
    else:
        kinds = np.searchsorted(
            INTERVAL_EDGES, np.diff(np.maximum.reduceat(notes["pitch"], firsts))
        )
    return list(pairwise(zip(kinds.tolist(), gaps.tolist(), strict=True)))


def presence(cross: Sequence[Idiom], first: set[Idiom], second: set[Idiom]) -> float:
    """The share of a cross's idioms that only its less heard parent could have given it."""
    sides = [(idiom in first) - (idiom in second) for idiom in cross]
    return min(sides.count(1), sides.count(-1)) / max(len(cross), 1)
