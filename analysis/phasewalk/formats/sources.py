"""What a user can name as a source: a file, a folder, or a part of music21's corpus."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from phasewalk.errors import PhasewalkError
from phasewalk.formats.files import read_bytes, with_home
from phasewalk.formats.midi.piece import MidiPiece
from phasewalk.formats.midi.reader import decode_midi, read_midi
from phasewalk.formats.scores.piece import ScorePiece
from phasewalk.music.clip import Piece

MIDI_SUFFIXES = (".mid", ".midi", ".kar", ".smf", ".rmi")
SET_SUFFIXES = (".als", ".alc")
#: Where the corpus has one work in several formats, the earliest of these is meant.
SCORE_SUFFIXES = (".mxl", ".musicxml", ".xml", ".krn", ".abc", ".mei")
SUFFIXES = (*MIDI_SUFFIXES, *SET_SUFFIXES, *SCORE_SUFFIXES)
LARGEST_SOURCE_FILE = 100_000_000
CORPUS = "corpus:"
FILE_AND_CLIP = re.compile(
    rf"({CORPUS}[^:]+|.+?(?:{'|'.join(map(re.escape, SUFFIXES))})):(.+)", re.I
)


def expand(given: str | Path) -> list[Path]:
    """The files that a name stands for. A folder may have none."""
    if str(given).startswith(CORPUS):
        return _corpus_files(str(given).removeprefix(CORPUS).replace("\\", "/").strip("/"))
    path = Path(with_home(str(given)))
    if is_folder(path):
        return _music_files(path)
    if (named := FILE_AND_CLIP.fullmatch(str(path))) and Path(named[1]).is_file():
        raise PhasewalkError(f"{path} is no file. Give {named[1]}, and pick the clip with --clip.")
    # Windows leaves wildcards to the program. Brackets are not wild, since names often have them.
    pattern = re.sub(r"\*+", "*", path.name).replace("[", "[[]")
    return sorted(filter(_is_shown, path.parent.glob(pattern) if "*" in pattern else ())) or [path]


def corpus_name(path: Path) -> str | None:
    """What follows `corpus:` to name this file, if it is in music21's corpus."""
    if not path.is_relative_to(_corpus_root()):
        return None
    name = path.relative_to(_corpus_root())
    meant = next((s for s in SCORE_SUFFIXES if path.with_suffix(s).is_file()), None)
    return (name.with_suffix("") if meant == path.suffix else name).as_posix()


def is_folder(given: str | Path) -> bool:
    try:
        return not str(given).startswith(CORPUS) and Path(given).is_dir()
    except OSError:
        return False  # Reading it will tell the user why it cannot be read.


def read_file(path: Path) -> list[Piece]:
    """A piece for each work in the file, or for each clip of a Live Set. Never none."""
    suffix = path.suffix.lower()
    if suffix in SET_SUFFIXES:
        from phasewalk.formats.live_sets import read_set

        return read_set(path)
    if suffix in SCORE_SUFFIXES:
        # music21 takes a second to import, which MIDI and Live Sets must not pay.
        from phasewalk.formats.scores.parsing import read_scores

        return read_scores(path)
    return list(read_midi(path))


class SourceFile(NamedTuple):
    """A MIDI file or a score, for keeping beside the job that was made from it."""

    #: With its suffix, and without its folder.
    name: str
    data: bytes


def source_file(path: Path) -> SourceFile | None:
    """For a file that `read_file` has read. None for a Live Set, whose takes are only notes."""
    is_set = path.suffix.lower() in SET_SUFFIXES
    return None if is_set else SourceFile(path.name, read_bytes(path, LARGEST_SOURCE_FILE))


def decode_file(file: SourceFile) -> list[Piece]:
    path = Path(file.name)
    if path.suffix.lower() in SCORE_SUFFIXES:
        from phasewalk.formats.scores.parsing import decode_scores

        return decode_scores(file.data, path)
    return list(decode_midi(file.data, path.stem))


def recipe_in(piece: Piece) -> str | None:
    """The recipe, if the piece was read from one of Phasewalk's takes."""
    return piece.recipe if isinstance(piece, MidiPiece | ScorePiece) else None


def flaws_in(piece: Piece) -> tuple[str, ...]:
    """What was wrong with the piece's file, and was read past."""
    return piece.flaws if isinstance(piece, MidiPiece) else ()


def flaws_remark(path: str | Path, flaws: Iterable[str]) -> str:
    """Empty if there are none."""
    listed = ", ".join(sorted(set(flaws)))
    return listed and f"{path}: read past {listed}."


def _is_shown(path: Path) -> bool:
    return path.is_file() and not path.name.startswith(".")


def _music_files(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES and path.is_file() and _is_wanted(path, folder)
    )


def _is_wanted(path: Path, folder: Path) -> bool:
    """Not hidden, as macOS's `._` companions are, nor Live's backup, nor some other XML."""
    parts, suffix = path.relative_to(folder).parts, path.suffix.lower()
    if any(part.startswith(".") for part in parts):
        return False
    if suffix in SET_SUFFIXES:
        return "Backup" not in parts
    if suffix != ".xml":
        return True
    try:
        with path.open("rb") as file:
            # Without its zero bytes, UTF-16 reads as ASCII.
            head = file.read(8192).replace(b"\0", b"")
    except OSError:
        return True  # Reading it will tell the user why it cannot be read.
    return b"score-partwise" in head or b"score-timewise" in head or b"<mei" in head


@cache
def _corpus_root() -> Path:
    # Importing music21 just to find its folder would cost a second.
    spec = find_spec("music21")
    return Path(spec.origin if spec and spec.origin else "").parent / "corpus"


def _corpus_files(name: str) -> list[Path]:
    root, wanted = _corpus_root(), f"/{name.casefold()}"
    paths = {
        f"/{path.relative_to(root).as_posix().casefold()}": path
        for path in sorted(root.rglob("*"))
        if path.suffix in SCORE_SUFFIXES
    }
    works: dict[Path, Path] = {}
    for suffix in ("", *SCORE_SUFFIXES):
        for key, path in paths.items():
            if key.endswith(wanted + suffix):
                works.setdefault(path.with_suffix(""), path)
    below = [path for key, path in paths.items() if f"{wanted}/" in key]
    if not (works or below):
        raise PhasewalkError(
            f"music21's corpus has nothing called {name!r}. "
            "Give a folder or a work in it, such as corpus:bach or corpus:bach/bwv66.6."
        )
    return below or sorted(works.values())
