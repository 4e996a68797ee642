"""The daemon's log. It loads nothing heavy, so that a failure to load the rest gets into it."""

import logging
import re
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from phasewalk.formats.files import write_through
from phasewalk.store.home import data_folder

LOG = logging.getLogger("phasewalk.daemon")
LOG.addHandler(logging.NullHandler())
STARTED, STOPPED, CRASHED = "Started", "Stopped", "Crashed"
#: What is kept of the log each time that a daemon starts.
KEPT_BYTES = 200_000


def log_path(port: int) -> Path:
    return data_folder() / "logs" / f"daemon-{port}.log"


def open_log(port: int) -> TextIO | None:
    """Send `LOG` to the file. If it cannot be written, the history's error will say why."""
    path = log_path(port)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and path.stat().st_size > 2 * KEPT_BYTES:
            write_through(path.with_suffix(".part"), path, path.read_bytes()[-KEPT_BYTES:])
    with suppress(OSError):
        handler = logging.FileHandler(path, encoding="utf-8", errors="backslashreplace")
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
        LOG.addHandler(handler)
        LOG.setLevel(logging.INFO)
        # A full disk must not add a traceback to the one line that says so.
        logging.raiseExceptions = False
        return handler.stream
    return None


def ended_abruptly(port: int) -> bool:
    """For a port on which no daemon runs: whether the last one crashed or was killed."""
    with suppress(OSError):
        text = log_path(port).read_text(encoding="utf-8", errors="replace")
        marks = re.findall(rf"^[\d :-]{{20}}({STARTED}|{STOPPED}|{CRASHED})", text, re.MULTILINE)
        return bool(marks) and marks[-1] != STOPPED
    return False
