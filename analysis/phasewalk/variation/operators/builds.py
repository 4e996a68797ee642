"""Builds: each stage of the take is louder than the last, and the drums roll into the landing."""

from phasewalk.features.roles import ROLES
from phasewalk.music.table import TickNote, Ticks
from phasewalk.variation.editing.hits import (
    hit,
    main_pad,
    ordinary_steps,
    pad_for,
    pads_played,
    positions_of,
)
from phasewalk.variation.gesture import Edit, Gesture
from phasewalk.variation.passage import OFFBEAT, ON_BEAT, SUBDIVISION, Passage
from phasewalk.variation.planning.placements import whole

#: Times the source's velocities: at the start for amounts of 0 and 1, and at the end.
SOFTEST, LOUDEST = (0.7, 0.45), 1.15
#: For each take in turn: how far through it the roll goes on every beat, eighth and step.
ROLLS = ((0.25, 0.5, 0.75), (0.5, 0.5, 0.75), (0.0, 0.5, 0.875), (0.5, 0.75, 0.875))


def built(edit: Edit) -> list[TickNote]:
    passage = edit.passage
    softest = SOFTEST[0] + passage.target.amount * (SOFTEST[1] - SOFTEST[0])
    # A source that is loud already has no headroom, so its build starts further down.
    loudest = min(LOUDEST, 127 / max(int(passage.clip.heard["velocity"].max()), 1))
    notes = (
        edit.inside if passage.clip.is_pitched or passage.target.lock != "none" else _rolled(edit)
    )
    gains = (softest + (loudest - softest) * _through(passage, note.start) for note in notes)
    return [
        n._replace(velocity=round(n.velocity * gain)) for n, gain in zip(notes, gains, strict=True)
    ]


def _rolled(edit: Edit) -> list[TickNote]:
    passage, starts = edit.passage, ROLLS[edit.take % len(ROLLS)]
    pad = main_pad(passage, "snare", "percussion", "tom", "hat", "kick")
    if pad is None:
        return edit.inside
    levels = list(zip(starts, (ON_BEAT, OFFBEAT, SUBDIVISION), strict=True))
    roll = {
        n
        for n in ordinary_steps(edit)
        if any(_through(passage, n) >= start and passage.strength(n) >= s for start, s in levels)
    }
    # One hand is left for the pulse.
    busy = pads_played(passage, "tom", "snare")
    notes = [
        n
        for n in edit.inside
        if n.pitch == pad or n.pitch not in busy or passage.position(n.start) not in roll
    ]
    notes += [hit(passage, pad, n, 0.85) for n in sorted(roll - positions_of(edit, [pad]))]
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
        "build",
        built,
        whole,
        "build",
        dict.fromkeys(ROLES, 1),
        ("rhythm", "pitch"),
        effort=0.001,
        changes_notes=False,
    ),
)
