"""Arpeggios: one new pattern, carried through the chords."""

from itertools import groupby

from phasewalk.music.table import TickNote
from phasewalk.variation.editing.events import at_pitch, without
from phasewalk.variation.gesture import Edit, Gesture, core
from phasewalk.variation.manners import is_arpeggiated
from phasewalk.variation.passage import Event
from phasewalk.variation.planning.placements import every_bar, last_bars

#: Which of a chord's notes each step plays, counted from the lowest.
PATTERNS = (
    (0, 1, 2, 3),
    (3, 2, 1, 0),
    (0, 2, 1, 2),
    (2, 1, 0, 1),
    (0, 2, 1, 3),
    (0, 1, 2),
    (2, 0, 1),
    (0, 3, 2, 3, 1, 3),
)


def new_pattern(edit: Edit) -> list[TickNote]:
    pattern, pitches = edit.rng.choice(PATTERNS), list[int]()
    for run in _by_chord(edit):
        own = sorted({event.pitch for event in run})
        ladder = own + [pitch for pitch in _chord_tones(edit, run) if pitch > own[-1]]
        # With no room above, the pattern turns back.
        ladder += own[-2::-1] + own
        pitches += [ladder[pattern[n % len(pattern)] % len(ladder)] for n in range(len(run))]
    return _on(edit, pitches)


def inverted(edit: Edit) -> list[TickNote]:
    """The same pattern, a note of the chord higher or lower."""
    step, pitches = edit.rng.choice((-1, 1, 1)), list[int]()
    for run in _by_chord(edit):
        tones = sorted({*_chord_tones(edit, run), *(event.pitch for event in run)})
        places = [tones.index(event.pitch) for event in run]
        fitting = [
            by for by in (step, -step) if min(places) + by >= 0 and max(places) + by < len(tones)
        ]
        pitches += [tones[place + (fitting or [0])[0]] for place in places]
    return _on(edit, pitches)


def gated(edit: Edit) -> list[TickNote]:
    """The same steps rest in every beat, or every second one."""
    period = edit.rng.choice((4, 8, 8))
    rests = edit.rng.sample(range(1, period, 2), max(round(edit.strength * period / 2), 1))
    return without(edit.inside, [e for n, e in enumerate(edit.line) if n % period in rests])


def _by_chord(edit: Edit) -> list[list[Event]]:
    runs = groupby(edit.line, lambda event: edit.passage.harmony(event.position).root)
    return [list(run) for _, run in runs]


def _chord_tones(edit: Edit, run: list[Event]) -> list[int]:
    classes = {event.pitch % 12 for event in run}
    return [pitch for pitch in edit.passage.palette.pitches if pitch % 12 in classes]


def _on(edit: Edit, pitches: list[int]) -> list[TickNote]:
    pairs = zip(edit.line, pitches, strict=True)
    moved = [note for event, pitch in pairs for note in at_pitch(event, pitch)]
    return without(edit.inside, edit.line) + moved


GESTURES = core(
    Gesture(
        "new pattern",
        new_pattern,
        last_bars,
        "rotate",
        {"melody": 3},
        ("rhythm",),
        suits=is_arpeggiated,
    ),
    Gesture(
        "new pattern in places",
        new_pattern,
        every_bar,
        "walk",
        {"melody": 2},
        ("rhythm",),
        suits=is_arpeggiated,
    ),
    Gesture(
        "inversion",
        inverted,
        last_bars,
        "contour",
        {"melody": 3},
        ("rhythm",),
        suits=is_arpeggiated,
    ),
    Gesture("gaps in the pattern", gated, every_bar, "smooth", {"melody": 2}, suits=is_arpeggiated),
)
