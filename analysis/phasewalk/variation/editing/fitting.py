"""Fitting a free contour to the harmony: the cheapest pitches, by Viterbi's algorithm.

A line has few notes and few choices for each, so plain Python is quicker here than arrays.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from phasewalk.music.table import TickNote
from phasewalk.variation.editing.pitch_costs import (
    counterpoint_costs,
    harmony_costs,
    is_all_chord_tones,
)
from phasewalk.variation.gesture import Edit
from phasewalk.variation.passage import ON_BEAT, Event, Passage, per_passage

#: What a semitone costs: away from the wanted pitch, and away from the wanted interval.
PITCH_COST, INTERVAL_COST = 0.3, 0.15
#: For leaving a note outside its chord by a leap, and for reaching it by one.
LEFT_BY_LEAP, REACHED_BY_LEAP = 1.5, 0.7
#: For a turn and for a repeated note that the contour does not have, and for a tritone or seventh.
OTHER_DIRECTION, FLATTENED, AWKWARD_LEAP = 0.9, 2.4, 1.2
#: For each semitone of a move. Without it, fitting a line to the chords widens its leaps.
SIZE_COST = 0.08
#: For going against what the role favours.
FAVOUR = 0.35
#: For a pitch struck twice, in a line that never does that.
REPEAT = 1.5
#: For a chromatic note that leads nowhere, and a last note that leaves the tonic chord.
UNRESOLVED = 4.0
#: For a long note of a tune on a pitch that the tune does not rest on.
RESTLESS = 2.5
#: Pitches further than this from the wanted one are not tried.
FURTHEST = 7


class Wish(NamedTuple):
    """A note of a new line, before its pitch is settled."""

    #: Its timing, velocity and octave doublings.
    event: Event
    #: In semitones, and not necessarily whole. None keeps the event's pitch.
    pitch: float | None = None
    #: Multiplies what it costs to miss the pitch.
    firmness: float = 1.0


#: The cheapest way to one pitch of a note: its cost, its pitches so far, and what it costs to leave
#: the last of them by a leap, and by anything but a semitone.
Route = tuple[float, tuple[int, ...], float, float]


def fitted(edit: Edit, line: list[Wish], others: list[TickNote]) -> list[int]:
    """The cheapest pitches for the line, between the notes before and after it.

    `others` are the span's notes that are not in the line.
    """
    passage, (before, after) = edit.passage, edit.neighbours
    after = after or (line[0].event if line[0].pitch is None else None)
    every = [*(Wish(e) for e in [before] if e), *line, *(Wish(e) for e in [after] if e)]
    # A settled note matters only beside one that is not.
    free = [n for n, wish in enumerate(every) if wish.pitch is not None]
    places = sorted({n + by for n in free for by in (-1, 0, 1) if 0 <= n + by < len(every)})
    shift = _into_register(passage, [every[n].pitch or 0 for n in free])
    counterpoint = counterpoint_costs(edit, [every[n].event for n in free], others)
    routes: list[Route] = []
    last = 0.0
    for n in places:
        event, pitch, firmness = every[n]
        if pitch is None:
            wanted, costs = float(event.pitch), {event.pitch: 0.0}
        else:
            wanted = pitch + shift
            options = _options(passage, wanted)
            each = zip(options, _note_costs(passage, event, options), strict=True)
            with_others = counterpoint[free.index(n)]
            costs = {
                option: cost + with_others(option) + PITCH_COST * firmness * abs(option - wanted)
                for option, cost in each
            }
        routes, last = _continued(passage, routes, event, costs, wanted - last), wanted
    chosen = dict(zip(places, routes[0][1], strict=True))
    return [chosen.get(n, wish.event.pitch) for n, wish in enumerate(line, before is not None)]


def _continued(
    passage: Passage, routes: list[Route], event: Event, costs: dict[int, float], interval: float
) -> list[Route]:
    """The cheapest route to each pitch of one more note, the cheapest first."""
    harmony, sizes = passage.harmony(event.position, event.end), _size_costs(passage)
    known, direction = _known_classes(passage), _sign(round(interval))
    least, result = min(sizes[0], sizes[1]), []
    # On a beat, a repeat may be the only near way into the chord.
    flattened = FLATTENED if passage.strength(event.position) < ON_BEAT else OTHER_DIRECTION
    for pitch, own in costs.items():
        is_outside = pitch % 12 not in harmony.chord
        best, way = math.inf if routes else 0.0, tuple[int, ...]()
        for so_far, pitches, by_leap, unresolved in routes:
            if so_far + least >= best:
                break
            move = pitch - pitches[-1]
            size = abs(move)
            total = so_far + sizes[size] + INTERVAL_COST * abs(move - interval)
            if (move > 0) - (move < 0) != direction:
                total += OTHER_DIRECTION if move else flattened
            if size > 2:
                total += by_leap + REACHED_BY_LEAP * is_outside
            if size != 1:
                total += unresolved
            if total < best:
                best, way = total, pitches
        # A note that is foreign to the key and to its beat must resolve by a semitone.
        is_foreign = pitch % 12 not in known and pitch % 12 not in harmony.sounding
        result.append(
            (best + own, (*way, pitch), LEFT_BY_LEAP * is_outside, UNRESOLVED * is_foreign)
        )
    return sorted(result)


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)


def _into_register(passage: Passage, contour: list[float]) -> float:
    """A contour that leaves the register is moved back whole, so that it keeps its shape."""
    low, high = _lowest(passage), passage.palette.pitches[-1]
    return max(low - min(contour), 0) - max(max(contour) - high, 0)


def _options(passage: Passage, wanted: float) -> list[int]:
    low, high = max(wanted - FURTHEST, _lowest(passage)), wanted + FURTHEST
    near = [pitch for pitch in passage.palette.pitches if low <= pitch <= high]
    return near or [passage.palette.nearest(max(wanted, low))]


def _note_costs(passage: Passage, event: Event, options: Sequence[int]) -> list[float]:
    costs, end = harmony_costs(passage, event, options), event.end
    # A tune that closes on the tonic chord still does, if it closes on a long note.
    home, closing = _close(passage)
    if end >= closing and end - event.onset > passage.beat:
        costs = [c + UNRESOLVED * (p % 12 not in home) for c, p in zip(costs, options, strict=True)]
    if passage.policy.repeats_by == "figure" and end - event.onset > 1.5 * passage.beat:
        harmony = passage.harmony(event.position, end)
        restful = harmony.chord if harmony.is_sure else _resting_classes(passage)
        costs = [
            c + RESTLESS * (p % 12 not in restful) for c, p in zip(costs, options, strict=True)
        ]
    if passage.policy.favours == "roots":
        root = passage.harmony(event.position, end).root
        weight = FAVOUR * (2 if passage.strength(event.position) >= ON_BEAT else 1)
        by_degree = {0: 0, 7: 0.5 * weight}
        costs = [
            cost + by_degree.get((pitch - root) % 12, 1.5 * weight)
            for cost, pitch in zip(costs, options, strict=True)
        ]
    return costs


@per_passage
def _lowest(passage: Passage) -> int:
    """In a texture the palette reaches down to the bass, where a tune must not go."""
    low = passage.palette.pitches[0]
    if passage.policy.line == "every event":
        return low
    return min((event.pitch for event in passage.line), default=low) - 2


@per_passage
def _close(passage: Passage) -> tuple[frozenset[int], float]:
    """The tonic chord, and the tick from which a note that ends must be in it."""
    last = passage.line[-1]
    home = frozenset(passage.palette.key.classes[degree] for degree in (0, 2, 4))
    is_closed = last.pitch % 12 in home and not passage.palette.imposed
    return home, last.end - passage.beat if is_closed else math.inf


@per_passage
def _resting_classes(passage: Passage) -> frozenset[int]:
    """The tonic chord, and the pitch classes that the line holds for over a beat."""
    held = (event.pitch % 12 for event in passage.line if event.end - event.onset > passage.beat)
    return frozenset(range(12)) if passage.palette.imposed else _close(passage)[0].union(held)


@per_passage
def _known_classes(passage: Passage) -> frozenset[int]:
    return frozenset(range(12) if passage.palette.imposed else passage.palette.key.classes)


@per_passage
def _size_costs(passage: Passage) -> list[float]:
    """For a move of each number of semitones. A step or a repeat is the cheapest."""
    costs = [
        SIZE_COST * size + AWKWARD_LEAP * ((size in (6, 10, 11) or size > 12) + 2 * (size > 14))
        for size in range(256)
    ]
    if passage.policy.favours == "roots":
        costs = [c + 4 * FAVOUR * (n > 7 and n % 12 != 0) for n, c in enumerate(costs)]
    elif not is_all_chord_tones(passage):
        costs[1:3] = (cost - FAVOUR for cost in costs[1:3])
    # A line that seldom repeats a pitch would be flattened by doing so, but a pedal not.
    repeats = sum(a.pitch == b.pitch for a, b in pairwise(passage.line))
    never = 2 if repeats == 0 and len(passage.line) >= 12 else 1
    costs[0] += REPEAT * never * max(1 - 3 * repeats / max(len(passage.line) - 1, 1), -0.5)
    return costs
