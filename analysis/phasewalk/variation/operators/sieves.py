"""Sieves: keep a clip's motion, and pass it through another scale or another clip's chords."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby
from random import Random

import numpy as np
from numpy.typing import ArrayLike

from phasewalk.dynamics.paths import cheapest_path
from phasewalk.features.harmony import CLASHES
from phasewalk.features.listening import SceneAnalysis
from phasewalk.features.roles import PITCHED_ROLES
from phasewalk.music.table import Floats, Ints, TickNote, from_rows
from phasewalk.parameters import SCALE
from phasewalk.variation.editing.events import cut, struck, time_of
from phasewalk.variation.gesture import ONCE, Edit, Gesture
from phasewalk.variation.passage import HALF_BAR, Event, Harmony, Passage
from phasewalk.variation.planning.placements import whole

#: What it costs for two pitches to become one: as much as moving one by two or three semitones.
MERGE = 3.0
#: At full strength: how far a take leans up or down, in semitones, and how much it favours classes.
LEAN, BIAS = 2.5, 2.0
#: Added to the strength for each take, so that even a low amount comes to one that differs.
BOLDER_EACH_TAKE = 0.08
#: E in C minor is E flat rather than F: this is the cost of a class that is already in use.
TAKEN = 0.6
#: In the first take, for moving a note that is in the scale already.
LEAVES_SCALE_NOTE = 10.0
#: For a pitch that clashes with the other parts throughout.
CLASH = 20.0
#: From this amount, passing notes must be in the chord too.
STRICT = 0.9
#: How many mappings into a scale compete for each take.
WAYS = 8


def sieved(edit: Edit) -> list[TickNote]:
    """Into the scale, or onto a second clip's chords. The first take moves the notes least."""
    passage = edit.passage
    if not any(partner.is_pitched for partner in passage.partners):
        return _in_scale(edit)
    events = _cut_at_changes(edit)
    if passage.policy.line == "every event":
        return _line_on_chords(edit, events)
    notes: list[TickNote] = []
    for chord, run in groupby(events, lambda e: passage.harmony(e.position, e.end).chord):
        pairs = [(note, _fits(edit, e, note)) for e in run for note in e.notes]
        strays = [note for note, fits in pairs if not fits]
        # Notes that fit take part, so that no stray lands on one of them, and then stay.
        chord_notes = [note for note, fits in pairs if not fits or note.pitch % 12 in chord]
        options = [pitch for pitch in passage.palette.pitches if pitch % 12 in chord]
        moved = _voiced_on(edit, chord_notes, options) if strays else chord_notes
        notes += moved + [note for note, fits in pairs if fits and note.pitch % 12 not in chord]
    return notes


def _in_scale(edit: Edit) -> list[TickNote]:
    """Every passage and part moves its pitch classes alike, so the harmony holds together."""
    passage, scale = edit.passage, edit.passage.settings.read(SCALE)
    if scale is None or not edit.inside:
        return edit.inside
    classes = tuple(np.flatnonzero(scale[60:72]).tolist()) or (0,)
    moves = _class_moves(passage.scene, classes, _strength(edit), edit.take_seed)

    def costs(pitches: Ints, to: Ints) -> Floats:
        stays = (moves[pitches % 12] == 0) & (edit.take == 0)
        return np.asarray(
            (to - pitches - moves[pitches % 12]) ** 2 * (1 + LEAVES_SCALE_NOTE * stays)
        )

    return _mapped(edit, edit.inside, passage.palette.pitches, costs)


@lru_cache(maxsize=4)
def _class_moves(
    scene: SceneAnalysis, classes: tuple[int, ...], strength: float, seed: int
) -> Ints:
    """Semitones for each pitch class: of several ways, the one that clashes least."""
    used, sounding = np.flatnonzero(scene.shares), scene.progression.beats.sounding
    options = np.array([n for n in range(-6, 18) if n % 12 in classes])
    taken = TAKEN * (scene.shares > 0)[options % 12] * (options != used[:, None])

    leaving = LEAVES_SCALE_NOTE * np.isin(used, classes)[:, None] * (options != used[:, None])

    def way(lean: float, biases: Floats) -> tuple[int, ...]:
        costs = 0.5 * (options - used[:, None] - lean) ** 2 + biases[options % 12] + taken
        return tuple(_in_order(options, costs + (0 if lean else leaving)))

    def clashes(way: tuple[int, ...]) -> float:
        new = np.array(way) % 12
        return float((sounding[:, used] @ CLASHES[new[:, None], new] * sounding[:, used]).sum())

    plain, rng, moves = way(0, np.zeros(12)), Random(seed), np.zeros(12, np.int64)
    others = [way(*_tendency(rng, strength)) for _ in range(WAYS if strength else 0)]
    moves[used] = min((w for w in others if w != plain), key=clashes, default=plain) - used
    return moves


def _voiced_on(edit: Edit, notes: list[TickNote], pitches: Sequence[int]) -> list[TickNote]:
    """Notes that are on one of these pitches stay."""
    lean, biases = _tendency(Random(edit.take_seed), _strength(edit))

    def costs(used: Ints, to: Ints) -> Floats:
        free = 0.5 * (to - used - lean) ** 2 + biases[to % 12]
        return np.asarray(np.where(np.isin(used, to), 1e3 * (to != used), free))

    return _mapped(edit, notes, pitches, costs)


def _mapped(
    edit: Edit,
    notes: list[TickNote],
    pitches: Sequence[int],
    costs: Callable[[Ints, Ints], ArrayLike],
) -> list[TickNote]:
    """A pitch always becomes the same pitch. `costs` gets a column of old ones and a row of new."""
    if not (notes and pitches):
        return notes
    table, options = from_rows(notes), np.array(pitches)
    used, which = np.unique(table["pitch"], return_inverse=True)
    clashes = _new_clashes(edit, table["start"], table["end"], used, which)[:, options % 12]
    new = _in_order(options, CLASH * clashes + np.asarray(costs(used[:, None], options)))
    return [note._replace(pitch=new[n]) for note, n in zip(notes, which.tolist(), strict=True)]


def _in_order(options: Ints, costs: Floats) -> list[int]:
    """The cheapest option for each row of costs, with none below the one before."""
    order = np.select([options[:, None] < options, options[:, None] == options], [0, MERGE], np.inf)
    return list(options[cheapest_path(costs, order)].tolist())


def _new_clashes(edit: Edit, starts: Ints, ends: Ints, used: Ints, which: Ints) -> Floats:
    """For each pitch in use: the share of its time for which each class would clash more."""
    ticks = edit.context.clash_ticks(starts, ends)
    more = (ticks - ticks[np.arange(len(which)), used[which] % 12, None]).clip(min=0)
    totals = np.zeros((len(used), 12))
    np.add.at(totals, which, more)
    return np.asarray(totals / np.bincount(which, ends - starts)[:, None])


def _strength(edit: Edit) -> float:
    return edit.passage.target.amount + edit.take * BOLDER_EACH_TAKE if edit.take else 0


def _tendency(rng: Random, strength: float) -> tuple[float, Floats]:
    """Semitones up or down, and a cost for each pitch class."""
    biases = np.array([rng.gauss() for _ in range(12)])
    return LEAN * strength * rng.gauss(), BIAS * strength * biases


def _line_on_chords(edit: Edit, events: list[Event]) -> list[TickNote]:
    """A bass's figure moves whole, to open each chord on its root. Other strays move singly."""
    passage, notes = edit.passage, list[TickNote]()
    lean, _ = _tendency(Random(edit.take_seed), _strength(edit))
    for root, run in groupby(events, lambda e: passage.harmony(e.position, e.end).root):
        figure = list(run)
        low, shift = figure[0].notes[0].pitch, 0
        if passage.policy.anchors == "roots" and low % 12 != root:
            roots = [pitch for pitch in passage.palette.pitches if pitch % 12 == root]
            shift = min(roots, key=lambda pitch: abs(pitch - low - 2 * lean), default=low) - low
        for event in figure:
            for note in event.notes:
                new = note._replace(pitch=note.pitch + shift)
                in_reach = not shift or new.pitch in passage.palette.members
                fits = in_reach and _fits(edit, event, new)
                notes.append(new if fits else _on_chord(edit, event, new, lean))
    return notes


def _on_chord(edit: Edit, event: Event, note: TickNote, lean: float) -> TickNote:
    passage = edit.passage
    chord = passage.harmony(event.position, event.end).chord
    (clashes,) = edit.context.clash_ticks(np.array([note.start]), np.array([note.end]))

    def cost(option: TickNote) -> float:
        is_octave = (option.pitch - note.pitch) % 12 == 0
        distance = 1.5 if is_octave else abs(option.pitch - note.pitch - lean)
        clash = CLASH * clashes[option.pitch % 12] / (note.end - note.start)
        return float(distance + clash + (0 if option.pitch % 12 in chord else 0.5))

    options = (note._replace(pitch=pitch) for pitch in passage.palette.pitches)
    return min((o for o in options if _fits(edit, event, o)), key=cost, default=note)


def _fits(edit: Edit, event: Event, note: TickNote) -> bool:
    """It is in the chord, or is a short note of the scale that passes on a weak step."""
    passage = edit.passage
    harmony = passage.harmony(event.position, event.end)
    may_pass = (
        passage.target.amount < STRICT
        and len(event.notes) < 3
        and passage.strength(event.position) < HALF_BAR
        and note.end - note.start < passage.beat
    )
    return note.pitch % 12 in (harmony.scale if may_pass else harmony.chord)


def _cut_at_changes(edit: Edit) -> list[Event]:
    """The events. A note that is held well into a chord that it does not fit is struck again."""
    passage, notes = edit.passage, list[TickNote]()
    changes = [
        (beat, harmony)
        for beat, harmony, before in zip(
            passage.beats[1:], passage.harmonies[1:], passage.harmonies, strict=False
        )
        if harmony.chord != before.chord and beat in passage.steps and passage.target.lock == "none"
    ]
    for event in passage.events_of(edit.inside):
        for note in event.notes:
            rest = Event(event.position, (note,))
            for beat, harmony in changes:
                if (
                    rest.position + passage.beat <= beat <= note.end - passage.beat // 2
                    and not _suits(passage, harmony, note)
                ):
                    notes += cut(rest, time_of(passage, beat)).notes
                    rest = struck(passage, rest, beat, note.end)
            notes += rest.notes
    return passage.events_of(notes)


def _suits(passage: Passage, harmony: Harmony, note: TickNote) -> bool:
    if passage.policy.anchors == "roots":
        return note.pitch % 12 == harmony.root
    return note.pitch % 12 in harmony.chord


GESTURES = (
    Gesture(
        "sieved", sieved, whole, "sieve", dict.fromkeys(PITCHED_ROLES, 1), ("rhythm",), effort=ONCE
    ),
)
