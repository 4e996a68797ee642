"""Sharpen: turn up a line's wavelet details and keep its arc."""

import numpy as np

from phasewalk.music.table import Floats, Table
from phasewalk.variation.drums import with_hits_changed
from phasewalk.variation.figures import Figure, embellished, passing_note, push, restrike, spread
from phasewalk.variation.lines import Line, reshaped, scaled_detail
from phasewalk.variation.measures import Measures
from phasewalk.variation.method import PITCH, PITCHED, RHYTHM, TUNEFUL, Method, Move
from phasewalk.variation.passage import Passage
from phasewalk.variation.published.bands import louder_detail
from phasewalk.variation.published.parameters import BANDS
from phasewalk.variation.rhythm import log_gaps, with_gaps
from phasewalk.variation.voicing import heights, revoiced

#: How far full strength turns the detail up. Voicings move by octaves, so they need the most.
LINE_GAIN, VOICING_GAIN, GAP_GAIN = 2.2, 4, 2
#: At full strength: the share of events that get a figure. Chords have few, so more of them do.
LINE_FIGURES, CHORD_FIGURES = 0.4, 0.8
FIGURES: dict[Figure, float] = {passing_note: 3, restrike: 1.5, push: 1}
#: At full strength: how many hits are added, as a share of those there are.
NEW_HITS = 0.7
#: At an amount of 1: by how much the mean leap grows or, with no leaps to judge, what changes.
LEAP_GAINED, CHANGE = 0.9, 0.3


def bold_lines(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    def shape(line: Line) -> Floats:
        return scaled_detail(line.pitches, LINE_GAIN * strengths, rng)

    return reshaped(passage, len(strengths), shape)


def bold_voicings(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    return revoiced(passage, scaled_detail(passage.derive(heights), VOICING_GAIN * strengths, rng))


def bold_rhythm(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    share = CHORD_FIGURES if passage.role == "chords" else LINE_FIGURES
    drafts = bold_lines(passage, strengths, rng)
    return [
        embellished(passage, draft, share * strength, FIGURES, rng)
        for draft, strength in zip(drafts, strengths, strict=True)
    ]


def spread_chords(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    return [embellished(passage, passage.notes, s, {spread: 1}, rng) for s in strengths]


def bold_gaps(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    sharper = scaled_detail(log_gaps(passage), GAP_GAIN * strengths, rng)
    return with_gaps(passage, sharper)


def bold_drums(passage: Passage, strengths: Floats, rng: np.random.Generator) -> list[Table]:
    return with_hits_changed(passage, rng, add=NEW_HITS * strengths[:, None])


def boldness(passage: Passage, measures: Measures) -> Floats:
    if passage.role in ("drums", "chords") or passage.locked("pitch"):
        return np.asarray(measures.harmony - 2 * np.abs(measures.change - CHANGE * passage.amount))
    miss = np.abs(np.log(measures.leap / (1 + LEAP_GAINED * passage.amount)))
    return np.asarray(measures.harmony - 2 * miss - (measures.leap < 1))


SHARPEN = Method(
    "sharpen",
    "The same arc with bolder detail",
    "how strongly",
    (
        Move(bold_lines, TUNEFUL, RHYTHM),
        Move(spread_chords, ("chords",)),
        Move(bold_rhythm, PITCHED),
        Move(bold_voicings, ("chords",), RHYTHM),
        Move(bold_drums, ("drums",)),
        Move(bold_gaps, PITCHED, PITCH, last_resort=True),
    ),
    merit=boldness,
    published=louder_detail,
    published_parameters=BANDS,
)
