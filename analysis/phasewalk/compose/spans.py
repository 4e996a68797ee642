"""Where in a passage a gesture goes."""

from collections import Counter
from itertools import pairwise

from phasewalk.compose.gesture import Brief
from phasewalk.compose.passage import Passage
from phasewalk.compose.tones import Span, inside
from phasewalk.features.steps import HALF_BAR, ON_BEAT

#: Up to this many notes after a phrase's last long one are a pickup to the next.
PICKUP_NOTES = 3


def answers(brief: Brief) -> list[Span]:
    """The end of each phrase of a tune, and the more boldly the end of its first half too."""
    passage, size, rng = brief.passage, brief.size, brief.rng
    share, spans = (0.12 + 0.55 * size) * rng.uniform(0.8, 1.25), []
    counts, groups = Counter(passage.groups), dict(zip(passage.bars, passage.groups, strict=True))
    is_twice = rng.random() < 1.2 * size - 0.1
    phrases = passage.phrases[-1:] if rng.random() > 2.5 * size else passage.phrases
    for phrase in phrases:
        halfway = groups[phrase[-3]] if len(phrase) > 3 else None
        # A bar that also opens something is a hook.
        is_free = all(own != halfway for own in passage.groups[::-1][1::2])
        if halfway is not None and is_twice and is_free:
            spans.append(_ending(passage, phrase[:-2], share * 1.3, counts))
            spans.append(_ending(passage, phrase[-2:], share * 1.3, counts))
        else:
            spans.append(_ending(passage, phrase, share, counts))
    return spans


def _ending(passage: Passage, bars: list[Span], share: float, counts: Counter[int]) -> Span:
    """From the half bar that leaves it about this share of the notes, and clear of the hook."""
    line, last = inside(passage.line, Span(bars[0].start, bars[-1].stop)), bars[-1]
    earliest, stop = bars[0].start + 1, last.stop
    for bar in bars[:-1]:
        if counts[passage.groups[passage.bar_of[bar.start]]] > 1:
            earliest = bar.stop
    for count in range(1, min(PICKUP_NOTES + 1, len(line) - 1)):
        held, pickup = line[-count - 1], line[-count]
        is_late = 2 * (pickup.step - last.start) > last.size
        if is_late and pickup.step - held.step >= 1.5 * passage.beat:
            stop = int(pickup.step)
    least = HALF_BAR if len(bars) > 1 else ON_BEAT
    starts = passage.strong_steps(earliest, stop, least)
    wanted = max(share * len(line), 4)

    def miss(start: int) -> float:
        count = len(inside(line, Span(start, stop)))
        return abs(count - wanted) - 0.8 * (passage.place_of[start] == 0) - start / stop

    start = min(starts, key=miss, default=last.start)
    # A note that is pushed into it goes with it.
    pushes = (t.step for t in line if max(start - 2, earliest) <= t.step < start < t.end - 0.5)
    return Span(int(next(pushes, start)), stop)


def tails(brief: Brief) -> list[Span]:
    """The last bar of each phrase, every second bar or, for a bold move, every bar."""
    passage, chance = brief.passage, brief.size + brief.rng.uniform(-0.35, 0.35)
    # A change to one bar of chords is a slight one.
    chance += 0.25 * (passage.role == "chords")
    if len(passage.bars) == 1 or chance > 0.62:
        return passage.bars
    return _last_bars(passage, is_twice=chance > 0.35)


def _last_bars(passage: Passage, *, is_twice: bool) -> list[Span]:
    """Of each phrase, or of each two bars."""
    return passage.bars[::-2][::-1] if is_twice else [bars[-1] for bars in passage.phrases]


def turnarounds(brief: Brief) -> list[Span]:
    """The last bar of each phrase or its second half, and sometimes the same halfway."""
    passage, rng = brief.passage, brief.rng
    is_twice = rng.random() < brief.size - 0.1 and len(passage.bars) > 2
    bars = _last_bars(passage, is_twice=is_twice)
    beats = rng.choice((0, 1, 2, 2))
    return [
        Span(bar.start + min(beats, bar.size // 2 // passage.beat) * passage.beat, bar.stop)
        for bar in bars
    ]


def closings(brief: Brief) -> list[Span]:
    """The last beats of each phrase: from one to two bars' worth at the end, and fewer before."""
    passage, size, spans = brief.passage, brief.size, []
    is_once = passage.method.name == "fill"
    beats = max(round(1 + 2.2 * size + 5 * size**3 * is_once + brief.rng.uniform(-0.5, 0.6)), 1)
    phrases = passage.phrases
    if is_once:
        phrases = phrases[-1:] if passage.place[1] == 1 else []
    for phrase in phrases:
        start, stop = phrase[0].start, phrase[-1].stop
        starts = passage.strong_steps(start, stop)
        # A scope of one bar is the user's own choice of where a fill goes.
        is_chosen = len(phrase) == 1 and len(passage.clip.grid.bars) > 1
        most = len(starts) if is_chosen else len(starts) // 2
        count = min(beats if phrase is phrases[-1] else 1, most)
        spans.append(Span(starts[-max(count, 1)] if starts else start, stop))
    return spans


def chord_spans(passage: Passage) -> list[Span]:
    """The steps of each chord."""
    start, stop = passage.span
    firsts = [step for step in passage.context.changes.firsts.tolist() if start < step < stop]
    return [Span(*pair) for pair in pairwise([start, *firsts, stop])]


def later_half(passage: Passage) -> Span:
    return Span(passage.bars[len(passage.bars) // 2].start, passage.span.stop)


def lifted_span(brief: Brief) -> Span:
    """The later half or, for a bolder move, the whole."""
    is_whole = brief.rng.random() < 0.2 + brief.size
    return brief.passage.span if is_whole else later_half(brief.passage)


def _units(passage: Passage) -> list[Span]:
    """Its bars. A sparse clip goes by two or four, and a single bar by its halves or beats."""
    start, stop = passage.span
    size = next((n for n in (1, 2) if len(passage.events) * n >= 2 * len(passage.bars)), 4)
    cuts = [bar.start for bar in passage.bars[size::size] or passage.bars[1:]]
    for least in (HALF_BAR, ON_BEAT):
        cuts = cuts or passage.strong_steps(start + 1, stop, least)
    return [Span(*pair) for pair in pairwise([start, *cuts, stop])]


def some_bars(brief: Brief) -> list[Span]:
    """The amount's share of the bars, spread so that old and new answer each other."""
    passage, rng, spans = brief.passage, brief.rng, _units(brief.passage)
    most = len(spans) - (passage.amount < 0.9 and len(spans) > 1)
    count = min(max(int(passage.amount * len(spans) + rng.uniform(0.3, 0.7)), 1), most)
    # A loop is known by how it opens, and a longer take opens with its source.
    opening = sum(span.stop <= passage.opening for span in spans)
    if not opening and (len(spans) > 3 or rng.random() < 0.5):
        opening = 1
    free = spans[min(opening, len(spans) - count) :]
    edges = [len(free) * n // count for n in range(count + 1)]
    return [rng.choice(free[first:stop]) for first, stop in pairwise(edges)]
