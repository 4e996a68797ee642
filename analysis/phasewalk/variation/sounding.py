"""How many notes of each pitch class sound at each moment of a scene, while a take is being made.

Notes are summed as they are added. So what it costs to hear a passage's context does not grow with
the number of tracks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phasewalk.features.events import run_starts
from phasewalk.features.harmony import CLASHES
from phasewalk.music.table import BEAT, Floats, Ints, Table, Ticks

#: The scene is kept in blocks of this many ticks, so that a passage reads only those near it.
BLOCK = 32 * BEAT


@dataclass(frozen=True)
class Sounding:
    #: The ticks at which any count changes, in order.
    times: Ints
    #: By how much each pitch class's count changes then. Shape (times, 12).
    changes: Floats

    def clash_ticks(self, starts: Ints, ends: Ints) -> Floats:
        """For how long each pitch class would clash, if held for each span. Shape (spans, 12)."""
        if len(self.times) == 0:
            return np.zeros((len(starts), 12))
        rates, totals = self._clashes
        edges = np.concatenate([starts, ends]).clip(min=self.times[0])
        index = self.times.searchsorted(edges, "right") - 1
        so_far = totals[index] + rates[index] * (edges - self.times[index])[:, None]
        return np.asarray(so_far[len(starts) :] - so_far[: len(starts)])

    @cached_property
    def _clashes(self) -> tuple[Floats, Floats]:
        """From each time: how many notes each class clashes with, and the ticks of that so far."""
        rates = self.changes.cumsum(axis=0) @ CLASHES
        totals = np.zeros_like(rates)
        totals[1:] = (rates[:-1] * np.diff(self.times)[:, None]).cumsum(axis=0)
        return rates, totals


SILENCE = Sounding(np.zeros(0, np.int64), np.zeros((0, 12)))


def summed(parts: Sequence[Sounding]) -> Sounding:
    times = np.concatenate([part.times for part in (SILENCE, *parts)])
    if len(times) == 0:
        return SILENCE
    order = np.argsort(times, kind="stable")
    firsts = run_starts(times[order])
    changes = np.add.reduceat(np.concatenate([part.changes for part in parts])[order], firsts)
    left = changes.any(axis=1)
    return Sounding(times[order][firsts][left], changes[left])


class SceneSounding:
    def __init__(self, blocks: dict[int, Sounding] | None = None) -> None:
        self._blocks = dict(blocks or {})

    def copy(self) -> "SceneSounding":
        return SceneSounding(self._blocks)

    def add(self, notes: Table, offsets: Ints, count: int = 1) -> None:
        """Add a clip's notes at each of its offsets in the scene. A count of -1 removes them."""
        starts, ends = ((notes[edge] + offsets[:, None]).ravel() for edge in ("start", "end"))
        classes = np.tile(notes["pitch"] % 12, len(offsets))
        # A row for each block that each note sounds in.
        spans = (ends - 1) // BLOCK - starts // BLOCK + 1
        note = np.repeat(np.arange(len(starts)), spans)
        block = (
            starts[note] // BLOCK + np.arange(len(note)) - np.repeat(spans.cumsum() - spans, spans)
        )
        order = np.argsort(block, kind="stable")
        for rows in np.split(order, run_starts(block[order])[1:]) if len(order) else ():
            number, inside = int(block[rows[0]]), note[rows]
            times = np.concatenate([starts[inside], ends[inside]])
            struck = count * np.eye(12)[classes[inside]]
            added = Sounding(
                times.clip(number * BLOCK, (number + 1) * BLOCK), np.concatenate([struck, -struck])
            )
            self._blocks[number] = summed([self._blocks.get(number, SILENCE), added])

    def during(self, start: Ticks, end: Ticks, offsets: Ints) -> Sounding:
        """On a clip's own timeline: all that sounds with this stretch, each time that it plays."""
        return summed(
            [
                Sounding(block.times - offset, block.changes)
                for offset in offsets.tolist()
                for number in range((start + offset) // BLOCK, (end + offset) // BLOCK + 1)
                if (block := self._blocks.get(number))
            ]
        )
