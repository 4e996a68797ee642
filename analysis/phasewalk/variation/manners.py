"""How a passage is played, which decides the gestures that suit it."""

from collections import Counter
from itertools import pairwise
from statistics import fmean, median

from phasewalk.variation.passage import Passage, per_passage


def always(passage: Passage) -> bool:
    return True


@per_passage
def is_running(passage: Passage) -> bool:
    """Its events come evenly, and at least two to a beat."""
    gaps = Counter(b.position - a.position for a, b in pairwise(passage.events))
    gap, count = max(gaps.items(), key=lambda item: item[1], default=(passage.beat, 0))
    return 2 * gap <= passage.beat and count >= max(0.9 * gaps.total(), 7)


@per_passage
def is_arpeggiated(passage: Passage) -> bool:
    """A running line of leaps."""
    leaps = [abs(b.pitch - a.pitch) > 2 for a, b in pairwise(passage.line)]
    return passage.clip.role == "melody" and is_running(passage) and fmean(leaps or [0]) >= 0.75


def is_free(passage: Passage) -> bool:
    """It has no even pulse that a moved note would trip, or moving notes is all that is allowed."""
    return passage.target.lock == "pitch" or not is_running(passage)


@per_passage
def is_sustained(passage: Passage) -> bool:
    """Its events are held for a beat or more, so that a voice can move over them."""
    return median(event.end - event.onset for event in passage.events) >= 0.9 * passage.beat
