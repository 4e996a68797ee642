"""All that the engine does differently for each role, apart from which operators suit it."""

from dataclasses import dataclass
from typing import Literal

from phasewalk.features.roles import Role


@dataclass(frozen=True)
class RolePolicy:
    #: The change aimed at for an amount of 1. A line can lose more of its notes than a texture or
    #: a groove can, and still be recognised.
    full_change: float
    #: What line operators work on: every event, or only the top line of a texture.
    line: Literal["every event", "top line"]
    #: What bars must share to be changed alike: their whole figure, or only their rhythm.
    repeats_by: Literal["figure", "rhythm"]
    #: The notes that no take moves.
    anchors: Literal["roots", "backbone"] | None = None
    #: The other part whose onsets this one's new notes keep their relation to.
    plays_with: Literal["kick", "bass"] | None = None
    #: New notes go no lower than this, unless the clip itself does. 28 is a bass guitar's low E.
    lowest_pitch: int = 0
    #: Whether two gestures in one bar would blur each other.
    keeps_ideas_apart: bool = True
    #: Whether, with no other part to hear, it may strike its own dissonant chords more often.
    restrikes: bool = False
    #: What a new line prefers: moving by step, or the root and fifth of its chord.
    favours: Literal["steps", "roots"] = "steps"

    def floor(self, lowest: int, reach: int) -> int:
        """The lowest pitch for a new note, in a clip whose own is `lowest`."""
        return max(lowest - reach, min(lowest, self.lowest_pitch))


POLICIES: dict[Role, RolePolicy] = {
    "melody": RolePolicy(0.7, "every event", "figure"),
    "bass": RolePolicy(
        0.7, "every event", "rhythm", "roots", "kick", lowest_pitch=28, favours="roots"
    ),
    "chords": RolePolicy(0.45, "top line", "rhythm", lowest_pitch=21, restrikes=True),
    "piano": RolePolicy(0.45, "top line", "figure", lowest_pitch=21),
    "drums": RolePolicy(0.45, "top line", "rhythm", "backbone", "bass", keeps_ideas_apart=False),
}
