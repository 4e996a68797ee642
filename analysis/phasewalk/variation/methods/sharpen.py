"""Sharpen: turn up a line's wavelet details and keep its arc."""

import math

import numpy as np

from phasewalk.music.table import Floats, Table
from phasewalk.variation.drums import with_hits_changed
from phasewalk.variation.figures import Figure, embellished, passing_note, push, restrike, spread
from phasewalk.variation.lines import Line, reshaped, scaled_detail
from phasewalk.variation.measures import Measures
from phasewalk.variation.method import PITCHED, TUNEFUL, Method, Move
from phasewalk.variation.parameters import AMOUNT
from phasewalk.variation.passage import Passage
from phasewalk.variation.published.bands import louder_detail
from phasewalk.variation.published.parameters import BANDS
from phasewalk.variation.voicing import heights, revoiced


def bold_lines(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    def shape(line: Line) -> Floats:
        return scaled_detail(line.pitches, 1.5 * strengths, rng)

    return reshaped(passage, len(strengths), shape)


def bold_voicings(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    bolder = scaled_detail(passage.derive(heights), 4 * strengths, rng)
    return [revoiced(passage, wanted) for wanted in bolder]


def bold_rhythm(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    figures: dict[Figure, float] = {
        passing_note: 3.0,
        restrike: 1,
        push: 1,
        spread: 2 * (passage.role == "chords"),
    }
    share = 0.8 if passage.role == "chords" else 0.3
    drafts = bold_lines(passage, strengths, rng)
    return [
        embellished(passage, draft, share * strength, figures, rng)
        for draft, strength in zip(drafts, strengths, strict=True)
    ]


def bold_drums(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    return [with_hits_changed(passage, 0.6 * strength, 0, 0, rng) for strength in strengths]


def boldness(passage: Passage, measures: Measures) -> float:
    amount = passage.settings[AMOUNT]
    if passage.role in ("drums", "chords"):
        return measures.harmony - 2 * abs(measures.change - 0.3 * amount)
    calmer = measures.leap < 1
    return measures.harmony - 2 * abs(math.log(measures.leap / (1 + 0.6 * amount))) - calmer


SHARPEN = Method(
    "sharpen",
    "The same arc with bolder detail",
    "how strongly",
    (
        Move(bold_lines, TUNEFUL),
        Move(bold_rhythm, PITCHED),
        Move(bold_voicings, ("chords",)),
        Move(bold_drums, ("drums",)),
    ),
    merit=boldness,
    published=louder_detail,
    published_parameters=BANDS,
)
