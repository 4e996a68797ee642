"""A stem: one clean part, with the way back to the clips that it stands for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import structs

from phasewalk.features.roles import Verdict
from phasewalk.music.clip import Clip
from phasewalk.music.form import Section
from phasewalk.music.table import BEAT, Ints, Mask, Table, Ticks, columns, playing, table_of


@dataclass(frozen=True)
class Layout:
    """How a take is laid out, in ticks on its clip's own timeline."""

    #: Where each time round the loop begins. Empty if the take is the loop itself.
    laps: Ints
    end: Ticks
    #: A song's sections, in beats from the first lap.
    sections: tuple[Section, ...] = ()
    #: The ticks before the loop, which the take leaves out.
    skipped: Ticks = 0

    def in_loop(self, times: Ints) -> Ints:
        """The same places in the first lap."""
        if not len(self.laps):
            return times
        lap = (self.laps.searchsorted(times, "right") - 1).clip(min=0)
        return np.asarray(times - self.laps[lap] + self.laps[0])


@dataclass(frozen=True)
class Finding:
    """What was understood of some clips, in a few words."""

    clips: tuple[int, ...]
    text: str
    #: Whether a job says so too, because it affects the takes in a way that might surprise.
    is_remark: bool = False


#: From a take of a stem to the take of each of its clips. `origin` indexes the notes of each.
Restore = Callable[[Table, Layout], dict[int, Table]]


@dataclass(frozen=True, eq=False)
class Stem:
    clip: Clip
    verdict: Verdict
    #: The indexes of the clips that it stands for.
    members: tuple[int, ...]
    restore: Restore
    #: For each note: the clip that it came from, and its index there. Shape (notes, 2).
    sources: Ints
    #: Whether takes are to change it, and whether the user holds it even in a song.
    is_varied: bool = True
    is_kept: bool = False
    #: It only sounds along, and has no part in the takes.
    is_band: bool = False
    #: Its takes come back as they are.
    is_plain: bool = True
    findings: tuple[Finding, ...] = ()

    @property
    def is_pitched(self) -> bool:
        return self.verdict.role != "drums"

    @cached_property
    def table(self) -> Table:
        return table_of(self.clip)

    @cached_property
    def heard(self) -> Table:
        return playing(self.clip)

    def noting(self, text: str, *, is_remark: bool = False) -> "Stem":
        return replace(self, findings=(*self.findings, Finding(self.members, text, is_remark)))

    def cleaned(self, clip: Clip, undo: Callable[[Table, Layout], Table]) -> "Stem":
        """With another version of its clip, whose notes keep their indexes."""

        def restore(take: Table, layout: Layout) -> dict[int, Table]:
            return self.restore(undo(take, layout), layout)

        return replace(self, clip=clip, restore=restore, is_plain=False)


def stem_of(clip: Clip, index: int, verdict: Verdict) -> Stem:
    sources = np.column_stack([np.full(len(clip.notes), index), np.arange(len(clip.notes))])
    return Stem(clip, verdict, (index,), lambda take, _: {index: take}, sources)


def with_table(clip: Clip, table: Table) -> Clip:
    """The clip with the times and pitches of a table that has its notes in its own order."""
    notes = tuple(
        structs.replace(note, pitch=pitch, start=start / BEAT, duration=(end - start) / BEAT)
        for note, (start, pitch, end, *_) in zip(clip.notes, table.tolist(), strict=True)
    )
    return structs.replace(clip, notes=notes)


def muted(clip: Clip, which: Mask) -> Clip:
    pairs = zip(clip.notes, which.tolist(), strict=True)
    return structs.replace(
        clip, notes=tuple(structs.replace(note, mute=True) if is_ else note for note, is_ in pairs)
    )


def is_own(take: Table) -> Mask:
    """Which notes came from the clip itself."""
    return np.asarray((take["parent"] == 0) & (take["origin"] >= 0))


def models_of(take: Table, source: Table) -> Table:
    """Each note's row in the source, or the first row for a note that came from elsewhere."""
    origins: Ints = take["origin"] * is_own(take)
    return source.take(origins) if len(source) else np.zeros_like(take)


def is_as_in(take: Table, source: Table) -> Mask:
    return np.asarray((columns(take) == columns(models_of(take, source))).all(axis=1))


def nearest(values: Ints, wanted: Ints) -> Ints:
    """For each wanted value, the index of the nearest of the sorted `values`."""
    return np.asarray(((values[1:] + values[:-1]) / 2).searchsorted(wanted))
