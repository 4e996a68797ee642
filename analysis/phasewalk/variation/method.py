"""What a method is: a name, some ways of drafting, and a taste in drafts."""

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


def wanted_change(passage: Passage) -> float:
    """A line can lose more of its notes than a texture or a groove and still be itself."""
    return passage.amount * (0.7 if passage.role in LINES else 0.45)


def likeness(passage: Passage, measures: Measures) -> Floats:
    """At best 2: the source's kind of motion, in its harmony, with its leaps and range."""
    if passage.role == "drums":
        return 1 + measures.harmony
    strain = np.abs(np.log(measures.leap)) + np.abs(np.log(measures.spread))
    if passage.role in LINES:
        # Past these edges a line is heard as another kind of line, however well it does elsewhere.
        astray = (
            (measures.harmony < 0.82)
            | (measures.motion < 0.47)
            | (np.abs(np.log(measures.leap)) > 0.27)
        )
        return np.asarray(measures.motion + measures.harmony - strain - 0.3 * astray)
    # The top notes of a texture say less about it than its harmony does.
    blurred = measures.harmony < 0.91
    return np.asarray(
        0.25 * (measures.motion - strain) + 3 * measures.harmony - 1.25 - 0.5 * blurred
    )
