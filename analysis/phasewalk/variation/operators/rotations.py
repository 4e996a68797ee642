"""Rotations: turn a series in its lag space, which keeps its shape and changes its values."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate
from statistics import fmean

import numpy as np

from phasewalk.dynamics.rotation import tilt
from phasewalk.features.kit import TIMEKEEPING
from phasewalk.features.roles import ROLES, Role
from phasewalk.music.table import BEAT, TickNote
from phasewalk.parameters import LOCK, Choice, Integer, Settings
from phasewalk.variation.editing.events import followers, moved, notes_of, retimed, without
from phasewalk.variation.editing.hits import is_loose, is_ostinato, pads_played, positions_of
from phasewalk.variation.editing.lines import with_contour
from phasewalk.variation.editing.voicings import revoiced, voiced
from phasewalk.variation.gesture import Edit, Gesture
from phasewalk.variation.manners import is_free, is_tuneful
from phasewalk.variation.passage import ON_BEAT
from phasewalk.variation.planning.placements import answers, ending, every_bar, figures, whole

WHAT = Choice(
    "rotate.what",
    "any",
    "What turns. With any, it is pitch or rhythm, as suits the clip.",
    ("any", "pitch", "rhythm", "length", "velocity"),
)
LONGEST_LAG = Integer(
    "rotate.lag", 4, "How many notes back a note may borrow its shape from.", 1, 16
)
#: In semitones. Chords of one height have no shape to turn, so they are lifted or lowered too.
LIFT = 4
#: Even lengths or velocities have no shape either, and borrow this much of one from the beat.
BEAT_LENGTH, BEAT_VELOCITY = 0.3, 12
#: A note keeps this share of its length at least, or it would be a click.
SHORTEST = 0.25


def turned(edit: Edit, series: Sequence[float], quarter_turns: float) -> list[float]:
    """One quarter turn leaves only the series' past, and two turn it upside down."""
    lag = edit.rng.randint(1, min(edit.passage.settings[LONGEST_LAG], max(len(series) - 1, 1)))
    values = np.array(series, np.float64)
    return list(tilt(values, quarter_turns * math.pi / 2, lag=lag, towards=np.ones(1)).tolist())


def turned_pitches(edit: Edit) -> list[TickNote]:
    pitches = [event.pitch for event in edit.line]
    if len(set(pitches)) < 2 or not is_tuneful(edit.passage):
        return edit.inside
    return with_contour(edit, turned(edit, pitches, edit.rng.choice((1, 1, 1.5, 2))))


def turned_voicings(edit: Edit) -> list[TickNote]:
    if not edit.events:
        return edit.inside
    tops = turned(edit, [event.pitch for event in edit.events], edit.rng.uniform(1, 2))
    lift = edit.rng.choice((-LIFT, LIFT, LIFT, LIFT))
    return revoiced(edit, [top + lift for top in tops])


def turned_accompaniment(edit: Edit) -> list[TickNote]:
    """Under the tune and over the bass, the same notes come in another order."""
    passage, result = edit.passage, notes_of(edit.line)
    chords: dict[frozenset[int], list[TickNote]] = {}
    for note in without(edit.inside, edit.line):
        chords.setdefault(passage.harmony(passage.position(note.start)).chord, []).append(note)
    for notes in chords.values():
        bass = min(notes, key=lambda note: (note.pitch, note.start))
        events = passage.events_of(note for note in notes if note != bass)
        order = turned(edit, range(len(events)), 1) if events else []
        result.append(bass)
        for event, index in zip(events, order, strict=True):
            model = events[round(index)]
            fits = len(model.notes) == len(event.notes) and abs(model.pitch - event.pitch) <= 12
            result += voiced(event, [n.pitch for n in model.notes]) if fits else event.notes
    return result


def turned_rhythm(edit: Edit) -> list[TickNote]:
    """The same inter-onset intervals, starting from another of them."""
    passage = edit.passage
    is_tune = passage.target.lock == "none" and passage.policy.repeats_by == "figure"
    events = edit.line if is_tune and len(edit.line) > 2 else edit.events
    if len(events) < 2:
        return edit.inside
    gaps = [n - event.position for event, n in zip(events, followers(edit, events), strict=True)]
    # The last is the rest that ends the figure, if it is much the longest.
    turning = len(gaps) - 1 if len(gaps) > 2 and gaps[-1] > 2 * max(gaps[:-1]) else len(gaps)
    # A bass's long root must not give its length to a passing note.
    if passage.policy.anchors == "roots" and passage.target.lock == "none" and gaps[0] >= 2 * BEAT:
        return edit.inside
    gaps[:turning] = map(round, turned(edit, gaps[:turning], 1))
    positions = list(accumulate(gaps[:-1], initial=events[0].position))
    fits = all(
        n in passage.steps or n == e.position for n, e in zip(positions, events, strict=True)
    )
    return retimed(edit, events, positions) if fits else edit.inside


def turned_hits(edit: Edit) -> list[TickNote]:
    """One pad's pattern from another place in the bar, under the same pulse and backbone."""
    passage, rng = edit.passage, edit.rng
    loose = [note for note in edit.inside if is_loose(passage, note)]
    if not loose:
        return edit.inside
    pad, (start, end, _) = rng.choice(loose).pitch, edit.span
    if is_ostinato(passage, pad):
        return edit.inside
    # By eighths, which keeps offbeats off the beat more often than sixteenths would.
    eighth = BEAT // 2 if BEAT // 2 % passage.step == 0 else passage.beat
    turn = rng.choice((-2, -1, 1, 2, 4)) * eighth
    notes = [note for note in edit.inside if note.pitch != pad or note not in loose]
    for event in passage.events_of(note for note in loose if note.pitch == pad):
        position = start + (event.position - start + turn) % (end - start)
        is_open = position in passage.steps and position not in passage.anchored
        notes += (moved(passage, event, position) if is_open else event).notes
    return notes


def turned_pads(edit: Edit) -> list[TickNote]:
    """The hits at one place in the bar go to another of the clip's pads of their kind."""
    passage = edit.passage
    families = [
        pads
        for kinds in (TIMEKEEPING, ("snare",), ("tom",))
        if len(pads := pads_played(passage, *kinds)) > 1
    ]
    pads = edit.rng.choice(families) if families else []
    places = sorted(positions_of(edit, pads) - passage.anchored)
    chosen = edit.rng.sample(places, min(max(round(edit.strength * len(places)), 1), len(places)))
    return [
        note._replace(pitch=pads[pads.index(note.pitch) - 1])
        if note.pitch in pads and passage.position(note.start) in chosen
        else note
        for note in edit.inside
    ]


def turned_lengths(edit: Edit) -> list[TickNote]:
    """Turn the articulation: the share of its inter-onset interval for which each event sounds."""
    events, notes = edit.events, []
    gaps = [max(n - e.position, 1) for e, n in zip(events, followers(edit, events), strict=False)]
    shares = [min((e.end - e.onset) / gap, 1) for e, gap in zip(events, gaps, strict=True)]
    shape = [
        math.log(share * math.sqrt(gap)) + BEAT_LENGTH * on_beat
        for share, gap, on_beat in zip(shares, gaps, _on_beat(edit), strict=True)
    ]
    for event, share, old, new in zip(
        events, shares, shape, _turned_by_amount(edit, shape), strict=True
    ):
        factor = max(min(math.exp(new - old), 1 / share), SHORTEST)
        notes += [
            n._replace(end=n.start + math.ceil((n.end - n.start) * factor)) for n in event.notes
        ]
    return notes


def turned_velocities(edit: Edit) -> list[TickNote]:
    shape = [
        fmean(note.velocity for note in event.notes) + BEAT_VELOCITY * on_beat
        for event, on_beat in zip(edit.events, _on_beat(edit), strict=True)
    ]
    return [
        note._replace(velocity=note.velocity + round(new - old))
        for event, old, new in zip(edit.events, shape, _turned_by_amount(edit, shape), strict=True)
        for note in event.notes
    ]


def _turned_by_amount(edit: Edit, series: list[float]) -> list[float]:
    angle = max(edit.passage.target.amount, 0.2) * edit.rng.uniform(0.8, 1.9)
    return turned(edit, series, min(angle, 1.5)) if series else []


def _on_beat(edit: Edit) -> list[int]:
    return [1 if edit.passage.strength(event.position) >= ON_BEAT else 0 for event in edit.events]


def _turns(*choices: str) -> Callable[[Settings], bool]:
    return lambda settings: settings[WHAT] in choices


def _turns_velocity(settings: Settings) -> bool:
    """On request, or when a rhythm lock may leave nothing else."""
    return settings[WHAT] == "velocity" or (settings[WHAT] == "any" and settings[LOCK] == "rhythm")


PARAMETERS, PITCH, RHYTHM = (WHAT, LONGEST_LAG), _turns("any", "pitch"), _turns("any", "rhythm")
LAST_RESORT: dict[Role, float] = dict.fromkeys(ROLES, 0)
GESTURES = (
    Gesture(
        "turned ending",
        turned_pitches,
        ending,
        "rotate",
        {"melody": 2, "bass": 0.3, "piano": 0.5, "chords": 0},
        ("rhythm",),
        PARAMETERS,
        PITCH,
    ),
    Gesture(
        "turned answers",
        turned_pitches,
        answers,
        "rotate",
        {"melody": 1, "bass": 0.2},
        ("rhythm",),
        is_allowed=PITCH,
    ),
    Gesture(
        "turned figure",
        turned_pitches,
        figures,
        "rotate",
        {"melody": 0.3, "bass": 0.4, "piano": 0.5},
        ("rhythm",),
        is_allowed=PITCH,
    ),
    Gesture(
        "new voicings",
        turned_voicings,
        figures,
        "rotate",
        {"chords": 1.2},
        ("rhythm",),
        is_allowed=PITCH,
    ),
    Gesture(
        "new last voicings",
        turned_voicings,
        ending,
        "rotate",
        {"chords": 2},
        ("rhythm",),
        is_allowed=PITCH,
    ),
    Gesture(
        "turned accompaniment",
        turned_accompaniment,
        figures,
        "rotate",
        {"piano": 0.8},
        ("rhythm",),
        is_allowed=PITCH,
    ),
    Gesture(
        "turned rhythm",
        turned_rhythm,
        figures,
        "rotate",
        {"melody": 0.4, "bass": 0.3, "chords": 0, "piano": 0.2},
        ("pitch",),
        is_allowed=RHYTHM,
        suits=is_free,
    ),
    Gesture("shifted hits", turned_hits, every_bar, "rotate", {"drums": 0.45}, is_allowed=RHYTHM),
    Gesture(
        "swapped pads",
        turned_pads,
        every_bar,
        "rotate",
        {"drums": 0},
        ("rhythm",),
        is_allowed=PITCH,
    ),
    Gesture(
        "new lengths",
        turned_lengths,
        whole,
        "rotate",
        LAST_RESORT,
        ("pitch",),
        is_allowed=_turns("length"),
        changes_notes=False,
    ),
    Gesture(
        "new accents",
        turned_velocities,
        whole,
        "rotate",
        LAST_RESORT,
        ("pitch", "rhythm"),
        is_allowed=_turns_velocity,
        changes_notes=False,
    ),
)
