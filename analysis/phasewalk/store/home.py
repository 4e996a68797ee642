"""The data folder, and writing in it without ever leaving half a file."""

import os
import secrets
from pathlib import Path

import platformdirs

from phasewalk.errors import PhasewalkError, fix_for
from phasewalk.formats.files import write_through

HOME_VARIABLE = "PHASEWALK_HOME"
MAKE_WRITABLE = f"Make that a folder that you can write in, or set {HOME_VARIABLE} to one."


def data_folder() -> Path:
    chosen = os.environ.get(HOME_VARIABLE)
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("Phasewalk", False)


def write_whole(path: Path, data: bytes, fix: str = MAKE_WRITABLE) -> None:
    """Replace a file. If anything goes wrong, the old one stays."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_through(path.with_name(f".{secrets.token_hex(4)}.part"), path, data)
    except OSError as error:
        fix = fix_for(error, fix)
        raise PhasewalkError(f"Cannot write {path} ({error.strerror}). {fix}") from None
