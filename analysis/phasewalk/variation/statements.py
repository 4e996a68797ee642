"""Which bars of a passage repeat each other."""

from bisect import bisect_left

from phasewalk.features.repeats import moves_of, numbered
from phasewalk.music.table import Ticks
from phasewalk.variation.passage import Passage, Span, per_passage


@per_passage
def repeating_bars(passage: Passage) -> list[Span]:
    """The bars that have notes, `grouped`. A lone note may be nearest to a step outside them."""
    played = [bar for bar in passage.bars if passage.events_in(bar)]
    return grouped(passage, played or passage.bars[:1])


def grouped(passage: Passage, spans: list[Span]) -> list[Span]:
    """Spans that repeat each other, at any pitch, get the same group."""
    by_figure = passage.policy.repeats_by == "figure"

    def figure(span: Span) -> tuple[Ticks, object]:
        start, end, _ = span
        events = passage.line if by_figure else passage.events
        events = events[bisect_left(events, (start,)) : bisect_left(events, (end,))]
        notes = [(event.position, event.pitch if by_figure else 0) for event in events]
        return span.end - span.start, moves_of([(span.start, notes[0][1] if notes else 0), *notes])

    groups = numbered(map(figure, spans)) if len(spans) > 1 else range(len(spans))
    return [span._replace(group=group) for span, group in zip(spans, groups, strict=True)]


def repeats_of(passage: Passage, position: Ticks) -> list[Ticks]:
    """The position, and the same place in each bar that repeats its own."""
    bars = repeating_bars(passage)
    own = next((bar for bar in bars if bar.holds(position)), None)
    return (
        [position - own.start + b.start for b in bars if b.group == own.group]
        if own
        else [position]
    )
