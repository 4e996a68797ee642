"""Diminished sevenths, whose four notes sound alike whichever of them is the root."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from itertools import groupby

import numpy as np

from phasewalk.formats.scores.piece import ScorePiece
from phasewalk.music.chord import Chord
from phasewalk.music.clip import Piece
from phasewalk.music.spelling import fifths_of
from phasewalk.music.table import Ints, ticks
from phasewalk.report.numerals import Sonority
from phasewalk.report.subject import Ruler, Subject


def with_whole_sevenths(
    subject: Subject, beats: Ints, sonorities: list[Sonority]
) -> Iterator[Sonority]:
    """A broken one is one chord from its first note, and has the root that a score spells."""
    bars = subject.ruler.index(subject.progression.beats.edges[beats]).tolist()
    is_block = subject.progression.beats.is_block[beats]
    spellings = cache(partial(_spellings, subject.piece, subject.ruler))

    def family(n: int) -> tuple[int, int | None]:
        chord = sonorities[n].chord
        is_part = chord.quality == "dim7" or (chord.quality == "dim" and not is_block[n])
        return bars[n], chord.root % 3 if is_part else None

    for (bar, _), run in groupby(range(len(bars)), family):
        own = [sonorities[n] for n in run]
        if seventh := next((each.chord for each in own if each.chord.quality == "dim7"), None):
            seventh = _as_spelt(seventh, spellings().get(bar, set()))
        yield from (each._replace(chord=seventh or each.chord) for each in own)


def _as_spelt(chord: Chord, spelt: set[int]) -> Chord:
    """In stacked minor thirds, each note is three fifths flatter than the one below it."""
    roots = [root for root in spelt if 7 * root % 12 in chord.classes]
    roots = [root for root in roots if spelt >= {root - 3, root - 6, root - 9}]
    return chord._replace(root=7 * roots[0] % 12) if len(roots) == 1 else chord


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
