"""What the directions share: the layers of a part, and small moves that are made in order."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from phasewalk.music.table import BEAT, TickNote, Ticks
from phasewalk.variation.editing.events import cut, held, without
from phasewalk.variation.gesture import Edit
from phasewalk.variation.passage import Event, Passage
from phasewalk.variation.statements import repeating_bars


class Move(NamedTuple):
    #: Moves are made from the lowest key up, and those with the same key together.
    key: tuple[float, ...]
    #: How far it takes the direction's measure.
    size: float
    removed: Sequence[TickNote] = ()
    added: Sequence[TickNote] = ()
    #: For a move that goes the whole way by itself: the share that must survive the constraints.
    least: float = 0.0


class Direction(NamedTuple):
    #: For going down, and up.
    words: tuple[str, str]
    measure: Callable[[Passage, Sequence[TickNote]], float]
    #: How far a gesture may move the measure in passing.
    slack: Callable[[Passage], float]
    #: Those that go up, or else down.
    moves: Callable[[Edit, bool], Iterable[Move]]
    #: How far to go at the edit's strength, given the way and the size of all the moves.
    distance: Callable[[Edit, bool, float], float]
    #: The furthest to go before checking the constraints, given the distance at full strength.
    #: Too many moves at once undo each other, and a take at 1 would get less far than one at 0.5.
    stride: Callable[[Passage, float], float] = lambda _, whole: whole / 2


def layers_of(passage: Passage, notes: Iterable[TickNote]) -> list[list[Event]]:
    """What keeps its own rhythm: each pad, a tune and its accompaniment, or the whole part."""
    notes = list(notes)
    if not passage.clip.is_pitched:
        pads = sorted({note.pitch for note in notes})
        return [passage.events_of(note for note in notes if note.pitch == pad) for pad in pads]
    if passage.clip.role != "piano":
        return [passage.events_of(notes)]
    tune = passage.line_of(notes)
    return [layer for layer in (tune, passage.events_of(without(notes, tune))) if layer]


def place_of(passage: Passage, position: Ticks) -> tuple[Ticks, int]:
    """Ticks into its bar, and a number that the bar shares with its repeats."""
    bars = repeating_bars(passage)
    bar = bars[max(bisect_right(bars, position, key=lambda bar: bar.start) - 1, 0)]
    return (position - bar.start) % (bar.end - bar.start), bar.group


def chance_for(edit: Edit) -> Callable[[Hashable], float]:
    """Gives each thing its own number from 0 to 1, and always the same."""
    drawn: dict[Hashable, float] = {}
    return lambda thing: drawn.setdefault(thing, edit.rng.random())


def with_moves(edit: Edit, moves: list[Move]) -> list[TickNote]:
    """A note gives way to a new onset, and one that led into a lost onset is held to the next."""
    passage, removed = edit.passage, {note for move in moves for note in move.removed}
    notes = [n for n in edit.notes if n not in removed] + [n for m in moves for n in m.added]
    if not passage.clip.is_pitched:
        return notes
    before, after = layers_of(passage, edit.notes), layers_of(passage, notes)
    if len(before) != len(after):
        return notes
    return [n for old, new in zip(before, after, strict=True) for n in _rejoined(passage, old, new)]


def _rejoined(passage: Passage, old: list[Event], new: list[Event]) -> Iterator[TickNote]:
    onsets, now = [event.onset for event in old], [event.onset for event in new]
    for event, following in zip(new, [*now[1:], passage.end], strict=True):
        led_to = onsets[bisect_left(onsets, event.end - BEAT // 16) :][:1]
        if following not in (*onsets, passage.end) and following < event.end:
            yield from cut(event, following).notes
        elif led_to and led_to[0] not in now and led_to[0] - event.end <= BEAT // 8:
            stop = min(following - max(led_to[0] - event.end, 0), _chord_end(passage, event))
            yield from held(event, max(stop, event.end)).notes
        else:
            yield from event.notes


def _chord_end(passage: Passage, event: Event) -> Ticks:
    first = passage.beat_index(event.end - 1)
    beats = zip(passage.beats[first:], passage.harmonies[first:], strict=True)
    root = passage.harmonies[first].root
    return next((beat for beat, harmony in beats if harmony.root != root), passage.end)
