"""How a take compares with its source."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import filterfalse
from operator import sub

import numpy as np

from phasewalk.features.grid import Grid
from phasewalk.features.harmony import classes_between
from phasewalk.features.repeats import INTERVAL_EDGES
from phasewalk.features.rows import unit_rows
from phasewalk.features.voices import skyline
from phasewalk.music.table import Floats, Ints, Table, TickNote

#: Added to a mean interval, so that a line on one pitch has a ratio.
FLAT = 0.25


def change(
    source: Collection[TickNote], take: Collection[TickNote], grid: Grid, *, pitched: bool
) -> float:
    """1 - F1 over (grid step, pitch), from 0 to 1.

    The grid is the source's, with its groove taken out. A note that stays on its step is unchanged,
    and a pitched one moved only by octaves counts half. Lengths and velocities do not count.
    """
    origin, step = int(grid.bars.lines[0]) - grid.step // 2, grid.step
    own, balance = frozenset(source), defaultdict[tuple[int, int], int](int)
    for notes, sign in ((own.difference(take), 1), (filterfalse(own.__contains__, take), -1)):
        for start, pitch, _, _, _, _ in notes:
            balance[(start - origin) // step, pitch] += sign
    differing = float(sum(map(abs, balance.values())))
    if pitched:
        classes = defaultdict[tuple[int, int], int](int)
        for (position, pitch), count in balance.items():
            classes[position, pitch % 12] += count
        differing = (differing + sum(map(abs, classes.values()))) / 2
    return differing / max(len(source) + len(take), 1)


def mean_leap(pitches: Sequence[int]) -> float:
    """The mean interval in semitones, plus `FLAT`."""
    return sum(map(abs, map(sub, pitches[1:], pitches))) / max(len(pitches) - 1, 1) + FLAT


def likeness(source: Table, take: Table, bar_lines: Ints) -> dict[str, float]:
    """Motion, harmony and leap. Both tables must have notes.

    - Motion: the overlap of the top lines' histograms of interval pairs. Intervals are classed as
      0, 1-2, 3-4, 5-7 or 8 and more semitones, up or down.
    - Harmony: the mean cosine of each bar's pitch-class lengths, over the bars where either sounds.
    - Leap: the top line's mean interval over the source's, with `FLAT` added to each.
    """
    tops = [skyline(notes)["pitch"] for notes in (source, take)]
    own, other = map(_interval_pairs, tops)
    before, after = (unit_rows(classes_between(notes, bar_lines)) for notes in (source, take))
    sounding = np.count_nonzero(before.any(axis=1) | after.any(axis=1))
    return {
        "motion": float(np.minimum(own, other).sum()) if own.any() else 1.0,
        "harmony": float((before * after).sum() / max(sounding, 1)),
        "leap": mean_leap(tops[1].tolist()) / mean_leap(tops[0].tolist()),
    }


def _interval_pairs(pitches: Ints) -> Floats:
    kinds = np.searchsorted(INTERVAL_EDGES, np.diff(pitches))
    return np.bincount(9 * kinds[:-1] + kinds[1:], minlength=81) / max(len(kinds) - 1, 1)
