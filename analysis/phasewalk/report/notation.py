"""The analysed music in notation: a score itself, or else its notes written out."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from phasewalk.formats.scores.piece import ScorePiece
from phasewalk.music.clip import Piece
from phasewalk.report.analysis import Record, rows_of

if TYPE_CHECKING:
    from music21.stream import Score

#: Of a page's notation.
MOST_BARS = 32


def can_engrave() -> bool:
    return find_spec("verovio") is not None


def engraved(piece: Piece, record: Record) -> str | None:
    """SVG of the opening, if verovio is installed."""
    if not (can_engrave() and record["range"]):
        return None
    verovio = import_module("verovio")
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    page = {"pageWidth": 2600, "pageHeight": 30000, "adjustPageHeight": True, "svgViewBox": True}
    toolkit.setOptions({**page, "header": "none", "footer": "none", "spacingLinear": 0.4})
    text = annotated_musicxml(piece, record, MOST_BARS).decode("utf-8")
    return str(toolkit.renderToSVG(1)) if toolkit.loadData(text) else None


def annotated_musicxml(piece: Piece, record: Record, most_bars: int | None = None) -> bytes:
    """With numerals, cadences, sections and motifs. `most_bars` count from the first analysed."""
    from phasewalk.formats.scores.sounding import piece_of
    from phasewalk.formats.scores.writing import musicxml_of
    from phasewalk.report.annotation import annotated
    from phasewalk.report.transcription import transcribed

    def made() -> "Score":
        if not isinstance(piece, ScorePiece):
            score, downbeat = transcribed(piece, record, most_bars)
            return annotated(piece_of(score, piece.name), record, -downbeat)
        score = annotated(piece, record)
        first = [number for _, number in piece.written_bars].index(rows_of(record)[0].bar)
        for part in score.parts if most_bars else ():
            # The opening bar holds the clefs and signatures, so only the end is cut.
            part.remove(list(part.getElementsByClass("Measure"))[first + (most_bars or 0) :])
        return score

    return musicxml_of(made, "The analysis", "Use --json or --romantext.")
