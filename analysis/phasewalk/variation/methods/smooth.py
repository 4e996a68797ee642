"""Smooth: turn down a line's wavelet details and keep its arc."""

import numpy as np

from phasewalk.music.table import Floats, Table
from phasewalk.variation.drums import with_hits_changed
from phasewalk.variation.figures import embellished, tie
from phasewalk.variation.lines import Line, reshaped, scaled_detail
from phasewalk.variation.measures import Measures
from phasewalk.variation.method import PITCH, PITCHED, RHYTHM, TUNEFUL, Method, Move
from phasewalk.variation.passage import Passage
from phasewalk.variation.published.bands import quieter_detail
from phasewalk.variation.published.parameters import BANDS
from phasewalk.variation.rhythm import log_gaps, with_gaps
from phasewalk.variation.voicing import heights, revoiced

#: How far full strength turns the detail down. Past 1 it is gone before the amount is full,
#: which makes up for the sieves pulling small moves back.
LINE_GAIN, VOICING_GAIN = 1.5, 2
#: At full strength: the share of events that are tied over, and of hits that are dropped.
TIES, DROPS = 0.3, 0.55
#: At an amount of 1: by how much the mean leap shrinks or, with no leaps to judge, what changes.
LEAP_LOST, CHANGE = 0.65, 0.3


def calm_lines(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    def shape(line: Line) -> Floats:
        return scaled_detail(line.pitches, -LINE_GAIN * strengths, rng)

    return reshaped(passage, len(strengths), shape)


def calm_voicings(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    return revoiced(passage, scaled_detail(passage.derive(heights), -VOICING_GAIN * strengths, rng))


def calm_rhythm(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    drafts = calm_lines(passage, strengths, rng)
    return [
        embellished(passage, draft, TIES * strength, {tie: 1}, rng)
        for draft, strength in zip(drafts, strengths, strict=True)
    ]


def calm_gaps(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    evener = scaled_detail(log_gaps(passage), -strengths, rng)
    return with_gaps(passage, evener)


def calm_drums(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    return with_hits_changed(passage, rng, drop=DROPS * strengths[:, None])


def calmness(passage: Passage, measures: Measures) -> Floats:
    if passage.role == "drums" or passage.locked("pitch"):
        return -np.abs(measures.change - CHANGE * passage.amount)
    miss = np.abs(np.log(measures.leap / (1 - LEAP_LOST * passage.amount)))
    return np.asarray(measures.harmony - 2 * miss - (measures.leap > 1))


SMOOTH = Method(
    "smooth",
    "The same arc with calmer detail",
    "how strongly",
    (
        Move(calm_lines, TUNEFUL, RHYTHM),
        Move(calm_voicings, ("chords",), RHYTHM),
        Move(calm_rhythm, PITCHED),
        Move(calm_drums, ("drums",)),
        Move(calm_gaps, PITCHED, PITCH, last_resort=True),
    ),
    merit=calmness,
    published=quieter_detail,
    published_parameters=BANDS,
)
