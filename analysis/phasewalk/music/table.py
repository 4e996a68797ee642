"""The rounded view of a clip that the engine works on: one row of integers for each note.

Every way into the engine rounds alike, so one recipe gives the same notes from each.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from phasewalk.music.clip import Clip, Note, Span

#: Ticks in a beat. It divides by 3 and 5, so tuplets stay exact.
BEAT = 3840
#: A note that is played this much ahead of a bar line belongs after it.
EARLY = BEAT // 12
#: Later than any tick.
FAR = 1 << 40
#: The `origin` of a note that comes from no source note.
NO_ORIGIN = -1

#: A time or a length, in ticks.
Ticks = int
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

#: `parent` is 0 for the clip being varied and counts its partners from 1; `origin` indexes the
#: parent's notes.
ROW = np.dtype(
    [(name, np.int64) for name in ("start", "pitch", "end", "velocity", "parent", "origin")]
)
Table = NDArray[Any]


class TickNote(NamedTuple):
    """One row of a table. Sorted, such notes are in order of time and then pitch."""

    start: Ticks
    pitch: int
    end: Ticks
    velocity: int
    parent: int
    origin: int


def whole(value: float) -> int:
    """Round halves upwards, as JavaScript does in the device; Python rounds them to even."""
    return math.floor(value + 0.5)


def ticks(beats: float) -> Ticks:
    return whole(beats * BEAT)


def rounded(note: Note) -> tuple[int, int, int, int]:
    """A note's start, pitch, end and velocity. It lasts one tick at least."""
    start = ticks(note.start)
    return start, note.pitch, max(ticks(note.end), start + 1), whole(note.velocity)


def table_of(clip: Clip, parent: int = 0) -> Table:
    """The clip's notes in its own order."""
    exact = [(n.start, n.pitch, n.start + n.duration, n.velocity) for n in clip.notes]
    table = np.empty(len(exact), ROW)
    # `rounded`, for all the notes at once.
    columns(table)[:, :4] = np.floor(np.reshape(exact, (-1, 4)) * (BEAT, 1, BEAT, 1) + 0.5)
    table["end"] = np.maximum(table["end"], table["start"] + 1)
    table["parent"], table["origin"] = parent, np.arange(len(table))
    return table


def from_rows(rows: Iterable[Sequence[int]]) -> Table:
    return np.fromiter(chain.from_iterable(rows), np.int64).view(ROW)


def tick_notes(table: Table) -> list[TickNote]:
    return list(map(TickNote._make, table.tolist()))


def columns(table: Table) -> Ints:
    """The table as a plain (notes, fields) array that shares its memory."""
    return table.view(np.int64).reshape(-1, ROW.itemsize // 8)


def joined(tables: Sequence[Table]) -> Table:
    # Joining plain arrays is ten times as fast as joining structured ones.
    return np.concatenate([table.view(np.int64) for table in tables]).view(ROW)


def in_order(table: Table) -> Table:
    """Sorted by time and then pitch, whatever order the notes came in."""
    keys = (table["velocity"], table["end"], table["pitch"], table["start"])
    return table.take(np.lexsort(keys))


def shifted(table: Table, by: int | Ints) -> Table:
    moved = table.copy()
    moved["start"] += by
    moved["end"] += by
    return moved


def during(table: Table, start: int, end: int) -> Table:
    """The notes that sound at some time between two ticks."""
    return table[(table["start"] < end) & (table["end"] > start)]


def fingerprint(table: Table) -> bytes:
    """Equal for two tables that play the same."""
    return columns(in_order(table))[:, :4].astype("<i8").tobytes()


def spans_in_ticks(spans: Sequence[Span]) -> Ints:
    """Shape (spans, 2)."""
    return np.array([(ticks(a), ticks(b)) for a, b in spans], dtype=np.int64).reshape(-1, 2)


def playing(clip: Clip) -> Table:
    """The notes that are heard, in order: those that start in the loop and are not muted."""
    table = table_of(clip)
    muted = np.array([note.mute for note in clip.notes], dtype=bool)
    inside = (table["start"] >= ticks(clip.start)) & (table["start"] < ticks(clip.end))
    return in_order(table[inside & ~muted])
