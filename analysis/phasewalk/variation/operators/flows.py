"""Flows: follow the clip's own moves, carrying on from other places where it was in a like state.

Averaging the neighbours, as the thesis does, sends a short loop into a cycle. These sample one.
"""

import math
from statistics import fmean
from typing import NamedTuple

from phasewalk.music.table import TickNote, Ticks
from phasewalk.parameters import Integer, Number
from phasewalk.variation.editing.events import end_before, followers
from phasewalk.variation.editing.fitting import Wish
from phasewalk.variation.editing.lines import played_at, rewritten, with_contour
from phasewalk.variation.gesture import Edit, Gesture, core
from phasewalk.variation.passage import Event, Passage, per_passage
from phasewalk.variation.planning.placements import answers, ending, figures, first_ending, opening

NEIGHBOURS = Integer(
    "walk.neighbours", 6, "Among how many similar places the walk picks its next move.", 1, 32
)
GRAVITY = Number(
    "walk.gravity", 0.35, "How firmly a borrowed move is pulled to the pitch it had.", 0, 1
)
#: The chance, at each note, of leaving the place that is being followed for another.
JUMP = 0.3
#: The chances that the span's first note changes too, and that the rest at its end is filled.
NEW_OPENING, NO_BREATH = 0.6, 0.25


class State(NamedTuple):
    """An event of the source's line, with the move that leaves it."""

    event: Event
    #: Semitones from the event before, and to the next.
    arrival: int
    interval: int
    #: The inter-onset interval to the next event, round the loop.
    gap: Ticks
    #: Ticks since the felt beat, and that beat's metric strength.
    phase: Ticks
    strength: int


def new_line(edit: Edit) -> list[TickNote]:
    """A new rhythm and contour."""
    passage, rng, old = edit.passage, edit.rng, edit.line
    states = _states(passage)
    if not old or len(states) < 3:
        return edit.inside
    # A phrase that ended on a long note or a rest mostly still does.
    breath = min(edit.span.end - old[-1].position, (edit.span.end - old[0].position) // 2)
    last = edit.span.end - (passage.step if rng.random() < NO_BREATH else max(breath, passage.step))
    own = {e.position: n - e.position for e, n in zip(old, followers(edit, old), strict=True)}
    position, pitch, arrival, index, wishes = old[0].position, _opening(edit), 0, -1, []
    while True:
        phase = passage.phase(position)
        if index < 0 or states[index].phase != phase or rng.random() < JUMP:
            fitting = [
                n
                for n, state in enumerate(states)
                if state.phase == phase
                and state.event.position != position
                and (position + state.gap in passage.steps or position + state.gap > last)
            ]
            index = _neighbour(edit, position, arrival, fitting)
        state = states[index]
        gap = state.gap if index >= 0 else own.get(position, passage.beat - phase % passage.beat)
        following = position + gap if position + gap <= last else edit.span.end
        end = end_before(passage, position, following)
        if following == edit.span.end and position <= old[-1].position:
            end = min(end, max(old[-1].end, end_before(passage, position, position + gap)))
        wishes.append(Wish(played_at(edit, state.event, position, end), pitch))
        if following == edit.span.end:
            return rewritten(edit, wishes)
        position, arrival, index = following, state.interval, (index + 1) % len(states)
        pitch = _pulled(edit, pitch + arrival, states[index])


def new_pitches(edit: Edit) -> list[TickNote]:
    """A new contour on the same rhythm."""
    states, contour, arrival, index = _states(edit.passage), [], 0, -1
    if not edit.line or len(states) < 3:
        return edit.inside
    pitch = _opening(edit)
    for event, after in zip(edit.line, [*edit.line[1:], edit.line[-1]], strict=True):
        contour.append(pitch)
        if index < 0 or edit.rng.random() < JUMP:
            interval = after.pitch - event.pitch
            others = [n for n, state in enumerate(states) if state.interval != interval]
            index = _neighbour(edit, event.position, arrival, others)
        arrival, index = states[index].interval, (index + 1) % len(states)
        pitch = _pulled(edit, pitch + arrival, states[index])
    return with_contour(edit, contour)


def _opening(edit: Edit) -> float:
    first = edit.line[0].pitch
    if edit.line[0].position in edit.passage.anchored or edit.rng.random() > NEW_OPENING:
        return first
    return first + (edit.rng.choice(_states(edit.passage)).interval or edit.rng.choice((-4, 3)))


def _neighbour(edit: Edit, position: Ticks, arrival: int, among: list[int]) -> int:
    """One of these states that is most like the present one, or -1 if there are none."""
    passage, states, distances = edit.passage, _states(edit.passage), []
    strength = passage.strength(passage.beat_start(position))
    for n in among:
        distance = abs(states[n].arrival - arrival) / 4 + abs(states[n].strength - strength) / 2
        # The noise decides among equals, of which a loop has many.
        distances.append((distance + edit.rng.random() / 2, n))
    nearest = sorted(distances)[: passage.settings[NEIGHBOURS]]
    weights = [math.exp(-distance) for distance, _ in nearest]
    return edit.rng.choices(nearest, weights)[0][1] if nearest else -1


def _pulled(edit: Edit, pitch: float, state: State) -> float:
    """Towards where the followed note lay in the line, moved to this span's height."""
    home = state.event.pitch - _centre(edit.passage) + fmean(event.pitch for event in edit.line)
    return pitch + edit.passage.settings[GRAVITY] * (home - pitch)


@per_passage
def _centre(passage: Passage) -> float:
    return fmean(event.pitch for event in passage.line)


@per_passage
def _states(passage: Passage) -> list[State]:
    line, states = passage.line, []
    for n, event in enumerate(line):
        after, phase = line[(n + 1) % len(line)], passage.phase(event.position)
        gap = (after.position - event.position) % (passage.end - passage.start) or passage.beat
        moves = event.pitch - line[n - 1].pitch, after.pitch - event.pitch
        states.append(State(event, *moves, gap, phase, passage.strength(event.position - phase)))
    return states


PARAMETERS = (NEIGHBOURS, GRAVITY)
GESTURES = core(
    Gesture(
        "new ending",
        new_line,
        ending,
        "walk",
        {"melody": 11, "bass": 2.5, "piano": 2},
        (),
        PARAMETERS,
    ),
    Gesture("new opening", new_line, opening, "walk", {"melody": 0.6, "piano": 1.5}),
    Gesture("new half close", new_line, first_ending, "walk", {"melody": 3, "bass": 0.4}),
    Gesture("new answers", new_line, answers, "walk", {"melody": 1.5, "bass": 1}),
    Gesture("new figure", new_line, figures, "walk", {"melody": 1, "bass": 0.4, "piano": 0.2}),
    Gesture(
        "new last notes",
        new_pitches,
        ending,
        "walk",
        {"melody": 2, "bass": 0.4, "piano": 0.7, "chords": 0},
        ("rhythm",),
    ),
    Gesture(
        "new notes in a figure",
        new_pitches,
        figures,
        "walk",
        {"melody": 1, "bass": 0.3, "piano": 0.5},
        ("rhythm",),
    ),
)
