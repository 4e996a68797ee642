"""Improvisation: new bars, drawn from reservoirs that have learned the clip, or from a style."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from phasewalk.features.repeats import numbered
from phasewalk.features.roles import PITCHED_ROLES, Role
from phasewalk.music.key import C_MAJOR
from phasewalk.music.table import BEAT, Floats, TickNote, Ticks
from phasewalk.parameters import STYLE, Number
from phasewalk.prediction.loops import LoopModel, learn_loop
from phasewalk.style import Style, rhythm_cells
from phasewalk.variation.editing.events import end_before, notes_of, retimed, struck
from phasewalk.variation.editing.fitting import Wish
from phasewalk.variation.editing.hits import is_loose, pattern_of
from phasewalk.variation.editing.lines import played_at, rewritten, with_contour
from phasewalk.variation.editing.voicings import revoiced
from phasewalk.variation.gesture import Edit, Gesture, Operator
from phasewalk.variation.operators.drumming import ghost_notes, hat_doubles, new_kicks, open_hats
from phasewalk.variation.passage import Event, Passage, per_passage
from phasewalk.variation.planning.placements import segments, some_bars

T = TypeVar("T", bound=Hashable)
CARRY = Number(
    "improvise.carry",
    0.5,
    "How readily the clip's moves are carried to other degrees of the scale.",
    0,
    1,
)
#: Rhythms are drawn until one has as many events as the old, give or take this share.
DENSITY_SLACK = 0.25
#: At each try: the odds of an inter-onset interval that the clip lacks.
UNHEARD = (0.01, 0.01, 0.03, 0.1, 0.3, 1, 3, 3)
#: With a style: the powers to which the clip's odds and the style's count.
CLIP_POWER, STYLE_POWER = 0.3, 1.0
#: A style hears this many of the clip's notes before it plays.
PRIMER = 12
#: The draws heed the chords already, so fitting them to the harmony should seldom move them.
FIRMNESS = 5
#: A new bar of drums adds or drops this many hits at least, for each that it had.
NEW_HITS = 0.15
#: How often a span is played, at most, to find one that the source lacks.
TRIES = 4
#: The odds of a note outside its chord, at each metric strength from a subdivision to a downbeat.
NON_CHORD_ODDS = (0.7, 0.6, 0.1, 0.02, 0.02)


@dataclass(frozen=True)
class Habit(Generic[T]):
    """What a passage has at each of some positions, with a model of that."""

    positions: list[Ticks]
    symbols: list[int]
    #: What each symbol stands for.
    values: list[T]
    model: LoopModel


class Walk(Generic[T]):
    """Carries on from where the source is at the start of the span."""

    def __init__(self, habit: Habit[T], edit: Edit) -> None:
        index = bisect_left(habit.positions, edit.span.start) % len(habit.positions)
        self.habit, self.passage, self.rng = habit, edit.passage, edit.rng
        self.state, self.last = habit.model.states[index], habit.symbols[index - 1]

    def odds(self, position: Ticks) -> Floats:
        place = _place(self.passage, position)
        self.state, odds = self.habit.model.step(self.state, self.last, place)
        return odds

    def draw(self, position: Ticks) -> T:
        odds = self.odds(position)
        self.last = self.rng.choices(range(len(odds)), odds.tolist())[0]
        return self.habit.values[self.last]


def new_line(edit: Edit) -> list[TickNote]:
    """A new rhythm and contour, over the same accompaniment if there is one."""
    if not edit.line:
        return edit.inside
    events = _on_rhythm(edit, edit.line, _rhythm(edit, edit.line, DENSITY_SLACK))
    pairs = zip(events, _contour(edit, events), strict=True)
    return rewritten(edit, [Wish(event, pitch, FIRMNESS) for event, pitch in pairs])


def new_pitches(edit: Edit) -> list[TickNote]:
    if edit.passage.policy.repeats_by == "rhythm" and edit.passage.policy.line == "top line":
        return revoiced(edit, _contour(edit, edit.events))
    return with_contour(edit, _contour(edit, edit.line)) if edit.line else edit.inside


def new_timing(edit: Edit) -> list[TickNote]:
    return retimed(edit, edit.events, _rhythm(edit, edit.events, 0))


def new_comping(edit: Edit) -> list[TickNote]:
    """The same chords, in a new rhythm or under a new top line."""
    events = _on_rhythm(edit, edit.events, _rhythm(edit, edit.events, DENSITY_SLACK))
    restruck = edit.with_inside(notes_of(events))
    if events != edit.events and edit.rng.random() > edit.passage.settings[CARRY] ** 2:
        return restruck.inside
    return revoiced(restruck, _contour(edit, restruck.events))


def new_hits(edit: Edit) -> list[TickNote]:
    """Round the pulse and the backbone, a set of pads is drawn for each step."""
    passage, walk = edit.passage, Walk(_loose_hits(edit.passage), edit)
    models = {note.pitch: note for note in passage.notes if is_loose(passage, note)}
    own = {(passage.position(note.start), note.pitch): note for note in edit.inside}
    notes = [note for note in edit.inside if not is_loose(passage, note)]
    rhythm = _rhythm(edit, edit.events, DENSITY_SLACK) if passage.style else edit.positions
    for position in edit.positions:
        for pad in walk.draw(position) if position in rhythm else ():
            model = Event(passage.position(models[pad].start), (models[pad],))
            notes.append(own.get((position, pad)) or struck(passage, model, position).notes[0])
    notes = list(dict.fromkeys(notes))
    # A beat with few loose hits has little to learn from, so a drummer's usual ones are added.
    for habit in edit.rng.sample((ghost_notes, hat_doubles, new_kicks, open_hats), 4):
        if len(set(notes) ^ set(edit.inside)) >= NEW_HITS * len(edit.inside):
            break
        notes = habit(edit.with_inside(notes))
    return notes


def _fresh(operator: Operator) -> Operator:
    def again(edit: Edit) -> list[TickNote]:
        for _ in range(TRIES):
            notes = operator(edit)
            if pattern_of(edit.passage, notes, edit.span.start) not in _own_phrases(edit.passage):
                break
        return notes

    return again


@per_passage
def _own_phrases(passage: Passage) -> set[frozenset[tuple[Ticks, int]]]:
    return {
        frozenset(pattern_of(passage, notes_of(passage.events_in(span)), span.start))
        for span in segments(passage)
    }


def _rhythm(edit: Edit, old: Sequence[Event], slack: float) -> list[Ticks]:
    """New positions, with `slack` as a share of how many there were. The old ones if none fit."""
    own = [event.position for event in old]
    for unheard in UNHEARD:
        new = list(_drawn_rhythm(edit, old, unheard))
        if new != own and abs(len(new) - len(own)) <= (max(slack * len(own), 1) if slack else 0):
            return new
    return own


def _drawn_rhythm(edit: Edit, old: Sequence[Event], unheard: float) -> Iterator[Ticks]:
    passage, walk = edit.passage, Walk(_gaps(edit.passage), edit)
    gaps, position, end = walk.habit.values, old[0].position, edit.span.end
    # A chord is struck where it changes, and the last gap runs on to the event after the span.
    kept = sorted({*passage.anchored, *_chord_changes(passage, old)})
    after = next((e.position for e in passage.events if e.position >= end), passage.end)
    while position < end:
        yield position
        limit = next((n for n in kept if position < n < end), after)
        options = [*(n for n in edit.positions if position < n < min(limit, end)), limit]
        known = dict(zip(gaps, walk.odds(position).tolist(), strict=True))
        odds = np.array([known.get(n - position, unheard / len(options)) for n in options])
        if passage.style:
            odds = odds**CLIP_POWER * _in_style(passage, passage.style, position, options)
        else:
            odds *= [passage.steps[n].weight if n < limit else 1 for n in options]
        position, before = edit.rng.choices(options, odds.tolist())[0], position
        walk.last = min(range(len(gaps)), key=lambda n: abs(gaps[n] - position + before))


def _chord_changes(passage: Passage, events: Sequence[Event]) -> list[Ticks]:
    chords = [event.classes for event in events]
    pairs = zip(events[1:], chords[1:], chords, strict=False)
    return [event.position for event, now, before in pairs if len(now) > 2 and now != before]


def _in_style(passage: Passage, style: Style, position: Ticks, options: list[Ticks]) -> Floats:
    phase = passage.phase(position)
    gaps = np.array(options) - position
    counts = style.rhythms[int(not passage.clip.is_pitched)][rhythm_cells(np.array(phase), gaps)]
    return np.asarray((counts + 0.01) ** STYLE_POWER * np.where(gaps <= 4 * BEAT, 1, 0.01))


def _on_rhythm(edit: Edit, old: Sequence[Event], positions: list[Ticks]) -> list[Event]:
    """Each new event is like the old one that sounded there."""
    passage, own, events = edit.passage, [event.position for event in old], []
    nexts = dict(zip(own, [*own[1:], edit.span.end], strict=True))
    for position, following in zip(positions, [*positions[1:], edit.span.end], strict=True):
        model = old[bisect_right(own, position) - 1]
        if nexts.get(position) == following:
            events.append(model)
        elif len(model.notes) > 1:
            events.append(
                struck(passage, model, position, end_before(passage, position, following))
            )
        else:
            events.append(
                played_at(edit, model, position, end_before(passage, position, following))
            )
    return events


def _contour(edit: Edit, events: Sequence[Event]) -> list[float]:
    passage = edit.passage
    if passage.style:
        return _contour_in_style(edit, passage.style, events)
    walk, contour = Walk(_moves(passage), edit), list[float]()
    palette, last = passage.palette.pitches, _before(edit, 1)[0]
    # A move goes from pitch to pitch as in the clip, or by as many degrees from another pitch.
    leaves, arrives = np.searchsorted(palette, np.array(walk.habit.values).T)
    line = passage.line or passage.events
    goal = bisect_left(
        palette, next((e for e in line if e.position >= edit.span.end), line[0]).pitch
    )
    for event in events:
        here, chord = bisect_left(palette, last), passage.harmony(event.position, event.end).chord
        reached = here + arrives - leaves
        pitches = np.take(palette, reached, mode="clip")
        odds = walk.odds(event.position) * np.where(leaves == here, 1, passage.settings[CARRY] ** 2)
        odds *= (reached >= 0) & (reached < len(palette))
        odds *= np.where(
            np.isin(pitches % 12, list(chord)), 1, NON_CHORD_ODDS[passage.strength(event.position)]
        )
        if event is events[-1]:
            # The last note leads to the next bar as the clip would.
            odds *= np.where(np.isin(goal - reached, arrives - leaves), 1, NON_CHORD_ODDS[-1])
        walk.last = edit.rng.choices(range(len(odds)), (odds + 1e-12).tolist())[0]
        last = event.pitch if event.position in passage.anchored else int(pitches[walk.last])
        contour.append(last)
    return contour


def _contour_in_style(edit: Edit, style: Style, events: Sequence[Event]) -> list[float]:
    """A style knows every piece in the signature of C major."""
    passage, network = edit.passage, style.model.experts.network
    shift, options = passage.palette.key.semitones_to(C_MAJOR), np.array(passage.palette.pitches)
    past = (np.array(_before(edit, PRIMER)) + shift).clip(0, 127)
    state, contour = network.run(network.inputs[past])[-1], list[float]()
    for event in events:
        chord = passage.harmony(event.position, event.end).chord
        odds = style.model.next_chances(past[None], state[None])[0, (options + shift).clip(0, 127)]
        odds = (odds + 1e-9) * [
            1 if pitch % 12 in chord else NON_CHORD_ODDS[passage.strength(event.position)]
            for pitch in options.tolist()
        ]
        pitch = edit.rng.choices(passage.palette.pitches, odds.tolist())[0]
        contour.append(event.pitch if event.position in passage.anchored else pitch)
        past = np.append(past[1:], min(max(int(contour[-1]) + shift, 0), 127))
        state = network.step(state, network.inputs[past[-1]])
    return contour


def _before(edit: Edit, count: int) -> list[int]:
    """The pitches that lead into the span, round the loop."""
    line = edit.passage.line_of(edit.notes) or edit.passage.events
    first = sum(event.position < edit.span.start for event in line)
    return [line[n % len(line)].pitch for n in range(first - count, first)]


def _place(passage: Passage, position: Ticks) -> int:
    bar = passage.bars[max(bisect_right(passage.bars, position, key=lambda b: b.start) - 1, 0)]
    return (position - bar.start) // passage.step


def _habit(passage: Passage, positions: list[Ticks], values: list[T]) -> Habit[T]:
    symbols = numbered(values)
    model = learn_loop(symbols, [_place(passage, position) for position in positions])
    return Habit(positions, symbols, list(dict.fromkeys(values)), model)


@per_passage
def _gaps(passage: Passage) -> Habit[Ticks]:
    """Inter-onset intervals, round the loop."""
    is_tune = passage.policy.repeats_by == "figure" and passage.target.lock != "pitch"
    positions = [event.position for event in (is_tune and passage.line) or passage.events]
    gaps = np.diff(positions, append=positions[0] + passage.end - passage.start).tolist()
    return _habit(passage, positions, gaps)


@per_passage
def _moves(passage: Passage) -> Habit[tuple[int, int]]:
    """Each pitch of the line, after the one before it."""
    line = passage.line or passage.events
    moves = [(line[n - 1].pitch, event.pitch) for n, event in enumerate(line)]
    return _habit(passage, [event.position for event in line], moves)


@per_passage
def _loose_hits(passage: Passage) -> Habit[tuple[int, ...]]:
    """On each step, the pads that are neither pulse nor backbone."""
    events = passage.events_of(note for note in passage.notes if is_loose(passage, note))
    pads = {event.position: tuple(note.pitch for note in event.notes) for event in events}
    positions = list(passage.steps) or [passage.start]
    return _habit(passage, positions, [pads.get(position, ()) for position in positions])


LINES: dict[Role, float] = {"melody": 1, "bass": 1, "piano": 1}
LAST_RESORT = dict.fromkeys(PITCHED_ROLES, 0)
PARAMETERS = (STYLE, CARRY)
GESTURES = (
    Gesture(
        "new bars", _fresh(new_line), some_bars, "improvise", LINES, (), PARAMETERS, effort=0.2
    ),
    Gesture("new bars", _fresh(new_comping), some_bars, "improvise", {"chords": 1}, effort=0.2),
    Gesture("new bars", _fresh(new_hits), some_bars, "improvise", {"drums": 1}, effort=0.2),
    Gesture(
        "new pitches", new_pitches, some_bars, "improvise", LAST_RESORT, ("rhythm",), effort=0.2
    ),
    Gesture("new timing", new_timing, some_bars, "improvise", LAST_RESORT, ("pitch",), effort=0.2),
)
