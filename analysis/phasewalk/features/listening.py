"""One analysis of a clip, and one of a scene. Each finding is made once, when it is first used."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from phasewalk.features.chords import Progression, find_chords
from phasewalk.features.events import event_onsets
from phasewalk.features.evidence import beats_of
from phasewalk.features.grid import Grid, find_grid, subdivided
from phasewalk.features.harmony import class_shares
from phasewalk.features.keys import NO_KEY, KeyEstimate, find_key
from phasewalk.features.kit import Kit, find_kit, known_pads
from phasewalk.features.locks import Lock, find_locks
from phasewalk.features.roles import Role, Verdict, detect_role
from phasewalk.features.tune_keys import is_tune, tune_key
from phasewalk.features.voices import top_line
from phasewalk.music.bars import bars_of
from phasewalk.music.clip import Clip
from phasewalk.music.pads import Kind
from phasewalk.music.scene import Scene, scene_of
from phasewalk.music.table import (
    BEAT,
    Floats,
    Ints,
    Mask,
    Table,
    Ticks,
    columns,
    in_order,
    joined,
    playing,
    shifted,
    spans_in_ticks,
    table_of,
    ticks,
)

#: A clip of another role is as unlike as one that lies this many semitones further off.
OTHER_ROLE = 6


@dataclass(frozen=True, eq=False)
class ClipAnalysis:
    """Times are in ticks, on the clip's own timeline."""

    clip: Clip
    role: Role
    #: It may be drums after all, so a new pitch could strike the wrong pad.
    may_be_drums: bool
    grid: Grid
    #: The stretch that plays.
    start: Ticks
    end: Ticks
    #: Every note, in the clip's own order, so that `origin` indexes it.
    table: Table
    #: In order, without muted notes, keyswitches and notes outside the loop.
    heard: Table
    #: Where the sustain pedal is down. Shape (presses, 2).
    pedal: Ints
    #: In a scene: the grid of the busiest clip that is finer than eighths.
    band_grid: Grid | None = None
    #: The pads that are known to exist. None is the clip's own, or General MIDI on a drum channel.
    pads: dict[int, Kind] | None = None

    @property
    def is_pitched(self) -> bool:
        return self.role != "drums"

    @cached_property
    def unheard(self) -> Table:
        return np.delete(self.table, self.heard["origin"])

    @cached_property
    def fine_grid(self) -> Grid:
        """The grid on which new notes may start. Straight eighths have room for sixteenths."""
        return subdivided(self.grid, event_onsets(self.heard), self.band_grid)

    @cached_property
    def shares(self) -> Floats:
        """Each pitch class's share of what is heard. Shape (12,)."""
        return class_shares(self.heard)

    @cached_property
    def top_line(self) -> Table:
        return top_line(self.heard)

    @cached_property
    def kit(self) -> Kit:
        known = known_pads(self.clip, self.heard)
        if self.pads is not None:
            played = set(self.heard["pitch"].tolist())
            known = {pad: kind for pad, kind in known.items() if pad in played} | self.pads
        return find_kit(self.heard, self.grid, known)

    def unbent(self, notes: Table) -> Mask:
        """Which notes lie clear of every pitch bend."""
        starts, ends = spans_in_ticks(self.clip.bends).T
        return np.asarray(
            starts.searchsorted(notes["end"]) <= ends.searchsorted(notes["start"], "right")
        )

    def changed(self, notes: Table) -> Mask:
        """Which notes of a take differ from the note of this clip that they came from."""
        own = (notes["parent"] == 0) & (notes["origin"] >= 0)
        models = self.table.take(notes["origin"] * own)
        return np.asarray(~(own & (columns(models) == columns(notes)).all(axis=1)))


@dataclass(frozen=True, eq=False)
class SceneAnalysis:
    """Times are in ticks, on the scene's timeline."""

    scene: Scene
    clips: tuple[ClipAnalysis, ...]

    @property
    def has_notes(self) -> bool:
        return any(len(clip.heard) for clip in self.clips)

    def played(self, index: int) -> Table:
        """A clip's notes, as often as it plays them in the scene."""
        heard, offsets = self.clips[index].heard, self.scene.offsets[index]
        notes = shifted(np.tile(heard, len(offsets)), np.repeat(offsets, len(heard)))
        return notes[(notes["start"] >= self.scene.start) & (notes["start"] < self.scene.end)]

    @cached_property
    def pitched(self) -> Table:
        """All the notes but the drums', in order."""
        parts = [self.played(n) for n, clip in enumerate(self.clips) if clip.is_pitched]
        return in_order(joined(parts or [self.clips[0].heard[:0]]))

    @cached_property
    def shares(self) -> Floats:
        """Each pitch class's share of `pitched`. Shape (12,)."""
        return class_shares(self.pitched)

    @cached_property
    def progression(self) -> Progression:
        return find_chords(beats_of(self.pitched, self.scene.bars))

    @cached_property
    def key(self) -> KeyEstimate:
        if not len(self.pitched):
            return NO_KEY
        key = find_key(self.pitched, self.progression)
        if is_tune(self.pitched, self.scene.bars):
            return tune_key(self.pitched, self.progression, key.is_clear)
        return key

    @cached_property
    def locks(self) -> list[Lock]:
        return list(find_locks(self))


def analyse_clip(clip: Clip, role: Role | Verdict | None = None, parent: int = 0) -> ClipAnalysis:
    """`role` overrides the guess. `parent` is what the clip's notes carry in that column."""
    verdict = role if isinstance(role, Verdict) else detect_role(clip, role)
    heard = playing(clip)
    heard["parent"] = parent
    if verdict.keyswitches:
        heard = heard[~np.isin(heard["pitch"], verdict.keyswitches)]
    grid = find_grid(event_onsets(heard), bars_of(clip))
    span = ticks(clip.start), ticks(clip.end)
    table, pedal = table_of(clip, parent), spans_in_ticks(clip.pedal)
    return ClipAnalysis(clip, verdict.role, verdict.may_be_drums, grid, *span, table, heard, pedal)


def analyse_like(clip: Clip, model: ClipAnalysis) -> ClipAnalysis:
    """For a longer or varied copy of a clip, which keeps the model's role and pads."""
    return replace(analyse_clip(clip, Verdict(model.role, model.may_be_drums)), pads=model.pads)


def listen(analyses: Sequence[ClipAnalysis]) -> SceneAnalysis:
    """Hear clips together, each looping at its own length."""
    finer = [clip for clip in analyses if clip.grid.step < BEAT // 2]
    grid = max(finer, key=lambda clip: len(clip.heard)).grid if finer else None
    clips = tuple(replace(clip, band_grid=grid) for clip in analyses)
    return SceneAnalysis(scene_of([clip.clip for clip in clips]), clips)


def most_alike(clip: ClipAnalysis, others: Sequence[ClipAnalysis]) -> ClipAnalysis:
    """The nearest in role and register, of those that play something."""

    def distance(other: ClipAnalysis) -> tuple[bool, float]:
        apart = float(abs(other.heard["pitch"].mean() - clip.heard["pitch"].mean()))
        return other.is_pitched != clip.is_pitched, apart + (
            0 if other.role == clip.role else OTHER_ROLE
        )

    return min((other for other in others if len(other.heard)), key=distance)
