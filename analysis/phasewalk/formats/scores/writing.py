"""Takes of scores as music21 Streams and as MusicXML."""

from collections.abc import Callable
from xml.etree import ElementTree

from music21 import stream
from music21.musicxml.m21ToXml import ScoreExporter

from phasewalk.errors import PhasewalkError
from phasewalk.formats.scores.editing import edited
from phasewalk.formats.scores.parsing import quietly, reason
from phasewalk.formats.scores.piece import ScorePiece
from phasewalk.music.take import Take


def take_as_score(piece: ScorePiece, take: Take) -> stream.Score:
    if not piece.fits(take):
        raise PhasewalkError(
            "A take of another length cannot be written into the score. "
            "Drop --bars, or use --format midi."
        )
    with quietly():
        return edited(piece, take)


def encode_score(piece: ScorePiece, take: Take) -> bytes:
    return musicxml_of(lambda: take_as_score(piece, take), "The take", "Use --format midi.")


def musicxml_of(made: Callable[[], stream.Score], what: str, fix: str) -> bytes:
    """The score is changed. `what` and `fix` word a failure, to make it or to write it."""
    try:
        with quietly():
            score = made()
            # music21's full engraving pass would pad pickups and short measures with rests.
            score.splitAtDurations(recurse=True)
            for part in score.parts:
                part.makeAccidentals(inPlace=True, cautionaryNotImmediateRepeat=False)
            exporter = ScoreExporter(score, makeNotation=False)
            root = exporter.parse()
            _unsign(root)
            return bytes(exporter.asBytes())
    except PhasewalkError:
        raise
    except Exception as error:  # As in reading, music21 raises errors of every kind.
        raise PhasewalkError(
            f"{what} cannot be written as MusicXML ({reason(error)}). {fix}"
        ) from None


def _unsign(root: ElementTree.Element) -> None:
    """music21 gives its own name to a score that has no title or composer."""
    for parent in (root, *root.findall("identification"), *root.findall("work")):
        for child in list(parent):
            if child.text in ("Music21", "Music21 Fragment"):
                parent.remove(child)
