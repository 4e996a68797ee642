"""Wavelet bands: a line is an arc with details on it, and each can change without the other."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from phasewalk.dynamics.rotation import tilt
from phasewalk.dynamics.wavelets import loop_bands
from phasewalk.music.table import Floats, TickNote
from phasewalk.variation.editing.lines import with_contour
from phasewalk.variation.editing.voicings import revoiced
from phasewalk.variation.gesture import Edit, Gesture, Operator, core
from phasewalk.variation.manners import is_sustained
from phasewalk.variation.planning.placements import answers, ending, figures

#: The gain of the details, at amounts of 0 and 1.
CALM_GAINS, BOLD_GAINS = (0.4, -0.1), (1.7, 2.8)
#: In semitones: how far a new arc lies from the old, on average, at amounts of 0 and 1.
ARC_DISTANCES = (4.0, 6.5)
#: Gives new values for a series of pitches.
Shape = Callable[[Edit, Floats], Floats]


def calmer(edit: Edit, pitches: Floats) -> Floats:
    return _with_gain(edit, pitches, CALM_GAINS)


def bolder(edit: Edit, pitches: Floats) -> Floats:
    return _with_gain(edit, pitches, BOLD_GAINS)


def on_new_arc(edit: Edit, pitches: Floats) -> Floats:
    """The arc is turned in its lag space, then lifted or lowered by a step, a ramp or a hill."""
    arc, rng = _arc(pitches), edit.rng
    lag = max(round(len(arc) * rng.uniform(1 / 8, 1 / 3)), 1)
    turned = tilt(arc, rng.uniform(0, math.pi / 2), lag=lag, towards=np.ones(1))
    through = (np.arange(len(arc)) + 0.5) / len(arc)
    swell = rng.choice((np.ones(len(arc)), 0.5 + through, 0.4 + np.sin(math.pi * through)))
    distance = _by_amount(edit, ARC_DISTANCES) * rng.uniform(0.8, 1.3)
    # Towards where there is room, and rather up than down, which dulls a part.
    palette = edit.passage.palette.pitches
    room_above = (palette[-1] - pitches.max()) / (palette[-1] - palette[0] - np.ptp(pitches) + 1e-9)
    direction = 1 if rng.random() < 1.3 * room_above else -1
    return np.asarray(pitches - arc + turned + direction * distance * swell)


def _arc(pitches: Floats) -> Floats:
    return np.asarray(loop_bands(pitches, max(2, len(pitches).bit_length() - 3))[0])


def _with_gain(edit: Edit, pitches: Floats, gains: tuple[float, float]) -> Floats:
    arc, gain = _arc(pitches), _by_amount(edit, gains)
    return np.asarray(pitches + (gain - 1) * edit.rng.uniform(0.7, 1.2) * (pitches - arc))


def _by_amount(edit: Edit, ends: Sequence[float]) -> float:
    return ends[0] + edit.passage.target.amount * (ends[1] - ends[0])


def _on_line(shape: Shape) -> Operator:
    def operator(edit: Edit) -> list[TickNote]:
        pitches = np.array([event.pitch for event in edit.line], np.float64)
        new = shape(edit, pitches) if len(pitches) else pitches
        return (
            edit.inside if (abs(new - pitches) < 1e-3).all() else with_contour(edit, new.tolist())
        )

    return operator


def _on_voicings(shape: Shape) -> Operator:
    def operator(edit: Edit) -> list[TickNote]:
        tops = np.array([event.pitch for event in edit.events], np.float64)
        return revoiced(edit, shape(edit, tops).tolist()) if len(tops) else edit.inside

    return operator


calmer_line, bolder_line, line_on_new_arc = map(_on_line, (calmer, bolder, on_new_arc))
RHYTHM = ("rhythm",)
GESTURES = core(
    Gesture(
        "top voice on a new arc",
        line_on_new_arc,
        figures,
        "contour",
        {"chords": 1.5},
        RHYTHM,
        suits=is_sustained,
    ),
    Gesture(
        "calmer figure",
        calmer_line,
        figures,
        "smooth",
        {"melody": 0.3, "bass": 0.2, "piano": 0.3},
        RHYTHM,
    ),
    Gesture(
        "calmer ending",
        calmer_line,
        ending,
        "smooth",
        {"melody": 0.5, "bass": 0.3, "piano": 0.3},
        RHYTHM,
    ),
    Gesture("closer voicings", _on_voicings(calmer), ending, "smooth", {"chords": 0.2}, RHYTHM),
    Gesture(
        "wider figure",
        bolder_line,
        figures,
        "sharpen",
        {"melody": 0.3, "bass": 0.3, "piano": 0.3},
        RHYTHM,
    ),
    Gesture(
        "wider ending",
        bolder_line,
        ending,
        "sharpen",
        {"melody": 0.3, "bass": 0.2, "piano": 0.3},
        RHYTHM,
    ),
    Gesture("wider voicings", _on_voicings(bolder), ending, "sharpen", {"chords": 0.5}, RHYTHM),
    Gesture(
        "ending on a new arc",
        line_on_new_arc,
        ending,
        "contour",
        {"melody": 1.2, "bass": 0.4, "piano": 1},
        RHYTHM,
    ),
    Gesture(
        "answers on a new arc",
        line_on_new_arc,
        answers,
        "contour",
        {"melody": 1, "bass": 0.3, "piano": 0.5},
        RHYTHM,
    ),
    Gesture(
        "figure on a new arc",
        line_on_new_arc,
        figures,
        "contour",
        {"melody": 0.7, "bass": 0.4, "piano": 0.5},
        RHYTHM,
    ),
    Gesture(
        "voicings on a new arc", _on_voicings(on_new_arc), ending, "contour", {"chords": 2}, RHYTHM
    ),
)
