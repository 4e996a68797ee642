"""Bar lines and felt beats."""

from dataclasses import dataclass

import numpy as np

from phasewalk.music.clip import Clip, Metre
from phasewalk.music.table import BEAT, Ints, ticks

#: Further than this many bars from any note, a rest tells the analysis nothing more.
NEAR_BARS = 8


@dataclass(frozen=True)
class Bars:
    """The whole bars that cover the part of a clip that plays, in ticks."""

    #: The start of each bar, then the end of the last.
    lines: Ints
    #: The length of the felt beat in each bar.
    pulses: Ints

    def __len__(self) -> int:
        return len(self.pulses)

    def index(self, times: Ints) -> Ints:
        """The bar that holds each time. Times outside count to the first or last bar."""
        return self.lines[1:-1].searchsorted(times, "right")

    def phase(self, times: Ints) -> Ints:
        """Ticks since the bar line. The closing bar line is a downbeat too."""
        bar = self.index(times)
        return (times - self.lines[bar]) % (self.lines[bar + 1] - self.lines[bar])

    def beat_phase(self, times: Ints) -> Ints:
        """Ticks since the last felt beat."""
        return self.phase(times) % self.pulses[self.index(times)]

    def between(self, first: int, stop: int) -> "Bars":
        return Bars(self.lines[first : stop + 1], self.pulses[first:stop])

    def beats(self) -> Ints:
        """The start of every felt beat."""
        counts = -(-np.diff(self.lines) // self.pulses)
        bar = np.repeat(np.arange(len(self)), counts)
        within = np.arange(len(bar)) - (counts.cumsum() - counts)[bar]
        return np.asarray(self.lines[bar] + within * self.pulses[bar])

    def halves(self) -> Ints:
        """The start of each bar, and of its second half if it has an even number of beats."""
        lengths = np.diff(self.lines)
        middles = (self.lines[:-1] + lengths // 2)[lengths % (2 * self.pulses) == 0]
        return np.sort(np.concatenate([self.lines[:-1], middles]))


def bars_near(bars: Ints) -> Ints:
    """These bars and those around them, which may lie outside the piece."""
    return np.unique(np.unique(bars)[:, None] + np.arange(-NEAR_BARS, NEAR_BARS + 1))


def bar_length(metre: Metre) -> int:
    return 4 * BEAT * metre.numerator // metre.denominator


def pulse_length(metre: Metre) -> int:
    """A dotted beat in compound time, else a quarter note."""
    if metre.denominator >= 8 and metre.numerator % 3 == 0:
        return 12 * BEAT // metre.denominator
    return BEAT


def bars_of(clip: Clip) -> Bars:
    start = ticks(clip.start)
    end = max(ticks(clip.end), start + 1)
    changes = [ticks(metre.start) for metre in clip.metres]
    # The first metre also runs backwards, for a pickup before beat 0.
    length = bar_length(clip.metres[0])
    changes[0] += min(0, (start - changes[0]) // length) * length
    lines, pulses = [], []
    for metre, first, stop in zip(clip.metres, changes, [*changes[1:], end], strict=True):
        starts = np.arange(first, min(stop, end), bar_length(metre))
        if len(starts):
            lines.append(starts)
            pulses.append(np.full(len(starts), pulse_length(metre)))
            closing = starts[-1:] + bar_length(metre)
    bars = Bars(np.concatenate([*lines, closing]), np.concatenate(pulses))
    return bars.between(int(bars.index(np.array([start]))[0]), len(bars))
