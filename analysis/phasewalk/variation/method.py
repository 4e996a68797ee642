"""What a method is: a name, and some ways of drafting."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from phasewalk.music.roles import Role
from phasewalk.music.table import Floats, Table
from phasewalk.variation.measures import Measures
from phasewalk.variation.parameters import Parameter
from phasewalk.variation.passage import Passage
from phasewalk.variation.published.material import Transform

LINES: tuple[Role, ...] = ("melody", "bass")
TUNEFUL: tuple[Role, ...] = (*LINES, "piano")
PITCHED: tuple[Role, ...] = (*TUNEFUL, "chords")

#: Gives a draft for each strength from 0 to 1, or none if it has nothing to work on.
Drafter = Callable[[Passage, Floats, np.random.Generator], Iterable[Table]]
#: Gives a passage's notes in the take of this number. The set is its memory from take to take.
Maker = Callable[[Passage, int, set[Any]], Table | None]
Merit = Callable[[Passage, Measures], Floats]
#: For `Move.keeps`.
PITCH, RHYTHM = ("pitch",), ("rhythm",)
#: The share of its strength that a change of pitch keeps when the rhythm changes too.
ALONGSIDE = 0.8
#: Tries beyond the takes asked for, since a try may find nothing new.
SPARE_TRIES = 2


@dataclass(frozen=True)
class Move:
    """One way of drafting, and the roles that it suits."""

    draft: Drafter
    roles: tuple[Role, ...]
    #: The locks that it honours.
    keeps: tuple[str, ...] = ()
    #: Tried only when the method's other moves give nothing new.
    last_resort: bool = False
    #: Its drafts come best first, by something that the measures cannot see, and may come lazily.
    ranked: bool = False


@dataclass(frozen=True)
class Method:
    name: str
    #: What the musician hears.
    summary: str
    #: What the amount means.
    amount: str
    #: Successive takes start from successive moves.
    moves: tuple[Move, ...] = ()
    parameters: tuple[Parameter[Any], ...] = ()
    #: Scores a draft, if the amount does not mean how much changes.
    merit: Merit | None = None
    #: What it takes from a second clip: its "notes", which it needs, or else what it is given.
    partner: Literal["notes", "harmony", "manner"] | None = None
    #: In place of moves and the ranking. It guards its own notes, and gets a loop's laps as one.
    maker: Maker | None = None
    spare_tries: int = SPARE_TRIES
    #: The method as published, for `--raw`.
    published: Transform | None = None
    published_parameters: tuple[Parameter[Any], ...] = ()
