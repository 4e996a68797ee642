"""What the duet and the loop share. Each is driven from outside, by `hear` and `advance`."""

import heapq
import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, Generic, TypeVar

from phasewalk.duet.clock import Clock
from phasewalk.duet.log import ANSWER, Log
from phasewalk.duet.messages import NOTE_ON, SYSTEM, Message, Seconds, Sounding, release_of
from phasewalk.duet.timeline import Timeline
from phasewalk.features.harmony import under_pedal
from phasewalk.music.clip import Clip
from phasewalk.music.table import BEAT, playing, spans_in_ticks
from phasewalk.parameters import Settings
from phasewalk.variation.job import Progress

T = TypeVar("T")
#: A note that should have ended this long ago, as after the computer has slept, is left out.
STALE = 1.0
#: A note stops this many beats before its pitch is struck again.
BREATH = 1 / 64
#: A note's start, end, channel, pitch and velocity, with times in beats.
Played = tuple[float, float, int, int, int]


class UnwantedError(Exception):
    """Ends a task that has been dropped."""


class Task(Generic[T]):
    """Slow work, which whoever drives the machine runs: at once, or in another thread.

    The work is given a function to call now and then, which ends it if it is no longer wanted.
    """

    def __init__(self, work: Callable[[Progress], T], *, is_tentative: bool) -> None:
        self.work, self.is_tentative, self.is_wanted = work, is_tentative, True
        self.result: T | None = None

    def run(self) -> None:
        with suppress(UnwantedError):
            self._check(0)
            self.result = self.work(self._check)

    def _check(self, _: float) -> None:
        if not self.is_wanted:
            raise UnwantedError


def played(clip: Clip, channel: int) -> list[Played]:
    """In order. The pedal lengthens the notes and is never sent, so it cannot stick."""
    notes, struck = [], dict[int, float]()
    heard = under_pedal(playing(clip), spans_in_ticks(clip.pedal))
    for start, pitch, stop, velocity, *_ in reversed(heard.tolist()):
        end = min(stop / BEAT, struck.get(pitch, math.inf) - BREATH)
        if end > start / BEAT:
            struck[pitch] = start / BEAT
            notes.append((start / BEAT, end, channel, pitch, min(max(velocity, 1), 127)))
    return notes[::-1]


class Schedule:
    """Notes that wait for their beats, which follow the tempo as it changes."""

    def __init__(self, line: Timeline | Clock) -> None:
        self.line = line
        self._waiting: list[tuple[float, Message, float]] = []

    def add(self, notes: Iterable[Played], shift: float) -> None:
        for start, end, channel, pitch, velocity in notes:
            strike = (NOTE_ON | channel, pitch, velocity)
            heapq.heappush(self._waiting, (start + shift, strike, end + shift))
            heapq.heappush(self._waiting, (end + shift, release_of((channel, pitch)), math.inf))

    def due(self) -> Seconds:
        return self.line.time_at(self._waiting[0][0]) if self._waiting else math.inf

    def until(self, now: Seconds) -> list[Message]:
        messages = []
        while self.due() <= now:
            _, message, end = heapq.heappop(self._waiting)
            if self.line.time_at(end) > now - STALE:
                messages.append(message)
        return messages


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
        """Releases everything that sounds."""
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
