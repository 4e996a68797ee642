"""The methods. Each is a name that operators belong to, and a way of reading the amount."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from phasewalk.variation.target import Target

AUTO = "auto"
#: The promises from which a method may be meant to depart. docs/takes.md says where and why.
Departure = Literal["anchors", "own chords", "own rhythm", "new harmony", "own notes"]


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
    departures: tuple[Departure, ...] = ()
    #: In a longer take, each time round the loop is varied by itself, and more than the last.
    develops: bool = True


def _calmer(target: Target) -> Target:
    return replace(target, fullness=-target.amount / 2, leaps=-target.amount)


def _bolder(target: Target) -> Target:
    return replace(target, fullness=target.amount / 2, leaps=target.amount)


def _borrowing(target: Target) -> Target:
    return replace(target, change=None, borrowed=target.amount)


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
            "not used",
            _any_change,
            partner="notes",
            departures=("anchors", "own chords", "new harmony", "own notes"),
            develops=False,
        ),
    )
}


def partner_use(name: str) -> str | None:
    """What the method of this name takes from a second clip, if anything."""
    return METHODS[name].partner if name in METHODS else None
