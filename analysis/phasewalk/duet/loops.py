"""Playing a loop round and round, while takes of it come in on bar lines."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from phasewalk.duet.calls import beats_in, main_metre
from phasewalk.duet.channels import Channel, Source
from phasewalk.duet.clock import Clock
from phasewalk.duet.controls import Controls, is_setup
from phasewalk.duet.log import ANSWER, Log
from phasewalk.duet.machine import Machine
from phasewalk.duet.messages import STOP, Message, Seconds
from phasewalk.duet.schedule import Played, Schedule, played
from phasewalk.duet.settings import AMOUNT, EVOLVE, REGISTER, period_in
from phasewalk.duet.tasks import Task
from phasewalk.errors import PhasewalkError
from phasewalk.music.looping import loop_lengths
from phasewalk.music.take import Origin, Part, Take
from phasewalk.parameters import DENSITY, ROLE, SEED, Settings
from phasewalk.style import Style
from phasewalk.variation import pipeline
from phasewalk.variation.job import Job, Progress

#: Each take varies the one before it, and every so many start from the source again.
GENERATIONS = 3
#: A note this many beats before the place where playing begins is still played.
LATE = 0.05


class Lap(NamedTuple):
    """Once round one channel, from beat 0."""

    channel: int
    notes: list[Played]
    #: The controls at beat 0, and those after it.
    opening: list[Message]
    later: list[tuple[float, Message]]
    length: float

    def controls(self, start: float, stop: float) -> list[tuple[float, Message]]:
        first, last = (bisect_left(self.later, at, key=lambda c: c[0]) for at in (start, stop))
        return self.later[first:last]


class Variation(NamedTuple):
    #: Its origins are notes of the source, though it may be a take of a take. None for the source.
    take: Take | None
    laps: list[Lap]
    idea: str


class Loop(Machine):
    """Under MIDI clock, the song position is the place in the loop."""

    def __init__(
        self, channels: Sequence[Channel], settings: Settings, log: Log, bars: int = 0
    ) -> None:
        """It ends after `bars`, unless that is 0."""
        clip = channels[0].clip
        self.metre = main_metre(clip)
        period = period_in(settings) or 60 / clip.tempos[0][1]
        super().__init__(settings, Clock(period, beats_in(self.metre)), log)
        self._bars, self._played_bars = bars, 0
        self._laps = _laps(channels)
        #: The laps that come in next, and their tempo.
        self._next: tuple[list[Lap], float] | None = None
        self._schedule = Schedule(self.clock)
        #: The beat up to which notes are scheduled.
        self._until: float | None = None
        #: For each channel, as they will be by then.
        self._controls: dict[int, Controls] = {}
        #: False after a jump or a change of take, when the controls must catch up.
        self._is_in_step = False

    def change(self, channels: Sequence[Channel]) -> None:
        """From the next bar line. Any thread may call it."""
        self._next = _laps(channels), channels[0].clip.tempos[0][1]

    def hear(self, now: Seconds, message: Message) -> list[Message]:
        super().hear(now, message)
        # The controls stay until the clock has jumped, since a DAW's loop may stop at its seam.
        return self.log.add(now, ANSWER, self._sounding.released() if message == (STOP,) else [])

    def advance(self, now: Seconds) -> list[Message]:
        clock, sent = self.clock, []
        if self._has_jumped(now):
            self._schedule, self._until, sent = Schedule(clock), None, self._silenced(now)
            self._controls = {}
        if clock.is_stopped or self.is_finished:
            return sent
        if self._until is None or clock.beat_at(now) > self._until + clock.bar:
            is_late, self._is_in_step = self._until is not None, False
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
            (self._laps, tempo), self._next = self._next, None
            if not (self.clock.has_ticked or period_in(self.settings)):
                self.clock.set_period(self.clock.time_at(start), 60 / tempo)
            self._is_in_step = False
        self._until = stop = (math.floor((start + 2 * LATE) / self.clock.bar) + 1) * self.clock.bar
        self._played_bars += 1
        for channel in self._controls.keys() - {lap.channel for lap in self._laps}:
            self._schedule.add_controls(start, self._controls.pop(channel).changes_to(Controls()))
        for lap in self._laps:
            for k in range(max(math.floor(start / lap.length), 0), math.ceil(stop / lap.length)):
                shift = k * lap.length
                self._schedule.add((n for n in lap.notes if start <= n[0] + shift < stop), shift)
                self._schedule_controls(lap, shift, max(start, shift), stop)
        self._is_in_step = True

    def _schedule_controls(self, lap: Lap, shift: float, start: float, stop: float) -> None:
        """Of the lap that begins at `shift`."""
        controls = self._controls.setdefault(lap.channel, Controls())
        if start == shift:
            # The last lap's notes would otherwise ring on, under a pedal that this one starts with.
            self._schedule.add_controls(start, controls.lift_pedals())
        if start == shift or not self._is_in_step:
            wanted = Controls([*lap.opening, *(m for _, m in lap.controls(0, start - shift))])
            self._schedule.add_controls(start, controls.changes_to(wanted))
            controls = self._controls[lap.channel] = wanted
        for beat, message in lap.controls(start - shift, stop - shift):
            self._schedule.add_controls(beat + shift, [message])
            controls.add(message)


class Evolution(Loop):
    """A take that is not ready on time comes in on the first bar line after it is."""

    def __init__(
        self, source: Source, settings: Settings, log: Log, bars: int, style: Style | None
    ) -> None:
        super().__init__(source.channels(), settings, log, bars)
        self._source, self._style = source, style
        self._home = Variation(None, self._laps, "")
        self._number, self._due_bar = 0, settings[EVOLVE]
        self._take: Task[Variation] = self._later(self._varying(self._home))

    def _on_bar(self, count: int) -> None:
        if count >= self._due_bar and (made := self._take.result):
            every = self.settings[EVOLVE]
            self._due_bar = (count // every + 1) * every
            self._next = made.laps, self._source.clips[0].tempos[0][1]
            self.log.say(f"Bar {count + 1}: {made.idea}")
            before = made if self._number % GENERATIONS else self._home
            self._take = self._later(self._varying(before))

    def _varying(self, before: Variation) -> Callable[[Progress], Variation]:
        self._number += 1
        values = {p.name: self.settings.values[p.name] for p in (DENSITY, REGISTER, ROLE)}
        if before.take:
            # They have been followed already.
            values |= {DENSITY.name: 0, REGISTER.name: 0}
        values |= {"amount": 0.7 * self.settings[AMOUNT], "takes": 1}
        values |= {SEED.name: (100 * self.settings[SEED] + self._number) % SEED.high}
        values |= {"method": "improvise", "style": "given"} if self._style else {}
        clips = tuple(p.clip for p in before.take.parts) if before.take else self._source.clips
        job = Job(clips, tuple(range(len(clips))), (), values)
        return partial(_varied, self._source, before, job, self._style)


def _varied(
    source: Source, before: Variation, job: Job, style: Style | None, progress: Progress
) -> Variation:
    try:
        take = pipeline.run(job, progress, (lambda _: style) if style else None).takes[0]
        if before.take:
            take = replace(take, parts=tuple(map(_traced, take.parts, before.take.parts)))
        return Variation(take, _laps(source.channels(take)), take.idea or "as it was")
    except PhasewalkError as error:
        return before._replace(idea=str(error))


def _traced(part: Part, before: Part) -> Part:
    """A part that was made from `before`, with origins in what that was made from."""

    def traced(origin: Origin) -> Origin:
        if origin.index is None:
            return origin
        first = before.origins[origin.index]
        return replace(first, changed=first.changed or origin.changed)

    return replace(part, origins=tuple(map(traced, part.origins)))


def _laps(channels: Sequence[Channel]) -> list[Lap]:
    return [*map(_lap, channels, loop_lengths([channel.clip for channel in channels]))]


def _lap(channel: Channel, length: float) -> Lap:
    origin = channel.clip.start
    notes = [
        (start - origin, min(end - origin, length), channel.number, pitch, velocity)
        for start, end, _, pitch, velocity in played(channel.clip, channel.number)
        if start - origin < length
    ]
    first, opening, later = notes[0][0] if notes else length, [], []
    for beat, message in ((beat - origin, message) for beat, message in channel.controls):
        # Setup that comes before any note is the same in every lap, so it is sent only once.
        if beat <= 0 or (beat <= first and is_setup(message)):
            opening.append(message)
        elif beat < length:
            later.append((beat, message))
    return Lap(channel.number, notes, opening, later, length)
