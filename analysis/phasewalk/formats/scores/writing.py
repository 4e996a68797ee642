"""Takes of scores as music21 Streams and as MusicXML."""

from collections.abc import Callable

from music21 import stream

from phasewalk.errors import PhasewalkError
from phasewalk.formats.scores.editing import edited
from phasewalk.formats.scores.musicxml import write_musicxml
from phasewalk.formats.scores.parsing import quietly, reason
from phasewalk.formats.scores.piece import ScorePiece
from phasewalk.music.take import Take


def take_as_score(piece: ScorePiece, take: Take) -> stream.Score:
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
            return write_musicxml(score)
    except PhasewalkError:
        raise
    except Exception as error:  # As in reading, music21 raises errors of every kind.
        raise PhasewalkError(
            f"{what} cannot be written as MusicXML ({reason(error)}). {fix}"
        ) from None
