"""The types that a file in `gestures/` is written in."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

from phasewalk.compose.lines import Harmony
from phasewalk.compose.passage import Goal, Passage
from phasewalk.compose.tones import Tones
from phasewalk.parameters import Parameter

TUNES, LINES = ("melody", "piano"), ("melody", "piano", "bass")
PITCHED = (*LINES, "chords")
EVERY_ROLE = (*PITCHED, "drums")


class Brief(NamedTuple):
    """What a gesture is given."""

    passage: Passage
    harmony: Harmony
    #: All the passage's notes, as the draft has them so far.
    tones: Tones
    #: From 0 to 1: how bold to be.
    size: float
    #: The only source of chance.
    rng: Random
    #: For a method that moves a whole band alike: which take this is, from 0, and its chords.
    take: int = 0
    goal: Goal | None = None


#: All the passage's notes after a gesture, and what a producer would call that.
Move = tuple[Tones, str]


@dataclass(frozen=True, eq=False)
class Gesture:
    #: How plans and the critic know it. Users never see this.
    id: str
    play: Callable[[Brief], Move]
    roles: tuple[str, ...]
    #: The methods that offer it. A take of `auto` is named for the first.
    #: With none, it is only for a plan that asks for it.
    methods: tuple[str, ...] = ("auto",)
    #: Whether it is aimed at the turnaround. One that is may follow one that is not.
    is_ending: bool = False
    #: The locks that it honours.
    keeps: tuple[str, ...] = ()
    suits: Callable[[Passage], bool] = lambda _: True
    #: It is drafted only if the others give nothing, as on a clip of one note.
    is_spare: bool = False
    #: How many drafts it gets for each of another gesture's.
    turns: int = 1
    parameters: tuple[Parameter[Any], ...] = ()
    #: Two gestures that rewrite the same thing would undo each other.
    rewrites: str = ""

    def agrees_with(self, other: "Gesture") -> bool:
        return not self.rewrites or self.rewrites != other.rewrites
