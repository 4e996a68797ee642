"""The pitches that an answer may have, and moving along them by degrees."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phasewalk.features.keys import safe_classes
from phasewalk.features.listening import SceneAnalysis
from phasewalk.music.key import Key

#: A pitch class with a smaller share of the playing than this is an ornament or a slip.
RARE = 0.025


@dataclass(frozen=True)
class Scale:
    key: Key
    #: Seven pitch classes from the tonic up, altered as the player alters them.
    degrees: tuple[int, ...]
    #: Those of them that were played, or that every key that fits the playing has.
    safe: frozenset[int]
    #: A line moves along the safe ones alone, so that a pentatonic tune stays so.
    is_line: bool

    @cached_property
    def pitches(self) -> list[int]:
        classes = self.safe if self.is_line else self.degrees
        return [pitch for pitch in range(128) if pitch % 12 in classes]

    def step_of(self, pitch: int) -> int:
        """The index of the nearest of `pitches`."""
        above = min(bisect_left(self.pitches, pitch), len(self.pitches) - 1)
        return above - (above > 0 and pitch - self.pitches[above - 1] < self.pitches[above] - pitch)

    def pitch_at(self, step: int) -> int:
        """Past either end, in the last octave."""
        octave = len(self.safe if self.is_line else self.degrees)
        step = step % octave if step < 0 else step
        while step >= len(self.pitches):
            step -= octave
        return self.pitches[step]

    def moved(self, pitch: int, steps: int) -> int:
        return self.pitch_at(self.step_of(pitch) + steps) if steps else pitch

    def triad(self, degree: int) -> tuple[int, ...]:
        return tuple(self.degrees[(degree + n) % 7] for n in (0, 2, 4))


def scale_of(heard: SceneAnalysis, key: Key, *, is_line: bool) -> Scale:
    shares = heard.shares
    degrees = list(key.classes)
    for played in np.argsort(-shares, kind="stable").tolist():
        # A raised seventh, say, takes the place of the key's own if it is played more.
        near = [n for n in range(1, 7) if (degrees[n] - played) % 12 in (1, 11) and n != 4]
        weakest = min(near, key=lambda n: shares[degrees[n]], default=None)
        if played not in degrees and weakest and shares[played] > shares[degrees[weakest]]:
            degrees[weakest] = played
    used = {degree for degree in degrees if shares[degree] > 0} | {key.tonic}
    safe = safe_classes(np.where(shares >= RARE, shares, 0))
    classes = used | {degree for degree in degrees if safe[degree]}
    if len(used) == 5 and len(heard.pitched) >= 12:
        classes = used
    # A note or two tell no key, and the pentatonic scale fits most keys.
    for degree in (4, 1, 2, 5) if key.plain.mode == "major" else (4, 2, 3, 6):
        classes |= {degrees[degree]} if len(classes) < 5 else set()
    return Scale(key, tuple(degrees), frozenset(classes), is_line)


def nearest(pitch: float, classes: tuple[int, ...]) -> int:
    """The lower of two that are as near."""
    around = range(max(round(pitch) - 12, 0), min(round(pitch) + 13, 128))
    return min((each for each in around if each % 12 in classes), key=lambda p: abs(p - pitch))
