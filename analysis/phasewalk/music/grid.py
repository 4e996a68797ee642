"""The grid that a clip was written or played to, and its groove: how it leans off that grid."""

from dataclasses import dataclass

import numpy as np

from phasewalk.music.bars import Bars
from phasewalk.music.table import BEAT, Ints

DIVISIONS = (2, 4, 3, 6, 8, 12)
#: Timing errors below this say nothing about the grid.
TIMING_FLOOR = 0.012 * BEAT
#: A steady lean counts for this much of an error of its size.
GROOVE_COST = 0.5
SHARED_LINE_COST = 3.0


@dataclass(frozen=True)
class Grid:
    """Equal steps from the first bar line, each played early or late by the groove."""

    bars: Bars
    step: int
    #: Ticks late, for each step of a felt beat.
    groove: Ints

    def snap(self, times: Ints) -> Ints:
        """The nearest grid line to each time."""
        first: int = self.bars.lines[0]
        return first + (times - first + self.step // 2) // self.step * self.step

    def lean(self, lines: Ints) -> Ints:
        """How late the clip plays on each of these grid lines."""
        return self.groove[self.bars.beat_phase(lines) // self.step]


def find_grid(onsets: Ints, bars: Bars) -> Grid:
    """The grid that describes the onsets of a clip's events most briefly."""
    # A triplet grid would miss the bar lines of 5/8 and the beats of 6/8.
    lengths = np.concatenate([np.diff(bars.lines), bars.pulses])
    fitting = [d for d in DIVISIONS if np.mean(lengths % (BEAT // d) == 0) > 0.9]
    grids = [_with_groove(onsets, bars, BEAT // division) for division in fitting or DIVISIONS]
    return min(grids, key=lambda grid: _description_length(onsets, grid))


def _with_groove(onsets: Ints, bars: Bars, step: int) -> Grid:
    groove = np.zeros(bars.pulses.max() // step + 1, dtype=np.int64)
    lines = Grid(bars, step, groove).snap(onsets)
    places = bars.beat_phase(lines) // step
    for place in np.unique(places):
        # A lean that some note really has, so that it can be written at the file's resolution.
        leans = np.sort((onsets - lines)[places == place])
        groove[place] = leans[len(leans) // 2]
    return Grid(bars, step, groove)


def _description_length(onsets: Ints, grid: Grid) -> float:
    """A grid twice as fine must halve the timing error, or part attacks that shared a line."""
    if len(onsets) == 0:
        return 0.0
    lines = grid.snap(onsets)
    leans = grid.lean(lines)
    # Each lean is fitted to one note exactly, which would flatter a fine grid.
    spare = max(len(lines) - len(np.unique(grid.bars.beat_phase(lines))), 1)
    error = np.abs(onsets - lines - leans).sum() / spare + GROOVE_COST * np.abs(leans).mean()
    shared = np.count_nonzero(np.diff(lines) == 0) / len(lines)
    return float(np.log((error + TIMING_FLOOR) / grid.step) + SHARED_LINE_COST * shared)
