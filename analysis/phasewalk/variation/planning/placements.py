"""Where in a passage a gesture goes. Each placement gives spans that cover about a share of it."""

from itertools import pairwise
from random import Random

from phasewalk.music.table import Ticks
from phasewalk.variation.editing.hits import own_fills
from phasewalk.variation.manners import is_improvised
from phasewalk.variation.passage import HALF_BAR, ON_BEAT, Passage, Span, per_passage
from phasewalk.variation.statements import grouped, repeating_bars

PHRASE_BARS = 4
#: A longer take opens with its source, for this many bars at most.
OPENING_BARS = 4


def whole(passage: Passage, share: float, rng: Random) -> list[Span]:
    return [Span(passage.start, passage.end)]


def ending(passage: Passage, share: float, rng: Random) -> list[Span]:
    """The end of the passage or, if that would be too long, of several of its phrases."""
    size = PHRASE_BARS
    if passage.policy.line == "every event" and passage.target.change:
        # A line is known by its first half.
        share = min(share, max(1.25 * passage.target.amount, 0.5))
    while size < len(passage.bars) and share * 2 * size <= PHRASE_BARS / 2:
        size *= 2
    return _sparing_hooks(passage, [_tail(passage, p, share) for p in _phrases(passage, size)])


def _sparing_hooks(passage: Passage, spans: list[Span]) -> list[Span]:
    """Grouped, and cut so that a tune's repeated bars stay or change alike.

    A span's own last bar may always change.
    """
    spans, bars, cuts = grouped(passage, spans), repeating_bars(passage), []
    for span in spans if passage.policy.repeats_by == "figure" else ():
        alike = sum(other.group == span.group for other in spans)
        hooks = (bar for bar in bars if sum(b.group == bar.group for b in bars) > alike)
        cuts.append(
            span._replace(start=max([span.start, *(b.end for b in hooks if b.end < span.end)]))
        )
    return grouped(passage, cuts) if cuts else spans


def first_ending(passage: Passage, share: float, rng: Random) -> list[Span]:
    """The end of the passage's first half."""
    if len(passage.bars) < PHRASE_BARS:
        return []
    half = Span(passage.start, passage.bars[len(passage.bars) // 2].start)
    return _sparing_hooks(passage, [_tail(passage, half, 2 * share)])


def first_bars(passage: Passage, share: float, rng: Random) -> list[Span]:
    """The first of every phrase."""
    return passage.bars[::PHRASE_BARS]


def answers(passage: Passage, share: float, rng: Random) -> list[Span]:
    """The end of every second bar. Those that repeat each other change alike."""
    if len(passage.bars) < PHRASE_BARS:
        return []
    # Unlike bars would get unlike answers, which are too many ideas for one take.
    questions = grouped(passage, passage.bars[::2])
    if len({bar.group for bar in questions}) > max(2, round(4 * share)):
        return []
    return _sparing_hooks(passage, [_tail(passage, pair, share) for pair in _phrases(passage, 2)])


def last_beats(passage: Passage, share: float, rng: Random) -> list[Span]:
    """Up to a bar at the end of each phrase, and most at the end of the last.

    A drum part's own fill is covered whole.
    """
    phrases = _phrases(passage, PHRASE_BARS)
    room = min(passage.bars[-1].end - passage.bars[-1].start, (passage.end - passage.start) // 2)
    beats = share * (passage.end - passage.start) / len(phrases) / passage.beat
    spans = []
    for phrase in phrases:
        wanted = beats if phrase is phrases[-1] else beats / 2
        length = min(max(round(wanted), 1) * passage.beat, max(room, passage.beat))
        start = passage.beat_start(phrase.end - length)
        spans.append(
            Span(max(_covering_fill(passage, start), phrase.start), phrase.end, phrase.group)
        )
    return spans


def closing_beats(passage: Passage, share: float, rng: Random) -> list[Span]:
    """The end of the clip or of its scope: from a beat to two bars, as the amount says."""
    ends = [end for _, end in passage.target.scopes or [(0, passage.clip.end)]]
    # A passage is left out if it has no notes, so the last may stop short of the clip.
    is_last = passage.end in ends or passage.end > passage.clip.heard["start"][-1]
    beats = round(
        1 + 3 * passage.target.amount + 4 * passage.target.amount**3 + rng.uniform(-0.4, 0.4)
    )
    most = (
        len(passage.beats)
        if len(passage.beats) <= 4 and passage.target.scopes
        else len(passage.beats) // 2
    )
    start = _covering_fill(passage, passage.beats[-min(beats, max(most, 1))])
    return [Span(max(start, passage.start), passage.end)] if is_last else []


def _covering_fill(passage: Passage, start: Ticks) -> Ticks:
    """Moved back to where a drum part's own fill begins."""
    while not passage.clip.is_pitched and start - passage.beat in own_fills(passage):
        start -= passage.beat
    return start


def last_bars(passage: Passage, share: float, rng: Random) -> list[Span]:
    """The second half of the bars, or all of them."""
    first = 0 if share > 0.6 else len(passage.bars) // 2
    return passage.bars[first:]


def opening(passage: Passage, share: float, rng: Random) -> list[Span]:
    """The first bars, unless the passage states them again, or a longer take does."""
    if passage.first_repeat:
        return []
    bars = repeating_bars(passage)
    chosen = bars[: max(round(share * len(bars)), 1)]
    if len(chosen) == len(bars) or {b.group for b in chosen} & {
        b.group for b in bars[len(chosen) :]
    }:
        return []
    return [Span(passage.start, chosen[-1].end)]


def figures(passage: Passage, share: float, rng: Random) -> list[Span]:
    """Some bars or their second halves, each with all its repeats. The opening is chosen last."""
    bars = repeating_bars(passage)
    groups = list(dict.fromkeys(bar.group for bar in bars))
    groups.sort(key=lambda group: rng.random() + (1 if group == bars[0].group else 0))
    chosen: list[Span] = []
    for group in groups:
        left, repeats = share * len(bars) - len(chosen), [b for b in bars if b.group == group]
        if chosen and left < 0.3 * len(repeats):
            break
        chosen += [_tail(passage, bar, max(left / len(repeats), 0.3)) for bar in repeats]
    return sorted(chosen)


def every_bar(passage: Passage, share: float, rng: Random) -> list[Span]:
    """Each bar, with the same random numbers. For a small share, it may be every second bar.

    In a groove whose bars all differ, each changes in its own way.
    """
    if is_improvised(passage):
        return [bar._replace(group=n) for n, bar in enumerate(passage.bars)]
    bars = passage.bars
    sparing = len(bars) > 1 and rng.random() > 3 * share
    if not sparing:
        return bars
    # A bar is not changed without its repeats.
    groups = {bar.group for bar in repeating_bars(passage) if bar._replace(group=0) in bars[1::2]}
    repeats = {bar._replace(group=0) for bar in repeating_bars(passage) if bar.group in groups}
    return sorted(repeats) if passage.policy.repeats_by == "figure" else bars[1::2]


def some_bars(passage: Passage, share: float, rng: Random) -> list[Span]:
    """The amount's share of the bars, spread so that old and new answer each other."""
    spans = segments(passage)
    if not spans:
        return []
    quota = min(max(int(passage.target.amount * len(spans) + rng.uniform(0.3, 0.7)), 1), len(spans))
    # A loop is known by how it opens, but with two or three spans the first must take its turn.
    opening = 1 if len(spans) > 3 or rng.random() < 0.5 else 0
    if passage.first_repeat and passage.start == passage.clip.start:
        last = min(passage.first_repeat, passage.bars[:OPENING_BARS][-1].end)
        opening = max(sum(span.end <= last for span in spans), 1)
    free = spans[min(opening, len(spans) - quota) :]
    cuts = [len(free) * n // quota for n in range(quota + 1)]
    return [rng.choice(free[first:stop]) for first, stop in pairwise(cuts)]


@per_passage
def segments(passage: Passage) -> list[Span]:
    """Bars that have notes. In a sparse clip they are two or four bars, and in one bar, parts."""
    bars, events = passage.bars, passage.events
    size = next((size for size in (1, 2) if len(events) * size >= 2 * len(bars)), 4)
    choices = [[bar.start for bar in bars[size::size]], [bar.start for bar in bars[1:]]]
    for strength in (HALF_BAR, ON_BEAT):
        choices.append([n for n, step in passage.steps.items() if step.strength >= strength][1:])
    least = 1 if len(bars) > 1 else max(min(3, len(events) // 2 - 1), 1)
    cuts = next((cuts for cuts in choices if len(cuts) >= least), [])
    spans = [Span(*pair, n) for n, pair in enumerate(pairwise([passage.start, *cuts, passage.end]))]
    return [span for span in spans if passage.events_in(span)]


def _phrases(passage: Passage, size: int) -> list[Span]:
    """Runs of this many bars, counted back from the end, so that a pickup bar joins the first."""
    bars = passage.bars
    starts = [bars[n].start for n in range(len(bars) - size, size // 2, -size)]
    edges = [passage.start, *reversed(starts), passage.end]
    return [Span(*pair, n) for n, pair in enumerate(pairwise(edges))]


def _tail(passage: Passage, span: Span, share: float) -> Span:
    """The end of a span, from the beat that leaves it about this share of the events."""
    events = passage.events_in(span)
    if share >= 0.85 or not events:
        return span
    first = events[min(round(len(events) * (1 - share)), len(events) - 1)].position
    if passage.clip.role == "chords":
        # A chord that is struck again is one thing, and changes whole.
        changes = [b.position for a, b in pairwise(events) if a.pitches != b.pitches]
        return span._replace(start=min(changes, key=lambda n: abs(n - first), default=first))
    return span._replace(start=max(passage.beat_start(first), span.start))
