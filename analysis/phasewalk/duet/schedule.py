"""Notes and controls that wait to be played."""

import heapq
import math
from collections.abc import Iterable
from itertools import count

from phasewalk.duet.clock import Clock
from phasewalk.duet.messages import NOTE_ON, Message, Seconds, release_of
from phasewalk.duet.timeline import Timeline
from phasewalk.features.harmony import under_pedal
from phasewalk.music.clip import Clip
from phasewalk.music.table import BEAT, playing, spans_in_ticks

#: A note that should have ended this long ago, as after the computer has slept, is left out.
STALE = 1.0
#: A note stops this many beats before its pitch is struck again.
RESTRIKE_GAP = 1 / 64
#: A note's start, end, channel, pitch and velocity, with times in beats.
Played = tuple[float, float, int, int, int]
#: The order within one moment.
RELEASE, CHANGE, STRIKE = range(3)


def played(clip: Clip, channel: int) -> list[Played]:
    """In order. The clip's pedal lengthens the notes."""
    notes, struck = [], dict[int, float]()
    heard = under_pedal(playing(clip), spans_in_ticks(clip.pedal))
    for start, pitch, stop, velocity, *_ in reversed(heard.tolist()):
        end = min(stop / BEAT, struck.get(pitch, math.inf) - RESTRIKE_GAP)
        if end > start / BEAT:
            struck[pitch] = start / BEAT
            notes.append((start / BEAT, end, channel, pitch, min(max(velocity, 1), 127)))
    return notes[::-1]


class Schedule:
    """Notes that wait for their beats, which follow the tempo as it changes."""

    def __init__(self, line: Timeline | Clock) -> None:
        self.line = line
        #: The beat, rank and turn by which they are sorted, the message, and when its note ends.
        self._waiting: list[tuple[float, int, int, Message, float]] = []
        self._turns = count()

    def add(self, notes: Iterable[Played], shift: float) -> None:
        for start, end, channel, pitch, velocity in notes:
            strike, release = (NOTE_ON | channel, pitch, velocity), release_of((channel, pitch))
            heapq.heappush(self._waiting, (start + shift, STRIKE, 0, strike, end + shift))
            heapq.heappush(self._waiting, (end + shift, RELEASE, 0, release, math.inf))

    def add_controls(self, beat: float, messages: Iterable[Message]) -> None:
        for message in messages:
            heapq.heappush(self._waiting, (beat, CHANGE, next(self._turns), message, math.inf))

    def due(self) -> Seconds:
        return self.line.time_at(self._waiting[0][0]) if self._waiting else math.inf

    def until(self, now: Seconds) -> list[Message]:
        messages = []
        while self.due() <= now:
            *_, message, end = heapq.heappop(self._waiting)
            if self.line.time_at(end) > now - STALE:
                messages.append(message)
        return messages
