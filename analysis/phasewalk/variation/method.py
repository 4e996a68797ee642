"""What a method is: a name, some ways of drafting, and a taste in drafts."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from phasewalk.music.roles import Role
from phasewalk.music.table import Floats, Table
from phasewalk.variation.measures import Measures
from phasewalk.variation.parameters import AMOUNT, Parameter
from phasewalk.variation.passage import Passage
from phasewalk.variation.published.material import Transform

LINES: tuple[Role, ...] = ("melody", "bass")
TUNEFUL: tuple[Role, ...] = (*LINES, "piano")
PITCHED: tuple[Role, ...] = (*TUNEFUL, "chords")

#: Gives a draft for each strength from 0 to 1, or none if it has nothing to work on.
Drafter = Callable[[Passage, Floats, np.random.Generator], list[Table]]
Merit = Callable[[Passage, Measures], float]


@dataclass(frozen=True)
class Move:
    """One way of drafting, and the roles that it suits."""

    draft: Drafter
    roles: tuple[Role, ...]
    #: Tried only when the method's other moves give nothing good.
    last_resort: bool = False


@dataclass(frozen=True)
class Method:
    name: str
    #: What the musician hears.
    summary: str
    #: What the amount means.
    amount: str
    #: Successive takes start from successive moves.
    moves: tuple[Move, ...]
    parameters: tuple[Parameter[Any], ...] = ()
    #: Scores a draft, if the amount does not mean how much changes.
    merit: Merit | None = None
    #: What it takes from a second clip: its "notes", which it needs, or its "harmony" if given one.
    partner: Literal["notes", "harmony"] | None = None
    #: The method as published, for `--raw`.
    published: Transform | None = None
    published_parameters: tuple[Parameter[Any], ...] = ()


def wanted_change(passage: Passage) -> float:
    """A line can lose more of its notes than a texture or a groove and still be itself."""
    return passage.settings[AMOUNT] * (0.7 if passage.role in LINES else 0.45)


def likeness(passage: Passage, measures: Measures) -> float:
    """At best 2: the source's kind of motion, in its harmony, with its leaps and range."""
    if passage.role == "drums":
        return 1 + measures.harmony
    strain = abs(math.log(measures.leap)) + abs(math.log(measures.spread))
    if passage.role in LINES:
        return measures.motion + measures.harmony - strain
    # The top notes of a texture say less about it than its harmony does.
    return 0.3 * (measures.motion - strain) + 3 * measures.harmony - 1.3
