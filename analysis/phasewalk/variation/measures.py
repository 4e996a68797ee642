"""How a draft compares with its source."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phasewalk.music.events import skyline
from phasewalk.music.grid import Grid
from phasewalk.music.harmony import classes_between
from phasewalk.music.table import Floats, Ints, Table

#: Intervals fall in nine classes: 0, and 1-2, 3-4, 5-7 and 8 or more semitones each way.
INTERVAL_EDGES = np.array([-7.5, -4.5, -2.5, -0.5, 0.5, 2.5, 4.5, 7.5])
#: Added to leaps and spreads, so that a line on one pitch has a ratio.
FLAT = 0.25


@dataclass(frozen=True)
class Measures:
    #: 1 - F1 over pitches on grid steps. A note moved by octaves counts half.
    change: float
    #: The overlap of the two histograms of interval pairs, from 0 to 1.
    motion: float
    #: The mean cosine of each bar's pitch-class lengths.
    harmony: float
    #: The mean interval and the spread of pitches, over the source's.
    leap: float
    spread: float


@dataclass(frozen=True)
class Profile:
    """A table of notes, in order, as the measures see it."""

    notes: Table
    grid: Grid
    #: The bar lines between which harmony is compared.
    bar_lines: Ints
    drums: bool

    @cached_property
    def lines(self) -> Ints:
        return self.grid.snap(self.notes["start"])

    @cached_property
    def keys(self) -> list[int]:
        """Step and pitch in one number."""
        steps = self.lines // self.grid.step
        return list((steps * 128 + self.notes["pitch"]).tolist())

    @cached_property
    def straight(self) -> list[int]:
        """Onsets with the groove taken out."""
        return list((self.notes["start"] - self.grid.lean(self.lines)).tolist())

    @cached_property
    def top(self) -> Ints:
        return skyline(self.notes)

    @cached_property
    def intervals(self) -> Ints:
        return self.top[1:] - self.top[:-1]

    @cached_property
    def moves(self) -> Floats:
        kinds = np.searchsorted(INTERVAL_EDGES, self.intervals)
        return np.bincount(kinds[:-1] * 9 + kinds[1:], minlength=81) / max(len(kinds) - 1, 1)

    @cached_property
    def leap(self) -> float:
        return float(np.abs(self.intervals).sum() / max(len(self.intervals), 1)) + FLAT

    @cached_property
    def spread(self) -> float:
        return float(self.top.std()) + FLAT

    @cached_property
    def harmony(self) -> Floats:
        """A unit vector of pitch classes for each bar, or zeros for a silent one."""
        lengths = classes_between(self.notes, self.bar_lines)
        return np.asarray(lengths / np.maximum(np.sqrt((lengths**2).sum(axis=1))[:, None], 1e-9))

    def of(self, notes: Table) -> "Profile":
        """The profile of other notes on the same grid."""
        return Profile(notes, self.grid, self.bar_lines, self.drums)


def unmatched(source: Profile, draft: Profile) -> tuple[list[float], list[float]]:
    """For each note of the two, how far it lacks a match in the other: 0, a half or 1."""
    missing, extra = [1.0] * len(source.keys), [1.0] * len(draft.keys)
    waiting: dict[int, list[int]] = {}
    for index, key in enumerate(source.keys):
        waiting.setdefault(key, []).append(index)
    left = []
    for index, key in enumerate(draft.keys):
        if waiting.get(key):
            missing[waiting[key].pop()] = extra[index] = 0.0
        else:
            left.append(index)
    for index in left:
        key = draft.keys[index]
        # Less than a step late is the same note, even if it rounds to the next line.
        for near in (key - 128, key + 128):
            if waiting.get(near) and (
                abs(draft.straight[index] - source.straight[waiting[near][-1]])
                < source.grid.step - 1
            ):
                missing[waiting[near].pop()] = extra[index] = 0.0
                break
    for index in [] if source.drums else left:
        key = draft.keys[index]
        for octave in (key - 12, key + 12, key - 24, key + 24, key - 36, key + 36):
            if extra[index] == 1 and waiting.get(octave) and octave // 128 == key // 128:
                missing[waiting[octave].pop()] = extra[index] = 0.5
    return missing, extra


def change(source: Profile, draft: Profile) -> float:
    missing, extra = unmatched(source, draft)
    return (sum(missing) + sum(extra)) / max(len(missing) + len(extra), 1)


def measure(source: Profile, draft: Profile) -> Measures:
    """Neither may be empty."""
    sounding = np.count_nonzero(source.harmony.any(axis=1) | draft.harmony.any(axis=1))
    return Measures(
        change(source, draft),
        float(np.minimum(source.moves, draft.moves).sum()) if source.moves.any() else 1.0,
        float((source.harmony * draft.harmony).sum()) / max(int(sounding), 1),
        draft.leap / source.leap,
        draft.spread / source.spread,
    )


def copy(source: Profile, draft: Profile) -> float:
    """The best F1 of the draft against the source, started anywhere in the loop and in any key."""
    length = source.bar_lines[-1] - source.bar_lines[0]
    shifts = (draft.lines[:, None] - source.lines) % length
    intervals = draft.notes["pitch"][:, None] - source.notes["pitch"]
    pairs = shifts[intervals == 0] if source.drums else shifts * 256 + intervals
    best = np.unique(pairs, return_counts=True)[1].max(initial=0)
    return min(1.0, 2 * int(best) / (len(source.notes) + len(draft.notes)))
