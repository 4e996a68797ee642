"""How drafts compare with their source. All the drafts of a round are measured at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phasewalk.music.events import TOGETHER, run_starts
from phasewalk.music.grid import Grid
from phasewalk.music.table import FAR, Floats, Ints, Table, joined

#: Intervals fall in nine classes: 0, and 1-2, 3-4, 5-7 and 8 or more semitones each way.
INTERVAL_EDGES = np.array([-7.5, -4.5, -2.5, -0.5, 0.5, 2.5, 4.5, 7.5])
#: Added to leaps and spreads, so that a line on one pitch has a ratio.
FLAT = 0.25
#: A key packs a note's step, its pitch, and how many notes nearer the line have both the same.
TWINS = 64
STEP_KEY = 256 * TWINS
#: Where else a note may find its match: less than a step off, though rounded to the next line;
#: then in other octaves.
NEAR_MISSES = np.array([-STEP_KEY, STEP_KEY, *(12 * TWINS * n for n in (-1, 1, -2, 2))])


@dataclass(frozen=True)
class Batch:
    """Tables laid end to end, each in order."""

    notes: Table
    #: The table that each note belongs to.
    owner: Ints
    count: int

    def total(self, values: Floats | None = None, owner: Ints | None = None) -> Floats:
        """The sum of the values, or the number of notes, for each table."""
        owners = self.owner if owner is None else owner
        return np.bincount(owners, values, self.count).astype(np.float64)


def batch_of(tables: Sequence[Table]) -> Batch:
    owner = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    return sorted_batch(joined(tables), owner, len(tables))


def sorted_batch(notes: Table, owner: Ints, count: int) -> Batch:
    order = np.argsort((owner << 48) + (notes["start"] << 7) + notes["pitch"], kind="stable")
    return Batch(notes.take(order), owner[order], count)


@dataclass(frozen=True)
class Measures:
    """One value for each draft."""

    #: 1 - F1 over pitches on grid steps. A note moved by octaves counts half.
    change: Floats
    #: The overlap of the two histograms of interval pairs, from 0 to 1.
    motion: Floats
    #: The mean cosine of each bar's pitch-class lengths.
    harmony: Floats
    #: The mean interval and the spread of the top line, over the source's.
    leap: Floats
    spread: Floats


@dataclass(frozen=True)
class Gauge:
    """Measures drafts against one source, which must have notes, on the source's own grid."""

    notes: Table
    grid: Grid
    #: The bar lines between which harmony is compared.
    bar_lines: Ints
    drums: bool

    @cached_property
    def source(self) -> Batch:
        return batch_of([self.notes])

    def mismatch(self, drafts: Batch) -> tuple[Floats, Floats]:
        """How far notes lack a match on the other side: 0, a half or 1.

        The first has the shape (drafts, notes of `source`). The second is for the drafts' notes.
        """
        order, own_keys, own_times = self._own_keys
        keys, times = self._keys(drafts)
        missing, extra = np.ones((drafts.count, len(order))), np.ones(len(keys))
        place = own_keys.searchsorted(keys)
        same = own_keys[place] == keys
        missing[drafts.owner[same], order[place[same]]] = extra[same] = 0
        left, step = (~same).nonzero()[0], self.grid.step
        sought = keys[left] // TWINS * TWINS + NEAR_MISSES[: 2 if self.drums else None, None]
        places = own_keys.searchsorted(sought)
        hits = own_keys[places] == sought
        # A note that sits on the next line is there on purpose, however loose the source.
        hits[:2] &= np.abs(times[left] - self.grid.snap(times[left])) > step // 8
        for miss in hits.any(axis=1).nonzero()[0].tolist():
            rows, theirs = left[hits[miss]], order[places[miss, hits[miss]]]
            free = (missing[drafts.owner[rows], theirs] == 1) & (extra[rows] == 1)
            if miss < 2:
                free &= np.abs(times[rows] - own_times[theirs]) < step - 1
            missing[drafts.owner[rows[free]], theirs[free]] = extra[rows[free]] = 0.5 * (miss >= 2)
        return missing, extra

    def change(self, drafts: Batch) -> Floats:
        missing, extra = self.mismatch(drafts)
        return np.asarray(
            (missing.sum(axis=1) + drafts.total(extra)) / (len(self.notes) + drafts.total())
        )

    def measure(self, drafts: Batch, change: Floats | None = None) -> Measures:
        """`change` may be passed in if it is known."""
        own_moves, own_leap, own_spread = self._own_shape
        moves, leap, spread = _shape(drafts)
        own, theirs = self._own_harmony, self._harmony(drafts)
        sounding = (own.any(axis=2) | theirs.any(axis=2)).sum(axis=1)
        return Measures(
            self.change(drafts) if change is None else change,
            np.minimum(own_moves, moves).sum(axis=1) + (not own_moves.any()),
            (own * theirs).sum(axis=(1, 2)) / np.maximum(sounding, 1),
            leap / own_leap,
            spread / own_spread,
        )

    def copy(self, draft: Table, change: float) -> float:
        """The best F1 of a draft against the source, from anywhere in the loop and in any key."""
        steps = max((self.bar_lines[-1] - self.bar_lines[0]) // self.grid.step, 1)
        ours, theirs = (self.grid.snap(t["start"]) // self.grid.step for t in (self.notes, draft))
        shifts = (theirs[:, None] - ours) % steps
        intervals = draft["pitch"][:, None] - self.notes["pitch"]
        pairs = shifts[intervals == 0] if self.drums else (shifts * 256 + intervals).ravel()
        best = np.unique_counts(pairs.astype(np.int32)).counts.max(initial=0)
        return min(1.0, max(1 - change, 2 * int(best) / (len(self.notes) + len(draft))))

    @cached_property
    def _own_keys(self) -> tuple[Ints, Ints, Ints]:
        keys, times = self._keys(self.source)
        # The last key is past any other, so that every search lands on one.
        return np.argsort(keys), np.append(np.sort(keys), FAR * STEP_KEY), times

    @cached_property
    def _own_shape(self) -> tuple[Floats, Floats, Floats]:
        return _shape(self.source)

    @cached_property
    def _own_harmony(self) -> Floats:
        return self._harmony(self.source)

    def _keys(self, batch: Batch) -> tuple[Ints, Ints]:
        """Each note's key, and its onset with the groove taken out."""
        lines = self.grid.snap(batch.notes["start"])
        keys = lines // self.grid.step * STEP_KEY + (batch.notes["pitch"] + 64) * TWINS
        owned = keys + (batch.owner << 48)
        firsts = run_starts(np.sort(owned))
        if len(firsts) < len(keys):
            order = np.lexsort((np.abs(batch.notes["start"] - lines), owned))
            earlier = np.arange(len(keys)) - np.repeat(firsts, np.diff(firsts, append=len(keys)))
            keys[order] += np.minimum(earlier, TWINS - 1)
        leans = self.grid.lean(lines) if self.grid.groove.any() else 0
        return keys, batch.notes["start"] - leans

    def _harmony(self, batch: Batch) -> Floats:
        """A unit vector of pitch classes for each table and bar, or zeros for a silent bar."""
        notes, lines, bars = batch.notes, self.bar_lines[:, None], len(self.bar_lines) - 1
        inside = np.minimum(notes["end"], lines[1:]) - np.maximum(notes["start"], lines[:-1])
        bar, note = np.nonzero(inside > 0)
        places = (batch.owner[note] * bars + bar) * 12 + notes["pitch"][note] % 12
        lengths = np.bincount(places, inside[bar, note], batch.count * bars * 12).reshape(
            -1, bars, 12
        )
        return np.asarray(
            lengths / np.maximum(np.sqrt((lengths**2).sum(axis=2, keepdims=True)), 1e-9)
        )


def _shape(batch: Batch) -> tuple[Floats, Floats, Floats]:
    """For each table's top line: its histogram of interval pairs, its mean leap and its spread."""
    starts, opens = (
        batch.notes["start"] + batch.owner * FAR,
        np.ones(len(batch.owner), dtype=bool),
    )
    opens[1:] = starts[1:] - starts[:-1] > TOGETHER
    firsts = np.flatnonzero(opens)
    top, owner = (
        np.maximum.reduceat(batch.notes["pitch"], firsts).astype(np.float64),
        batch.owner[firsts],
    )
    intervals, within = top[1:] - top[:-1], owner[1:] == owner[:-1]
    kinds = np.searchsorted(INTERVAL_EDGES, intervals)
    pairs = (owner[2:] * 81 + kinds[:-1] * 9 + kinds[1:])[within[:-1] & within[1:]]
    moves = np.bincount(pairs, minlength=batch.count * 81).reshape(-1, 81)
    events = np.maximum(batch.total(None, owner), 1)
    leap = batch.total(np.abs(intervals) * within, owner[1:]) / np.maximum(events - 1, 1)
    variance = batch.total(top**2, owner) / events - (batch.total(top, owner) / events) ** 2
    return moves / np.maximum(events - 2, 1)[:, None], leap + FLAT, np.sqrt(np.abs(variance)) + FLAT
