"""Folders of things that users name. Any name will do, on any file system."""

from pathlib import Path
from unicodedata import normalize
from urllib.parse import quote, unquote

from phasewalk.errors import PhasewalkError

#: Escaped, this many bytes still fit in a file name.
LONGEST_NAME = 72


def named_files(folder: Path, suffix: str) -> dict[str, Path]:
    paths = sorted(path for path in folder.glob(f"*{suffix}") if not path.name.startswith("."))
    return {normalize("NFC", unquote(path.name.removesuffix(suffix))): path for path in paths}


def path_for(folder: Path, suffix: str, name: str) -> Path:
    """The file that has this name, in any case, or the one that would."""
    name = normalize("NFC", name.strip())
    if not 0 < len(name.encode("utf-8", "replace")) <= LONGEST_NAME or not name.isprintable():
        raise PhasewalkError(f"{name[:40]!r} cannot be a name. Use a short line of text.")
    for known, path in named_files(folder, suffix).items():
        if known.casefold() == name.casefold():
            return path
    stem = quote(name, safe=" ").replace(".", "%2E")
    # Windows keeps a few short names, such as AUX and COM1, for devices.
    reserved = stem.rstrip("0123456789").upper() in ("CON", "PRN", "AUX", "NUL", "COM", "LPT")
    return folder / ((f"%{ord(stem[0]):02X}{stem[1:]}" if reserved else stem) + suffix)


def existing(folder: Path, suffix: str, name: str, noun: str) -> Path:
    path = path_for(folder, suffix, name)
    if not path.is_file():
        known = ", ".join(named_files(folder, suffix))
        fix = f"Use one of: {known}." if known else f"There are no {noun}s yet."
        raise PhasewalkError(f"There is no {noun} called {name!r}. {fix}")
    return path
