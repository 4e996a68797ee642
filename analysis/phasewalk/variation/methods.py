"""The methods. Each is a name that operators belong to, and a way of reading the amount."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from phasewalk.features.roles import Role
from phasewalk.variation.target import Directions, Lock, Target

AUTO = "auto"
#: The promises from which a method may be meant to depart. docs/takes.md says where and why.
Departure = Literal[
    "anchors",
    "own chords",
    "own rhythm",
    "new harmony",
    "own notes",
    "whole key",
    "finer rhythm",
    "wide register",
]


@dataclass(frozen=True)
class Method:
    name: str
    #: What the musician hears.
    summary: str
    #: What the amount means.
    amount: str
    #: Turns the plain target into this method's.
    aim: Callable[[Target], Target] = lambda target: target
    #: What it takes from a second clip: "notes", which it needs, or "harmony" or "manner" if given.
    partner: Literal["notes", "harmony", "manner"] | None = None
    #: "anchors": it may move a bass's roots and a groove's backbone.
    #: "own chords": where no other part holds the harmony, it may bring chords of its own.
    #: "own rhythm": it may use any position of the clip's grid, and not just those that it plays.
    #: "new harmony": the varied parts move to other chords together. So cadences change, voices
    #: keep their own motion, and the parts are not held to each other's clashes.
    #: "own notes": borrowed notes come as they are, in their own key, register and groove.
    #: "whole key": it may use every note of the key, and enough register to reach any root.
    #: "finer rhythm": it may split straight eighths into sixteenths.
    #: "wide register": it may go a fifth past the clip's register.
    departures: tuple[Departure, ...] = ()
    #: In a longer take, each time round the loop is varied by itself, in phrases.
    develops: bool = True
    #: Whether `auto` draws on it, if it has no `partner`.
    is_in_auto: bool = True
    #: The locks under which it would have no meaning.
    ruled_out_by: tuple[Lock, ...] = ()
    #: Cuts the clip into equal stages, and gives the directions of each, for a role and an amount.
    stages: Callable[[Role, float], list[Directions]] | None = None

    @property
    def is_led(self) -> bool:
        """Whether one part of a band leads each take. Other methods move the whole band at once."""
        return "anchors" not in self.departures


def _calmer(target: Target) -> Target:
    return replace(target, fullness=-target.amount / 2, leaps=-target.amount)


def _bolder(target: Target) -> Target:
    return replace(target, fullness=target.amount / 2, leaps=target.amount)


def _borrowing(target: Target) -> Target:
    return replace(target, change=None, borrowed=target.amount)


def _thinner(target: Target) -> Target:
    """A gesture alone suits the middle of the range. Below and above that, notes are thinned."""
    amount, directions = target.amount, target.directions
    density = 2 * amount if amount < 0.25 else max(2 * amount - 1, 0)
    if target.lock == "none" and not directions.density:
        directions = directions._replace(density=-density)
    return replace(target, change=None, directions=directions)


def _rising(role: Role, amount: float) -> list[Directions]:
    """Only a tune is steered busier, since other parts have a roll. A bass rises last."""
    reach = 0.55 + 0.45 * amount
    densities = (-0.8, -0.2, 0.45, 1) if role in ("melody", "piano") else (-0.9, 0, 0, 0)
    registers = {"drums": (0, 0, 0, 0), "bass": (0, 0, 0, 1.4), "melody": (0, 0, 0.5, 1.3)}
    pairs = zip(densities, registers.get(role, (0, 0.15, 0.4, 0.75)), strict=True)
    return [Directions(reach * density, min(reach * register, 1)) for density, register in pairs]


def _any_change(target: Target) -> Target:
    return replace(target, change=None)


# Add to the end: a Live Set stores its place in the device's menu, and not its name.
METHODS = {
    method.name: method
    for method in (
        Method(AUTO, "A spread of what suits this clip", "how much changes"),
        Method("walk", "New paths through the clip's own moves", "how much changes"),
        Method(
            "rotate",
            "Relatives of the same shape, in pitch, rhythm, length or velocity",
            "how much changes",
        ),
        Method("smooth", "The same arc with calmer detail", "how strongly", _calmer),
        Method("sharpen", "The same arc with bolder detail", "how strongly", _bolder),
        Method("contour", "The same detail on a new arc", "how much changes"),
        Method(
            "sieve",
            "The same motion through another scale, or a second clip's harmony",
            "how strongly",
            _any_change,
            partner="harmony",
            departures=("anchors", "own chords", "new harmony"),
            develops=False,
        ),
        Method(
            "chimaera",
            "A cross with a second clip",
            "the second clip's share",
            _borrowing,
            partner="notes",
            departures=("anchors", "own chords", "own rhythm"),
        ),
        Method(
            "improvise",
            "New bars in the manner of the clip, or of a style",
            "the share of new bars",
            _any_change,
            partner="manner",
            develops=False,
        ),
        Method(
            "morph",
            "Even steps from the clip to a second clip, one for each take",
            "not used, but 0 gives the source",
            _any_change,
            partner="notes",
            departures=("anchors", "own chords", "new harmony", "own notes"),
            develops=False,
            ruled_out_by=("rhythm", "pitch"),
        ),
        Method(
            "fill",
            "The loop as it was, ending in a fill, run or turnaround",
            "its length and boldness",
            _any_change,
            departures=("own rhythm", "finer rhythm", "wide register"),
            develops=False,
            is_in_auto=False,
        ),
        Method(
            "build",
            "Energy that rises through the take, and lands",
            "how far it rises",
            _any_change,
            departures=("anchors", "own rhythm", "finer rhythm"),
            develops=False,
            is_in_auto=False,
            stages=_rising,
        ),
        Method(
            "breakdown",
            "The loop reduced to its outline",
            "how much goes",
            _thinner,
            departures=("anchors",),
            develops=False,
            is_in_auto=False,
        ),
        Method(
            "reharmonize",
            "New chords in the key and under the tune, which the other parts follow",
            "the share of chords that change",
            _any_change,
            departures=("anchors", "own chords", "new harmony", "whole key"),
            develops=False,
            ruled_out_by=("pitch",),
            is_in_auto=False,
        ),
    )
}


def partner_use(name: str) -> str | None:
    """What the method of this name takes from a second clip, if anything."""
    return METHODS[name].partner if name in METHODS else None
