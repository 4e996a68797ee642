"""Contour: turn a line's arc in its lag space, and put the same detail back on it."""

import numpy as np

from phasewalk.dynamics.rotation import tilt
from phasewalk.music.table import Floats, Table
from phasewalk.variation.drums import kit_of, with_hits_changed
from phasewalk.variation.lines import Line, bands_of, reshaped
from phasewalk.variation.method import PITCH, PITCHED, RHYTHM, Method, Move
from phasewalk.variation.passage import Passage
from phasewalk.variation.published.bands import turned_arc
from phasewalk.variation.published.parameters import ANGLES, LEVELS, PLANES, WAVELET
from phasewalk.variation.rhythm import log_gaps, with_gaps
from phasewalk.variation.voicing import heights, revoiced

#: An arc flatter than this many semitones has too little shape to turn, and is given some.
LEAST_ARC = 2.0


def on_new_arcs(series: Floats, strengths: Floats, rng: np.random.Generator) -> Floats:
    """The series for each strength, with its arc turned by up to half a circle."""
    arc, count = bands_of(series)[0], len(series)
    lift, contours = max(LEAST_ARC - arc.std(), 0) * np.sqrt(2), []
    for strength in strengths:
        lag = max(1, round(count * rng.uniform(1 / 8, 1 / 3)))
        turned = tilt(arc, strength * np.pi, lag=lag, towards=rng.choice([-1.0, 1.0], 1))
        swell = np.sin(2 * np.pi * (rng.integers(1, 3) * np.arange(count) / count + rng.random()))
        contours.append(series - arc + turned + 2 * strength * lift * swell)
    return np.array(contours)


def arc_lines(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    def shape(line: Line) -> Floats:
        return on_new_arcs(line.pitches, strengths, rng)

    return reshaped(passage, len(strengths), shape)


def arc_voicings(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    return [revoiced(passage, row) for row in on_new_arcs(passage.derive(heights), strengths, rng)]


def arc_gaps(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    """The arc of a rhythm is where it hurries and where it lingers."""
    # Scaled so that the least arc, which is in semitones, is a gentle change of pace.
    paces = on_new_arcs(8 * log_gaps(passage), strengths, rng) / 8
    return with_gaps(passage, [passage.notes] * len(strengths), paces)


def arc_drums(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    """A groove's arc is how busy it is: thin it out in one stretch, and fill it in another."""
    beats, drafts = passage.derive(kit_of).beats, []
    for strength in strengths:
        lean = np.sin(2 * np.pi * (np.arange(len(beats)) / len(beats) + rng.random()))
        add, drop = strength * np.maximum(lean, 0), strength * np.maximum(-lean, 0)
        drafts.append(with_hits_changed(passage, 1.5 * add, 1.3 * drop, 0, rng))
    return drafts


CONTOUR = Method(
    "contour",
    "The same detail on a new arc",
    "how much changes",
    (
        Move(arc_voicings, ("chords",), RHYTHM),
        Move(arc_lines, PITCHED, RHYTHM),
        Move(arc_drums, ("drums",)),
        Move(arc_gaps, PITCHED, PITCH, last_resort=True),
    ),
    published=turned_arc,
    published_parameters=(WAVELET, LEVELS, ANGLES, PLANES),
)
