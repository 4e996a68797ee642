"""Puts the device where Live finds it."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import platformdirs

from phasewalk.errors import PhasewalkError
from phasewalk.formats.files import read_bytes
from phasewalk.live.build import DEVICE_FILE, build_device
from phasewalk.store.home import write_whole

DEVICE_FOLDER = Path("Presets", "MIDI Effects", "Max MIDI Effect")


def device_folder(chosen: Path | None = None) -> Path:
    """A User Library gets the device where Live keeps Max MIDI effects. Any other folder, in it."""
    if chosen:
        return chosen / DEVICE_FOLDER if (chosen / DEVICE_FOLDER.parent).is_dir() else chosen
    for library in _user_libraries():
        if library.is_dir():
            return library / DEVICE_FOLDER
    raise PhasewalkError(
        "Live's User Library was not found. Give its folder, from Live's Settings > Library, to "
        "`phasewalk install --to`. With no Live, use `phasewalk vary`."
    )


def _user_libraries() -> Iterator[Path]:
    """Where each Live says it is, the last used first; then where Live puts it by default."""
    preferences = Path.home() / "Library" / "Preferences"
    if sys.platform == "win32":
        preferences = Path(os.environ.get("APPDATA", ""))
    configs = (preferences / "Ableton").glob("Live */**/Library.cfg")
    for config in sorted(configs, key=lambda path: path.stat().st_mtime, reverse=True):
        with suppress(ElementTree.ParseError, OSError):
            project = ElementTree.parse(config).findall(".//UserLibrary/LibraryProject/*")
            values = {element.tag: element.get("Value", "") for element in project}
            if values.get("ProjectPath"):
                yield Path(values["ProjectPath"], values.get("ProjectName", ""))
    for parent in (Path.home() / "Music", platformdirs.user_documents_path()):
        yield parent / "Ableton" / "User Library"


def install_device(folder: Path) -> Path:
    """Write the device, in place of an earlier Phasewalk but of nothing else."""
    path = folder / DEVICE_FILE
    if path.is_file() and not _built_here(path):
        raise PhasewalkError(
            f"{path} was edited, or is another device. Rename it, or choose a folder with --to."
        )
    write_whole(path, build_device(), "Choose another folder with --to.")
    return path


def remove_device(folder: Path) -> str:
    """What was done, in words."""
    path = folder / DEVICE_FILE
    if not path.is_file():
        return f"There was no device in {folder}"
    if not _built_here(path):
        return f"Left {path}, which was edited."
    path.unlink()
    return f"Removed {path}. Sets that use it will say that it is missing."


def _built_here(path: Path) -> bool:
    # Max lays the JSON out in its own way when it saves, so this matches no edited copy.
    return b'\n  "dependency_cache": [\n   {\n    "name": "phasewalk-' in read_bytes(
        path, 100_000_000
    )
