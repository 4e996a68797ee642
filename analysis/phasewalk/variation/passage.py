"""A passage: the stretch of a clip that the methods vary at once. A loop is one passage."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from phasewalk.music.bars import Bars
from phasewalk.music.events import event_numbers, octave_leaders, run_starts
from phasewalk.music.grid import Grid
from phasewalk.music.roles import Role
from phasewalk.music.table import BEAT, Ints, Mask, Table
from phasewalk.music.voices import lowest_of
from phasewalk.variation.parameters import Settings
from phasewalk.variation.reading import Palette, Reading

T = TypeVar("T")

#: Methods compare every note of a passage with every other, so passages stay this small.
MOST_NOTES = 300
MOST_BARS = 16


@dataclass(frozen=True)
class Stretch:
    """The notes of a passage, and the ticks between which its notes start."""

    notes: Table
    start: int
    end: int


@dataclass(frozen=True)
class Passage:
    reading: Reading
    palette: Palette
    settings: Settings
    #: The clips to cross it with.
    partners: tuple[Reading, ...]
    notes: Table
    start: int
    end: int
    #: The clip's other notes that reach into the passage, heard or not.
    around: Table
    #: All else that is heard with it, from this clip and others, ringing under the pedal.
    backdrop: Table
    _derived: dict[Callable[["Passage"], Any], Any] = field(default_factory=dict)

    @property
    def role(self) -> Role:
        return self.reading.role

    @property
    def grid(self) -> Grid:
        return self.reading.grid

    def derive(self, function: Callable[["Passage"], T]) -> T:
        """`function(self)`, worked out once however many drafts need it."""
        if function not in self._derived:
            self._derived[function] = function(self)
        return cast(T, self._derived[function])

    @cached_property
    def bars(self) -> Bars:
        first, last = self.grid.bars.index(np.array([self.start, self.end - 1])).tolist()
        return self.grid.bars.between(first, last + 1)

    @cached_property
    def event(self) -> Ints:
        """The event of each note."""
        return event_numbers(self.notes["start"])

    @cached_property
    def onsets(self) -> Ints:
        """When each event is played."""
        return cast(Ints, self.notes["start"][run_starts(self.event)])

    @cached_property
    def lines(self) -> Ints:
        """The grid line of each event."""
        return self.grid.snap(self.onsets)

    @cached_property
    def gaps(self) -> Ints:
        """From each event's grid line to the next's, round the loop."""
        return np.diff(self.lines, append=self.lines[0] + self.end - self.start)

    @cached_property
    def bar(self) -> Ints:
        """The bar of each note."""
        return self.bars.index(self.lines)[self.event]

    @cached_property
    def leaders(self) -> Ints:
        """For each note, the note that it doubles in octaves and moves with, or itself."""
        leaders = octave_leaders(self.notes)
        # In a full chord a doubled note is a voice of its own.
        alone = np.bincount(self.event)[self.event] <= 3
        return np.where(alone, leaders, np.arange(len(leaders)))

    @cached_property
    def grounding(self) -> Mask:
        """The bass notes on which the harmony stands."""
        if self.role == "bass":
            pitches = self.notes["pitch"]
            long = self.notes["end"] - self.notes["start"] >= 2 * BEAT
            opens_bar = np.isin(self.event, self.event[run_starts(self.bar)])
            return np.asarray(opens_bar | (long & (pitches != np.roll(pitches, 1))))
        if self.role == "chords":
            return lowest_of(self.notes, self.event)
        if self.role == "piano":
            halves = np.searchsorted(self.bars.halves(), self.lines, side="right")
            lowest = lowest_of(self.notes, halves[self.event])
            return lowest | lowest_of(self.notes, self.bar)
        return np.zeros(len(self.notes), dtype=bool)

    @cached_property
    def cell_lines(self) -> Ints:
        """Where a draft can be cut to let the source back in: the first event of each half bar."""
        halves = np.searchsorted(self.bars.halves(), self.lines, side="right")
        return self.lines[run_starts(halves)]

    def cell_of(self, notes: Table) -> Ints:
        return np.searchsorted(self.cell_lines[1:], self.grid.snap(notes["start"]), side="right")


def stretches(reading: Reading) -> Iterator[Stretch]:
    """Cut a clip into passages, at bar lines where it can, skipping silence."""
    notes, bars = reading.free, reading.grid.bars
    events = event_numbers(notes["start"])
    lines = reading.grid.snap(notes["start"][run_starts(events)])[events]
    bar = bars.index(lines)

    def cut(first_bar: int, count: int) -> Iterator[Stretch]:
        stop_bar = min(first_bar + count, len(bars))
        first, stop = np.searchsorted(bar, [first_bar, stop_bar]).tolist()
        if first == stop:
            return
        if count > MOST_BARS or (stop - first > MOST_NOTES and count > 1):
            yield from cut(first_bar, count // 2)
            yield from cut(first_bar + count // 2, count // 2)
            return
        start = max(reading.start, int(bars.lines[first_bar]))
        end = min(reading.end, int(bars.lines[stop_bar]))
        for head in range(first, stop, MOST_NOTES):
            tail = min(head + MOST_NOTES, stop)
            opening = start if head == first else int(notes["start"][head])
            closing = end if tail == stop else int(notes["start"][tail])
            yield Stretch(notes[head:tail], opening, max(closing, opening + 1))

    # A pickup bar does not split a loop in two.
    if len(bars) <= MOST_BARS + 1 and 0 < len(notes) <= MOST_NOTES:
        yield Stretch(notes, reading.start, reading.end)
    else:
        yield from cut(0, 1 << (len(bars) - 1).bit_length())
