"""The background daemon's own copy of its code.

Windows cannot replace a library that is loaded. An upgrade would stop halfway, and leave a broken
command, if the daemon ran from the command's own files.
On macOS, a program that starts at login cannot read a checkout in a folder such as Downloads.
"""

import secrets
import shutil
from importlib import import_module
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement

from phasewalk.errors import PhasewalkError, fix_for
from phasewalk.store.home import HOME_VARIABLE, MAKE_WRITABLE, data_folder

#: Libraries that only the commands and the monitor use.
LEFT_OUT = frozenset(
    ("cyclopts", "matplotlib", "music21", "pillow", "rich", "textual", "textual-plot")
)
# A daemon that starts at login does not see what a shell has set.
LAUNCHER = """import os
import sys

os.environ[{variable!r}] = {home!r}
from phasewalk.daemon.serving import serve_in_background

sys.exit(serve_in_background({port}))
"""


def make_copy(port: int) -> Path:
    """A folder that Python can run as a daemon on this port."""
    home = data_folder().absolute()
    folder = home / "daemon" / f"{port}-{secrets.token_hex(2)}"
    try:
        # A checkout's sources are in no list of installed files.
        for root in import_module("phasewalk").__path__:
            shutil.copytree(root, folder / "phasewalk", dirs_exist_ok=True)
        for library in _with_requirements("phasewalk").values():
            for file in library.files or ():
                source = Path(str(file.locate()))
                if ".." not in file.parts and source.is_file():
                    (folder / file).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(source, folder / file)
        launcher = LAUNCHER.format(variable=HOME_VARIABLE, home=str(home), port=port)
        (folder / "__main__.py").write_text(launcher, encoding="utf-8")
    except OSError as error:
        shutil.rmtree(folder, ignore_errors=True)
        fix = fix_for(error, MAKE_WRITABLE)
        raise PhasewalkError(f"The daemon cannot be copied to {folder.parent}. {fix}") from None
    return folder


def remove_copies(port: int, keep: Path | None = None) -> None:
    for folder in (data_folder().absolute() / "daemon").glob(f"{port}-*"):
        if folder != keep:
            shutil.rmtree(folder, ignore_errors=True)


def _with_requirements(name: str) -> dict[str, Distribution]:
    found = {name: distribution(name)}
    for needed in map(Requirement, found[name].requires or ()):
        applies = needed.marker is None or needed.marker.evaluate({"extra": ""})
        if applies and needed.name not in LEFT_OUT:
            found |= _with_requirements(needed.name)
    return found
