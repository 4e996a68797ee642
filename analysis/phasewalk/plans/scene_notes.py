"""Every note of a scene in one table, from which each passage reads only those near it."""

from collections.abc import Sequence

import numpy as np

from phasewalk.compose.context import USUAL_VELOCITY, Band
from phasewalk.features.changes import Changes
from phasewalk.features.harmony import under_pedal
from phasewalk.features.listening import ClipAnalysis, SceneAnalysis
from phasewalk.features.steps import Steps, roll_of
from phasewalk.music.pads import PADS
from phasewalk.music.table import EARLY, Ints, Table, Ticks, joined, shifted

ROLES = ("drums", "bass", "chords", "melody")
#: The pad that stands for all percussion in a band's roll.
PERCUSSION = 70


def _role_of(clip: ClipAnalysis) -> int:
    return -1 if clip.may_be_drums else ROLES.index(clip.role.replace("piano", "chords"))


class SceneNotes:
    """As they ring, on the scene's timeline. `parent` is the clip, and a pad means its kind."""

    def __init__(self, heard: SceneAnalysis, notes: Table | None = None) -> None:
        self.heard = heard
        #: For each clip, its index in `ROLES`. What may be drums has none.
        self.roles = np.array([_role_of(clip) for clip in heard.clips])
        if notes is None:
            notes = joined([self._played(n, clip.heard) for n, clip in enumerate(heard.clips)])
        self.notes = notes[notes["start"].argsort(kind="stable")]
        #: The chords that have been heard in it, by their notes.
        self.changes = dict[object, Changes]()
        self._reach = np.maximum.accumulate(self.notes["end"])

    def _played(self, index: int, own: Table) -> Table:
        clip, scene = self.heard.clips[index], self.heard.scene
        own = under_pedal(own, clip.pedal).copy() if clip.is_pitched else own.copy()
        own["parent"] = index
        if len(own) and not clip.is_pitched:
            kinds = clip.kit.kinds | clip.kit.spare
            pads = {pad: PADS[kind][0] for pad, kind in kinds.items() if kind in PADS}
            own["pitch"] = [pads.get(pad, PERCUSSION) for pad in own["pitch"].tolist()]
        notes = joined([own[:0], *(shifted(own, offset) for offset in scene.offsets[index])])
        return np.asarray(notes[(notes["start"] >= scene.start) & (notes["start"] < scene.end)])

    def with_part(self, index: int, table: Table) -> "SceneNotes":
        """With a take in place of one clip."""
        clip = self.heard.clips[index]
        heard = table[clip.changed(table) | ~np.isin(table["origin"], clip.unheard["origin"])]
        rest = self.notes[self.notes["parent"] != index]
        return SceneNotes(self.heard, joined([rest, self._played(index, heard)]))

    def during(self, start: Ticks, end: Ticks, offsets: Sequence[int] | Ints) -> Table:
        """On a clip's own timeline: all that sounds with this stretch, each time that it plays."""
        laps = []
        for offset in offsets:
            first = self._reach.searchsorted(start + offset, "right")
            near = self.notes[first : self.notes["start"].searchsorted(end + offset)]
            laps.append(shifted(near[near["end"] > start + offset], -offset))
        return joined(laps)

    def band(self, notes: Table, steps: Steps) -> Band:
        """Of those of these notes that start on the steps."""
        first, last = steps.times[[0, -1]] - EARLY
        notes = notes[(notes["start"] >= first) & (notes["start"] < last)]
        tables = [notes[self.roles[notes["parent"]] == n] for n in range(len(ROLES))]
        levels = [float(own["velocity"].mean()) for own in tables if len(own)] or [USUAL_VELOCITY]
        rolls = (roll_of(own, steps) for own in tables)
        return Band(steps, self.heard.clips[0].clip.tempo, sum(levels) / len(levels), *rolls)
