"""What a pitch costs for a new note of a line: in its harmony, and among the notes round it."""

from collections.abc import Callable, Sequence

import numpy as np

from phasewalk.features.events import TOGETHER
from phasewalk.features.harmony import CLASHING
from phasewalk.music.table import BEAT, TickNote
from phasewalk.parameters import HARMONY_PULL
from phasewalk.variation.gesture import Edit
from phasewalk.variation.passage import ON_BEAT, Event, Passage, per_passage

#: What a note outside its chord costs at each metric strength, from a subdivision to a downbeat.
#: A note of a beat or more counts as a downbeat, and a chord that is sure counts double.
NON_CHORD_COSTS = (0.2, 0.4, 1.2, 2.2, 2.2)
#: For such a note in a line that has none, such as an arpeggio.
BREAKS_ARPEGGIO = 20.0
#: For a note outside its beat's scale, one that clashes, and one that crosses another voice.
OUTSIDE_SCALE, CLASH, CROSSING = 8.0, 5.0, 8.0
#: A clash costs in full from this many ticks.
HEARD_CLASH = BEAT // 8


def harmony_costs(passage: Passage, event: Event, options: Sequence[int]) -> list[float]:
    """For each pitch that the event might have."""
    chord, scale, _, _, is_sure = passage.harmony(event.position, end := event.end)
    is_long = end - event.onset >= passage.beat * 7 // 8
    weight = NON_CHORD_COSTS[-1 if is_long else passage.strength(event.position)]
    weight = BREAKS_ARPEGGIO if is_all_chord_tones(passage) else weight * (2 if is_sure else 1)
    weight *= 2 * passage.settings[HARMONY_PULL]
    scale -= _passing_only(passage)
    return [
        (0 if pitch % 12 in chord else weight) + (0 if pitch % 12 in scale else OUTSIDE_SCALE)
        for pitch in options
    ]


def counterpoint_costs(
    edit: Edit, events: Sequence[Event], others: list[TickNote]
) -> list[Callable[[int], float]]:
    """For each event, in order: what a pitch costs for its clashes, and for crossing a voice.

    `others` are the span's notes that are not in the line.
    """
    rings_until, tops = edit.passage.rings_until, [event.notes[-1] for event in events]
    starts, ends = [note.start for note in tops], [rings_until(note.end) for note in tops]
    if len(edit.context.times):
        clashes = edit.context.clash_ticks(np.array(starts), np.array(ends)).tolist()
    else:
        clashes = [[0] * 12 for _ in events]
    first, last = min(starts), max(ends)
    voices = [
        (note, ringing)
        for note in (*others, *edit.passage.accompaniment(edit.outside))
        if note.start < last and (ringing := rings_until(note.end)) > first
    ]
    result = []
    for event, start, end, ticks in zip(events, starts, ends, clashes, strict=True):
        floor, top, stop = -1, event.pitch, event.end
        for note, ringing in voices:
            if note.start < end and ringing > start:
                shared = max(start, note.start)
                for pitch_class in CLASHING[note.pitch % 12]:
                    ticks[pitch_class] += min(end, ringing) - shared
                if floor < note.pitch < top and min(stop, note.end) - shared > TOGETHER:
                    floor = note.pitch
        result.append(_counterpoint_cost(ticks, floor))
    return result


def _counterpoint_cost(ticks: list[float], floor: int) -> Callable[[int], float]:
    costs = [CLASH if each >= HEARD_CLASH else CLASH * each / HEARD_CLASH for each in ticks]
    return lambda pitch: costs[pitch % 12] + (CROSSING if pitch <= floor else 0)


@per_passage
def is_all_chord_tones(passage: Passage) -> bool:
    """Every note of the line is in a chord that is sure."""
    harmonies = (passage.harmony(event.position, event.end) for event in passage.line)
    return passage.policy.line == "every event" and all(
        harmony.is_sure and event.pitch % 12 in harmony.chord
        for event, harmony in zip(passage.line, harmonies, strict=True)
    )


@per_passage
def _passing_only(passage: Passage) -> frozenset[int]:
    """Pitch classes outside the key that the line only passes through."""
    settled = (
        e
        for e in passage.events
        if passage.strength(e.position) >= ON_BEAT or e.end - e.onset > passage.beat // 2
    )
    own = {note.pitch % 12 for event in settled for note in event.notes}
    foreign = {note.pitch % 12 for note in passage.notes} - own - set(passage.palette.key.classes)
    return frozenset(() if passage.palette.imposed else foreign)
