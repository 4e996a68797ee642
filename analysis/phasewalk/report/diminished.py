"""Diminished sevenths, whose four notes sound alike whichever of them is the root."""

from collections import defaultdict

import numpy as np

from phasewalk.formats.scores.piece import ScorePiece
from phasewalk.music.clip import Piece
from phasewalk.music.spelling import fifths_of
from phasewalk.music.table import Ints, Mask, ticks
from phasewalk.report.subject import Ruler, Subject


def spelt_sevenths(subject: Subject, times: Ints) -> Mask:
    """For each time, the roots of those that a score spells in that bar. Shape (times, 12)."""
    roots = np.zeros((len(subject.ruler.numbers), 12), bool)
    for bar, spelt in _spellings(subject.piece, subject.ruler).items():
        # In stacked minor thirds, each note is three fifths flatter than the one below it.
        for root in (root for root in spelt if spelt >= {root - 3, root - 6, root - 9}):
            roots[bar, 7 * root % 12] = True
    return roots[subject.ruler.index(times)]


def _spellings(piece: Piece, ruler: Ruler) -> dict[int, set[int]]:
    """The notes written in each of the ruler's bars, in fifths from C. Only a score has them."""
    if not isinstance(piece, ScorePiece):
        return {}
    from phasewalk.formats.scores.layout import layout_of
    from phasewalk.formats.scores.sounding import starts_of

    layout, written = layout_of(piece.score), defaultdict[int, set[int]](set)
    for head in (head for part in layout.parts for staff in part for head in staff.heads):
        # Drums and transposing instruments do not spell what sounds.
        if (pitch := getattr(head.member, "pitch", None)) and pitch.pitchClass == head.pitch % 12:
            written[head.bar].add(fifths_of(pitch.step) + 7 * round(pitch.alter))
    starts = np.array([ticks(float(start)) for start in starts_of(layout, layout.order)])
    played = defaultdict[int, set[int]](set)
    for bar, measure in zip(ruler.index(starts).tolist(), layout.order, strict=False):
        played[bar] |= written[measure]
    return played
