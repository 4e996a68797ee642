"""Smooth: turn down a line's wavelet details and keep its arc."""

import math

import numpy as np

from phasewalk.music.table import Floats, Table
from phasewalk.variation.drums import with_hits_changed
from phasewalk.variation.figures import embellished, tie
from phasewalk.variation.lines import Line, reshaped, scaled_detail
from phasewalk.variation.measures import Measures
from phasewalk.variation.method import PITCHED, TUNEFUL, Method, Move
from phasewalk.variation.parameters import AMOUNT
from phasewalk.variation.passage import Passage
from phasewalk.variation.published.bands import quieter_detail
from phasewalk.variation.published.parameters import BANDS
from phasewalk.variation.voicing import heights, revoiced


def calm_lines(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    def shape(line: Line) -> Floats:
        return scaled_detail(line.pitches, -strengths, rng)

    return reshaped(passage, len(strengths), shape)


def calm_voicings(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    calmer = scaled_detail(passage.derive(heights), -2 * strengths, rng)
    return [revoiced(passage, wanted) for wanted in calmer]


def calm_rhythm(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    drafts = calm_lines(passage, strengths, rng)
    return [
        embellished(passage, draft, 0.3 * strength, {tie: 1}, rng)
        for draft, strength in zip(drafts, strengths, strict=True)
    ]


def calm_drums(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    return [with_hits_changed(passage, 0, 0.55 * strength, 0, rng) for strength in strengths]


def calmness(passage: Passage, measures: Measures) -> float:
    amount = passage.settings[AMOUNT]
    if passage.role == "drums":
        return -abs(measures.change - 0.3 * amount)
    rougher = measures.leap > 1
    return measures.harmony - 2 * abs(math.log(measures.leap / (1 - 0.5 * amount))) - rougher


SMOOTH = Method(
    "smooth",
    "The same arc with calmer detail",
    "how strongly",
    (
        Move(calm_lines, TUNEFUL),
        Move(calm_voicings, ("chords",)),
        Move(calm_rhythm, PITCHED),
        Move(calm_drums, ("drums",)),
    ),
    merit=calmness,
    published=quieter_detail,
    published_parameters=BANDS,
)
