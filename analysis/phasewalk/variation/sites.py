"""The places in a passage where a figure can go, and which of them should change alike."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from phasewalk.music.events import run_starts
from phasewalk.music.table import BEAT
from phasewalk.variation.passage import Passage
from phasewalk.variation.rhythm import anchors, slots_of, tied_to

#: Figures stay this close to their event's start or end.
FIGURE_SPAN = 4 * BEAT


@dataclass(frozen=True)
class Spot:
    """A slot near an event."""

    time: int
    weight: float
    accent: float
    bar: int


@dataclass(frozen=True)
class Site:
    """An event, with the room round it."""

    notes: range
    #: Earlier notes that last until it.
    tied: list[int]
    #: Free slots after it, and shortly before it in its bar.
    after: list[Spot]
    before: list[Spot]
    #: When the next event begins.
    limit: int
    accent: float
    anchored: bool
    #: The harmony stands on one of its notes.
    grounds: bool
    bar: int


def sites_of(passage: Passage) -> list[Site]:
    slots, bars, step = passage.derive(slots_of), passage.bars, passage.grid.step
    spots = [
        Spot(*values)
        for values in zip(
            slots.times.tolist(),
            slots.weights.tolist(),
            slots.accents.tolist(),
            bars.index(slots.lines).tolist(),
            strict=True,
        )
    ]
    firsts = [*run_starts(passage.event).tolist(), len(passage.notes)]
    lines, onsets = passage.lines.tolist(), [*passage.onsets.tolist(), passage.end]
    since = np.searchsorted(slots.lines, passage.lines, side="right").tolist()
    until = np.searchsorted(slots.lines, [*lines, passage.end]).tolist()
    tied: dict[int, list[int]] = {}
    for index, event in enumerate(passage.derive(tied_to).tolist()):
        tied.setdefault(event, []).append(index)
    anchored, bar = passage.derive(anchors).tolist(), bars.index(passage.lines).tolist()
    grounding, ends = passage.grounding.tolist(), passage.notes["end"].tolist()

    sites = []
    for event, line in enumerate(lines):
        onset, limit = onsets[event : event + 2]
        ending = max(ends[firsts[event] : firsts[event + 1]])
        after = [
            spot
            for spot in spots[since[event] : until[event + 1]]
            if onset + step // 2 < spot.time < min(limit - step // 2, ending + FIGURE_SPAN)
            and (spot.time <= onset + FIGURE_SPAN or spot.time >= ending - FIGURE_SPAN)
        ]
        before = [
            spot
            for spot in spots[
                max(since[event - 1] if event else 0, until[event] - 4) : until[event]
            ]
            if spot.bar == bar[event] and line - spot.time <= 2 * BEAT
        ]
        accent = spots[since[event] - 1].accent if since[event] else 1.0
        notes = range(firsts[event], firsts[event + 1])
        sites.append(
            Site(
                notes,
                tied.get(event, []),
                after,
                before,
                limit,
                accent,
                anchored[event],
                any(grounding[notes.start : notes.stop]),
                bar[event],
            )
        )
    return sites


def groupings_of(passage: Passage) -> tuple[list[int], list[int]]:
    """Two ways to share figures: among bars of the same rhythm, or only among the same bars."""
    places = passage.bars.phase(passage.lines)
    bar = passage.bars.index(passage.lines).tolist()
    content: dict[int, list[tuple[int, int]]] = {}
    for index, pitch in enumerate(passage.notes["pitch"].tolist()):
        event = passage.event[index]
        content.setdefault(bar[event], []).append((places[event], pitch))
    same_bar = dict(zip(content, _numbered([frozenset(c) for c in content.values()]), strict=True))
    rhythm = list(zip(places.tolist(), passage.gaps.tolist(), strict=True))
    return _numbered(rhythm), _numbered(
        [(same_bar[b], p) for b, p in zip(bar, places.tolist(), strict=True)]
    )


def _numbered(keys: Sequence[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys]
