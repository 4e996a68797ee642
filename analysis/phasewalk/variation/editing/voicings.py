"""New voicings of the same chords."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import combinations, pairwise

from phasewalk.music.table import TickNote
from phasewalk.variation.gesture import Edit
from phasewalk.variation.passage import Event

Voicing = tuple[int, ...]
#: Below these pitches thirds, and seconds, turn to mud. A note below the first is a bass.
LOW, MIDDLE = 48, 60
#: Larger stacks are clusters, whose voicings are too many to list.
LARGEST_CHORD = 8
#: In semitones, between two upper voices and over the bass. Wider, and the chord falls apart.
WIDEST_GAP, WIDEST_BASS_GAP = 9, 16
#: Beside a semitone from the wanted top note: a semitone that any voice moves from the chord
#: before, and a voice that is added or dropped.
MOTION_COST, SIZE_COST = 0.25, 0.5
#: For each semitone by which the top voice leaps further than a fourth.
LEAP_COST, FOURTH = 1.5, 5


def revoiced(edit: Edit, tops: Iterable[float]) -> list[TickNote]:
    """Give each event of the span the voicing whose top is nearest, with smooth voice leading.

    A chord that is struck again keeps the voicing that it got the first time.
    """
    passage, chosen, notes = edit.passage, dict[Voicing, Voicing](), []
    previous: Voicing = ()
    for event, top in zip(edit.events, tops, strict=True):
        chord = event.pitches
        if chord not in chosen:
            options = _voicings(chord, passage.palette.pitches, passage.target.lock == "none")
            costs = [
                abs(voicing[-1] - top)
                + MOTION_COST * _motion(previous or chord, voicing)
                + LEAP_COST * max(abs(voicing[-1] - (previous or voicing)[-1]) - FOURTH, 0)
                + SIZE_COST * abs(len(voicing) - len(chord))
                for voicing in options
            ]
            chosen[chord] = options[costs.index(min(costs))]
        notes += voiced(event, previous := chosen[chord])
    return notes


def voiced(event: Event, voicing: Iterable[int]) -> list[TickNote]:
    """The event's notes on these pitches. Those that it has already stay as they are."""
    wanted = sorted(voicing)
    notes = [note for note in event.notes if note.pitch in wanted]
    spare = [note for note in event.notes if note.pitch not in wanted]
    for pitch in (pitch for pitch in wanted if all(note.pitch != pitch for note in event.notes)):
        notes.append((spare.pop(0) if spare else event.notes[-1])._replace(pitch=pitch))
    return notes


def roughness(voicing: Voicing) -> int:
    """How many pairs make a semitone or a minor ninth, or lie too close for their register."""
    return sum(
        high - low in (1, 13)
        or (high - low <= 4 and low < LOW)
        or (high - low <= 2 and low < MIDDLE)
        for low, high in combinations(voicing, 2)
    )


def _motion(before: Voicing, after: Voicing) -> int:
    return sum(min(abs(pitch - other) for other in before) for pitch in after)


@lru_cache(maxsize=1024)
def _voicings(chord: Voicing, allowed: Voicing, may_resize: bool) -> list[Voicing]:
    """The chord, and those with a note or two moved, added or dropped that keep its classes."""
    if not 2 <= len(set(chord)) <= LARGEST_CHORD:
        return [chord]
    classes = {pitch % 12 for pitch in chord}
    # A close triad in the middle of the keyboard may be inverted. Any other chord keeps its bass.
    has_bass = chord[0] < LOW + 4 or len(chord) > 3
    movable, floor = (chord[1:], chord[0]) if has_bass else (chord, LOW + 3)
    free = [
        p for p in allowed if floor < p <= chord[-1] + 12 and p % 12 in classes and p not in chord
    ]
    sizes = [(1, 1), (2, 2), *([(0, 1), (1, 2), (2, 3)] if may_resize else [])]
    found = (
        tuple(sorted({*chord, *new}.difference(old)))
        for dropped, added in sizes
        for old in combinations(movable, dropped)
        for new in combinations(free, added)
    )
    limit, widest = roughness(chord), max(_widest_gap(chord), WIDEST_GAP)
    whole = (
        v
        for v in found
        if {p % 12 for p in v} == classes
        and _widest_gap(v) <= widest
        and v[1] - v[0] <= max(chord[1] - chord[0], WIDEST_BASS_GAP)
    )
    return [chord, *(v for v in whole if roughness(v) <= limit)]


def _widest_gap(voicing: Voicing) -> int:
    """Above the bass."""
    return max((high - low for low, high in pairwise(voicing[1:])), default=0)
