"""The notes that gestures work on, timed in steps."""

from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Tone(NamedTuple):
    """Sorted, tones are in order of time and then pitch."""

    #: Whole, unless the source plays it between two steps.
    step: float
    pitch: int
    length: float
    velocity: int
    #: The source note that supplies its other fields, and which clip that is in: 0 for the source.
    origin: int
    parent: int = 0
    #: Above 0, the pitch is only wanted: this is what it costs the fitter to move it a semitone.
    pull: float = 0.0

    @property
    def end(self) -> float:
        return self.step + self.length


Tones = list[Tone]


class Span(NamedTuple):
    """The steps from `start` up to `stop`."""

    start: int
    stop: int

    @property
    def size(self) -> int:
        return self.stop - self.start


def is_wild(leap: int) -> bool:
    """A seventh or more, but for an octave."""
    return abs(leap) > 9 and abs(leap) != 12


def is_awkward(leap: int) -> bool:
    """A tritone, or a wild leap."""
    return abs(leap) == 6 or is_wild(leap)


def inside(tones: Iterable[Tone], span: Span) -> Tones:
    start, stop = span
    return [tone for tone in tones if start <= tone.step < stop]


def outside(tones: Iterable[Tone], span: Span) -> Tones:
    start, stop = span
    return [tone for tone in tones if not start <= tone.step < stop]


def events_of(tones: Iterable[Tone]) -> list[Tones]:
    """The tones of each step that has any, from the lowest."""
    return [list(event) for _, event in groupby(sorted(tones), attrgetter("step"))]


def flattened(events: Iterable[Sequence[Tone]]) -> Tones:
    return [tone for event in events for tone in event]


def replaced(tones: Iterable[Tone], old: Iterable[Tone], new: Iterable[Tone]) -> Tones:
    gone = set(old)
    return sorted([*(tone for tone in tones if tone not in gone), *new])


def round_the_loop(items: Sequence[T]) -> Iterable[tuple[T, T]]:
    """Each with the next. After the last comes the first."""
    return pairwise([*items, *items[:1]])


def with_pitches(tones: Iterable[Tone], pitches: Iterable[int], pull: float | None = None) -> Tones:
    """Each keeps its own `pull` unless one is given."""
    return [
        Tone(
            t.step,
            pitch,
            t.length,
            t.velocity,
            t.origin,
            t.parent,
            t.pull if pull is None else pull,
        )
        for t, pitch in zip(tones, pitches, strict=True)
    ]


def transposed(tones: Iterable[Tone], by: int) -> Tones:
    return [tone._replace(pitch=tone.pitch + by) for tone in tones]


def cut_at(tones: Iterable[Tone], step: float) -> Tones:
    """With those that ring over this step ended there."""
    return [t._replace(length=step - t.step) if t.step < step < t.end else t for t in tones]


def struck(event: Sequence[Tone], step: float, length: float, gain: float = 1.0) -> Tones:
    """The same chord at another step."""
    return [
        Tone(step, t.pitch, length, round(gain * t.velocity), t.origin, t.parent, t.pull)
        for t in event
    ]
