"""Plays a WAV through the system's own player."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from phasewalk.errors import PhasewalkError
from phasewalk.formats.files import write_new

PROGRAMS = ("afplay", "paplay", "pw-play", "aplay")


class Player:
    def __init__(self) -> None:
        self._folder = TemporaryDirectory(prefix="phasewalk-", ignore_cleanup_errors=True)
        self._process: subprocess.Popen[bytes] | None = None
        self._path: Path | None = None

    def play(self, wav: bytes) -> None:
        self.stop()
        self._path = write_new(Path(self._folder.name), "take", ".wav", wav)
        if sys.platform == "win32":
            import winsound

            winsound.PlaySound(str(self._path), winsound.SND_FILENAME | winsound.SND_ASYNC)
        elif program := next(filter(None, map(shutil.which, PROGRAMS)), None):
            quiet = subprocess.DEVNULL
            self._process = subprocess.Popen(
                [program, self._path], stdin=quiet, stdout=quiet, stderr=quiet
            )
        else:
            raise PhasewalkError(
                f"No audio player was found. Install one of {', '.join(PROGRAMS)}."
            )

    def stop(self) -> None:
        if sys.platform == "win32":
            import winsound

            winsound.PlaySound(None, 0)
        if self._process:
            self._process.kill()
            self._process.wait()
        if self._path:
            self._path.unlink(missing_ok=True)
        self._process = self._path = None

    def close(self) -> None:
        self.stop()
        self._folder.cleanup()
