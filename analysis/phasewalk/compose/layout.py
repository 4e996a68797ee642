"""The steps, bars and phrases that a passage lies on."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from phasewalk.compose.context import PHRASE_BARS, Context
from phasewalk.compose.tones import Span, Tone
from phasewalk.features.steps import ON_BEAT, Steps
from phasewalk.music.table import Ticks


@dataclass(frozen=True, eq=False)
class Layout:
    #: Its band has the other parts.
    context: Context
    #: The steps that are in scope.
    span: Span
    #: For each step: whether a new note may start on it.
    open: list[bool]

    @cached_property
    def steps(self) -> Steps:
        return self.context.steps

    @cached_property
    def strength(self) -> list[int]:
        """Of each step, and of the closing bar line."""
        return [*self.steps.strength.tolist(), int(self.steps.strength[0])]

    @cached_property
    def beat(self) -> int:
        return self.context.band.usual_bar.cell

    @cached_property
    def bars(self) -> list[Span]:
        """Cut to the scope."""
        start, stop = self.span
        lines = [line for line in self.steps.firsts.tolist() if start < line < stop]
        return [Span(*pair) for pair in pairwise([start, *lines, stop])]

    @cached_property
    def bar_of(self) -> list[int]:
        """Each step's index in `bars`."""
        starts = [bar.start for bar in self.bars]
        return [max(bisect_right(starts, step) - 1, 0) for step in range(len(self.steps) + 1)]

    @cached_property
    def place_of(self) -> list[int]:
        """Each step's number in its bar."""
        return [*self.steps.place.tolist(), 0]

    @cached_property
    def chord_of(self) -> list[int]:
        """Each step's index in the changes. After the last step comes the first."""
        return [*self.context.changes.at.tolist(), 0]

    @cached_property
    def phrases(self) -> list[list[Span]]:
        """Runs of four bars, counted back from the end, so that a pickup bar joins the first."""
        cuts = range(len(self.bars) - PHRASE_BARS, PHRASE_BARS // 2, -PHRASE_BARS)
        return [self.bars[a:b] for a, b in pairwise([0, *reversed(cuts), len(self.bars)])]

    def free_steps(self, span: Span, least: int = 0) -> list[int]:
        """Those that are open, and at least this strong."""
        steps = range(max(span.start, self.span.start), min(span.stop, self.span.stop))
        return [step for step in steps if self.open[step] and self.strength[step] >= least]

    @cached_property
    def _times(self) -> list[int]:
        return list(self.steps.times.tolist())

    def time(self, step: float) -> Ticks:
        times = self._times
        whole = min(max(int(step), 0), len(times) - 2)
        return round(times[whole] + (step - whole) * (times[whole + 1] - times[whole]))

    @cached_property
    def half_beat(self) -> int:
        return max(self.beat // 2, 1)

    def bar_at(self, step: float) -> Span:
        return self.bars[self.bar_of[int(step)]]

    def strong_steps(self, start: int, stop: int, least: int = ON_BEAT) -> list[int]:
        """Those that are at least this strong, whether or not they are open."""
        return [step for step in range(start, stop) if self.strength[step] >= least]

    def with_two_beats(self, span: Span) -> Span:
        """The span, started earlier if it is shorter than that and the scope allows."""
        return Span(max(min(span.start, span.stop - 2 * self.beat), self.span.start), span.stop)

    def is_passing(self, tone: Tone) -> bool:
        """Short and off the beat, so that it may lie outside the scale."""
        return 2 * tone.length <= self.beat and self.strength[int(tone.step)] < ON_BEAT
