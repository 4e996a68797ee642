"""Operators and gestures: the types that a file in `operators/` is written in."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import Any

from phasewalk.features.roles import ROLES, Role
from phasewalk.music.table import TickNote
from phasewalk.parameters import Parameter, Settings
from phasewalk.variation.manners import always
from phasewalk.variation.methods import METHODS
from phasewalk.variation.passage import Event, Passage, Span
from phasewalk.variation.sounding import Sounding


@dataclass(frozen=True)
class Edit:
    """What an operator is given."""

    passage: Passage
    #: All the passage's notes, as the take has them so far.
    notes: list[TickNote]
    #: The part to change.
    span: Span
    #: From 0 to 1: how much of the span to change, for an operator that can do more or less.
    strength: float
    #: The only source of chance. Spans that are to change alike get the same numbers.
    rng: Random
    #: The other parts, as the take has them so far.
    context: Sounding
    #: Which take this is, from 0, and a number that its every passage and part shares.
    take: int
    take_seed: int

    def with_inside(self, notes: list[TickNote]) -> "Edit":
        """For an operator that builds on what another made of the span."""
        return replace(self, notes=self.outside + notes)

    @cached_property
    def inside(self) -> list[TickNote]:
        first, stop = self.passage.times_in(self.span)
        return [note for note in self.notes if first <= note.start < stop]

    @cached_property
    def outside(self) -> list[TickNote]:
        first, stop = self.passage.times_in(self.span)
        return [note for note in self.notes if not first <= note.start < stop]

    @cached_property
    def neighbours(self) -> tuple[Event | None, Event | None]:
        """The line's events before and after the span. After the last comes the first."""
        passage, (first, _) = self.passage, self.passage.times_in(self.span)
        line = sorted(passage.line_notes(self.outside))
        cut = bisect_left(line, (first,))

        def event_of(note: TickNote) -> Event:
            at = passage.position(note.start)
            edges = passage.times_in(Span(at, at + 1))
            return passage.events_of(line[slice(*(bisect_left(line, (t,)) for t in edges))])[0]

        before = event_of(line[cut - 1]) if cut else None
        return before, event_of(line[cut % len(line)]) if line else None

    @cached_property
    def events(self) -> list[Event]:
        """Those in the span."""
        return self.passage.events_of(self.inside)

    @cached_property
    def line(self) -> list[Event]:
        """The line's events in the span."""
        return self.passage.line_of(self.inside)

    @cached_property
    def positions(self) -> list[int]:
        """The span's steps, in order."""
        passage, (start, end, _) = self.passage, self.span
        first = passage.position(start + passage.step // 2 - 1)
        return [n for n in range(first, end, passage.step) if n in passage.steps]


#: Gives the notes that replace those of the span. They need not be valid, or in order.
Operator = Callable[[Edit], list[TickNote]]
#: Gives the spans to change, which together cover about this share of the passage.
Placement = Callable[[Passage, float, Random], list[Span]]


@dataclass(frozen=True, eq=False)
class Gesture:
    """An operator, and where in a passage it goes."""

    #: A few words for the musician, such as "new ending".
    name: str
    operator: Operator
    #: One of those in `planning/placements.py`, or its own.
    placement: Placement
    #: The method that it belongs to. `auto` draws on those that `Method.is_in_auto` allows.
    method: str
    #: The roles that it suits, and how often to use it beside others. 0 is only as a last resort.
    weights: Mapping[Role, float]
    #: The locks that it honours: "rhythm", "pitch" or both. With "pitch", no note comes or goes.
    keeps: tuple[str, ...] = ()
    parameters: tuple[Parameter[Any], ...] = ()
    #: Whether the settings allow it.
    is_allowed: Callable[[Settings], bool] = lambda _: True
    #: Whether it suits the passage, as the tests in `manners.py` tell.
    suits: Callable[[Passage], bool] = always
    #: The share of `drafts` that it makes, for an operator that is slow or searches by itself.
    effort: float = 1.0
    #: It is what the method is named for, and leads every take when that is asked for by name.
    is_core: bool = False
    #: False if it changes only lengths or velocities.
    changes_notes: bool = True

    def __post_init__(self) -> None:
        known = {*METHODS, *ROLES, "rhythm", "pitch"}
        if unknown := {self.method, *self.weights, *self.keeps} - known:
            raise ValueError(f"{self.name!r} names no method, role or lock by {sorted(unknown)}.")


#: The `effort` of a gesture that is played only once.
ONCE = 0.001


def core(*gestures: Gesture) -> tuple[Gesture, ...]:
    return tuple(replace(gesture, is_core=True) for gesture in gestures)
