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
#: The lag, as a share of the line. An arc is slow, so its nearer past is much like its present.
LAG_SHARES = (1 / 8, 1 / 3)
#: Semitones to a unit of `log_gaps`, at which the least arc is a gentle change of pace.
PACE_SCALE = 8
#: At the top and the bottom of a groove's arc: the share of hits added, and dropped.
FILL, THIN = 1.5, 1.3


def on_new_arcs(series: Floats, strengths: Floats, rng: np.random.Generator) -> Floats:
    """The series for each strength, with its arc turned by up to half a circle."""
    arc, count, drafts = bands_of(series)[0], len(series), len(strengths)
    lags = np.round(count * rng.uniform(*LAG_SHARES, drafts)).astype(np.int64).clip(min=1)
    turned = tilt(arc, strengths * np.pi, lag=lags, towards=rng.choice([-1.0, 1.0], (drafts, 1)))
    cycles = rng.integers(1, 3, (drafts, 1)) * np.arange(count) / count + rng.random((drafts, 1))
    swell = max(LEAST_ARC - arc.std(), 0) * np.sqrt(2) * np.sin(2 * np.pi * cycles)
    return np.asarray(series - arc + turned + 2 * strengths[:, None] * swell)


def arc_lines(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    def shape(line: Line) -> Floats:
        return on_new_arcs(line.pitches, strengths, rng)

    return reshaped(passage, len(strengths), shape)


def arc_voicings(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    return revoiced(passage, on_new_arcs(passage.derive(heights), strengths, rng))


def arc_gaps(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    """The arc of a rhythm is where it hurries and where it lingers."""
    paces = on_new_arcs(PACE_SCALE * log_gaps(passage), strengths, rng) / PACE_SCALE
    return with_gaps(passage, paces)


def arc_drums(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    """A groove's arc is how busy it is: thin it out in one stretch, and fill it in another."""
    beats = len(passage.derive(kit_of).beats)
    cycles = np.arange(beats) / beats + rng.random((len(strengths), 1))
    lean = strengths[:, None] * np.sin(2 * np.pi * cycles)
    add, drop = FILL * lean.clip(min=0), -THIN * lean.clip(max=0)
    return with_hits_changed(passage, rng, add=add, drop=drop)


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
