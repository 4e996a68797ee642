"""The analysed music in notation: a score itself, or else its notes written out."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from phasewalk.formats.scores.piece import ScorePiece
from phasewalk.music.clip import Piece
from phasewalk.report.analysis import Record, rows_of
from phasewalk.report.parameters import MEASURES
from phasewalk.report.stacking import with_numerals_as_harmony, with_stacked_figures
from phasewalk.report.subject import is_among

if TYPE_CHECKING:
    from music21.stream import Score

#: Of a page's notation.
MOST_BARS = 100


def can_engrave() -> bool:
    return find_spec("verovio") is not None


def engraved(piece: Piece, record: Record) -> list[str]:
    """SVG pages of the first analysed bars. It needs verovio."""
    if not record["range"]:
        return []
    verovio = import_module("verovio")
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    page = {"pageWidth": 2600, "pageHeight": 3400, "adjustPageHeight": True, "svgViewBox": True}
    toolkit.setOptions({**page, "header": "none", "footer": "none", "breaks": "none"})
    if not toolkit.loadData(annotated_musicxml(piece, record, MOST_BARS).decode("utf-8")):
        return []
    mei = with_numerals_as_harmony(toolkit.getMEI())
    margins = {"topMarginHarm": 2, "bottomMarginHarm": 1.5, "spacingSystem": 10}
    toolkit.setOptions({**margins, "breaks": "auto", "spacingLinear": 0.3})
    toolkit.loadData(mei)
    pages = range(1, toolkit.getPageCount() + 1)
    return [with_stacked_figures(toolkit.renderToSVG(number)) for number in pages]


def annotated_musicxml(piece: Piece, record: Record, most_bars: int | None = None) -> bytes:
    """The analysed bars, with numerals, cadences, sections and motifs."""
    from phasewalk.formats.scores.excerpts import keep_bars
    from phasewalk.formats.scores.sounding import piece_of
    from phasewalk.formats.scores.writing import musicxml_of
    from phasewalk.report.annotation import annotated
    from phasewalk.report.transcription import transcribed

    measures = MEASURES.reader(record["parameters"][MEASURES.name])

    def made() -> "Score":
        if isinstance(piece, ScorePiece):
            score, bars = annotated(piece, record), piece.written_bars
        else:
            plain, downbeat = transcribed(piece, record, most_bars)
            written = piece_of(plain, piece.name)
            score, bars = annotated(written, record, -downbeat), written.written_bars
            # A transcription keeps to one metre, so after a change its bars are not the piece's.
            if len(record["metres"]) > 1:
                return score
        numbers = [number for _, number in bars]
        opening = rows_of(record)[0].bar
        first = numbers.index(opening) if most_bars and opening in numbers else 0
        chosen = [n for n in range(first, len(bars)) if is_among(numbers[n], measures)][:most_bars]
        if len(chosen) < len(bars):
            keep_bars(score, [beat for beat, _ in bars], set(chosen))
        return score

    return musicxml_of(made, "The analysis", "Use --json or --romantext.")
