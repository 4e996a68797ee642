"""Sparser or busier: notes go from the weakest places, and come to the most usual free ones."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from phasewalk.features.kit import TIMEKEEPING
from phasewalk.music.pads import CLAP, PEDAL_HAT, SIDE_STICK
from phasewalk.music.table import BEAT, TickNote, Ticks
from phasewalk.variation.editing.events import at_pitch, end_before, struck
from phasewalk.variation.editing.hits import (
    groove_steps,
    hit,
    is_free_pad,
    main_pad,
    pad_for,
    pads_played,
    positions_of,
    stays_put,
)
from phasewalk.variation.gesture import Edit
from phasewalk.variation.passage import DOWNBEAT, HALF_BAR, OFFBEAT, ON_BEAT, Event, Passage
from phasewalk.variation.steering.moves import (
    Direction,
    Move,
    chance_for,
    layers_of,
    place_of,
)
from phasewalk.variation.steering.syncopation import is_syncopated

#: At 1 and -1, the notes are multiplied and divided by this, as far as there is room.
MOST = 2.0
#: Shares of a pad's level: for the pulse on its eighths and between, a ghost note and a kick.
PULSE, BETWEEN, GHOST, KICK = 0.8, 0.55, 0.36, 0.85
#: Of the free steps of a bar, the share that may get ghost notes, and kicks.
GHOSTS, KICKS = 0.5, 0.25


def _moves(edit: Edit, up: bool) -> Iterator[Move]:
    if edit.passage.clip.is_pitched:
        return _more_notes(edit) if up else _fewer_notes(edit)
    return _more_hits(edit) if up else _fewer_hits(edit)


def _fewer_notes(edit: Edit) -> Iterator[Move]:
    passage, chance = edit.passage, chance_for(edit)
    for number, layer in enumerate(layers_of(passage, edit.notes)):
        highest = max(event.pitch for event in layer)
        followers = [*(event.position for event in layer[2:]), passage.end]
        for (before, event), following in zip(pairwise(layer), followers, strict=False):
            position, strength = event.position, passage.strength(event.position)
            is_new_chord = len(event.notes) > 2 and event.classes - before.classes
            if position in passage.anchored or strength == DOWNBEAT or is_new_chord:
                continue
            # A syncopation is the character of a part, so it goes after the plain weak notes.
            rank = strength + 1.5 * is_syncopated(passage, position, following)
            # A note that is only struck again goes before a peak.
            rank += 0.8 * ((event.pitch == highest > before.pitch) - (event.pitch == before.pitch))
            # What a gesture has just played goes last.
            rank += 2 * (event.notes[-1] not in passage.originals)
            place, group = place_of(passage, position)
            # An accompaniment thins before its tune.
            key = rank - 0.6 * number + chance((number, place)), -group
            yield Move(key, len(event.notes), event.notes)
        # A part that only holds its chords can lose their inner notes.
        for event in layer:
            inner = [n for n in event.notes[1:-1] if _is_doubled(n, event) or len(event.notes) > 3]
            inner.sort(key=lambda note: (note.pitch - event.notes[0].pitch) % 12 not in (0, 7))
            yield from (Move((DOWNBEAT + 2, -event.position), 1, [note]) for note in inner[:1])


def _more_notes(edit: Edit) -> Iterator[Move]:
    """One new event in each gap."""
    passage, chance = edit.passage, chance_for(edit)
    for number, layer in enumerate(layers_of(passage, edit.notes)):
        ends = [*(event.position for event in layer[1:]), passage.end]
        is_tune = number == 0 and passage.policy.repeats_by == "figure"
        for n, (event, following) in enumerate(zip(layer, ends, strict=True)):
            ranks = {
                position: _rank(passage, event.position, position, following, is_tune)
                + chance((number, place_of(passage, position)[0]))
                for position in edit.positions
                if event.position < position < following
            }
            for position in sorted(ranks, key=ranks.__getitem__)[:1]:
                end = end_before(passage, position, min(following, position + 2 * passage.beat))
                new = struck(passage, _model(passage, layer, n, position), position, end)
                if is_tune:
                    new = _passing(passage, new, following - position, layer[(n + 1) % len(layer)])
                key = ranks[position], -place_of(passage, position)[1]
                yield Move(key, len(new.notes), added=new.notes)


def _rank(passage: Passage, before: Ticks, position: Ticks, after: Ticks, is_tune: bool) -> float:
    """How late a new event comes to this position, between two others."""
    step, phase = passage.steps[position], passage.phase(position)
    # Eighths come before sixteenths, and a sixteenth leads into a beat sooner than it trails one.
    rank = 3 * (step.strength < OFFBEAT) + (phase == BEAT // 4) - step.weight
    # On the beat it would undo a syncopation, and before a rest make one.
    rank += 2 * (step.strength > passage.strength(before))
    rank += is_syncopated(passage, position, after)
    # A tune's long notes and rests are filled last.
    return rank + 4 * (is_tune and after - position > passage.beat)


def _model(passage: Passage, layer: list[Event], n: int, position: Ticks) -> Event:
    """What to strike again: the last event or, in a broken chord, the one before that."""
    last, before = layer[n], layer[max(n - 1, 0)]
    is_broken = passage.clip.role == "piano" and len(last.notes) == len(before.notes) == 1
    return before if is_broken and before.pitch % 12 in passage.harmony(position).chord else last


def _passing(passage: Passage, new: Event, ahead: Ticks, target: Event) -> Event:
    """On a run of steps that ends at the next note, and on the chord where it is exposed."""
    harmony, is_weak = passage.harmony(new.position), passage.strength(new.position) < HALF_BAR
    classes = harmony.scale if is_weak and ahead <= passage.beat else harmony.chord
    side = 1 if new.pitch >= target.pitch else -1
    wanted = target.pitch + 1.7 * side * min(max(ahead / (BEAT // 2), 1), 3)
    pitch = min(
        (p for p in passage.palette.pitches if p % 12 in classes),
        key=lambda p: abs(p - wanted) + 2.5 * (p in (new.pitch, target.pitch)),
        default=new.pitch,
    )
    return new._replace(notes=tuple(at_pitch(new, pitch)))


def _fewer_hits(edit: Edit) -> Iterator[Move]:
    """Soft extra hits go first, then the pulse by halves, and then all but the backbone."""
    passage, chance, kit = edit.passage, chance_for(edit), edit.passage.clip.kit
    for note in edit.notes:
        position = passage.position(note.start)
        if note in passage.anchors or not is_free_pad(passage, note.pitch):
            continue
        strength, place = min(passage.strength(position), ON_BEAT), place_of(passage, position)[0]
        if note.pitch in kit.pulse:
            # A beat at a time, in every bar, so that what is left is still a pattern.
            yield Move((0.8 + strength, place // passage.beat % 2, note.pitch), 1, [note])
        else:
            rank = 2 * (note.velocity > 64) + strength / 2 + chance((note.pitch, place)) / 2
            yield Move((rank,), 1, [note])


def _more_hits(edit: Edit) -> Iterator[Move]:
    """The pulse fills its eighths, ghost notes and kicks come in, and the pulse doubles."""
    passage, chance, steps = edit.passage, chance_for(edit), groove_steps(edit)
    kit, kick = passage.clip.kit, main_pad(passage, "kick")
    snare = main_pad(passage, "snare", "percussion", "tom")
    hats = (main_pad(passage, "hat"), main_pad(passage, "ride"), pad_for(passage, "hat"))
    pulse = next((pad for pad in hats if pad not in (None, PEDAL_HAT)), None)
    timed = positions_of(edit, pads_played(passage, *TIMEKEEPING, "cymbal", "tom"))
    struck_at = positions_of(edit, [*pads_played(passage, "kick"), snare])
    for position in steps:
        place, strength = place_of(passage, position)[0], passage.strength(position)
        draw = chance(place)
        if pulse is not None and position not in timed:
            level = PULSE if strength >= OFFBEAT else BETWEEN
            rank = 0 if strength >= OFFBEAT else 1.5 - (place % passage.beat) / passage.beat
            key = rank, -(place // passage.beat % 2)
            yield Move(key, 1, added=[hit(passage, pulse, position, level)])
        if position in struck_at or strength >= ON_BEAT:
            continue
        if kick is not None and not stays_put(passage, kick) and strength == OFFBEAT:
            if draw < 2 * KICKS:
                yield Move((0.5 + 2 * draw,), 1, added=[hit(passage, kick, position, KICK)])
        elif snare not in (None, CLAP, SIDE_STICK, *kit.pulse) and snare and draw < GHOSTS:
            yield Move((0.3 + 3 * draw,), 1, added=[hit(passage, snare, position, GHOST)])


def _is_doubled(note: TickNote, event: Event) -> bool:
    return sum((pitch - note.pitch) % 12 == 0 for pitch in event.pitches) > 1


def _count(passage: Passage, notes: Sequence[TickNote]) -> float:
    return len(notes)


def _distance(edit: Edit, up: bool, room: float) -> float:
    pads = edit.passage.target.pads
    count = sum(pads is None or note.pitch in pads for note in edit.notes) or len(edit.notes) / 2
    return edit.strength * min(room, count * (MOST - 1 if up else 1 - 1 / MOST))


DIRECTION = Direction(
    ("sparser", "busier"),
    _count,
    lambda passage: max(len(passage.notes) / 10, 1),
    _moves,
    _distance,
)
