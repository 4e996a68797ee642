"""Between seconds and beats."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from phasewalk.duet.messages import Seconds


@dataclass(frozen=True)
class Timeline:
    """Straight lines between marks. Outside them, a beat lasts `period` seconds.

    >>> line = Timeline((1.0, 3.0), (0.0, 2.0), 0.5)
    >>> line.beat_at(2.0), line.time_at(4.0)
    (1.0, 4.0)
    """

    times: Sequence[Seconds]
    beats: Sequence[float]
    period: Seconds

    def beat_at(self, time: Seconds) -> float:
        return _along(self.times, self.beats, time, 1 / self.period)

    def time_at(self, beat: float) -> Seconds:
        return _along(self.beats, self.times, beat, self.period)

    def counted_from(self, beat: float) -> "Timeline":
        return Timeline(self.times, [each - beat for each in self.beats], self.period)


def timeline_of(tempos: Sequence[tuple[float, float]]) -> Timeline:
    """From a clip's tempos. Beat 0 is at 0 seconds."""
    times, beats, period = [0.0], [0.0], 60 / tempos[0][1]
    for beat, bpm in tempos[1:]:
        if beat > beats[-1]:
            times.append(times[-1] + (beat - beats[-1]) * period)
            beats.append(beat)
        period = 60 / bpm
    return Timeline(times, beats, period)


def _along(xs: Sequence[float], ys: Sequence[float], x: float, slope: float) -> float:
    n = bisect_right(xs, x)
    if 0 < n < len(xs):
        slope = (ys[n] - ys[n - 1]) / (xs[n] - xs[n - 1])
    n = max(n - 1, 0)
    return ys[n] + (x - xs[n]) * slope
