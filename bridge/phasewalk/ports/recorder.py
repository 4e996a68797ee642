"""Keeping a duet in a file."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from phasewalk.duet.conversation import Duet
from phasewalk.duet.loops import Loop
from phasewalk.duet.messages import Seconds
from phasewalk.duet.replay import Replay
from phasewalk.duet.timeline import Timeline
from phasewalk.errors import PhasewalkError
from phasewalk.formats.files import write_new
from phasewalk.formats.sources import MIDI_SUFFIXES
from phasewalk.store.home import data_folder, write_whole

#: The file is written this often. A long one is written less often, so that writing it takes no
#: more than this share of the time.
EVERY, SHARE = 2.0, 0.05


class Recorder:
    """It writes the file during the playing too, so that a hard kill loses only the end."""

    def __init__(self, machine: Duet | Loop, wanted: Path) -> None:
        """Raises if the file cannot be written, before there is any playing to lose."""
        self._machine, self._folder = machine, wanted.parent
        is_midi = wanted.suffix.lower() in MIDI_SUFFIXES
        self._name = (wanted.stem, wanted.suffix) if is_midi else (wanted.name or "duet", ".mid")
        write_new(self._folder, *self._name, b"").unlink()
        #: With a number added if the name was taken. None until something has been played.
        self.path: Path | None = None
        self._writer = threading.Thread()
        #: When to write it next, and the messages that it holds.
        self._due, self._count = 0.0, 0

    @property
    def is_empty(self) -> bool:
        return self._machine.log.is_empty

    def keep_up(self, now: Seconds) -> None:
        """Call it between two of the machine's steps. It writes in another thread."""
        log = self._machine.log
        if now < self._due or self.is_empty or log.count == self._count or self._writer.is_alive():
            return
        encode, count = self._encoder(now), log.count

        def write() -> None:
            began = time.thread_time()
            # It is tried again, and `save` reports a failure that lasts.
            with suppress(PhasewalkError):
                self._write(encode())
                self._count = count
            self._due = now + max(EVERY, (time.thread_time() - began) / SHARE)

        self._writer = threading.Thread(target=write, name="recorder")
        self._writer.start()

    def save(self, end: Seconds) -> None:
        if self._writer.is_alive():
            self._writer.join()
        if self.is_empty:
            return
        data = self._encoder(end)()
        try:
            self._write(data)
        except PhasewalkError as error:
            # The playing cannot be done again.
            self.path = None
            spare = write_new(data_folder() / "recordings", *self._name, data)
            raise PhasewalkError(f"{error} The recording was saved as {spare}.") from None

    def _encoder(self, end: Seconds) -> Callable[[], bytes]:
        machine = self._machine
        log, clock = machine.log, machine.clock
        if isinstance(machine, Replay):
            line = machine.line
        elif isinstance(machine, Loop) and not clock.has_ticked:
            line = Timeline([0.0], [0.0], clock.period)
        elif isinstance(machine, Duet) and not clock.has_ticked:
            line = log.timeline(machine.period(end), clock.bar)
        else:
            line = log.timeline(clock.period, clock.bar)
        return partial(log.so_far().encode, line, machine.metre, end)

    def _write(self, data: bytes) -> None:
        if self.path:
            write_whole(self.path, data, "Record to another folder next time.")
        else:
            self.path = write_new(self._folder, *self._name, data)
