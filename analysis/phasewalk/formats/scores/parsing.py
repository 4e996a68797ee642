"""Score files as pieces. music21 is handed text, never a path, so that it keeps no caches."""

import copy
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path

from music21 import stream
from music21.exceptions21 import Music21Exception

from phasewalk.errors import PhasewalkError, one_line
from phasewalk.formats.abc.notation import score_of
from phasewalk.formats.abc.reader import read_tune
from phasewalk.formats.abc.tune import TuneError
from phasewalk.formats.abc.tunebook import title_in, tunes_in
from phasewalk.formats.files import read_bytes
from phasewalk.formats.scores.humdrum import read_humdrum
from phasewalk.formats.scores.layout import Stream
from phasewalk.formats.scores.mei import read_mei
from phasewalk.formats.scores.musicxml import make_partwise, read_musicxml
from phasewalk.formats.scores.piece import Unread
from phasewalk.formats.scores.sounding import piece_of
from phasewalk.formats.scores.xml_files import MAX_BYTES, parse_xml, unzipped
from phasewalk.formats.text import decoded
from phasewalk.music.clip import Piece

#: For ABC and Humdrum, which spend far fewer bytes on a note than XML does.
MAX_TEXT_BYTES = 4_000_000


def read_scores(path: Path) -> list[Piece]:
    is_text = path.suffix.lower() in (".abc", ".krn")
    return decode_scores(read_bytes(path, MAX_TEXT_BYTES if is_text else MAX_BYTES), path)


def decode_scores(data: bytes, path: Path) -> list[Piece]:
    """`path` only gives the format and the name."""
    try:
        with quietly():
            if path.suffix.lower() == ".abc":
                return _tunes(decoded(data), path.stem)
            works = _works(data, path.suffix.lower())
            if len(works) == 1:
                return [piece_of(works[0], path.stem)]
            return [
                piece_of(work, _name(path.stem, number, _title_of(work)))
                for number, work in enumerate(works, 1)
            ] or [Piece(path.stem, ())]
    except PhasewalkError as error:
        raise PhasewalkError(f"{path} {error}") from None
    except Exception as error:  # music21's parsers raise errors of every kind on bad input.
        raise PhasewalkError(
            f"{path} cannot be read as a score ({reason(error)}). Export it again as MusicXML."
        ) from None


def read_stream(music: Stream) -> list[Piece]:
    if not isinstance(music, stream.Stream):
        raise PhasewalkError(
            f"A {type(music).__name__} is not music. Give a path, Piece, Clip or music21 Stream."
        )
    with quietly():
        works = _works_in(copy.deepcopy(music))
        pieces: list[Piece] = [piece_of(work, _title_of(work) or "score") for work in works]
    return pieces or [Piece("score", ())]


@contextmanager
def quietly() -> Iterator[None]:
    """music21 remarks on every oddity of engraving, none of which a user can act on."""
    with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
        yield


def reason(error: Exception) -> str:
    return one_line(str(error))[:120] or type(error).__name__


def _title_of(work: Stream) -> str:
    return (work.metadata and work.metadata.bestTitle) or ""


def _works_in(parsed: Stream) -> list[Stream]:
    return list(parsed.scores) if isinstance(parsed, stream.Opus) else [parsed]


def _works(data: bytes, suffix: str) -> list[Stream]:
    if not data.strip():
        raise PhasewalkError("is empty. Export it again.")
    if suffix == ".krn":
        return _works_in(read_humdrum(decoded(data)))
    root = parse_xml(unzipped(data) if data.startswith(b"PK") else data)
    if root.tag.rpartition("}")[2] == "mei":
        return [*read_mei(root)]
    if root.tag == "score-timewise":
        make_partwise(root)
    if root.tag != "score-partwise":
        raise PhasewalkError("is XML, but not MusicXML or MEI. Export the music as MusicXML.")
    return [read_musicxml(root)]


def _tunes(text: str, stem: str) -> list[Piece]:
    """A tune that cannot be read keeps its place, so that it costs only itself."""
    tunes = tunes_in(text)
    if not tunes:
        raise PhasewalkError("holds no tune. A tune starts with X: and has its notes below K:.")
    pieces: list[Piece] = []
    for number, lines in enumerate(tunes, 1):
        name = stem if len(tunes) == 1 else _name(stem, number, title_in(lines))
        try:
            pieces.append(piece_of(score_of(read_tune(lines)), name))
        except TuneError as error:
            pieces.append(Unread(name, (), str(error)))
        except PhasewalkError as error:
            pieces.append(Unread(name, (), f"It {error}"))
        except Music21Exception as error:
            pieces.append(Unread(name, (), f"It cannot be notated ({reason(error)}). Simplify it."))
    if isinstance(first := pieces[0], Unread) and not any(piece.clips for piece in pieces):
        raise PhasewalkError(f"has no tune that can be read. {first.reason}")
    return pieces


def _name(stem: str, number: int, title: str) -> str:
    return f"{stem[:24]}-{number}-{title}".rstrip("-")
