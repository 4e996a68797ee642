"""A take as the bytes of a file that is like its source's."""

from typing import Literal

from phasewalk.errors import PhasewalkError
from phasewalk.formats.midi.editing import encode_take
from phasewalk.formats.midi.piece import MidiPiece
from phasewalk.formats.midi.writer import encode_clips
from phasewalk.formats.scores.piece import ScorePiece, clips_played
from phasewalk.music.clip import Piece
from phasewalk.music.scene import written_out
from phasewalk.music.take import Take

Format = Literal["midi", "musicxml"]


def encode_like(piece: Piece, take: Take, format: Format | None = None) -> tuple[bytes, str]:
    """The bytes and their suffix. A score's take is MusicXML, unless it is a song."""
    if format not in (None, "midi", "musicxml"):
        raise PhasewalkError(f"{format!r} is not a format. Use midi or musicxml.")
    if format == "musicxml" and take.sections:
        raise PhasewalkError("A song is written as MIDI. Drop --format.")
    is_new = bool(take.sections) or len(take.parts) > len(piece.clips)
    if format == "musicxml" and is_new:
        raise PhasewalkError("A new part is written as MIDI. Drop --format.")
    if format == "musicxml" or (not (format or is_new) and isinstance(piece, ScorePiece)):
        from phasewalk.formats.scores.writing import encode_score

        return encode_score(as_score(piece), take), ".musicxml"
    if isinstance(piece, MidiPiece):
        return encode_take(piece, take), ".mid"
    clips = written_out(clips_played(piece, take))
    return encode_clips(clips, take.recipe, take.sections, piece.name), ".mid"


def as_score(piece: Piece) -> ScorePiece:
    if not isinstance(piece, ScorePiece):
        raise PhasewalkError("Only a score's takes can be notation. Use --format midi.")
    return piece
