"""What has been played: the last of it for a screen, and all of it for a recording."""

import copy
import io
import math
from array import array
from collections import deque
from collections.abc import Iterator
from itertools import pairwise

import mido

from phasewalk.duet.clock import Clock
from phasewalk.duet.messages import Message, Seconds, Sounding
from phasewalk.duet.phrases import Heard, Keyboard
from phasewalk.duet.timeline import Timeline
from phasewalk.music.clip import Metre
from phasewalk.music.table import BEAT

CALL, ANSWER = 0, 1
TRACKS = ("Call", "Answer")
RECENT_NOTES, RECENT_LINES = 512, 64
#: The most microseconds that a MIDI file's beat can last.
LONGEST_BEAT = 2**24 - 1


class Log:
    def __init__(self, *, records: bool = False) -> None:
        self.records = records
        #: The name and channels of each part of a loop that has several. Each gets its own track.
        self.parts: list[tuple[str, set[int]]] = []
        #: For each track.
        self.recent = [deque[Heard](maxlen=RECENT_NOTES) for _ in TRACKS]
        #: A line for the user about each of the last answers or takes, with its number from 1.
        self.lines = deque[tuple[int, str]](maxlen=None if records else RECENT_LINES)
        self._keyboards = [Keyboard() for _ in TRACKS]
        self._times = [array("d") for _ in TRACKS]
        self._bytes = [bytearray() for _ in TRACKS]
        self._bar_lines = array("d")
        self._bar: tuple[int, int] | None = None

    @property
    def is_empty(self) -> bool:
        return not any(self.recent)

    @property
    def count(self) -> int:
        """Of the messages recorded."""
        return sum(map(len, self._times))

    def so_far(self) -> "Log":
        """A copy that another thread can encode while the playing goes on."""
        log = copy.copy(self)
        log._times, log._bytes = copy.deepcopy((self._times, self._bytes))
        return log

    def add(self, now: Seconds, track: int, messages: list[Message]) -> list[Message]:
        """Gives the messages back."""
        for message in messages:
            if note := self._keyboards[track].hear(now, message):
                self.recent[track].append(note)
            if self.records:
                self._times[track].append(now)
                self._bytes[track].extend(message)
        return messages

    def say(self, text: str) -> None:
        self.lines.append((self.lines[-1][0] + 1 if self.lines else 1, text))

    def mark(self, clock: Clock) -> None:
        """Notes the time of each of the clock's bar lines."""
        bar = math.floor(clock.position / clock.bar)
        if self.records and (clock.jumps, bar) != self._bar:
            self._bar, time = (clock.jumps, bar), clock.time_at(bar * clock.bar)
            if not self._bar_lines or time > self._bar_lines[-1] + clock.period:
                self._bar_lines.append(time)

    def timeline(self, period: Seconds, bar: float) -> Timeline:
        """From the first note or, after MIDI clock, on its bar lines."""
        first = min((times[0] for times in self._times if times), default=0.0)
        if not (lines := self._bar_lines.tolist()):
            return Timeline([first], [0.0], period)
        lengths = [b - a for a, b in pairwise(lines)] or [period * bar]
        beats, usual = [0.0], lengths[0]
        for length in lengths[: len(lines) - 1]:
            # Where the clock stood still, as many bars pass as there was time for.
            bars = max(math.floor(length / usual), 1)
            beats.append(beats[-1] + bars * bar)
            usual = length / bars
        before = max(math.ceil((lines[0] - first) / lengths[0] - 0.02), 0)
        lines, beats = [lines[0] - before * lengths[0], *lines], [-before * bar, *beats]
        return Timeline(lines[not before :], beats[not before :], period).counted_from(beats[0])

    def encode(self, line: Timeline, metre: Metre, end: Seconds) -> bytes:
        """A MIDI file. Notes that are still down come up at `end`, and controls go to rest."""
        periods = [
            (t1 - t0) / (b1 - b0)
            for (t0, b0), (t1, b1) in pairwise(zip(line.times, line.beats, strict=True))
        ]
        signature = {"numerator": metre.numerator, "denominator": metre.denominator}
        header = [(0.0, mido.MetaMessage("time_signature", **signature))] + [
            (beat, mido.MetaMessage("set_tempo", tempo=min(round(1e6 * period), LONGEST_BEAT)))
            for beat, period in zip(line.beats, [*periods, line.period], strict=True)
        ]
        file = mido.MidiFile(type=1, ticks_per_beat=BEAT)
        for number, (name, messages) in enumerate(self._tracks(end)):
            track, before = file.add_track(name.encode("utf-8").decode("latin-1")), 0
            timed = [(line.beat_at(time), message) for time, message in messages]
            for beat, message in sorted(header * (not number) + timed, key=lambda pair: pair[0]):
                tick = max(round(beat * BEAT), before)
                track.append(message.copy(time=tick - before))
                before = tick
        buffer = io.BytesIO()
        file.save(file=buffer)
        return buffer.getvalue()

    def _tracks(self, end: Seconds) -> list[tuple[str, list[tuple[Seconds, mido.Message]]]]:
        call, answer = (list(self._messages(track, end)) for track in (CALL, ANSWER))
        parts = [
            (name, [pair for pair in answer if pair[1].channel in channels])
            for name, channels in self.parts
        ]
        return parts or list(zip(TRACKS, (call, answer), strict=True))

    def _messages(self, track: int, end: Seconds) -> Iterator[tuple[Seconds, mido.Message]]:
        sounding = Sounding()
        for time, message in zip(
            self._times[track], mido.parse_all(self._bytes[track]), strict=False
        ):
            for each in sounding.passed(tuple(message.bytes())):
                yield time, mido.Message.from_bytes(each)
        yield from ((end, mido.Message.from_bytes(each)) for each in sounding.silenced())
