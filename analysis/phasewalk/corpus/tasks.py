"""One file's analysis, as a task that can run in another process or on another machine."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from phasewalk.errors import PhasewalkError
from phasewalk.formats.scores.piece import check_read
from phasewalk.formats.sources import recipe_in
from phasewalk.music.clip import Piece
from phasewalk.parameters import Settings
from phasewalk.pieces import pick, read_all
from phasewalk.report.analysis import Record, analyse
from phasewalk.style import Style
from phasewalk.version import RELEASE


@dataclass(frozen=True)
class Request:
    settings: Settings
    style: Style | None = None
    clip: str | None = None
    #: In a folder, Phasewalk's own takes are left out.
    skip_takes: bool = False
    #: Whether the sieves and the estimates of motion are wanted.
    estimates: bool = True

    def key(self, path: Path, digest: str) -> str:
        """Equal only where the records would be. A piece may be named for its file."""
        style = self.style.digest if self.style else ""
        options = (self.settings.values, style, self.clip, self.skip_takes, self.estimates)
        facts = (*options, path.name, digest)
        return hashlib.sha256(ascii((RELEASE, facts)).encode("ascii")).hexdigest()


def digest_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError as error:
        raise PhasewalkError(
            f"{path} cannot be read ({error.strerror}). Check the name and the folder."
        ) from None


def records_of(path: Path, request: Request, contents: bytes | None = None) -> list[Record]:
    """One for each work in the file. `contents` are for a machine that does not have the file."""
    if contents is not None:
        with TemporaryDirectory() as folder:
            (copy := Path(folder, path.name)).write_bytes(contents)
            return records_of(copy, request)
    try:
        pieces = read_all(path)
        works = {n: p for n, p in enumerate(pieces) if not (request.skip_takes and recipe_in(p))}
        only = None
        if request.clip is not None and works:
            piece, only = pick(list(works.values()), request.clip)
            works = {n: each for n, each in works.items() if each is piece}
    except PhasewalkError as error:
        return [{"error": str(error) if path.name in str(error) else f"{path}: {error}"}]
    return [_record(piece, only, request) | {"work": n} for n, piece in works.items()]


def _record(piece: Piece, only: int | None, request: Request) -> Record:
    try:
        check_read(piece)
        return analyse(piece, only, request.settings, request.style, request.estimates)
    except PhasewalkError as error:
        return {"name": piece.name, "error": f"{piece.name}: {error}"}
