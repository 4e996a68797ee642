"""A take as the bytes of a file: in the format asked for, or else one like its source's."""

from typing import Literal, get_args

from phasewalk.errors import PhasewalkError
from phasewalk.formats.midi.editing import encode_take
from phasewalk.formats.midi.piece import MidiPiece
from phasewalk.formats.midi.writer import encode_clips
from phasewalk.formats.scores.piece import ScorePiece, clips_played
from phasewalk.music.clip import Piece
from phasewalk.music.scene import written_out
from phasewalk.music.take import Take

Format = Literal["midi", "musicxml", "dawproject"]


def encode_like(piece: Piece, take: Take, format: Format | None = None) -> tuple[bytes, str]:
    """The bytes and their suffix. A score's take is MusicXML, unless it is a song."""
    if format not in (None, *get_args(Format)):
        raise PhasewalkError(f"{format!r} is not a format. Use midi, musicxml or dawproject.")
    if format == "musicxml" and take.sections:
        raise PhasewalkError("A song cannot be notation. Use --format midi or dawproject.")
    is_new = bool(take.sections) or len(take.parts) > len(piece.clips)
    if format == "musicxml" and is_new:
        raise PhasewalkError("A new part cannot be notation. Use --format midi or dawproject.")
    if format == "musicxml" or (not (format or is_new) and isinstance(piece, ScorePiece)):
        from phasewalk.formats.scores.writing import encode_score

        return encode_score(as_score(piece), take), ".musicxml"
    if isinstance(piece, MidiPiece) and format != "dawproject":
        return encode_take(piece, take), ".mid"
    clips = written_out(clips_played(piece, take))
    if format == "dawproject":
        from phasewalk.formats.dawproject.writer import encode_project

        return encode_project(piece, take, clips), ".dawproject"
    return encode_clips(clips, take.recipe, take.sections, piece.name), ".mid"


def as_score(piece: Piece) -> ScorePiece:
    if not isinstance(piece, ScorePiece):
        raise PhasewalkError("Only a score's takes can be notation. Use --format midi.")
    return piece
