"""A file that stands in for the player."""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Sequence

import numpy as np

from phasewalk.duet.answers import Composer
from phasewalk.duet.calls import EARLY, PICKUP, beats_in, main_metre, turn_at
from phasewalk.duet.conversation import Duet
from phasewalk.duet.log import Log
from phasewalk.duet.messages import CONTROL, NOTE_ON, SUSTAIN, Message, Seconds, Timed, release_of
from phasewalk.duet.schedule import RESTRIKE_GAP
from phasewalk.duet.settings import TEMPO, TRADE
from phasewalk.duet.timeline import timeline_of
from phasewalk.duet.turns import GRACE
from phasewalk.music.clip import Clip
from phasewalk.music.table import BEAT, playing
from phasewalk.parameters import Settings

#: A clip and the channel that it plays on.
Part = tuple[Clip, int]
#: From 0 for onsets that fall anywhere, to 1 for those that are all on one grid.
ON_GRID = 0.45


class Replay(Duet):
    """The file plays as it is written. When bars are traded, it waits for each answer's turn
    unless it has left room for that.
    """

    def __init__(
        self, parts: Sequence[Part], settings: Settings, composer: Composer, log: Log
    ) -> None:
        clip, metre = parts[0][0], main_metre(parts[0][0])
        bar = beats_in(metre)
        # So that a short first bar is a pickup.
        origin = metre.start - math.ceil((metre.start - clip.start) / bar) * bar
        onsets = sorted(t / BEAT - origin for c, _ in parts for t in playing(c)["start"].tolist())
        turn = settings[TRADE] * bar
        cuts = _cuts(onsets, turn, bar) if turn else []

        def placed(start: float, end: float) -> tuple[float, float]:
            waits = bisect_right(cuts, start - origin + EARLY)
            end = min(end - origin, cuts[waits] if waits < len(cuts) else math.inf)
            return start - origin + waits * turn, end + waits * turn

        tempos = [(0.0, float(settings[TEMPO]))] if settings[TEMPO] else clip.tempos
        self.line = timeline_of([(max(placed(at, at)[0], 0), bpm) for at, bpm in tempos])
        timed: list[tuple[float, int, Message]] = []
        for each, channel in parts:
            struck: dict[int, float] = {}
            for on, pitch, off, velocity, *_ in reversed(playing(each).tolist()):
                start, end = placed(on / BEAT, min(off / BEAT, struck.get(pitch, math.inf)))
                if on / BEAT < struck.get(pitch, math.inf):
                    struck[pitch] = on / BEAT
                    timed.append((start, 2, (NOTE_ON | channel, pitch, min(max(velocity, 1), 127))))
                    timed.append(
                        (
                            end if end > start else start + RESTRIKE_GAP,
                            0,
                            release_of((channel, pitch)),
                        )
                    )
            for press in each.pedal:
                for beat, value in zip(placed(*press), (127, 0), strict=True):
                    timed.append((max(beat, 0), 1, (CONTROL | channel, SUSTAIN, value)))
        self._waiting = deque(Timed(self.line.time_at(beat), m) for beat, _, m in sorted(timed))
        grid = self.line if turn or _is_on_grid(onsets) else None
        super().__init__(settings, composer, log, thru=True, grid=grid, metre=metre)

    def advance(self, now: Seconds) -> list[Message]:
        sent = []
        # A turn ends before the note that falls on its bar line.
        if self.settings[TRADE]:
            sent += super().advance(now)
        while self._waiting and self._waiting[0].time <= now:
            sent += self.hear(*self._waiting.popleft())
        sent += super().advance(now)
        self.is_finished |= not (self._waiting or self.phrase or self.reply)
        return sent

    def due(self) -> Seconds:
        return min(super().due(), self._waiting[0].time if self._waiting else math.inf)

    def _is_own(self, now: Seconds, message: Message) -> bool:
        return False


def _cuts(onsets: list[float], turn: float, bar: float) -> list[float]:
    """The beats at which the file must wait. It counts its turns as the duet will."""
    cuts, opens = list[float](), turn_at(onsets[0], bar)
    while (later := bisect_right(onsets, opens + turn + GRACE)) < len(onsets):
        if onsets[later] < opens + 2 * turn - PICKUP:
            cuts.append(opens + turn)
            later, opens = bisect_right(onsets, opens + turn - EARLY), opens + turn
        else:
            opens += 2 * turn
        if onsets[later] >= opens + turn - PICKUP:
            opens = turn_at(onsets[later], bar)
    return cuts


def _is_on_grid(onsets: list[float]) -> bool:
    """False for playing that was recorded with no click, whose file has a tempo in name only."""
    turns = 2 * np.pi * np.outer((1, 2, 3, 4, 6), onsets)
    return bool(np.cos(turns).mean(axis=1).max() >= ON_GRID)
