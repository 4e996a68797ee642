"""The grid that a clip was written or played to, and its groove: its timing offsets from that."""

from dataclasses import dataclass

import numpy as np

from phasewalk.music.bars import Bars
from phasewalk.music.table import BEAT, Ints

#: By steps in a quarter note, the plainest first.
NAMES = {2: "1/8", 4: "1/16", 3: "1/8 triplets", 6: "1/16 triplets", 8: "1/32", 12: "1/32 triplets"}
DIVISIONS = tuple(NAMES)
#: Timing errors below this say nothing about the grid.
TIMING_FLOOR = 0.012 * BEAT
#: A steady offset counts for this much of an error of its size.
GROOVE_COST = 0.5
SHARED_POSITION_COST = 3.0


@dataclass(frozen=True)
class Grid:
    """Equal steps from the first bar line, each played early or late by the groove."""

    bars: Bars
    step: int
    #: Ticks late, for each step of a felt beat.
    groove: Ints

    def snap(self, times: Ints) -> Ints:
        """The nearest grid position to each time."""
        first: int = self.bars.lines[0]
        return first + (times - first + self.step // 2) // self.step * self.step

    def offset(self, positions: Ints) -> Ints:
        """How many ticks late the clip plays at each of these grid positions."""
        return self.groove[self.bars.beat_phase(positions) // self.step]

    @property
    def name(self) -> str:
        return NAMES[BEAT // self.step]

    @property
    def swing(self) -> float:
        """The share of a pair of steps that the first takes: 0.5 is straight."""
        late = int(self.groove[1] - self.groove[0]) if BEAT // self.step in (2, 4) else 0
        return 0.5 + late / self.step / 2


def find_grid(onsets: Ints, bars: Bars) -> Grid:
    """The grid that describes the onsets of a clip's events most briefly."""
    # A triplet grid would miss the bar lines of 5/8 and the beats of 6/8.
    lengths = np.concatenate([np.diff(bars.lines), bars.pulses])
    fitting = [d for d in DIVISIONS if np.mean(lengths % (BEAT // d) == 0) > 0.9]
    tried: list[tuple[float, Grid]] = []
    for step in (BEAT // division for division in fitting or DIVISIONS):
        # A grid that would lose even with no error is not tried.
        if all(length > np.log(TIMING_FLOOR / step) for length, _ in tried):
            grid = _with_groove(onsets, bars, step)
            tried.append((_description_length(onsets, grid), grid))
    return min(tried, key=lambda each: each[0])[1]


def subdivided(grid: Grid, onsets: Ints, band: Grid | None) -> Grid:
    """Sixteenths for a clip in straight eighths, swung as on the `band`'s finer grid, if any."""
    # A written ornament may have a sixteenth or two already.
    errors = np.abs(onsets - grid.snap(onsets))[(onsets - grid.bars.lines[0]) % (BEAT // 4) > 0]
    if grid.step != BEAT // 2 or errors.max(initial=0) > BEAT // 16:
        return grid
    if band and BEAT // 4 % band.step:
        return grid
    groove = np.repeat(grid.groove, 2)
    groove[1::2] += round((band.swing - 0.5) * BEAT / 2) if band else 0
    return Grid(grid.bars, BEAT // 4, groove)


def _with_groove(onsets: Ints, bars: Bars, step: int) -> Grid:
    groove = np.zeros(bars.pulses.max() // step + 1, dtype=np.int64)
    positions = Grid(bars, step, groove).snap(onsets)
    places = bars.beat_phase(positions) // step
    for place in np.unique(places):
        # An offset that some note really has, so that it can be written at the file's resolution.
        offsets = np.sort((onsets - positions)[places == place])
        groove[place] = offsets[len(offsets) // 2]
    if step == BEAT // 4:
        # A sixteenth that the clip never plays swings as those that it does.
        played, odd = np.isin(np.arange(len(groove)), places), np.arange(len(groove)) % 2 == 1
        groove[odd & ~played] = groove[odd & played][:1].sum()
    return Grid(bars, step, groove)


def _description_length(onsets: Ints, grid: Grid) -> float:
    """A grid twice as fine must halve the timing error, or part attacks that shared a position."""
    if len(onsets) == 0:
        return 0.0
    positions = grid.snap(onsets)
    offsets = grid.offset(positions)
    # Each offset is fitted to one note exactly, which would flatter a fine grid.
    spare = max(len(positions) - len(np.unique(grid.bars.beat_phase(positions))), 1)
    error = (
        np.abs(onsets - positions - offsets).sum() / spare + GROOVE_COST * np.abs(offsets).mean()
    )
    shared = np.count_nonzero(np.diff(positions) == 0) / len(positions)
    return float(np.log((error + TIMING_FLOOR) / grid.step) + SHARED_POSITION_COST * shared)
