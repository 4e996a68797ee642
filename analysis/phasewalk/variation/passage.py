"""A passage: the stretch of a clip that the methods vary at once. A loop is one passage."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from phasewalk.music.bars import Bars
from phasewalk.music.events import event_numbers, octave_leaders, run_starts
from phasewalk.music.grid import Grid
from phasewalk.music.roles import Role
from phasewalk.music.table import BEAT, Ints, Mask, Table, among
from phasewalk.music.voices import lowest_of, tune
from phasewalk.variation.parameters import LOCK, Settings
from phasewalk.variation.reading import Palette, Reading
from phasewalk.variation.style import Style

T = TypeVar("T")

#: Methods compare every note of a passage with every other, so passages stay this small.
MOST_NOTES = 300
MOST_BARS = 16
#: A repeated loop opens near its source and strays further each time round.
GROWTH = (0.4, 1.4)
MOST_LAPS = 16


@dataclass(frozen=True)
class Stretch:
    """The notes of a passage, and the ticks between which its notes start."""

    notes: Table
    start: int
    end: int
    #: In a take that repeats its source: which time round this is, and its part of the amount.
    lap: int = 0
    boldness: float = 1.0


@dataclass(frozen=True)
class Passage:
    reading: Reading
    palette: Palette
    settings: Settings
    amount: float
    #: The clips to cross it with.
    partners: tuple[Reading, ...]
    notes: Table
    start: int
    end: int
    #: The clip's other notes that reach into the passage, heard or not.
    around: Table
    #: All else that is heard with it, from this clip and others, ringing under the pedal.
    backdrop: Table
    #: The ticks after which the source repeats, in a take that is longer than it.
    period: int = 0
    style: Style | None = None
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

    def locked(self, what: str) -> bool:
        return self.settings[LOCK] == what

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
    def tune(self) -> Mask:
        """In a keyboard texture: the top voice, with its octaves."""
        return among(self.leaders, tune(self.notes, self.event))

    @cached_property
    def grounding(self) -> Mask:
        """The bass notes on which the harmony stands."""
        if self.role == "bass":
            pitches = self.notes["pitch"]
            long = self.notes["end"] - self.notes["start"] >= 2 * BEAT
            opens_bar = among(self.event, self.event[run_starts(self.bar)])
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
        return self.cell_lines[1:].searchsorted(self.grid.snap(notes["start"]), "right")

    @cached_property
    def cell(self) -> Ints:
        """The cell of each note."""
        return self.cell_of(self.notes)


def stretches(reading: Reading, period: int = 0) -> Iterator[Stretch]:
    """Cut a clip into passages: first where it repeats, if it does so every `period` ticks."""
    start, end = reading.scope or (reading.start, reading.end)
    events = event_numbers(reading.free["start"])
    lines = reading.grid.snap(reading.free["start"][run_starts(events)])[events]
    seams = np.arange(reading.start, end, period or end - reading.start + 1)
    seams = seams[seams > start]
    seams = seams[:: len(seams) // MOST_LAPS + 1] if len(seams) >= MOST_LAPS else seams
    edges, firsts = (
        [start, *seams.tolist(), end],
        [0, *np.searchsorted(lines, seams).tolist(), len(lines)],
    )
    for lap, boldness in enumerate(
        np.linspace(*GROWTH, len(edges) - 1).tolist() if len(seams) else [1.0]
    ):
        part = slice(firsts[lap], firsts[lap + 1])
        whole = Stretch(reading.free[part], edges[lap], edges[lap + 1], lap, boldness)
        yield from _cut(whole, lines[part], reading.grid.bars)


def _cut(whole: Stretch, lines: Ints, bars: Bars) -> Iterator[Stretch]:
    """Halve a stretch at bar lines until it is small enough, skipping silence."""
    if len(lines) == 0:
        return
    first, last = bars.index(np.array([whole.start, whole.end - 1])).tolist()
    # A pickup bar does not split a loop in two.
    if last - first <= MOST_BARS and len(lines) <= MOST_NOTES:
        yield whole
        return
    if last > first:
        seam = int(bars.lines[first + (1 << (last - first).bit_length() - 1)])
        middle = int(np.searchsorted(lines, seam))
    else:
        middle = len(lines) // 2
        seam = min(max(int(whole.notes["start"][middle]), whole.start), whole.end)
    before = replace(whole, notes=whole.notes[:middle], end=max(seam, whole.start + 1))
    yield from _cut(before, lines[:middle], bars)
    after = replace(whole, notes=whole.notes[middle:], start=min(seam, whole.end - 1))
    yield from _cut(after, lines[middle:], bars)
