"""A passage: the stretch of a clip that is varied at once, with all that operators need to know.

A loop is one passage. Every time here is in ticks, on the clip's own timeline.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, wraps
from itertools import pairwise
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import numpy as np

from phasewalk.features.listening import ClipAnalysis, SceneAnalysis
from phasewalk.music.key import Key
from phasewalk.music.table import TickNote, Ticks
from phasewalk.parameters import Settings
from phasewalk.style import Style
from phasewalk.variation.planning.locks import SharedHits
from phasewalk.variation.roles import POLICIES, RolePolicy
from phasewalk.variation.target import Target

T = TypeVar("T")
#: Metric strengths. An offbeat is the middle of a beat, or a third of it in triplets.
SUBDIVISION, OFFBEAT, ON_BEAT, HALF_BAR, DOWNBEAT = range(5)
#: A tune in a texture lies within this many semitones below its upper quartile.
TUNE_RANGE = 12
#: Or else this many above nearly all the notes that are struck under another.
CLEAR_OF = 3
BY_PITCH = attrgetter("pitch", "start")


class Span(NamedTuple):
    """The notes whose positions lie from `start` up to `end`."""

    start: Ticks
    end: Ticks
    #: Spans with the same number are changed alike.
    group: int = 0

    def holds(self, position: Ticks) -> bool:
        return self.start <= position < self.end


class Step(NamedTuple):
    """A grid position on which a new note may start."""

    #: When the clip would play it, with its groove.
    time: Ticks
    strength: int
    #: Above 0: how usual a note is here, for this clip and beside the part that it plays with.
    weight: float
    #: How loud the clip plays this place in the beat, over its mean.
    accent: float


class Harmony(NamedTuple):
    """What one beat allows. Each set holds pitch classes."""

    chord: frozenset[int]
    #: For passing notes.
    scale: frozenset[int]
    #: What the scene plays in the beat.
    sounding: frozenset[int]
    root: int
    #: The chord is played out, and not just implied.
    is_sure: bool


class Event(NamedTuple):
    """The notes at one grid position, from the lowest up."""

    position: Ticks
    notes: tuple[TickNote, ...]

    @property
    def pitch(self) -> int:
        return self.notes[-1].pitch

    @property
    def pitches(self) -> tuple[int, ...]:
        return tuple([note.pitch for note in self.notes])

    @property
    def classes(self) -> set[int]:
        return {note.pitch % 12 for note in self.notes}

    @property
    def onset(self) -> Ticks:
        notes = self.notes
        return notes[0].start if len(notes) == 1 else min([note.start for note in notes])

    @property
    def end(self) -> Ticks:
        notes = self.notes
        return notes[0].end if len(notes) == 1 else max([note.end for note in notes])


@dataclass(frozen=True)
class Palette:
    """The pitches that a clip's changed notes may have."""

    #: In rising order.
    pitches: tuple[int, ...]
    key: Key
    #: The scale was asked for, and need not be the one that the clip is in.
    imposed: bool

    @cached_property
    def members(self) -> frozenset[int]:
        return frozenset(self.pitches)

    def nearest(self, pitch: float) -> int:
        return min(self.pitches, key=lambda member: abs(member - pitch))


@dataclass(frozen=True, eq=False)
class Passage:
    clip: ClipAnalysis
    scene: SceneAnalysis
    #: Its notes' positions lie from `start` up to `end`.
    start: Ticks
    end: Ticks
    #: The source's notes that may change, in order.
    notes: tuple[TickNote, ...]
    #: The clip's other notes that reach into the passage, heard or not.
    around: tuple[TickNote, ...]
    target: Target
    settings: Settings
    palette: Palette
    #: By grid position, in order.
    steps: dict[Ticks, Step]
    #: The start of each felt beat of its bars, and that beat's harmony.
    beats: tuple[Ticks, ...]
    harmonies: tuple[Harmony, ...]
    #: The notes that must stay where they are, at their pitch.
    anchors: tuple[TickNote, ...]
    #: Whether its new notes may make any chords with each other.
    has_own_chords: bool
    #: The second clips, and the style.
    partners: tuple[ClipAnalysis, ...] = ()
    style: Style | None = None
    #: In a longer take: where the source first comes round again. Otherwise None.
    first_repeat: Ticks | None = None
    #: Whether a second clip's notes stay exactly as they are.
    keeps_borrowed: bool = False
    #: The indexes of the scene's clips that do not change.
    unvaried: frozenset[int] = frozenset()
    #: In a longer take: whether a phrase ends with it. Otherwise None.
    ends_phrase: bool | None = None
    #: The hits that it shares with a part that it is locked to.
    shared: SharedHits = field(default_factory=SharedHits)
    #: What `per_passage` functions have given.
    results: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def policy(self) -> RolePolicy:
        return POLICIES[self.clip.role]

    @cached_property
    def step(self) -> Ticks:
        """From one grid position to the next."""
        return self.clip.fine_grid.step

    @cached_property
    def bars(self) -> list[Span]:
        """Cut to the passage."""
        lines = self.clip.grid.bars.lines
        inside = lines[lines.searchsorted(self.start, "right") : lines.searchsorted(self.end)]
        edges = [self.start, *inside.tolist(), self.end]
        return [Span(*pair) for pair in pairwise(edges)]

    @cached_property
    def beat(self) -> Ticks:
        """The length of a felt beat, in its first bar."""
        bars = self.clip.grid.bars
        return int(bars.pulses[bars.lines[1:-1].searchsorted(self.start, "right")])

    @cached_property
    def events(self) -> list[Event]:
        return self.events_of(self.notes)

    @cached_property
    def line(self) -> list[Event]:
        """The source's events that carry the tune."""
        return self.line_of(self.notes)

    @cached_property
    def originals(self) -> frozenset[TickNote]:
        """A note of a take is unchanged if it is one of these."""
        return frozenset(self.notes)

    @cached_property
    def by_origin(self) -> dict[int, TickNote]:
        return {note.origin: note for note in self.notes}

    @cached_property
    def anchored(self) -> frozenset[Ticks]:
        """The anchors' positions."""
        return frozenset(self.position(note.start) for note in self.anchors)

    @cached_property
    def position(self) -> Callable[[Ticks], Ticks]:
        """Gives the nearest grid position to a time."""
        origin, step = int(self.clip.grid.bars.lines[0]), self.step
        return cache(lambda time: time - (time - origin + step // 2) % step + step // 2)

    def times_in(self, span: Span) -> tuple[Ticks, Ticks]:
        """The first time whose position is in the span, and the first after it that is not."""
        early, late = self.step // 2, self.step - self.step // 2 - 1
        return self.position(span.start + late) - early, self.position(span.end + late) - early

    @cached_property
    def rings_until(self) -> Callable[[Ticks], Ticks]:
        """Gives when a note that is released at some time stops, under the sustain pedal."""
        pedal = self.clip.pedal

        def lift(end: Ticks) -> Ticks:
            press = int(pedal[:, 0].searchsorted(end, "right")) - 1
            return max(end, int(pedal[press, 1])) if press >= 0 else end

        return cache(lift) if len(pedal) else int

    def strength(self, position: Ticks) -> int:
        return self.steps[position].strength if position in self.steps else SUBDIVISION

    @cached_property
    def beat_index(self) -> Callable[[Ticks], int]:
        """Gives the index in `beats` of the beat that holds a position."""
        beats = self.beats
        return cache(lambda position: max(bisect_right(beats, position) - 1, 0))

    def beat_start(self, position: Ticks) -> Ticks:
        return self.beats[self.beat_index(position)]

    def phase(self, position: Ticks) -> Ticks:
        """Ticks since the felt beat."""
        return position - self.beats[self.beat_index(position)]

    def harmony(self, position: Ticks, end: Ticks = 0) -> Harmony:
        """For a note at this position. One that anticipates a beat has that beat's harmony."""
        index = self.beat_index(position)
        if index + 1 < len(self.beats):
            early = self.beats[index + 1] - position
            if 2 * early <= self.beat and end - self.beats[index + 1] >= 2 * early:
                index += 1
        return self.harmonies[index]

    def events_of(self, notes: Iterable[TickNote]) -> list[Event]:
        together, position = dict[Ticks, tuple[TickNote, ...]](), self.position
        for note in sorted(notes, key=BY_PITCH):
            at = position(note.start)
            together[at] = (*together[at], note) if at in together else (note,)
        return list(map(Event._make, sorted(together.items())))

    def events_in(self, span: Span) -> list[Event]:
        """The source's."""
        events = self.events
        return events[bisect_left(events, (span.start,)) : bisect_left(events, (span.end,))]

    def line_notes(self, notes: Sequence[TickNote]) -> Sequence[TickNote]:
        """Those that line operators work on."""
        if self.policy.line == "every event":
            return notes
        tune = self._tune
        return [note for note in notes if note.origin in tune and not note.parent]

    def accompaniment(self, notes: Sequence[TickNote]) -> Sequence[TickNote]:
        """The other notes."""
        if self.policy.line == "every event":
            return ()
        tune = self._tune
        return [note for note in notes if note.origin not in tune or note.parent]

    def line_of(self, notes: Sequence[TickNote]) -> list[Event]:
        return self.events_of(self.line_notes(notes))

    @cached_property
    def _tune(self) -> frozenset[int]:
        """The `origin` of each note of the top line, and of the octaves that double it."""
        starts = self.clip.top_line["start"]
        near = slice(*starts.searchsorted([self.notes[0].start, self.notes[-1].start + 1]))
        line = self.clip.top_line[near]
        # Where the tune rests, the top line falls to the accompaniment.
        floor = np.percentile(line["pitch"], 75) - TUNE_RANGE if len(line) else 0
        tops, tune = set(line["origin"][line["pitch"] >= floor].tolist()), set()
        # A wide tune dips far below its peaks, and still lies clear of what is played under it.
        under = [note.pitch for event in self.events for note in event.notes[:-1]]
        clear = np.percentile(under, 90) + CLEAR_OF if len(under) >= len(line) / 4 > 0 else 128
        held, accompanying = list[TickNote](), tuple[int, ...]()
        for event in self.events:
            *lower, top = event.notes
            held = [note for note in held if note.end > top.start + self.step]
            is_clear = top.pitch >= max(clear, floor - 5, *(note.pitch for note in held))
            held.append(top)
            # A chord that pulses under the tune goes on doing so while the tune rests.
            if not (top.origin in tops or is_clear) or (lower and event.pitches == accompanying):
                accompanying = event.pitches
            else:
                tune.add(top.origin)
                # In a full chord a doubled note is a voice of its own.
                doubles = len(lower) in (1, 2) and top.pitch - lower[-1].pitch == 12
                if doubles and abs(top.end - lower[-1].end) <= (top.end - top.start) // 3:
                    tune.add(lower[-1].origin)
        return frozenset(tune)


def per_passage(function: Callable[[Passage], T]) -> Callable[[Passage], T]:
    """A decorator, for what every candidate and take of a passage can share."""

    @wraps(function)
    def remembered(passage: Passage) -> T:
        try:
            result: T = passage.results[function]
        except KeyError:
            result = passage.results[function] = function(passage)
        return result

    return remembered
