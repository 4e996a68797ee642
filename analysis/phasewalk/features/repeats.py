"""What counts as a repeat: the same rhythm and the same intervals, at any pitch.

Intervals are counted in scale steps, so a figure still repeats when it goes from a major chord to
a minor one.
"""

from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise

from phasewalk.music.table import BEAT, Ticks

#: From one note to the next: the inter-onset interval in twelfths of a beat, and scale steps.
Move = tuple[int, int]
#: Intervals fall in nine classes: 0, and 1-2, 3-4, 5-7 and 8 or more semitones each way.
INTERVAL_EDGES = (-7.5, -4.5, -2.5, -0.5, 0.5, 2.5, 4.5, 7.5)


def scale_steps(semitones: int) -> int:
    """
    >>> [scale_steps(n) for n in (-12, -4, -3, 0, 1, 2, 5, 7)]
    [-7, -2, -2, 0, 1, 1, 3, 4]
    """
    return round(semitones * 7 / 12)


def moves_of(notes: Sequence[tuple[Ticks, int]]) -> tuple[Move, ...]:
    """Equal for two runs of (onset, pitch) that repeat each other.

    >>> moves_of([(0, 60), (BEAT, 64)]) == moves_of([(8 * BEAT, 57), (9 * BEAT, 60)])
    True
    """
    return tuple(
        (round((later - onset) * 12 / BEAT), scale_steps(next_pitch - pitch))
        for (onset, pitch), (later, next_pitch) in pairwise(notes)
    )


def numbered(things: Iterable[Hashable]) -> list[int]:
    """A number for each thing, which equal things share.

    >>> numbered("abac")
    [0, 1, 0, 2]
    """
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(thing, len(numbers)) for thing in things]
