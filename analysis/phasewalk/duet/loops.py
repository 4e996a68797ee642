"""Playing a loop round and round, while takes of it come in on bar lines."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from phasewalk.duet.calls import beats_in, main_metre
from phasewalk.duet.clock import Clock
from phasewalk.duet.log import Log
from phasewalk.duet.machine import Machine
from phasewalk.duet.messages import STOP, Message, Seconds
from phasewalk.duet.schedule import Played, Schedule, played
from phasewalk.duet.settings import AMOUNT, EVOLVE, REGISTER, period_in
from phasewalk.duet.tasks import Task
from phasewalk.errors import PhasewalkError
from phasewalk.music.clip import Clip
from phasewalk.music.looping import loop_lengths
from phasewalk.parameters import DENSITY, ROLE, SEED, Settings
from phasewalk.style import Style
from phasewalk.variation import pipeline
from phasewalk.variation.job import Job, Progress

#: Each take varies the one before it, and every so many start from the source again.
GENERATIONS = 3
#: A note this many beats before the place where playing begins is still played.
LATE = 0.05
Variation = tuple[Sequence[Clip], str]


class Loop(Machine):
    """Under MIDI clock, the song position is the place in the loop."""

    def __init__(
        self,
        clips: Sequence[Clip],
        channels: Sequence[int],
        settings: Settings,
        log: Log,
        bars: int = 0,
    ) -> None:
        """It ends after `bars`, unless that is 0."""
        self.metre = main_metre(clips[0])
        period = period_in(settings) or 60 / clips[0].tempos[0][1]
        super().__init__(settings, Clock(period, beats_in(self.metre)), log)
        self._bars, self._played_bars = bars, 0
        self._parts = _parts(clips, channels)
        self._next: tuple[list[tuple[list[Played], float]], Clip] | None = None
        self._schedule = Schedule(self.clock)
        #: The beat up to which notes are scheduled.
        self._until: float | None = None

    def change(self, clips: Sequence[Clip], channels: Sequence[int]) -> None:
        """From the next bar line. Any thread may call it."""
        self._next = _parts(clips, channels), clips[0]

    def hear(self, now: Seconds, message: Message) -> list[Message]:
        super().hear(now, message)
        return self._silenced(now) if message == (STOP,) else []

    def advance(self, now: Seconds) -> list[Message]:
        clock, sent = self.clock, []
        if self._has_jumped(now):
            self._schedule, self._until, sent = Schedule(clock), None, self._silenced(now)
        if clock.is_stopped or self.is_finished:
            return sent
        if self._until is None or clock.beat_at(now) > self._until + clock.bar:
            is_late = self._until is not None
            self._until = clock.beat_at(now) if is_late else clock.position - LATE
        while now >= clock.time_at(self._until):
            if self._played_bars == self._bars > 0:
                return sent + self.close(now)
            self._schedule_bar(self._until)
        return sent + self._played(now, self._schedule.until(now))

    def due(self) -> Seconds:
        if self.clock.is_stopped or self._until is None:
            return self.clock.seam_ends
        return min(self._schedule.due(), self.clock.time_at(self._until))

    def _on_bar(self, count: int) -> None:
        """Before each bar, with the number that have been played."""

    def _schedule_bar(self, start: float) -> None:
        self._on_bar(self._played_bars)
        if self._next:
            (self._parts, clip), self._next = self._next, None
            if not (self.clock.has_ticked or period_in(self.settings)):
                self.clock.set_period(self.clock.time_at(start), 60 / clip.tempos[0][1])
        self._until = stop = (math.floor((start + 2 * LATE) / self.clock.bar) + 1) * self.clock.bar
        self._played_bars += 1
        for notes, length in self._parts:
            for lap in range(max(math.floor(start / length), 0), math.ceil(stop / length)):
                shift = lap * length
                self._schedule.add((n for n in notes if start <= n[0] + shift < stop), shift)


class Evolution(Loop):
    """A take that is not ready on time comes in on the first bar line after it is."""

    def __init__(
        self,
        job: Job,
        channels: Sequence[int],
        settings: Settings,
        log: Log,
        bars: int,
        style: Style | None,
    ) -> None:
        super().__init__(job.clips, channels, settings, log, bars)
        self._job, self._channels, self._style = job, channels, style
        self._number, self._due_bar = 0, settings[EVOLVE]
        self._take: Task[Variation] = self._later(self._varying(job.clips))

    def _on_bar(self, count: int) -> None:
        if count >= self._due_bar and self._take.result:
            clips, idea = self._take.result
            every = self.settings[EVOLVE]
            self._due_bar = (count // every + 1) * every
            self.change(clips, self._channels)
            self.log.say(f"Bar {count + 1}: {idea}")
            source = clips if self._number % GENERATIONS else self._job.clips
            self._take = self._later(self._varying(source))

    def _varying(self, clips: Sequence[Clip]) -> Callable[[Progress], Variation]:
        self._number += 1
        values = {p.name: self.settings.values[p.name] for p in (DENSITY, REGISTER, ROLE)}
        if clips is not self._job.clips:
            # They have been followed already.
            values |= {DENSITY.name: 0, REGISTER.name: 0}
        values |= {"amount": 0.7 * self.settings[AMOUNT], "takes": 1}
        values |= {SEED.name: (100 * self.settings[SEED] + self._number) % SEED.high}
        values |= {"method": "improvise", "style": "given"} if self._style else {}
        job = self._job
        return partial(
            _take, Job(tuple(clips), job.varied, (), {**job.values, **values}), self._style
        )


def _take(job: Job, style: Style | None, progress: Progress) -> Variation:
    try:
        take = pipeline.run(job, progress, (lambda _: style) if style else None).takes[0]
    except PhasewalkError as error:
        return job.clips, str(error)
    return [part.clip for part in take.parts], take.idea or "as it was"


def _parts(clips: Sequence[Clip], channels: Sequence[int]) -> list[tuple[list[Played], float]]:
    """Each clip's notes from beat 0, and its length."""
    return [
        (
            [
                (start - clip.start, min(end - clip.start, length), channel, pitch, velocity)
                for start, end, _, pitch, velocity in played(clip, channel)
                if start - clip.start < length
            ],
            length,
        )
        for clip, channel, length in zip(clips, channels, loop_lengths(clips), strict=True)
    ]
