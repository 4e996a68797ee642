"""The methods. Each is a name that gestures belong to, and a way of reading the amount."""

from dataclasses import dataclass
from typing import Literal

AUTO = "auto"

#: The promises that a method may break. docs/takes.md says where and why.
#: "anchors": it may move a bass's roots and a groove's backbone, and moves a whole band at once.
#: "own chords": where no other part holds the harmony, it may bring chords of its own.
#: "own rhythm": it may use any step of the clip's grid, and not just those that it plays.
#: "finer rhythm": it may split straight eighths into sixteenths.
#: "new harmony": the varied parts move to other chords together, so they are not held to each
#: other's clashes, to their leaps or to part-writing.
#: "own notes": borrowed notes come as they are, in their own key, register and groove.
#: "whole key": it may use every note of the key, and enough register to reach any root.
#: "longer chords": it may hold or repeat the clip's own chords, however they rub.
Departure = Literal[
    "longer chords",
    "anchors",
    "own chords",
    "own rhythm",
    "finer rhythm",
    "new harmony",
    "own notes",
    "whole key",
]


@dataclass(frozen=True)
class Method:
    name: str
    #: What the musician hears.
    summary: str
    #: What the amount means.
    amount: str
    #: What it takes from a second clip: "notes", which it needs, or "harmony" or "manner" if given.
    partner: Literal["notes", "harmony", "manner"] | None = None
    departures: tuple[Departure, ...] = ()
    #: The semitones by which it may leave the clip's register, if that is more than `reach`.
    reach: int = 0
    #: Whether `auto` draws on it. Its amount is then how much changes, and a longer take develops.
    is_in_auto: bool = False
    #: The locks under which it would have no meaning.
    ruled_out_by: tuple[str, ...] = ()
    #: For a plan that knows what it wants: the ids of the only gestures to draft.
    gestures: tuple[str, ...] = ()
    #: How many drafts it makes at a time, beside the usual. Most crosses lose a parent, whereas one
    #: build or one set of new bars is about as good as the next.
    batch: float = 1

    @property
    def is_led(self) -> bool:
        """Whether one part of a band leads each take."""
        return "anchors" not in self.departures


# Add to the end: a Live Set stores its place in the device's menu, and not its name.
METHODS = {
    method.name: method
    for method in (
        Method(AUTO, "A spread of what suits this clip", "how much changes", is_in_auto=True),
        Method(
            "walk", "New paths through the clip's own moves", "how much changes", is_in_auto=True
        ),
        Method(
            "rotate",
            "Relatives of the same shape, in pitch, rhythm, length or velocity",
            "how much changes",
            is_in_auto=True,
        ),
        Method("smooth", "The same arc with calmer detail", "how strongly", is_in_auto=True),
        Method("sharpen", "The same arc with bolder detail", "how strongly", is_in_auto=True),
        Method("contour", "The same detail on a new arc", "how much changes", is_in_auto=True),
        Method(
            "sieve",
            "The same motion through another scale, or a second clip's harmony",
            "how strongly",
            partner="harmony",
            departures=("anchors", "own chords", "new harmony"),
        ),
        Method(
            "chimaera",
            "A cross with a second clip",
            "the second clip's share",
            partner="notes",
            departures=("anchors", "own chords", "own rhythm"),
            batch=2,
        ),
        Method(
            "improvise",
            "New bars in the manner of the clip, or of a style",
            "the share of new bars",
            partner="manner",
            batch=0.5,
        ),
        Method(
            "morph",
            "Even steps from the clip to a second clip, one for each take",
            "not used, but 0 gives the source",
            partner="notes",
            departures=("anchors", "own chords", "new harmony", "own notes"),
            ruled_out_by=("rhythm", "pitch"),
        ),
        Method(
            "fill",
            "The loop as it was, ending in a fill, run or turnaround",
            "its length and boldness",
            departures=("own rhythm", "finer rhythm"),
            reach=7,
        ),
        Method(
            "build",
            "Energy that rises through the take, and lands",
            "how far it rises",
            departures=("anchors", "own rhythm", "finer rhythm"),
            batch=0.5,
        ),
        Method(
            "breakdown", "The loop reduced to its outline", "how much goes", departures=("anchors",)
        ),
        Method(
            "reharmonize",
            "New chords in the key and under the tune, which the other parts follow",
            "the share of chords that change",
            departures=("anchors", "own chords", "new harmony", "whole key"),
            reach=5,
            ruled_out_by=("pitch",),
        ),
    )
}


def partner_use(name: str) -> str | None:
    """What the method of this name takes from a second clip, if anything."""
    return METHODS[name].partner if name in METHODS else None
