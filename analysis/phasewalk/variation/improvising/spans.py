"""Which bars of a passage are played anew."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from phasewalk.variation.improvising.lore import events_of
from phasewalk.variation.passage import Passage

#: A longer take opens with its source, for this many bars at most.
OPENING_BARS = 4


@dataclass(frozen=True)
class Span:
    """A bar, or in a sparse clip a few, or in a clip of one bar a part of it."""

    #: Its events are those from `first` up to `stop`.
    first: int
    stop: int
    start: int
    end: int


def spans_of(passage: Passage) -> list[Span]:
    lines, bars = passage.derive(events_of).lines, passage.bars
    # One chord is no phrase, so a span is long enough to hold two.
    size = next((size for size in (1, 2) if len(lines) * size >= 2 * len(bars)), 4)
    for starts in (bars.lines[:-1:size], bars.lines[:-1], bars.halves(), bars.beats()):
        inside = starts[(starts > passage.start) & (starts < passage.end)].tolist()
        if inside and (len(bars) > 1 or len(inside) >= min(3, len(lines) // 2 - 1)):
            break
    edges = [min(passage.start, int(lines[0])), *inside, passage.end]
    firsts = np.searchsorted(lines, edges).tolist()
    spans = zip(pairwise(firsts), pairwise(edges), strict=True)
    return [Span(*events, *times) for events, times in spans if events[0] < events[1]]


def chosen_spans(passage: Passage, rng: np.random.Generator) -> list[Span]:
    """The amount's share of them, spread so that old and new answer each other."""
    spans, reading = passage.derive(spans_of), passage.reading
    quota = min(max(int(passage.amount * len(spans) + rng.uniform(0.3, 0.7)), 1), len(spans))
    # A loop is known by how it opens, but with two or three spans the first must take its turn.
    opening = int(len(spans) > 3 or rng.random() < 0.5)
    if 0 < passage.period < reading.end - reading.start and passage.start == reading.start:
        last = min(reading.start + passage.period, passage.bars.lines[: OPENING_BARS + 1][-1])
        opening = max(sum(span.end <= last for span in spans), 1)
    free = np.arange(min(opening, len(spans) - quota), len(spans))
    return [spans[rng.choice(part)] for part in np.array_split(free, quota)] if quota else []
