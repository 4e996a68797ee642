"""Builds the one-file device from the sources in max_patches."""

import hashlib
import json
import re
from importlib.resources import files
from pathlib import Path

from phasewalk.live.amxd import freeze
from phasewalk.live.window import add_window

DEVICE_FILE = "Phasewalk.amxd"
PATCHER = "Phasewalk.maxpat"
SCRIPTS = ("phasewalk.js", "phasewalk.pianoroll.js")
INCLUDE = re.compile(r'^include\("(.+)"\);$', re.MULTILINE)


def sources_folder() -> Path:
    """A checkout's own folder, so that edits count at once; else the copy in the package."""
    checkout = Path(__file__).parents[3] / "max_patches"
    return (
        checkout
        if (checkout / PATCHER).is_file()
        else Path(str(files("phasewalk") / "max_patches"))
    )


def build_device(sources: Path | None = None) -> bytes:
    folder = sources or sources_folder()

    def text(name: str) -> str:
        return (folder / name).read_text(encoding="utf-8")

    source, scripts = text(PATCHER), {}
    for file in SCRIPTS:
        script = INCLUDE.sub(lambda match: text(match[1]), text(file)).encode("utf-8")
        # Max may confuse scripts of one name in two versions of the device.
        name = f"{Path(file).stem}-{hashlib.sha256(script).hexdigest()[:10]}.js"
        source, scripts[name] = source.replace(file, name), script
    document = json.loads(source)
    patcher = document["patcher"]
    add_window(patcher)
    patcher["dependency_cache"] = [
        {"name": name, "bootpath": ".", "type": "TEXT", "implicit": 1} for name in scripts
    ]
    encoded = json.dumps(document, indent=1).encode("utf-8")
    return freeze(DEVICE_FILE, encoded, scripts, patcher["project"]["modificationdate"])
