"""Reading sources within limits, and saving takes whole, without overwriting anything."""

import os
import re
import zlib
from itertools import count
from pathlib import Path

from phasewalk.errors import PhasewalkError, fix_for

#: File names end at 255 bytes, and a character may take four.
LONGEST_STEM = 50


def with_home(text: str) -> str:
    """A shell leaves `~` alone in quotes, and on Windows always."""
    return re.sub(r"^~(?=$|[/\\])", lambda _: str(Path.home()), text)


def read_bytes(path: Path, most: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(most + 1)
    except FileNotFoundError:
        raise PhasewalkError(f"{path} does not exist. Check the name and the folder.") from None
    except OSError as error:
        raise PhasewalkError(
            f"{path} cannot be read ({error.strerror}). Check that it is a file you may open."
        ) from None
    if len(data) > most:
        raise PhasewalkError(f"{path} is over {most // 10**6} MB. Export a smaller part of it.")
    return data


def file_stem(name: str) -> str:
    """A name that is one file's name on any system."""
    safe = "".join("_" if c in '<>:"/\\|?*' or not c.isprintable() else c for c in name)
    return safe[:LONGEST_STEM].strip(" .") or "clip"


def write_new(folder: Path, stem: str, suffix: str, data: bytes) -> Path:
    """Write a file under this name or, if it is taken, with a number added."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            path = folder / f"{stem}{f' ({number})' if number > 1 else ''}{suffix}"
            if _created(path, data):
                break
    except OSError as error:
        fix = fix_for(error, "Choose another folder.")
        raise PhasewalkError(f"Cannot write in {folder} ({error.strerror}). {fix}") from None
    return path


def _created(path: Path, data: bytes) -> bool:
    # Two writers of one name pick the same partial file, and only one of them can create it.
    partial = path.with_name(f".{zlib.crc32(os.fsencode(path.name.casefold())):08x}.part")
    try:
        partial.touch(exist_ok=False)
    except FileExistsError:
        return False
    if os.path.lexists(path):
        partial.unlink()
        return False
    write_through(partial, path, data)
    return True


def write_through(partial: Path, path: Path, data: bytes) -> None:
    """Fill `partial` and rename it, so that `path` appears whole or not at all."""
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise
