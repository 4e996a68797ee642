"""A bass that bounces in octaves: the bounce stays, and what it bounces on changes."""

from phasewalk.music.table import TickNote
from phasewalk.variation.editing.events import at_pitch, leads_in
from phasewalk.variation.gesture import Edit, Gesture
from phasewalk.variation.manners import is_in_octaves
from phasewalk.variation.planning.placements import every_bar, last_beats


def chord_notes_on_top(edit: Edit) -> list[TickNote]:
    """In one or two beats of the bar, the upper note is the fifth or the seventh."""
    passage, rng, notes = edit.passage, edit.rng, list[TickNote]()
    beats = [beat for beat in passage.beats if edit.span.holds(beat)]
    chosen, lower = rng.choice((beats[1::2], beats[-1:], beats[-2:])), rng.choice((5, 5, 2))
    for event in edit.line:
        is_chosen = passage.beat_start(event.position) in chosen
        is_upper = any(other.pitch == event.pitch - 12 for other in edit.line)
        fits = (event.pitch - lower) % 12 in passage.harmony(event.position).scale
        notes += (
            at_pitch(event, event.pitch - lower) if is_chosen and is_upper and fits else event.notes
        )
    return notes


def walking_octaves(edit: Edit) -> list[TickNote]:
    """The last beats each take a step of the scale towards the note that comes next."""
    passage, pitches = edit.passage, edit.passage.palette.pitches
    target = next((e for e in passage.line if e.position >= edit.span.end), passage.line[0]).pitch
    beats = sorted({passage.beat_index(e.position) for e in edit.line}, reverse=True)[:3]
    below, above = [p for p in reversed(pitches) if p < target], [p for p in pitches if p > target]
    runs = [
        run for run in (below, above) if len(run) >= len(beats) > 0 and run[0] + 12 <= pitches[-1]
    ]
    if not runs or leads_in(edit):
        return edit.inside
    steps, notes = dict(zip(beats, edit.rng.choice(runs), strict=False)), []
    for event in edit.line:
        beat = passage.beat_index(event.position)
        own = [e for e in edit.line if passage.beat_index(e.position) == beat]
        is_free = beat in steps and passage.anchored.isdisjoint(e.position for e in own)
        by = steps[beat] - min(e.pitch for e in own) if is_free else 0
        notes += at_pitch(event, event.pitch + by)
    return notes


GESTURES = (
    Gesture(
        "fifths for octaves",
        chord_notes_on_top,
        every_bar,
        "smooth",
        {"bass": 8},
        ("rhythm",),
        suits=is_in_octaves,
    ),
    Gesture(
        "walking octaves",
        walking_octaves,
        last_beats,
        "walk",
        {"bass": 8},
        ("rhythm",),
        suits=is_in_octaves,
    ),
)
