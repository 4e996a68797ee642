"""One file's analysis, as a task that can run in another process or on another machine."""

import hashlib
import os
import signal
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from threadpoolctl import threadpool_limits

from phasewalk import api
from phasewalk.errors import PhasewalkError
from phasewalk.report.analysis import Record, analyse
from phasewalk.variation.parameters import Settings
from phasewalk.variation.recipe import phasewalk_version
from phasewalk.variation.style import Style


@dataclass(frozen=True)
class Request:
    settings: Settings
    style: Style | None = None
    clip: str | None = None
    #: In a folder, Phasewalk's own takes are left out.
    skip_takes: bool = False

    def key(self, path: Path, digest: str) -> str:
        """Equal only where the records would be. A piece may be named for its file."""
        style = self.style.digest if self.style else ""
        facts = (self.settings.values, style, self.clip, self.skip_takes, path.name, digest)
        return hashlib.sha256(msgspec.json.encode(ascii((phasewalk_version(), facts)))).hexdigest()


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
        pieces = api.read_all(path)
    except PhasewalkError as error:
        return [{"error": str(error)}]
    if not pieces:
        return [{"error": f"{path.name} has no notes. Give a file that has some."}]
    records = []
    for piece in pieces:
        if not (request.skip_takes and getattr(piece, "recipe", None)):
            try:
                clips = piece.clips
                if request.clip is not None and clips:
                    clips = (clips[api.clip_index(piece, request.clip)],)
                bars = piece.printed_bars()
                records.append(analyse(piece.name, clips, bars, request.settings, request.style))
            except PhasewalkError as error:
                records.append({"name": piece.name, "error": f"{piece.name}: {error}"})
    return records


def start_worker() -> None:
    # Ctrl-C reaches every process of the terminal; the first one ends the run.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    threadpool_limits(1)
