"""A draft as it would be played: in ticks, among the notes that sound with it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from phasewalk.compose.lines import Harmony
from phasewalk.compose.passage import Passage
from phasewalk.compose.tones import Tone, Tones
from phasewalk.music.table import Table, TickNote, Ticks, spans_in_ticks, tick_notes


@dataclass(frozen=True, eq=False)
class Surroundings:
    """What sounds with a passage in one take."""

    harmony: Harmony
    #: The clip's other notes, and the other pitched parts as the take has them so far.
    fixed: Table
    others: list[Table]

    @cached_property
    def fixed_rows(self) -> list[TickNote]:
        return tick_notes(self.fixed)

    @cached_property
    def heard(self) -> Table:
        """Those of `fixed` that sound."""
        unheard = self.harmony.passage.clip.unheard
        return self.fixed[~np.isin(self.fixed["origin"], unheard["origin"])]

    @cached_property
    def bends(self) -> list[list[Ticks]]:
        return list(spans_in_ticks(self.harmony.passage.clip.clip.bends).tolist())


class Trial:
    """A draft in its take. `rows` has its notes in order, each with its ticks."""

    def __init__(self, around: Surroundings, tones: Tones) -> None:
        self.around, self.harmony, self.passage = around, around.harmony, around.harmony.passage
        self.departures, originals = self.passage.method.departures, self.passage.originals
        self.rows = _rows_of(self.passage, tones)
        self.new = [tone for tone in self.rows if tone not in originals]
        self._end_new_notes()
        self.tones = list(self.rows)
        self.removed = [tone for tone in self.passage.notes if tone not in self.rows]

    @property
    def new_rows(self) -> list[TickNote]:
        return [self.rows[tone] for tone in self.new]

    @property
    def removed_rows(self) -> list[TickNote]:
        return [self.passage.rows[tone.origin] for tone in self.removed]

    @cached_property
    def kept_rows(self) -> list[TickNote]:
        originals = self.passage.originals
        return [row for tone, row in self.rows.items() if tone in originals]

    def _end_new_notes(self) -> None:
        """Each gives way to a pitch bend, and to the next note on its pitch or in its line.

        One that is left no time goes.
        """
        taken = defaultdict[int, list[list[Ticks]]](self.around.bends.copy)
        for row in self.kept_rows + self.around.fixed_rows:
            taken[row.pitch].append([row.start, row.end])
        next_onsets = self._next_onsets() if self.passage.is_line else {}
        for tone in reversed(self.new):
            row = self.rows[tone]
            near = taken[tone.pitch]
            ends = [start for start, end in near if start < row.end and end > row.start]
            next_onset = next_onsets.get(tone.step, 0)
            if row.start < next_onset < row.end and not _is_in_place(self.passage, row):
                ends.append(next_onset)
            if ends:
                self.rows[tone] = row = row._replace(end=min(ends))
            if row.end > row.start:
                near.append([row.start, row.end])
            else:
                del self.rows[tone]
        self.new = [tone for tone in self.new if tone in self.rows]

    def _next_onsets(self) -> dict[float, Ticks]:
        """By the step of each note of a line."""
        onsets = {tone.step: self.passage.time(tone.step) for tone in self.passage.around}
        onsets |= {tone.step: row.start for tone, row in self.rows.items()}
        return {step: onsets[after] for step, after in pairwise(sorted(onsets))}


def _is_in_place(passage: Passage, row: TickNote) -> bool:
    """It starts and ends with the source note that it was made from."""
    model = None if row.parent else passage.rows.get(row.origin)
    return model is not None and (model.start, model.end) == (row.start, row.end)


def _rows_of(passage: Passage, tones: Tones) -> dict[Tone, TickNote]:
    """In order. A new note that cannot be played is left out."""
    own, rows, count = passage.originals, dict[Tone, TickNote](), len(passage.steps)
    for tone in sorted(tones):
        if tone in own:
            rows[tone] = passage.rows[tone.origin]
        elif 0 <= tone.step < count and 0 <= tone.pitch < 128 and tone.length > 0:
            new = _playable(passage, tone)
            rows[new] = passage.row(new)
    return rows


def _playable(passage: Passage, tone: Tone) -> Tone:
    length, velocity = tone.length, min(max(tone.velocity, 1), 127)
    if passage.has_whole_lengths and not (tone.step % 1 or tone.parent):
        length = max(int(length + 0.35), 1)
    is_same = (length, velocity) == (tone.length, tone.velocity)
    return tone if is_same else tone._replace(length=length, velocity=velocity)
