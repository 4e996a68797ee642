"""What the duet and the loop share. Each is driven from outside, by `hear` and `advance`."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from phasewalk.duet.clock import Clock
from phasewalk.duet.log import ANSWER, Log
from phasewalk.duet.messages import SYSTEM, Message, Seconds, Sounding
from phasewalk.duet.tasks import Task
from phasewalk.parameters import Settings
from phasewalk.variation.job import Progress

T = TypeVar("T")


class Machine(ABC):
    """Its methods give the messages to send at once. Time must not run backwards."""

    def __init__(self, settings: Settings, clock: Clock, log: Log) -> None:
        self.settings, self.clock, self.log = settings, clock, log
        #: To be run in order, one at a time.
        self.tasks = deque[Task[Any]]()
        self.is_finished = False
        self._sounding, self._jumps = Sounding(), 0

    @abstractmethod
    def advance(self, now: Seconds) -> list[Message]: ...

    @abstractmethod
    def due(self) -> Seconds:
        """When `advance` next has something to do, if no message comes and no task is waiting."""

    def hear(self, now: Seconds, message: Message) -> list[Message]:
        if not message or message[0] < SYSTEM:
            return []
        self.clock.hear(now, message)
        if self.clock.has_bars(now):
            self.log.mark(self.clock)
        return []

    def tune(self, settings: Settings) -> None:
        self.settings = settings

    def close(self, now: Seconds) -> list[Message]:
        """Releases everything that sounds, and puts the controls at rest."""
        self.is_finished = True
        return self._silenced(now)

    def _has_jumped(self, now: Seconds) -> bool:
        self.clock.advance(now)
        before, self._jumps = self._jumps, self.clock.jumps
        return before != self._jumps

    def _later(self, work: Callable[[Progress], T], *, is_tentative: bool = False) -> Task[T]:
        self.tasks.append(task := Task(work, is_tentative=is_tentative))
        return task

    def _played(self, now: Seconds, messages: Iterable[Message]) -> list[Message]:
        sent = [each for message in messages for each in self._sounding.passed(message)]
        return self.log.add(now, ANSWER, sent)

    def _silenced(self, now: Seconds) -> list[Message]:
        return self.log.add(now, ANSWER, self._sounding.silenced())


def run_next_task(machine: Machine, now: Seconds) -> bool:
    """For a driver to which work takes no time: what may yet be dropped waits until it is due."""
    task = machine.tasks[0] if machine.tasks else None
    if not task or (task.is_tentative and task.is_wanted and machine.due() > now):
        return False
    machine.tasks.popleft().run()
    return True


def play_through(machine: Machine) -> Seconds:
    """To its end, in no time and with no port. Gives the time at which it ended."""
    now = 0.0
    while not machine.is_finished:
        machine.advance(now)
        if not (machine.is_finished or run_next_task(machine, now)):
            now = max(machine.due(), now)
    machine.close(now)
    return now
