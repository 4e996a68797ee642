"""A player made of timed messages, and a driver that runs a machine in simulated time."""

import math
from collections import deque
from random import Random

from phasewalk.duet.answers import Composer
from phasewalk.duet.conversation import Duet
from phasewalk.duet.log import Log
from phasewalk.duet.machine import run_next_task
from phasewalk.duet.messages import START, TICK, Timed, releases, strikes, voice_of
from phasewalk.duet.settings import duet_settings
from phasewalk.examples import played
from phasewalk.music.clip import Note

#: Two bars in C major that end open, after seven beats.
QUESTION = played("C4:2 D4:2 E4:4 G4:2 E4:2 F4:4 E4:2 F4:2 A4:4 G4:4", 90)
QUESTION = tuple(Note(n.pitch, n.start, 0.9 * n.duration, n.velocity) for n in QUESTION)


def duet(style=None, *, thru=False, records=False, composer=None, **values):
    settings = duet_settings({"seed": 1, **values})
    return Duet(settings, composer or Composer(style), Log(records=records), thru=thru)


def performed(notes, at=0.0, period=0.5, channel=0, jitter=0.0, seed=0):
    """`jitter` is the standard deviation of each onset, in seconds."""
    luck, leans, starts, timed, struck = Random(seed), {}, [], [], {}
    for note in notes:
        lean = leans.setdefault(round(note.start, 1), luck.gauss(0, jitter))
        starts.append(max(at + note.start * period + lean + luck.gauss(0, jitter / 4), 0))
    for start, note in sorted(zip(starts, notes, strict=True), key=lambda pair: -pair[0]):
        # A key comes up before it is struck again.
        end = min(start + 0.97 * note.duration * period, struck.get(note.pitch, math.inf))
        if end > start:
            struck[note.pitch] = start
            timed.append(Timed(start, (0x90 | channel, note.pitch, max(round(note.velocity), 1))))
            timed.append(Timed(end, (0x80 | channel, note.pitch, 0)))
    return sorted(timed)


def ticking(beats, at=0.0, period=0.5, first=START):
    ticks = [Timed(at + n * period / 24, (TICK,)) for n in range(round(24 * beats))]
    return [Timed(at, (first,))] * (first is not None) + ticks


class Driver:
    """`cost` runs a task and says how many seconds it took. `echo` sends the output back in."""

    def __init__(self, machine, cost=None, echo=None):
        self.machine, self.cost, self.echo = machine, cost, echo
        self.now, self.sent, self.busy = 0.0, [], None

    def play(self, timed, until=math.inf):
        """Until the machine has nothing more to do. Gives what it sent meanwhile."""
        machine, first = self.machine, len(self.sent)
        self.waiting = deque(sorted(timed, key=lambda each: each.time))
        for _ in range(10**7):
            while self.waiting and self.waiting[0].time <= self.now:
                self._send(machine.hear(self.now, self.waiting.popleft().message))
            if self.busy and self.busy[0] <= self.now:
                (_, task, task.result), self.busy = self.busy, None
            self._send(machine.advance(self.now))
            if not self.cost and run_next_task(machine, self.now):
                continue
            if self.cost and machine.tasks and not self.busy:
                task = machine.tasks.popleft()
                self.busy, task.result = (self.now + self.cost(task), task, task.result), None
            times = [self.waiting[0].time] if self.waiting else []
            times += [self.busy[0]] if self.busy else []
            # What is overdue waits for the task.
            due = math.inf if machine.is_finished else machine.due()
            times += [due] if due > self.now or not self.busy else []
            if (later := min(times, default=math.inf)) >= until:
                self.now = self.now if until == math.inf else until
                return self.sent[first:]
            self.now = max(later, self.now)
        raise AssertionError("The machine never comes to rest.")

    def _send(self, messages):
        self.sent += [Timed(self.now, message) for message in messages]
        if self.echo and messages:
            back = [Timed(self.now + self.echo, (m[0] & 0xF0 | 3, *m[1:])) for m in messages]
            self.waiting = deque(sorted([*self.waiting, *back], key=lambda each: each.time))


def notes_in(timed, period=0.5):
    """In beats. Fails if a note is struck while it sounds, released twice, or left sounding."""
    notes, held = [], {}
    for time, message in (each for each in timed if each.message[0] < 0xA0):
        if strikes(message):
            assert voice_of(message) not in held
            held[voice_of(message)] = time, message[2]
        elif releases(message):
            start, velocity = held.pop(voice_of(message))
            notes.append(Note(message[1], start / period, (time - start) / period, velocity))
    assert not held
    return sorted(notes, key=lambda note: (note.start, note.pitch))
