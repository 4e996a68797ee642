"""Moving, striking and choosing events, in the clip's groove and with its touch."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, pairwise
from random import Random
from statistics import median
from typing import TypeVar

from phasewalk.features.events import TOGETHER
from phasewalk.music.table import BEAT, TickNote, Ticks
from phasewalk.variation.gesture import Edit
from phasewalk.variation.passage import Event, Passage, per_passage

T = TypeVar("T")
#: A note that fills this share of the time to the next one is legato.
LEGATO = 0.7
#: New lengths are multiples of this, which the coarsest of MIDI files can hold.
GRAIN = BEAT // 32


def time_of(passage: Passage, position: Ticks) -> Ticks:
    """When the clip would play a note at this position."""
    return passage.steps[position].time if position in passage.steps else position


def notes_of(events: Iterable[Event]) -> list[TickNote]:
    return [note for event in events for note in event.notes]


def without(notes: Iterable[TickNote], events: Iterable[Event]) -> list[TickNote]:
    gone = set(notes_of(events))
    return [note for note in notes if note not in gone]


def moved(passage: Passage, event: Event, position: Ticks, end: Ticks | None = None) -> Event:
    """With its own velocities and spread, and its own lengths unless it is given an end."""
    onset, notes = event.onset, []
    time = onset if position == event.position else time_of(passage, position)
    for note in event.notes:
        start = time + note.start - onset
        start = start if position == event.position else min(start, time + TOGETHER)
        stop = start + note.end - note.start if end is None else end
        notes.append(note._replace(start=start, end=stop))
    return Event(position, tuple(notes))


def struck(passage: Passage, model: Event, position: Ticks, end: Ticks | None = None) -> Event:
    """A new event like the model, as loud as the clip plays at that place in the beat."""
    if passage.policy.line == "every event" and len(model.notes) > 1:
        # A grace note that shares the model's step would sound together with its main note.
        last = max(note.start for note in model.notes)
        model = Event(model.position, tuple(n for n in model.notes if last - n.start <= TOGETHER))
    steps, event = passage.steps, moved(passage, model, position, end)
    if position not in steps or model.position not in steps or model.notes[0].parent:
        return event
    gain = steps[position].accent / steps[model.position].accent
    return Event(
        position, tuple(n._replace(velocity=round(n.velocity * gain)) for n in event.notes)
    )


def cut(event: Event, time: Ticks) -> Event:
    """Ending by this time."""
    return Event(event.position, tuple(n._replace(end=min(n.end, time)) for n in event.notes))


def held(event: Event, time: Ticks) -> Event:
    """Ending at this time."""
    return Event(event.position, tuple(note._replace(end=time) for note in event.notes))


def at_pitch(event: Event, pitch: int) -> list[TickNote]:
    """Its notes, transposed so that the highest has this pitch."""
    by = pitch - event.pitch
    return [note._replace(pitch=note.pitch + by) for note in event.notes]


def end_before(passage: Passage, position: Ticks, following: Ticks) -> Ticks:
    """Where the clip would end a note at `position` that leads to one at `following`."""
    start, stop = time_of(passage, position), time_of(passage, following)
    share, longest = _articulation(passage)
    if share >= LEGATO:
        end = stop - min(round((1 - share) * (stop - start) / GRAIN) * GRAIN, BEAT // 8)
        # A part of short notes keeps its gaps, which may be there for the kick.
        return min(end, start + longest) if 2 * longest <= passage.beat else end
    return start + min(
        round(max(share, 0.5 if stop - start > longest else 0.85) * (stop - start) / GRAIN) * GRAIN,
        longest,
    )


def followers(edit: Edit, events: Sequence[Event]) -> list[Ticks]:
    """For each of the span's events, the position of the next, or else the span's end."""
    return [*(event.position for event in events[1:]), edit.span.end]


def is_legato(event: Event, following: Ticks) -> bool:
    return event.end - event.onset >= LEGATO * (following - event.position)


def openings(passage: Passage, events: list[Event]) -> list[Event]:
    """The first event of each chord, and of each bar."""

    def chord(event: Event) -> tuple[int, int]:
        bar = sum(bar.start <= event.position + BEAT // 2 for bar in passage.bars)
        return passage.harmony(event.position, event.end).root, bar

    # A last eighth that leads into the next bar opens nothing.
    settled = [event for event in events if _is_settled(passage, event)] or events
    return [next(run) for _, run in groupby(settled, chord)]


def _is_settled(passage: Passage, event: Event) -> bool:
    ahead = [bar.start - event.position for bar in passage.bars if bar.start > event.position]
    return not ahead or ahead[0] > BEAT // 2 or event.end > event.position + BEAT


def leads_in(edit: Edit) -> bool:
    """Whether an anchor lies in the span's last beat."""
    return any(0 < edit.span.end - n <= edit.passage.beat for n in edit.passage.anchored)


def retimed(edit: Edit, events: Sequence[Event], positions: Sequence[Ticks]) -> list[TickNote]:
    """The span's notes with these events at new positions, in the same order. Legato stays."""
    passage, result = edit.passage, without(edit.inside, events)
    nexts = zip(followers(edit, events), [*positions[1:], edit.span.end], strict=True)
    for event, position, (was_next, now_next) in zip(events, positions, nexts, strict=True):
        new = moved(passage, event, position)
        if (position, now_next) != (event.position, was_next):
            limit = time_of(passage, now_next)
            slack = time_of(passage, was_next) - event.end
            if is_legato(event, was_next) and abs(slack) <= BEAT // 4:
                new = held(new, limit - min(max(slack, 0), (limit - new.onset) // 3))
            elif slack >= 0:
                new = cut(new, limit)
        result += new.notes
    return result


def how_many(edit: Edit, available: int, per_event: float = 0.8) -> int:
    """Of some small change: one at least, and more with the strength and the span's events."""
    wanted = int(edit.strength * per_event * len(edit.events) + edit.rng.random())
    return min(max(wanted, 1), available)


def drawn(rng: Random, things: Iterable[T], weight: Callable[[T], float], count: int) -> list[T]:
    """Without replacement, each as often as its weight says. None with a weight of 0."""
    keyed = [
        (rng.expovariate(w), n, thing) for n, thing in enumerate(things) if (w := weight(thing))
    ]
    return [thing for _, _, thing in sorted(keyed)[:count]]


@per_passage
def _articulation(passage: Passage) -> tuple[float, Ticks]:
    """The usual share of the time to the next event for which one sounds, and the longest note."""
    events = passage.line or passage.events
    onsets = [*(event.onset for event in events), passage.end]
    shares = [
        min((event.end - onset) / max(following - onset, 1), 1)
        for event, (onset, following) in zip(events, pairwise(onsets), strict=True)
    ]
    return median(shares), max(event.end - event.onset for event in events)
