"""A file that stands in for the player."""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from phasewalk.duet.answers import Composer
from phasewalk.duet.calls import EARLY, PICKUP, beats_in, main_metre, turn_at
from phasewalk.duet.channels import Channel
from phasewalk.duet.conversation import Duet
from phasewalk.duet.log import Log
from phasewalk.duet.messages import (
    BEND,
    NOTE_ON,
    SOSTENUTO,
    SUSTAIN,
    Message,
    Seconds,
    Timed,
    release_of,
    rest_of,
    sets,
    slot_of,
    strikes,
)
from phasewalk.duet.schedule import CHANGE, RELEASE, RESTRIKE_GAP, STRIKE
from phasewalk.duet.settings import TEMPO, TRADE
from phasewalk.duet.timeline import timeline_of
from phasewalk.duet.turns import GRACE
from phasewalk.music.table import BEAT, playing
from phasewalk.parameters import Settings

#: Breath, volume and expression.
LEVELS = (2, 7, 11)
#: From 0 for onsets that fall anywhere, to 1 for those that are all on one grid.
ON_GRID = 0.45


class Replay(Duet):
    """The file plays as it is written. When bars are traded, it waits for each answer's turn
    unless it has left room for that.
    """

    def __init__(
        self, channels: Sequence[Channel], settings: Settings, composer: Composer, log: Log
    ) -> None:
        clip, metre = channels[0].clip, main_metre(channels[0].clip)
        bar = beats_in(metre)
        # So that a short first bar is a pickup.
        origin = metre.start - math.ceil((metre.start - clip.start) / bar) * bar
        starts = (t for channel in channels for t in playing(channel.clip)["start"].tolist())
        onsets = sorted(t / BEAT - origin for t in starts)
        turn = settings[TRADE] * bar
        cuts = _cuts(onsets, turn, bar) if turn else []

        def placed(start: float, end: float) -> tuple[float, float]:
            waits = bisect_right(cuts, start - origin + EARLY)
            end = min(end - origin, cuts[waits] if waits < len(cuts) else math.inf)
            return start - origin + waits * turn, end + waits * turn

        tempos = [(0.0, float(settings[TEMPO]))] if settings[TEMPO] else clip.tempos
        self.line = timeline_of([(max(placed(at, at)[0], 0), bpm) for at, bpm in tempos])
        timed: list[tuple[float, int, Message]] = []
        for channel, each, _ in channels:
            struck: dict[int, float] = {}
            for on, pitch, off, velocity, *_ in reversed(playing(each).tolist()):
                start, end = placed(on / BEAT, min(off / BEAT, struck.get(pitch, math.inf)))
                if on / BEAT < struck.get(pitch, math.inf):
                    struck[pitch] = on / BEAT
                    strike = NOTE_ON | channel, pitch, min(max(velocity, 1), 127)
                    end = end if end > start else start + RESTRIKE_GAP
                    timed += [(start, STRIKE, strike), (end, RELEASE, release_of((channel, pitch)))]
        timed.sort()
        controls = [control for channel in channels for control in channel.controls]
        timed += [(max(placed(at, at)[0], 0), CHANGE, message) for at, message in controls]
        # Controls at one moment keep their order.
        timed.sort(key=lambda entry: entry[:2])
        self._waiting = deque(Timed(self.line.time_at(beat), m) for beat, _, m in timed)
        self._for_answers = _for_answers(message for _, message in controls)
        #: The file's latest values of those controls, which wait while an answer has its own.
        self._for_calls: dict[Message, Message] = {}
        self._has_made_way = False
        grid = self.line if turn or _is_on_grid(onsets) else None
        super().__init__(settings, composer, log, thru=True, grid=grid, metre=metre)

    def advance(self, now: Seconds) -> list[Message]:
        sent = []
        # A turn ends before the note that falls on its bar line.
        if self.settings[TRADE]:
            sent += super().advance(now)
        while self._waiting and self._waiting[0].time <= now:
            sent += self._play(*self._waiting.popleft())
        sent += super().advance(now)
        self.is_finished |= not (self._waiting or self.phrase or self.reply)
        return sent

    def due(self) -> Seconds:
        return min(super().due(), self._waiting[0].time if self._waiting else math.inf)

    def _is_own(self, now: Seconds, message: Message) -> bool:
        return False

    def _play(self, now: Seconds, message: Message) -> list[Message]:
        before = []
        if slot_of(message) in self._for_answers:
            self._for_calls[slot_of(message)] = message
            if self._has_made_way:
                return []
        elif self._has_made_way and strikes(message) and not self._is_landing(now):
            self._has_made_way, before = False, [self._for_calls[s] for s in self._differing()]
        return [sent for each in (*before, message) for sent in self.hear(now, each)]

    def _make_way(self, now: Seconds, channel: int) -> list[Message]:
        self._has_made_way = True
        return [sent for s in self._differing() for sent in self.hear(now, self._for_answers[s])]

    def _differing(self) -> list[Message]:
        return [slot for slot, value in self._for_calls.items() if value != self._for_answers[slot]]


def _for_answers(controls: Iterable[Message]) -> dict[Message, Message]:
    """An answer shares the file's instrument, which a call may leave bent, pedalled or faded."""
    found: dict[Message, Message] = {}
    for message in controls:
        slot, is_held = slot_of(message), sets(message, SUSTAIN, SOSTENUTO)
        if sets(message, *LEVELS):
            found[slot] = max(message, found.get(slot, message))
        elif (is_held or message[0] & 0xF0 == BEND) and (rest := rest_of(slot)):
            found[slot] = rest
    return found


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
