"""Fills for pitched parts: what leads from the end of a loop back to its top."""

from itertools import cycle, islice

import numpy as np

from phasewalk.dynamics.paths import cheapest_path
from phasewalk.features.roles import Role
from phasewalk.music.table import Floats, Ints, TickNote
from phasewalk.variation.editing.events import (
    at_pitch,
    cut,
    end_before,
    notes_of,
    struck,
    time_of,
    without,
)
from phasewalk.variation.editing.lines import played_at
from phasewalk.variation.editing.pitch_costs import counterpoint_costs, harmony_costs
from phasewalk.variation.gesture import Edit, Gesture, Operator
from phasewalk.variation.manners import is_running, is_sustained
from phasewalk.variation.operators.comping import new_rhythm
from phasewalk.variation.operators.flows import new_line
from phasewalk.variation.passage import OFFBEAT, ON_BEAT, Event
from phasewalk.variation.planning.placements import closing_beats

#: From this amount, the last beat of a run doubles its pace.
BOLD = 0.5
#: For a move that is a step wider or narrower than the figure's, and for any other. A run that
#: has no more room starts again on a beat, for half of that.
NEAR_MISS, MISS = 1.2, 7.0
#: For each semitone between a run and the note before it, and for landing by a fourth or fifth.
JOIN, CADENCE = 0.15, 1.5
#: For a note of an arpeggio that is outside its chord.
NOT_IN_CHORD = 6.0


def _run(*strides: int) -> Operator:
    def operator(edit: Edit) -> list[TickNote]:
        """A figure of these steps along the scale, over and over, that lands on the first note."""
        passage, positions = edit.passage, _rhythm(edit)
        if len(positions) < 2 or not passage.line:
            return edit.inside
        start, model = time_of(passage, positions[0]), (edit.line or passage.line)[-1]
        kept = [cut(event, start) for event in edit.line if event.position < positions[0]]
        ends = [*positions[1:], edit.span.end]
        events = [
            played_at(edit, model, position, end_before(passage, position, after))
            for position, after in zip(positions, ends, strict=True)
        ]
        others = without(edit.inside, edit.line)
        pitches = _along(edit, events, strides, others)
        return [*others, *notes_of(kept)] + [
            note
            for event, pitch in zip(events, pitches, strict=True)
            for note in at_pitch(event, pitch)
        ]

    return operator


def _along(
    edit: Edit, events: list[Event], strides: tuple[int, ...], others: list[TickNote]
) -> list[int]:
    """The pitches that keep nearest to the figure, and to the harmony."""
    passage, pitches = edit.passage, edit.passage.palette.pitches
    options, counterpoint = np.array(pitches), counterpoint_costs(edit, events, others)
    # A run is heard by its direction, so its passing notes matter less than a tune's.
    costs = np.array([harmony_costs(passage, event, pitches) for event in events]) / 2
    costs += [list(map(with_others, pitches)) for with_others in counterpoint]
    if min(map(abs, strides)) > 1:
        chords = [passage.harmony(event.position, event.end).chord for event in events]
        costs += [[NOT_IN_CHORD * (pitch % 12 not in c) for pitch in pitches] for c in chords]
    for before in [event for event in passage.line if event.position < events[0].position][-1:]:
        costs[0] += JOIN * np.abs(options - before.pitch) + _leaps(options - before.pitch)
    landing = passage.clip.top_line["pitch"][0] - options
    is_led = (np.abs(landing) <= 2 * abs(strides[-1]) + 1) & (landing * strides[-1] > 0)
    by_leap = np.where(np.isin(np.abs(landing), (1, 2, 5, 7)), CADENCE, MISS / 2)
    costs[-1] += np.where(is_led, 0, by_leap) + _leaps(landing)

    places = np.arange(len(options))
    steps, moves = places - places[:, None], []
    # The figure is counted back from the landing.
    wanted = list(islice(cycle(reversed(strides)), 1, len(events)))[::-1]
    for event, stride in zip(events[1:], wanted, strict=True):
        is_near = (np.abs(steps - stride) == 1) & (steps * stride > 0)
        is_restart = (steps * stride < -1) & (passage.strength(event.position) >= ON_BEAT)
        move = np.select([steps == stride, is_near, is_restart], [0, NEAR_MISS, MISS / 2], MISS)
        moves.append(move + _leaps(options - options[:, None]))
    costs += [[edit.rng.random() / 4 for _ in options] for _ in events]
    return list(options[cheapest_path(costs, np.array(moves))].tolist())


def _leaps(intervals: Ints) -> Floats:
    """For a tritone, a seventh or more than an octave."""
    size = np.abs(intervals)
    return np.asarray(2 * MISS * ((size == 6) | ((size > 9) & (size != 12))), np.float64)


def octaves(edit: Edit) -> list[TickNote]:
    """The root of each beat's chord, low and high in turn."""
    passage, positions, notes = edit.passage, _rhythm(edit), list[TickNote]()
    for n, (position, after) in enumerate(
        zip(positions, [*positions[1:], edit.span.end], strict=False)
    ):
        model = next((e for e in reversed(passage.line) if e.position <= position), passage.line[0])
        harmony = passage.harmony(position)
        roots = [pitch for pitch in passage.palette.pitches if pitch % 12 == harmony.root][:2]
        if len(roots) < 2:
            return edit.inside
        new = struck(passage, model, position, end_before(passage, position, after))
        notes.append(new.notes[0]._replace(pitch=roots[(len(positions) - n) % 2]))
    return _before(edit, positions[0]) + notes if notes else edit.inside


def _before(edit: Edit, position: int) -> list[TickNote]:
    time = time_of(edit.passage, position)
    return notes_of(cut(event, time) for event in edit.events if event.position < position)


def _struck_chords(*, is_broken: bool) -> Operator:
    def operator(edit: Edit) -> list[TickNote]:
        """The chord that sounds is struck on every step and grows, or its notes climb in turn."""
        passage, positions, notes = edit.passage, _rhythm(edit), list[TickNote]()
        chords = [event for event in passage.events if len(event.notes) > 1]
        if not (positions and chords):
            return edit.inside
        ends = [*positions[1:], edit.span.end]
        for n, (position, after) in enumerate(zip(positions, ends, strict=True)):
            chord = next((e for e in reversed(chords) if e.position <= position), chords[0])
            upper = chord.notes[len(chord.notes) > 3 :]
            one = (upper[(n - len(positions)) % len(upper)],)
            model = Event(chord.position, one if is_broken else upper)
            new = struck(passage, model, position, end_before(passage, position, after))
            gain = 0.8 + 0.3 * (n + 1) / len(positions)
            notes += [note._replace(velocity=round(gain * note.velocity)) for note in new.notes]
        return _before(edit, positions[0]) + notes

    return operator


def _rhythm(edit: Edit) -> list[int]:
    """Eighths, with the clip's finer steps in the last beat, and from after the last anchor."""
    passage = edit.passage
    is_fine = passage.target.amount >= BOLD or (
        edit.rng.random() < 0.4 and not is_sustained(passage)
    )
    # A part that runs in sixteenths does not slow down for its fill.
    own = {event.position for event in edit.events if is_running(passage)}
    anchors = [n for n in passage.anchored if n < edit.span.end - passage.beat]
    return [
        n
        for n in edit.positions
        if n > max(anchors, default=n - 1)
        and (
            passage.strength(n) >= OFFBEAT
            or n in own
            or (is_fine and n >= edit.span.end - passage.beat)
        )
    ]


def pushed_chord(edit: Edit) -> list[TickNote]:
    """A rest, and then the loop's first chord an eighth early."""
    passage, eighths = edit.passage, [n for n in edit.positions if edit.passage.strength(n)]
    if len(eighths) < 2:
        return edit.inside
    first = struck(passage, passage.events[0], eighths[-1], edit.span.end - passage.step // 2)
    return _before(edit, eighths[-2]) + list(first.notes)


LINES: dict[Role, float] = {"melody": 1, "bass": 1, "piano": 1}
GESTURES = (
    Gesture("run up", _run(1), closing_beats, "fill", {**LINES, "bass": 3, "melody": 3}),
    Gesture("run down", _run(-1), closing_beats, "fill", LINES),
    Gesture("run", _run(1), closing_beats, "fill", {"chords": 1}, suits=is_sustained),
    Gesture("arpeggio", _run(2), closing_beats, "fill", LINES),
    Gesture("turnaround", _run(1, -2), closing_beats, "fill", LINES),
    Gesture("octaves", octaves, closing_beats, "fill", {"bass": 1}),
    Gesture("new last notes", new_line, closing_beats, "fill", dict.fromkeys(LINES, 0.4)),
    Gesture("chord roll", _struck_chords(is_broken=False), closing_beats, "fill", {"chords": 3}),
    Gesture("broken chord", _struck_chords(is_broken=True), closing_beats, "fill", {"chords": 3}),
    Gesture("pushed chord", pushed_chord, closing_beats, "fill", {"chords": 1}),
    Gesture("stabs", new_rhythm, closing_beats, "fill", {"chords": 0.6}),
)
