"""Between a MIDI file's ticks and beats."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence

import mido

from phasewalk.formats.midi.parser import Timed
from phasewalk.music.table import whole

#: From which beat each tempo holds, and its beats per minute.
Tempos = Sequence[tuple[float, float]]


class Clock:
    """A tick is a part of a beat or, in SMPTE time, of a second. Only there do tempos count."""

    def __init__(self, division: int, tempos: Tempos) -> None:
        #: Where each stretch of one tempo starts, and its ticks to a beat.
        self._beats, self._ticks = [0.0], [0.0]
        self._rates = [_rate(division, tempos[0][1])]
        for beat, bpm in tempos[1:] if division < 0 else ():
            self._ticks.append(self._ticks[-1] + (beat - self._beats[-1]) * self._rates[-1])
            self._beats.append(beat)
            self._rates.append(_rate(division, bpm))

    def beat(self, tick: int) -> float:
        n = max(bisect_right(self._ticks, tick) - 1, 0)
        return self._beats[n] + (tick - self._ticks[n]) / self._rates[n]

    def tick(self, beat: float) -> int:
        n = max(bisect_right(self._beats, beat) - 1, 0)
        return whole(self._ticks[n] + (beat - self._beats[n]) * self._rates[n])

    def beats(self, start: int, stop: int) -> float:
        """The beats between two ticks. At one rate, equal lengths come out exactly equal."""
        if len(self._rates) == 1:
            return (stop - start) / self._rates[0]
        return self.beat(stop) - self.beat(start)


def tempos_of(messages: Iterable[Timed], division: int) -> tuple[tuple[float, float], ...]:
    paces = {0: 500_000} | {tick: m.tempo for tick, m in messages if m.type == "set_tempo"}
    tempos, before = [(0.0, mido.tempo2bpm(paces.pop(0)))], 0
    for tick, pace in paces.items():
        beat, bpm = tempos[-1]
        beat = tick / division if division > 0 else beat + (tick - before) / _rate(division, bpm)
        tempos.append((beat, mido.tempo2bpm(pace)))
        before = tick
    return tuple(tempos)


def _rate(division: int, bpm: float) -> float:
    if division > 0:
        return division
    frames = -(division >> 8)
    return (30_000 / 1001 if frames == 29 else frames) * (division & 0xFF) * 60 / bpm
