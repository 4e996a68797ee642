"""Following MIDI clock."""

import math
from collections import deque
from statistics import linear_regression

from phasewalk.duet.messages import CONTINUE, POSITION, START, STOP, TICK, Message, Seconds
from phasewalk.duet.timeline import Timeline

TICKS = 24
#: The tempo is fitted to the last beat's ticks, which evens out their jitter.
FITTED, FEWEST_FITTED = TICKS + 1, 6
#: With no tick for this long, the clock is gone.
LOST = 1.0
#: From 400 to 20 beats a minute.
SHORTEST, LONGEST = 0.15, 3.0
REMEMBERED_BEATS = 512
#: A DAW that loops may stop and carry on within this many seconds and beats of where it would be.
SEAM, SEAM_BEATS = 0.2, 0.25


class Clock:
    """It keeps its own time until ticks come, and again if they cease without a Stop."""

    def __init__(self, period: Seconds, bar: float) -> None:
        self.period, self.bar = period, bar
        #: After a Stop, and until the first tick after a Start or Continue.
        self.is_stopped = False
        #: Counts the times that the position has stopped or jumped. Going round a loop of whole
        #: bars is no jump: the beats count on.
        self.jumps = 0
        self._time, self._beat = 0.0, 0.0
        self._ticks = deque[Seconds](maxlen=FITTED)
        self._marks = deque[tuple[Seconds, float]](maxlen=REMEMBERED_BEATS)
        #: The song position of the next tick, once the sender has told it.
        self._next: int | None = None
        self._is_told = self._is_starting = False
        #: The beats that loops have added to the song position.
        self._laps = 0.0
        #: When a Stop will have lasted too long to be the seam of a loop.
        self.seam_ends = math.inf

    def hear(self, now: Seconds, message: Message) -> None:
        self.advance(now)
        if message == (TICK,):
            self._tick(now)
        elif message == (STOP,):
            self._is_starting = False
            self._pause(now)
        elif message in ((START,), (CONTINUE,)):
            self._next = 0 if message == (START,) else self._next or 0
            self._is_told = self._is_starting = True
            self._pause(now)
        elif len(message) == 3 and message[0] == POSITION:
            self._next = (message[1] + 128 * message[2]) * TICKS // 4
            self._is_told, self._is_starting = True, self._is_starting or not self.is_stopped
            self._pause(now)

    @property
    def position(self) -> float:
        """The beat of the last tick."""
        return self._beat

    @property
    def has_ticked(self) -> bool:
        return bool(self._ticks)

    def advance(self, now: Seconds) -> None:
        if now >= self.seam_ends:
            self._jump()

    def has_tempo(self, now: Seconds) -> bool:
        return len(self._ticks) >= FEWEST_FITTED and now - self._ticks[-1] < LOST

    def has_bars(self, now: Seconds) -> bool:
        """Ticks alone do not say where a beat or a bar begins."""
        is_ticking = bool(self._ticks) and now - self._ticks[-1] < LOST
        return self._is_told and not self.is_stopped and is_ticking

    def beat_at(self, time: Seconds) -> float:
        return self._beat + (time - self._time) / self.period

    def time_at(self, beat: float) -> Seconds:
        return self._time + (beat - self._beat) * self.period

    def set_period(self, now: Seconds, period: Seconds) -> None:
        self._time, self._beat, self.period = now, self.beat_at(now), period

    def timeline(self) -> Timeline:
        """Since the last jump."""
        marks = [m for m in self._marks if m[0] < self._time and m[1] < self._beat]
        times, beats = zip(*marks, (self._time, self._beat), strict=True)
        return Timeline(times, beats, self.period)

    def _pause(self, now: Seconds) -> None:
        if self.has_bars(now):
            self.seam_ends = now + SEAM
        elif not self.is_stopped:
            self._jump()
        self.is_stopped = True

    def _jump(self) -> None:
        self.jumps, self._laps, self.seam_ends = self.jumps + 1, 0.0, math.inf
        self._marks.clear()

    def _tick(self, now: Seconds) -> None:
        # A sender may pause its ticks while it is stopped, or begin them anew.
        is_back = bool(self._ticks) and now - self._ticks[-1] >= LOST
        if self._is_starting or is_back:
            self._ticks.clear()
        if self._next is None or not (self._ticks or self._is_told):
            self._next = round(self.beat_at(now) * TICKS)
        self._ticks.append(now)
        if len(self._ticks) >= FEWEST_FITTED:
            ago = range(1 - len(self._ticks), 1)
            slope, now = linear_regression(ago, self._ticks)
            self.period = min(max(slope * TICKS, SHORTEST), LONGEST)
        if self._is_starting or (is_back and self._is_told and not self.is_stopped):
            ahead = self.beat_at(now) - self._next / TICKS
            laps = round(ahead / self.bar) * self.bar
            if now < self.seam_ends < math.inf and abs(ahead - laps) < SEAM_BEATS:
                self._laps, self.seam_ends = laps, math.inf
            else:
                self._jump()
            self.is_stopped = self._is_starting = False
        if not self.is_stopped:
            self._time, self._beat = now, self._next / TICKS + self._laps
            if self._next % TICKS == 0 and all(
                now > time and self._beat > beat for time, beat in list(self._marks)[-1:]
            ):
                self._marks.append((now, self._beat))
            self._next += 1
