"""Trading bars: where the player's turn begins and ends."""

import math
from collections.abc import Callable

from phasewalk.duet.calls import EARLY, PICKUP, turn_at
from phasewalk.duet.clock import Clock
from phasewalk.duet.messages import Seconds
from phasewalk.duet.phrases import Phrase
from phasewalk.duet.tasks import Task
from phasewalk.duet.timeline import Timeline
from phasewalk.variation.job import Progress

#: In the first beats of the answer's turn, the player's notes are the end of the call.
GRACE = 0.4
#: With no clock, the beat of a turn is found again this often.
REFIT = 0.4


class Turn:
    """It follows the answer's turn, unless the player has let it go by. Then the bar of its first
    note opens it.
    """

    def __init__(
        self,
        now: Seconds,
        bars: Timeline | Clock | None,
        bar: float,
        length: float,
        after: tuple[Timeline | Clock, float] | None,
    ) -> None:
        """`bars` are a clock's or a file's. `after` is where the answer's turn ends."""
        #: Its beats, once they are known, and the one on which it opens.
        self.line, self.start, self.has_bars = bars, 0.0, bars is not None
        self.refit_at = math.inf if bars else now
        self._fit: Task[Timeline] | None = None
        self._opened: Seconds | None = None
        if bars:
            beat = bars.beat_at(now)
            follows = after and after[0] is bars and beat < after[1] + length - PICKUP
            self.start = turn_at(after[1] if after and follows else beat, bar)
        elif after and -PICKUP <= after[0].beat_at(now) - after[1] < bar:
            self._opened = after[0].time_at(after[1])

    def end(self, length: float) -> Seconds:
        return self.line.time_at(self.start + length) if self.line else math.inf

    def add_note(self, now: Seconds) -> None:
        if not self.has_bars:
            self.refit_at = min(self.refit_at, now + REFIT)

    def refit(
        self,
        now: Seconds,
        phrase: Phrase,
        expected: tuple[Seconds, float],
        later: Callable[[Callable[[Progress], Timeline]], Task[Timeline]],
    ) -> None:
        """With no bars, keeps the beats true to the playing so far."""
        if self._fit and self._fit.result:
            self.line, self._fit = self._fit.result, None
        if self._fit or now < self.refit_at:
            return
        notes, opened = phrase.copy(), self._opened

        def fitted(_: Progress) -> Timeline:
            line = notes.pulse(*expected)
            first = math.ceil(line.beat_at(notes.notes[0].start) - EARLY)
            return line.counted_from(first if opened is None else round(line.beat_at(opened)))

        self._fit, self.refit_at = later(fitted), math.inf
