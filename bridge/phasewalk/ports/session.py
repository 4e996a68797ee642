"""Drives a machine in real time: one thread for the ports, and one for its slow work."""

import sys
import threading
import time
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Self

from phasewalk.duet.machine import Machine
from phasewalk.duet.messages import SYSTEM, Message, Seconds, Sounding, Timed
from phasewalk.errors import PhasewalkError
from phasewalk.ports.backend import Input, Output
from phasewalk.ports.recorder import Recorder

POLL, CHECK = 0.001, 0.5
#: Python hands over from the thread that composes after this long. Its default is 5 ms.
SWITCH = 0.0005
#: Time for the last releases to leave before the port closes.
DRAIN = 0.1


class Session:
    """However it ends, its own thread releases every note and saves the recording.

    The thread that opened it may by then be stuck on a terminal that has gone.
    """

    def __init__(
        self,
        machine: Machine,
        out: str,
        source: str | None,
        clock: str | None = None,
        recorder: Recorder | None = None,
    ) -> None:
        """With a `clock` port, clock is taken from that alone, and nothing else is."""
        self.machine, self._recorder = machine, recorder
        #: Why it ended by itself, or what went wrong as it ended.
        self.failure: BaseException | None = None
        # Not Events, whose locks a signal handler could find taken by the code it interrupted.
        self.has_ended = self._is_stopping = False
        #: What has really been sent. A step that fails loses messages that the machine has counted.
        self._sounding = Sounding()
        self._checked, self._is_in_gap = 0.0, False
        self._zero, self._now = time.perf_counter(), 0.0
        #: Any thread may set these. The machine gets them between two of its steps.
        self.settings = machine.settings
        with ExitStack() as ports:
            self.input = ports.enter_context(Input().open(source)) if source is not None else None
            is_apart = clock is not None and clock != source
            self.clock = ports.enter_context(Input().open(clock or "")) if is_apart else None
            self.output = ports.enter_context(Output().open(out))
            self._opened = ports.pop_all()
        self._thread = threading.Thread(target=self._run, name="MIDI")

    def __enter__(self) -> Self:
        self._zero = time.perf_counter()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._opened.close()

    def stop(self) -> None:
        """Returns once it has ended. Any thread or signal handler may call it.

        The ports stay open, since a driver can hang as they close.
        """
        self._is_stopping = True
        while self._thread.ident and not self.has_ended:
            time.sleep(POLL)

    def check(self) -> None:
        """Ends it if a port has gone. Call it often, from the thread that opened it.

        CoreMIDI tells only that thread of changes.
        """
        waited = self._now - self._checked
        # Listing the ports can take milliseconds, so it waits for a gap between notes.
        if self._is_stopping or waited < (CHECK if self._is_in_gap else 4 * CHECK):
            return
        self._checked = self._now
        try:
            for port in filter(None, (self.input, self.clock, self.output)):
                port.check()
        except PhasewalkError as error:
            self.failure = error
            self.stop()

    @property
    def now(self) -> Seconds:
        """As the machine has it."""
        return self._now

    def _run(self) -> None:
        try:
            # Each of these runs, last first, even if one before it fails.
            with ExitStack() as ending:
                ending.callback(sys.setswitchinterval, sys.getswitchinterval())
                sys.setswitchinterval(SWITCH)
                ending.callback((worker := ThreadPoolExecutor(1, "composer")).shutdown, wait=False)
                ending.callback(time.sleep, DRAIN)
                if recorder := self._recorder:
                    ending.callback(lambda: recorder.save(self._now))
                ending.callback(lambda: self._send(self._sounding.silenced()))
                ending.callback(lambda: self._send(self.machine.close(self._now)))
                self._play(worker)
        except Exception as error:
            self.failure = error
        finally:
            self.has_ended = True

    def _play(self, worker: ThreadPoolExecutor) -> None:
        machine, main = self.machine, threading.main_thread()
        work: Future[None] | None = None
        while main.is_alive() and not (self._is_stopping or machine.is_finished):
            now = time.perf_counter() - self._zero
            for at, message in sorted(self._received(now), key=lambda timed: timed.time):
                self._send(machine.hear(max(at, self._now), message))
            self._now = now
            if self.settings is not machine.settings:
                machine.tune(self.settings)
            self._send(machine.advance(now))
            if work and work.done():
                work = work.result()
            if not work and machine.tasks:
                work = worker.submit(machine.tasks.popleft().run)
            if self._recorder:
                self._recorder.keep_up(now)
            self._is_in_gap = now - self._checked > CHECK and machine.due() - now > 0.02
            time.sleep(POLL)

    def _received(self, now: Seconds) -> list[Timed]:
        notes = self.input.receive(now) if self.input else []
        if not self.clock:
            return notes
        ticks = [each for each in self.clock.receive(now) if each.message[0] >= SYSTEM]
        return ticks + [each for each in notes if each.message[0] < SYSTEM]

    def _send(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self.output.send(message)
            self._sounding.passed(message)

    def raise_failure(self) -> None:
        if self.failure:
            raise self.failure
