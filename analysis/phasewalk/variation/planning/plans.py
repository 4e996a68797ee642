"""Which gestures a take tries, and in what order."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from phasewalk.variation.gesture import Gesture
from phasewalk.variation.manners import is_arpeggiated, is_tuneful
from phasewalk.variation.methods import AUTO, METHODS, Method
from phasewalk.variation.operators import GESTURES
from phasewalk.variation.passage import Passage
from phasewalk.variation.planning.placements import ending, last_beats

#: A gesture with a lower weight than this seldom makes a take by itself.
WEAK = 0.5


def gestures_of(method: Method) -> list[Gesture]:
    if method.name != AUTO:
        return [gesture for gesture in GESTURES if gesture.method == method.name]
    return [g for g in GESTURES if METHODS[g.method].is_in_auto and not METHODS[g.method].partner]


def gestures_for(gestures: Sequence[Gesture], passage: Passage) -> list[Gesture]:
    """Those that suit the passage's role, lock and settings."""
    return [
        gesture
        for gesture in gestures
        if passage.clip.role in gesture.weights
        and passage.target.lock in ("none", *gesture.keeps)
        and gesture.is_allowed(passage.settings)
        and gesture.suits(passage)
    ]


def in_order_of_use(
    gestures: list[Gesture], method: Method, passage: Passage, earlier: list[Gesture], rng: Random
) -> list[Gesture]:
    """A weighted shuffle. What led earlier takes goes to the back, before the last resorts."""
    names = Counter(gesture.name for gesture in earlier)
    operators = Counter(gesture.operator for gesture in earlier)

    def rank(gesture: Gesture) -> tuple[bool, bool, bool, int, bool, float]:
        weight = gesture.weights[passage.clip.role]
        leads = gesture.is_core and method.name != AUTO
        # An arpeggio is a pattern, so it is first given another pattern.
        is_pattern = gesture.suits is is_arpeggiated
        uses = names[gesture.name] + operators[gesture.operator]
        is_last_resort = weight == 0 or (gesture.is_core and not leads and not is_tuneful(passage))
        # A weak idea waits until the strong ones have each led a take.
        uses += weight < WEAK
        # In a longer take, only the end of a phrase gets an ending.
        is_ending = gesture.placement in (ending, last_beats)
        is_misplaced = passage.ends_phrase is not None and is_ending != passage.ends_phrase
        return (
            is_last_resort,
            not leads,
            is_misplaced,
            uses,
            not is_pattern,
            rng.expovariate(weight or 1),
        )

    return sorted(gestures, key=rank)
