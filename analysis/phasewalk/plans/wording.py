"""What a take changed in a part, and where, in a producer's words."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from phasewalk.compose.passage import Passage
from phasewalk.compose.trials import Trial
from phasewalk.plans.drafting import Draft

MOST_NAMED = 3


def idea_of(changes: Sequence[tuple[Trial, Draft]]) -> list[str]:
    """The moves that changed most bars, in the order in which they were played."""
    if not changes:
        return []
    bars = defaultdict[str, set[int]](set)
    for trial, draft in changes:
        changed = {tone.step for tone in trial.new + trial.removed}
        for words, steps in draft.moves:
            bars[_true_of(trial, words)] |= _bars_of(trial.passage, steps & changed)
    ranked = sorted((words for words in bars if bars[words]), key=lambda words: -len(bars[words]))
    named, passage = [w for w in bars if w in ranked[:MOST_NAMED]], changes[0][0].passage
    # The engine does not know a score's printed numbers.
    if passage.is_score or "new harmony" in passage.method.departures:
        return named
    return [words + place_of(sorted(bars[words]), len(passage.clip.grid.bars)) for words in named]


def _true_of(trial: Trial, words: str) -> str:
    """Chords may have had no room to rise, and a kit may have played toms on another drum."""
    if words.endswith("inversions") and not _rises(trial):
        return "drives into the turnaround"
    if trial.passage.role != "drums" or not re.search(r"\b(tom|timbale)", words):
        return words
    toms = trial.passage.clip.kit.pads("tom", spare=True)
    return words if any(tone.pitch in toms for tone in trial.new) else "fill"


def _rises(trial: Trial) -> bool:
    """Whether a new note lies above all that the source struck last before it."""
    tops = {tone.step: tone.pitch for tone in trial.passage.notes}
    steps = list(tops)
    return any(t.pitch > tops[steps[max(bisect(steps, t.step) - 1, 0)]] for t in trial.new)


def _bars_of(passage: Passage, steps: Iterable[float]) -> set[int]:
    """Their numbers in the clip, from 1."""
    own = [int(passage.steps.bar[int(step)]) for step in steps]
    # A crash on the loop's first beat belongs to the fill before it.
    if passage.role == "drums" and own.count(0) == 1 and len(own) > 1:
        own.remove(0)
    first = int(passage.clip.grid.bars.index(passage.steps.times[1:2])[0]) + 1
    return {first + bar for bar in own}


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
