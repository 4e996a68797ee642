"""Breakdowns: what is left of a part when all but its outline goes."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import groupby

from phasewalk.features.roles import Role
from phasewalk.music.pads import Kind
from phasewalk.music.table import BEAT, TickNote
from phasewalk.variation.editing.events import (
    at_pitch,
    followers,
    held,
    notes_of,
    openings,
    time_of,
    without,
)
from phasewalk.variation.editing.hits import pads_played
from phasewalk.variation.editing.voicings import LOW, voiced
from phasewalk.variation.gesture import ONCE, Edit, Gesture, Operator
from phasewalk.variation.passage import HALF_BAR, ON_BEAT, Event
from phasewalk.variation.planning.placements import whole

#: Below this amount a part is only thinned.
LEAST = 0.25
#: Every note of a breakdown is this loud, beside the source's.
SOFTER = 0.88


def backbone(edit: Edit) -> list[TickNote]:
    return [note for note in edit.inside if note.origin in edit.passage.clip.kit.backbone]


def _without(*kinds: Kind) -> Operator:
    def operator(edit: Edit) -> list[TickNote]:
        """Of the other pads, the backbone and the pulse on its eighths stay."""
        passage, kit = edit.passage, edit.passage.clip.kit
        return [
            note
            for note in edit.inside
            if note.pitch not in pads_played(passage, *kinds, "cymbal")
            and (
                note.origin in kit.backbone
                or (note.pitch in kit.pulse and passage.strength(passage.position(note.start)))
            )
        ]

    return operator


def held_chords(edit: Edit) -> list[TickNote]:
    return notes_of(_held(edit, openings(edit.passage, edit.events)))


def held_roots(edit: Edit) -> list[TickNote]:
    """A chord that the bass opens on a short note gets the root, if it plays that for longer."""
    passage, notes = edit.passage, list[TickNote]()
    for event in _held(edit, openings(passage, edit.events)):
        root = passage.harmony(event.position, event.end).root
        lengths = Counter[int]()
        for under in (e for e in edit.events if event.position <= e.position < event.end):
            lengths[under.pitch] += under.end - under.onset
        longer = (p for p in lengths if p % 12 == root and lengths[p] >= lengths[event.pitch])
        notes += at_pitch(event, next(longer, event.pitch))
    return notes


def stabs(edit: Edit) -> list[TickNote]:
    """Only what opens each chord, for a beat at most."""
    events = openings(edit.passage, edit.events)
    return [n._replace(end=min(n.end, n.start + edit.passage.beat)) for n in notes_of(events)]


def outer_voices(edit: Edit) -> list[TickNote]:
    events = _held(edit, openings(edit.passage, edit.events))
    return [note for event in events for note in {event.notes[0], event.notes[-1]}]


def upper_voices(edit: Edit) -> list[TickNote]:
    events = _held(edit, openings(edit.passage, edit.events))
    return [note for event in events for note in event.notes[-max(len(event.notes) - 1, 1) :][-3:]]


def long_notes(edit: Edit) -> list[TickNote]:
    """In each half bar, the tune's weightiest note, held."""
    passage, line = edit.passage, edit.line
    halves = [n for n in edit.positions if passage.strength(n) >= HALF_BAR]
    runs = groupby(line, lambda event: sum(half <= event.position for half in halves))
    kept = [
        max(run, key=lambda e: (e.end - e.onset) * (1 + (passage.strength(e.position) >= ON_BEAT)))
        for _, run in runs
    ]
    return notes_of(_held(edit, kept, 2 * passage.beat))


def _calls(share: float, bars: int) -> Operator:
    def operator(edit: Edit) -> list[TickNote]:
        """The opening of every so many bars, with its last note left to ring."""
        notes: list[TickNote] = []
        for n in range(0, len(edit.passage.bars), bars):
            span = edit.passage.bars[n : n + bars]
            events = [e for e in edit.events if span[0].start <= e.position < span[-1].end]
            kept = events[: max(round(share * len(events)), 1)]
            for last in kept[-1:]:
                end = min(max(last.end, last.onset + edit.passage.beat), span[-1].end)
                notes += notes_of([*kept[:-1], held(last, end)])
        return notes

    return operator


def tune_alone(edit: Edit) -> list[TickNote]:
    return notes_of(edit.line)


def tune_over_bass(edit: Edit) -> list[TickNote]:
    under = edit.passage.events_of(without(edit.inside, edit.line))
    return notes_of(edit.line) + [e.notes[0] for e in _held(edit, openings(edit.passage, under))]


def accompaniment_held(edit: Edit) -> list[TickNote]:
    """With no tune, and each chord's notes struck together."""
    passage = edit.passage
    under = passage.events_of(without(edit.inside, edit.line))
    firsts, notes = _held(edit, openings(passage, under)), list[TickNote]()
    for event, following in zip(firsts, followers(edit, firsts), strict=False):
        chord = passage.harmony(event.position).chord
        played = notes_of(e for e in edit.events if event.position <= e.position < following)
        upper = sorted({n.pitch for n in played if n.pitch % 12 in chord and n.pitch > LOW + 3})
        notes += voiced(event, {event.notes[0].pitch, *upper[:3]})
    return notes


def _held(edit: Edit, events: list[Event], longest: int = 8 * BEAT) -> list[Event]:
    ends = (time_of(edit.passage, n) - BEAT // 16 for n in followers(edit, events))
    return [
        held(e, min(end, max(e.onset + longest, e.end)))
        for e, end in zip(events, ends, strict=False)
    ]


def _gestures(roles: Iterable[Role], operators: dict[str, Operator]) -> list[Gesture]:
    def softly(operator: Operator) -> Callable[[Edit], list[TickNote]]:
        def play(edit: Edit) -> list[TickNote]:
            notes = operator(edit)
            if len(notes) >= len(edit.inside):
                return edit.inside
            return [note._replace(velocity=round(SOFTER * note.velocity)) for note in notes]

        return play

    # Each weighs a tenth of the one before, so that takes use them in this order.
    return [
        Gesture(
            name,
            softly(operator),
            whole,
            "breakdown",
            dict.fromkeys(roles, 10.0**-n * 1000),
            suits=lambda passage: passage.target.amount >= LEAST,
            effort=ONCE,
        )
        for n, (name, operator) in enumerate(operators.items())
    ]


GESTURES = (
    *_gestures(
        ["drums"],
        {
            "no kick": _without("kick"),
            "backbone": backbone,
            "no snare": _without("snare"),
            "pulse alone": _without("kick", "snare"),
        },
    ),
    *_gestures(
        ["bass"],
        {
            "held roots": held_roots,
            "opening of the figure": _calls(0.5, 1),
            "root stabs": stabs,
            "every second bar": _calls(0.5, 2),
        },
    ),
    *_gestures(
        ["chords"],
        {
            "held chords": held_chords,
            "upper voices": upper_voices,
            "outer voices": outer_voices,
            "stabs": stabs,
        },
    ),
    *_gestures(
        ["melody"],
        {
            "calls alone": _calls(0.5, 2),
            "long notes": long_notes,
            "openings": _calls(0.5, 1),
            "first call": _calls(0.3, 4),
        },
    ),
    *_gestures(
        ["piano"],
        {
            "tune over its bass": tune_over_bass,
            "held chords": accompaniment_held,
            "tune alone": tune_alone,
            "long notes": long_notes,
        },
    ),
)
