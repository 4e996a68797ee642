"""What makes one draft better than another. The weights were set on real loops of every role."""

import numpy as np

from phasewalk.music.table import Floats
from phasewalk.variation.measures import Measures
from phasewalk.variation.method import LINES
from phasewalk.variation.passage import Passage

#: The change aimed at, for an amount of 1. A line can lose more of its notes than a texture or a
#: groove and still be itself.
LINE_CHANGE, TEXTURE_CHANGE = 0.7, 0.45
#: A draft this near the wanted change is as good as on it.
NEAR_ENOUGH = 0.08
#: What missing the wanted change costs, and what it costs besides beyond `NEAR_ENOUGH`. The amount
#: is a promise, so a wide miss costs more than any likeness makes up for.
MISS_COST, WIDE_MISS_COST = 3, 6

#: Past these edges a line is heard as another kind of line, however well it does elsewhere.
LEAST_HARMONY, LEAST_MOTION, MOST_LEAP_LOG, ASTRAY_COST = 0.82, 0.47, 0.27, 0.3
#: The top notes of a texture say less about it than its harmony does.
TOP_WEIGHT, HARMONY_WEIGHT = 0.25, 3
#: Below this harmony, a progression is no longer the same one.
CLEAR_HARMONY, BLURRED_COST = 0.91, 0.5

#: A likeness that ends the search. Past a change of `BOLD`, less can be had and less is asked.
LIKE_ENOUGH, BOLD, LIKENESS_GIVEN_UP = 1.45, 0.35, 0.8
#: Takes should differ from each other by this share of how much they differ from the source.
APART, CLOSE_COST, TWIN_COST = 0.7, 3, 0.5
#: A draft may match the source, shifted or transposed, this much more than its change explains.
#: Up to `SHARED_BY_CHANCE` it always may: a sparse clip matches most things that well.
COPY_SLACK, SHARED_BY_CHANCE, COPY_COST = 0.1, 0.6, 2


def wanted_change(passage: Passage) -> float:
    return passage.amount * (LINE_CHANGE if passage.role in LINES else TEXTURE_CHANGE)


def usual_merit(passage: Passage, measures: Measures) -> Floats:
    """For a method whose amount is how much changes."""
    miss = np.abs(measures.change - wanted_change(passage))
    cost = MISS_COST * miss + WIDE_MISS_COST * np.maximum(0, miss - NEAR_ENOUGH)
    return np.asarray(likeness(passage, measures) - cost)


def likeness(passage: Passage, measures: Measures) -> Floats:
    """At best 2: the source's kind of motion, in its harmony, with its leaps and range."""
    motion, harmony, leap = measures.motion, measures.harmony, np.abs(np.log(measures.leap))
    if passage.role == "drums":
        return 1 + harmony
    strain = leap + np.abs(np.log(measures.spread))
    if passage.role in LINES:
        astray = (harmony < LEAST_HARMONY) | (motion < LEAST_MOTION) | (leap > MOST_LEAP_LOG)
        return np.asarray(motion + harmony - strain - ASTRAY_COST * astray)
    loss = TOP_WEIGHT * (1 - motion + strain) + HARMONY_WEIGHT * (1 - harmony)
    return np.asarray(2 - loss - BLURRED_COST * (harmony < CLEAR_HARMONY))


def like_enough(passage: Passage) -> float:
    return LIKE_ENOUGH - LIKENESS_GIVEN_UP * max(0, wanted_change(passage) - BOLD)


def closeness_cost(passage: Passage, nearest: Floats) -> Floats:
    """`nearest` is each draft's change from the likest earlier take."""
    too_close = np.maximum(0, APART * wanted_change(passage) - nearest)
    return np.asarray(CLOSE_COST * too_close + TWIN_COST * (nearest == 0))


def copy_cost(passage: Passage, copies: Floats) -> Floats:
    allowed = max(1 + COPY_SLACK - wanted_change(passage), SHARED_BY_CHANCE)
    return np.asarray(COPY_COST * np.maximum(0, copies - allowed))
