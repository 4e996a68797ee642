"""What a take changed in a part, and where, in a producer's words."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from phasewalk.compose.rules import Trial
from phasewalk.plans.drafting import Draft

MOST_NAMED = 3


def idea_of(changes: Sequence[tuple[Trial, Draft]]) -> list[str]:
    """The moves that changed most bars, in the order of their first."""
    bars = defaultdict[str, set[int]](set)
    for trial, draft in changes:
        passage, left = trial.passage, {tone.step for tone in (*trial.new, *trial.removed)}
        first = passage.clip.grid.bars.index(passage.steps.times[1:2])[0] + 1
        for words, steps in draft.moves:
            own = passage.steps.bar[[int(step) for step in steps & left]] + first
            # A crash on the loop's first beat belongs to the fill before it.
            is_lone = (
                (own == first) & (np.count_nonzero(own == first) == 1) & (passage.role == "drums")
            )
            bars[words].update(own[~is_lone | (len(own) == 1)].tolist())
    named = sorted((words for words in bars if bars[words]), key=lambda words: -len(bars[words]))
    if not changes:
        return []
    passage = changes[0][0].passage
    # The engine does not know a score's printed numbers.
    is_placed = not passage.is_score and "new harmony" not in passage.method.departures
    count = len(passage.clip.grid.bars)
    return [
        words + place_of(sorted(bars[words]), count) * is_placed
        for words in bars
        if words in named[:MOST_NAMED]
    ]


def place_of(bars: Sequence[int], count: int) -> str:
    """Nothing for a change to all of a clip of this many bars, or to many scattered ones.

    >>> [place_of(bars, 8) for bars in ([4], [4, 8], [5, 6, 7, 8], [2, 4, 6, 8], [1, 2, 7])]
    [' in bar 4', ' in bars 4 and 8', ' in bars 5-8', ' in every second bar', '']
    """
    gaps = set(np.diff(bars).tolist())
    if len(bars) == count:
        return ""
    if len(bars) == 1:
        return f" in bar {bars[0]}"
    if gaps == {1}:
        return f" in bars {bars[0]}-{bars[-1]}"
    if len(bars) == 2:
        return f" in bars {bars[0]} and {bars[1]}"
    return " in every second bar" if gaps == {2} and 2 * len(bars) >= count else ""
