"""A take's way out of the engine: from the clean parts' tables to the user's own clips."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from phasewalk.music.form import Section
from phasewalk.music.looping import laps_of, loop_lengths, repeated_sources
from phasewalk.music.table import (
    BEAT,
    Mask,
    Table,
    Ticks,
    fingerprint,
    joined,
    shifted,
    table_of,
    ticks,
)
from phasewalk.music.take import Part, realise
from phasewalk.preparation.stem import Layout, is_as_in, is_own
from phasewalk.variation.hearing import Hearing


class Restorer:
    """For the takes of a job that have one length and form. Stems are counted from 0."""

    def __init__(
        self,
        hearing: Hearing,
        *,
        repeats: bool,
        length: Ticks | None = None,
        sections: Sequence[Section] = (),
    ) -> None:
        """`length` is a song's. Any other take is as long as its clips were heard."""
        self.hearing, self.sections, stems = hearing, tuple(sections), hearing.stems
        periods, loop = loop_lengths([stem.clip for stem in stems]), hearing.prepared.loop
        #: The beats after which the longest source comes round, and those left out before that.
        self.period = max(periods) if repeats else 0.0
        self.skipped = loop.start if loop else 0.0
        self.sources = repeated_sources(hearing.job.clips, self.period, self.skipped)
        self.clips = hearing.sources.heard.clips[: len(stems)]
        #: The parts of stems that a take leaves alone, which are the same in every take.
        self._untouched: dict[tuple[int, Ticks | None], dict[int, Part]] = {}
        self.layouts, restarts = [], [section.start for section in sections]
        for clip, period in zip(self.clips, periods, strict=True):
            end = clip.end if length is None else clip.start + length
            laps = laps_of(period, (end - clip.start) / BEAT, restarts) if repeats else []
            starts = np.array([clip.start + ticks(by) for by, _ in laps], np.int64)
            self.layouts.append(Layout(starts, end, self.sections, ticks(self.skipped)))

    def traced(self, stem: int, table: Table) -> Table:
        """With each note's `origin` in the stem, or its `parent` and `origin` in the job."""
        table, own, parents = table.copy(), is_own(table), table["parent"]
        table["origin"][own] = self.hearing.origins[stem][table["origin"][own]]
        for parent in np.unique(parents[(parents > 0) & (table["origin"] >= 0)]).tolist():
            rows = (parents == parent) & (table["origin"] >= 0)
            found = self.hearing.borrowed[parent - 1][table["origin"][rows]]
            table["parent"][rows], table["origin"][rows] = found.T
        return table

    def restored(self, stem: int, table: Table) -> dict[int, Table]:
        return self.hearing.stems[stem].restore(self.traced(stem, table), self.layouts[stem])

    def sound(self, stem: int, table: Table) -> bytes:
        """Equal for two tables that give the same take."""
        return b"|".join(map(fingerprint, self.restored(stem, table).values()))

    @cached_property
    def _plain(self) -> dict[int, set[tuple[int, ...]]]:
        """Each clip's notes as they would be if the loop only repeated."""
        plain: dict[int, set[tuple[int, ...]]] = {}
        for stem, (clip, layout) in enumerate(zip(self.clips, self.layouts, strict=True)):
            laps = (layout.laps - clip.start).tolist() if self.sections else [0]
            table = joined([shifted(clip.table, lap) for lap in laps])
            plain |= {n: set(t.tolist()) for n, t in self.restored(stem, table).items()}
        return plain

    def parts(
        self, tables: dict[int, Table], end: Ticks | None = None
    ) -> tuple[tuple[Part, ...], set[int]]:
        """A part for each of the job's clips, and the indexes of those that have changed.

        `end` is where a published method has ended, if that is past the clips.
        """
        job, parts, differing = self.hearing.job, {}, set()
        for stem, clip in enumerate(self.clips):
            if stem in tables or not (own := self._untouched.get((stem, end))):
                restored = self.restored(stem, tables.get(stem, clip.table)).items()
                own = {index: self._part(stem, index, table, end) for index, table in restored}
            if stem not in tables:
                self._untouched[stem, end] = own
            for index, part in own.items():
                parts[index] = part
                count = len(self._plain[index] if self.period else job.clips[index].notes)
                if len(part.origins) != count or any(origin.changed for origin in part.origins):
                    differing.add(index)
        return tuple(parts[index] for index in range(len(job.clips))), differing

    def _part(self, stem: int, index: int, table: Table, end: Ticks | None) -> Part:
        """The take of the job's clip `index`."""
        (source, period), job = self.sources[index], self.hearing.job
        if period:
            changed = np.array([row not in self._plain[index] for row in table.tolist()], bool)
            last = ticks(source.start) + self.layouts[stem].end - self.clips[stem].start
        else:
            changed, last = ~is_as_in(table, table_of(source)), ticks(source.end)
        if not (period or changed.any()):
            table = table[np.argsort(table["origin"])]
        elif changed.any() and not self.hearing.stems[stem].is_plain:
            table, changed = _without_new_overlaps(table, changed)
        partners = job.partner_clips
        return realise(
            table, changed.tolist(), source, partners, end or last, period, self.sections
        )


def _without_new_overlaps(table: Table, changed: Mask) -> tuple[Table, Mask]:
    """Restoring can lengthen a note or merge two pitches. A changed note then gives way."""
    order = np.lexsort((changed, table["start"], table["pitch"]))
    table, changed = table[order], changed[order]
    first, second = table[:-1], table[1:]
    overlap = (first["pitch"] == second["pitch"]) & (first["end"] > second["start"])
    is_cut = overlap & changed[:-1]
    first["end"][is_cut] = second["start"][is_cut]
    stays = np.append(True, ~(overlap & ~changed[:-1] & changed[1:]))[: len(table)]
    stays &= table["end"] > table["start"]
    order = np.flatnonzero(stays)[np.lexsort((table["pitch"][stays], table["start"][stays]))]
    return table[order], changed[order]
