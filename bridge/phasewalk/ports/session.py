"""Drives a machine in real time: one thread for the ports, and one for its slow work."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Self

from phasewalk.duet.machine import Machine
from phasewalk.duet.messages import SYSTEM, Message, Seconds, Timed
from phasewalk.ports.backend import Input, Output, Port

POLL, CHECK = 0.001, 0.5
#: Python hands over from the thread that composes after this long. Its default is 5 ms.
SWITCH = 0.0005
#: Time for the last releases to leave before the port closes.
DRAIN = 0.1


@contextmanager
def endings_caught(then: Callable[[], object]) -> Iterator[None]:
    """Ctrl-C, `kill` and a closed terminal call this, and cannot cut the releases short."""
    names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    endings = [getattr(signal, name) for name in names if hasattr(signal, name)]
    before = [signal.signal(each, lambda *_: then()) for each in endings]
    try:
        yield
    finally:
        for each, handler in zip(endings, before, strict=True):
            signal.signal(each, handler)


class Session:
    """Leaving its `with`, for whatever reason, releases every note."""

    def __init__(
        self, machine: Machine, out: str, source: str | None, clock: str | None = None
    ) -> None:
        """With a `clock` port, clock is taken from that alone, and nothing else is."""
        self.machine = machine
        #: Why it ended by itself, if something went wrong.
        self.failure: BaseException | None = None
        self.ended, self._stop = threading.Event(), threading.Event()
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
        """Leaves the ports open, so that a recording can be saved before a driver can hang."""
        self._stop.set()
        self._thread.join()

    @property
    def now(self) -> Seconds:
        """As the machine has it."""
        return self._now

    def _run(self) -> None:
        switch, worker = sys.getswitchinterval(), ThreadPoolExecutor(1, "composer")
        sys.setswitchinterval(SWITCH)
        try:
            self._play(worker)
        except Exception as error:
            self.failure = error
        finally:
            try:
                self._send(self.machine.close(self._now))
                time.sleep(DRAIN)
            finally:
                worker.shutdown(wait=False)
                sys.setswitchinterval(switch)
                self.ended.set()

    def _play(self, worker: ThreadPoolExecutor) -> None:
        machine, checked = self.machine, 0.0
        ports: Sequence[Port] = [p for p in (self.input, self.clock, self.output) if p]
        work: Future[None] | None = None
        while not (self._stop.is_set() or machine.is_finished):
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
            # Listing the ports can take milliseconds, so it waits for a gap between notes.
            if now - checked > CHECK and (machine.due() - now > 0.02 or now - checked > 4 * CHECK):
                checked = now
                for port in ports:
                    port.check()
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

    def raise_failure(self) -> None:
        if self.failure:
            raise self.failure
