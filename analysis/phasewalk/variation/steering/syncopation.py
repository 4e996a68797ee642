"""Straighter or more offbeat: the same notes move onto stronger steps, or ahead of the beat."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from phasewalk.music.pads import Kind
from phasewalk.music.table import BEAT, TickNote, Ticks
from phasewalk.variation.editing.events import moved
from phasewalk.variation.editing.hits import HI_HATS, is_free_pad, stays_put
from phasewalk.variation.gesture import Edit
from phasewalk.variation.passage import DOWNBEAT, HALF_BAR, OFFBEAT, ON_BEAT, Event, Passage
from phasewalk.variation.steering.moves import (
    Direction,
    Move,
    chance_for,
    layers_of,
    place_of,
)

#: At 1, this share of the moves is made. With all of them there would be no beat to pull against.
MOST_PUSHED = 0.7
#: A hit is not moved onto another of these kinds.
APART: tuple[tuple[Kind, ...], ...] = ((*HI_HATS, "cymbal"), ("kick", "snare"))


def is_syncopated(passage: Passage, position: Ticks, following: Ticks) -> bool:
    """Whether an onset lies off the beat, and the next beat passes with none."""
    beat = passage.beat_start(position)
    return position > beat and following > beat + passage.beat


def _moves(edit: Edit, up: bool) -> Iterator[Move]:
    for number, layer in enumerate(layers_of(edit.passage, edit.notes)):
        # A running accompaniment stays, so that the tune is heard against the beat.
        is_running = len(layer) >= 1.5 * len(edit.passage.beats)
        if not (number and is_running and edit.passage.clip.is_pitched):
            yield from _in_layer(edit, number, layer, up)


def _in_layer(edit: Edit, number: int, layer: list[Event], up: bool) -> Iterator[Move]:
    passage, chance = edit.passage, chance_for(edit)
    edges = [passage.start - 1, *(event.position for event in layer), passage.end]
    taken = _taken(edit, layer)
    for before, event, after in zip(edges, layer, edges[2:], strict=False):
        position, strength = event.position, passage.strength(event.position)
        if not _may_move(passage, event):
            continue
        near = [n for n in edit.positions if before < n < after and abs(n - position) <= BEAT // 2]
        near = [n for n in near if n not in taken]
        is_pulse = not passage.clip.is_pitched and event.pitch in passage.clip.kit.pulse
        # Ahead of the beat by an eighth if that is free. A drum may go on from an eighth too.
        least = OFFBEAT if not (passage.clip.is_pitched or is_pulse) else ON_BEAT
        if up:
            earlier = (n for n in near if n < position and strength >= least)
            options = [n for n in earlier if passage.strength(n) < min(strength, ON_BEAT)]
        else:
            stronger = (
                n for n in near if _offbeatness(passage, n) < _offbeatness(passage, position)
            )
            options = [n for n in stronger if _keeps_its_chord(passage, event, n)]
        if not options:
            continue
        new = max(options, key=lambda n: (passage.strength(n), -abs(n - position), n))
        taken.add(new)
        is_held = passage.clip.is_pitched and event.end > max(new, position) + passage.step // 2
        notes = moved(passage, event, new, event.end if is_held else None).notes
        place, group = place_of(passage, position)
        # The middle of the bar is pushed first. An accompaniment and a pulse keep time longest.
        rank = (strength != HALF_BAR) / 2 + 2 * (passage.strength(new) < OFFBEAT) if up else 0
        key = rank + 3 * (passage.clip.is_pitched and number) + chance(place), number, -group
        if is_pulse:
            # Every second beat, and then the rest, so that it stays a pattern.
            key = 9 - place // passage.beat % 2, 0, 0
        size = abs(_offbeatness(passage, new) - _offbeatness(passage, position))
        yield Move(key, size * len(notes) / len(edit.notes), event.notes, notes)


def _taken(edit: Edit, layer: list[Event]) -> set[Ticks]:
    """Where a pad would meet a hi-hat that it chokes, or a kick a snare."""
    passage = edit.passage
    for kinds in () if passage.clip.is_pitched else APART:
        pads = passage.clip.kit.pads(*kinds, spare=True)
        if layer[0].pitch in pads:
            return {passage.position(note.start) for note in edit.notes if note.pitch in pads}
    return set()


def _may_move(passage: Passage, event: Event) -> bool:
    """Of a backbone, only a played kick that is not on the downbeat."""
    if passage.clip.is_pitched:
        return True
    is_kick = passage.clip.kit.kinds.get(event.pitch) == "kick"
    may_push = is_kick and passage.strength(event.position) < DOWNBEAT
    return (
        is_free_pad(passage, event.pitch)
        and not (is_kick and stays_put(passage, event.pitch))
        and (may_push or event.notes[0] not in passage.anchors)
        and passage.clip.kit.kinds.get(event.pitch) != "cymbal"
    )


def _keeps_its_chord(passage: Passage, event: Event, position: Ticks) -> bool:
    chord = passage.harmony(position).chord
    is_same = chord == passage.harmony(event.position, event.end).chord
    return is_same or all(pitch % 12 in chord for pitch in event.pitches)


def _offbeatness(passage: Passage, position: Ticks) -> float:
    """0 on a beat, 1 halfway between two, and 1.5 elsewhere."""
    phase = passage.phase(position)
    return 0 if phase == 0 else 1 if passage.strength(position) == OFFBEAT else 1.5


def _mean(passage: Passage, notes: Sequence[TickNote]) -> float:
    return fmean(_offbeatness(passage, passage.position(note.start)) for note in notes)


def _distance(edit: Edit, up: bool, room: float) -> float:
    return edit.strength * room * (MOST_PUSHED if up else 1)


DIRECTION = Direction(
    ("straighter", "more offbeat"),
    _mean,
    lambda passage: max(0.08, 1 / len(passage.notes)),
    _moves,
    _distance,
)
