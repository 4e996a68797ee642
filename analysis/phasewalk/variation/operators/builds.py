"""Builds: each stage of the take is louder than the last, and a roll leads to the landing."""

import numpy as np

from phasewalk.features.events import event_onsets
from phasewalk.features.roles import ROLES
from phasewalk.music.pads import Kind
from phasewalk.music.table import TickNote, Ticks
from phasewalk.variation.editing.events import cut, notes_of, openings, struck, time_of
from phasewalk.variation.editing.hits import (
    hit,
    is_free_pad,
    main_pad,
    ordinary_steps,
    pad_for,
    pads_played,
)
from phasewalk.variation.gesture import ONCE, Edit, Gesture
from phasewalk.variation.passage import HALF_BAR, OFFBEAT, ON_BEAT, SUBDIVISION, Passage
from phasewalk.variation.planning.placements import whole

#: Below this amount, the roll starts later.
FULL = 0.4
#: Times the source's velocities: at the start for amounts of 0, `FULL` and 1, and at the end.
SOFTEST, LOUDEST = (1, 0.6, 0.45), 1.15
#: For each take in turn: how far through it the roll starts, doubles its pace, and doubles again.
ROLLS = ((0.25, 0.5, 0.75), (0.5, 0.5, 0.75), (0.25, 0.5, 0.875), (0.5, 0.75, 0.875))
ROLLED: tuple[Kind, ...] = ("snare", "tom", "percussion", "hat", "kick")


def crescendo(edit: Edit) -> list[TickNote]:
    passage = edit.passage
    softest = float(np.interp(passage.target.amount, (0, FULL, 1), SOFTEST))
    # A source that is loud already has no headroom, so its build starts further down.
    loudest = min(LOUDEST, 127 / max(int(passage.clip.heard["velocity"].max()), 1))
    gains = (softest + (loudest - softest) * _through(passage, n.start) for n in edit.inside)
    return [
        note._replace(velocity=round(note.velocity * gain))
        for note, gain in zip(edit.inside, gains, strict=True)
    ]


def built(edit: Edit) -> list[TickNote]:
    operator = {"drums": _rolled, "bass": _pulsed, "chords": _pulsed}.get(edit.passage.clip.role)
    return crescendo(edit.with_inside(operator(edit)) if operator else edit)


def _roll(edit: Edit, strengths: tuple[int, ...]) -> list[Ticks]:
    """The steps of each strength in turn."""
    passage = edit.passage
    share = min(passage.target.amount / FULL, 1)
    starts = [1 - share * (1 - start) for start in ROLLS[edit.take % len(ROLLS)]]
    levels = list(zip(starts, strengths, strict=True))
    return [
        n
        for n in ordinary_steps(edit)
        if any(_through(passage, n) >= start and passage.strength(n) >= s for start, s in levels)
    ]


def _pulsed(edit: Edit) -> list[TickNote]:
    """Each chord, or the note that opens it, is struck on the roll, where that is the faster."""
    passage, events = edit.passage, edit.events
    is_slow = len(event_onsets(passage.clip.heard)) < len(passage.clip.grid.bars.beats())
    roll = _roll(edit, (HALF_BAR, ON_BEAT, OFFBEAT) if is_slow else (ON_BEAT, OFFBEAT, SUBDIVISION))
    if not roll or len(roll) <= sum(event.position >= roll[0] for event in events):
        return edit.inside
    models = openings(passage, events) if passage.clip.role == "bass" else events
    start = time_of(passage, roll[0])
    notes = notes_of(cut(event, start) for event in events if event.position < roll[0])
    # It sounds for no longer than the source did, so that it clashes no more with the band.
    lengths = (min(note.end - note.start for note in event.notes) for event in events)
    sounding = sum(lengths) / (edit.span.end - edit.span.start)
    for position, after in zip(roll, [*roll[1:], edit.span.end], strict=True):
        end = time_of(passage, position) + round(min(sounding, 1) * 0.75 * (after - position))
        bar = next(bar for bar in passage.bars if bar.holds(position))
        own = [event for event in models if bar.holds(event.position)] or models
        model = next((event for event in reversed(own) if event.position <= position), own[0])
        notes += struck(passage, model, position, end).notes
    return notes


def _rolled(edit: Edit) -> list[TickNote]:
    passage, roll = edit.passage, set(_roll(edit, (ON_BEAT, OFFBEAT, SUBDIVISION)))
    # Every stage rolls on the same pad: the loudest of the first kind that the clip has.
    heard = passage.clip.heard
    free = ([p for p in passage.clip.kit.pads(k) if is_free_pad(passage, p)] for k in ROLLED)
    levels = {p: heard["velocity"][heard["pitch"] == p].max() for p in next(filter(None, free), [])}
    if not levels:
        return edit.inside
    pad = max(levels, key=levels.__getitem__)
    # One hand is left for the pulse.
    busy = pads_played(passage, "tom", "snare")
    first = min(roll, default=passage.end)
    notes = [
        n for n in edit.inside if n.pitch not in (pad, *busy) or passage.position(n.start) < first
    ]
    notes += [
        hit(passage, pad, n, 1)._replace(velocity=round(0.9 * levels[pad])) for n in sorted(roll)
    ]
    if passage.end < passage.clip.end or len(passage.clip.grid.bars) < 2:
        return notes
    # It lands on the last beat, and leaves the rest of that beat clear for what follows.
    last, pads = passage.beats[-1], (pad, main_pad(passage, "kick"), pad_for(passage, "cymbal"))
    landing = [hit(passage, each, last, 1.1) for each in dict.fromkeys(pads) if each is not None]
    return [note for note in notes if passage.position(note.start) < last] + landing


def _through(passage: Passage, time: Ticks) -> float:
    return (time - passage.clip.start) / (passage.clip.end - passage.clip.start)


GESTURES = (
    Gesture(
        "build", built, whole, "build", dict.fromkeys(ROLES, 1), effort=ONCE, changes_notes=False
    ),
    Gesture(
        "crescendo",
        crescendo,
        whole,
        "build",
        dict.fromkeys(ROLES, 0),
        ("rhythm", "pitch"),
        effort=ONCE,
        changes_notes=False,
    ),
)
