"""Where a clip is cut into passages, and how boldly each is varied."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from phasewalk.compose.context import PHRASE_BARS
from phasewalk.compose.methods import Method
from phasewalk.features.listening import ClipAnalysis
from phasewalk.music.table import EARLY, Table, Ticks, ticks
from phasewalk.parameters import CADENCES, REGISTER, Settings
from phasewalk.plans.sources import free_notes, scopes_of

#: A passage stays this small, so that time grows with the notes. That is 16 bars and a pickup.
MOST_NOTES, MOST_BARS = 300, 17
#: Times the amount: what the second half of every two, four and eight laps of a loop adds.
BOLDNESS = (1.05, 0.45, 0.3)
MOST_LAPS = 16


class Stretch(NamedTuple):
    #: Those that may change.
    notes: Table
    start: Ticks
    end: Ticks
    #: The scope that it is a part of.
    scope: tuple[Ticks, Ticks]
    #: Multiplies the amount. It is None unless this is one lap of a longer take.
    boldness: float | None = None


def in_cadences(clip: ClipAnalysis, notes: Table, settings: Settings) -> np.ndarray:
    """Which notes sound on a cadence, or just before it."""
    times = sorted(ticks(beat) - early for beat in settings.read(CADENCES) for early in (0, 1))
    held = np.searchsorted(times, notes["end"]) > np.searchsorted(times, notes["start"])
    return np.asarray(held & clip.is_pitched)


def stretches_of(
    clip: ClipAnalysis, period: Ticks, method: Method, settings: Settings
) -> list[Stretch]:
    """A clip is cut at its scopes and, if it develops, every `period` ticks."""
    free, lines = free_notes(clip, settings), clip.grid.bars.lines
    # A cadence may go with its line to another octave, so there it is only an anchor.
    if not (settings[REGISTER] or "new harmony" in method.departures):
        open_notes = free & ~in_cadences(clip, clip.heard, settings)
        free = open_notes if open_notes.any() else free
    period *= method.is_in_auto or method.name == "chimaera"
    if period and len(lines) > 2 * PHRASE_BARS:
        period *= max(int(lines[PHRASE_BARS] - lines[0]) // period, 1)
    seams = np.arange(clip.start + period, clip.end, period) if period else lines[:0]
    seams, found = seams[len(seams) // MOST_LAPS :: len(seams) // MOST_LAPS + 1], list[Stretch]()
    notes, scopes = clip.heard[free], scopes_of(clip, settings)
    for start, end in [(clip.start, clip.end)] if scopes is None else scopes:
        edges = [start, *seams[(seams > start) & (seams < end)].tolist(), end]
        cuts = notes["start"].searchsorted([start, *(n - EARLY for n in edges[1:-1]), end])
        for lap, (edge, cut) in enumerate(zip(pairwise(edges), pairwise(cuts), strict=True)):
            # The last lap ends a phrase, however many there are.
            place = lap | (lap == len(edges) - 2)
            boldness = sum(more for n, more in enumerate(BOLDNESS) if place >> n & 1)
            whole = Stretch(
                notes[slice(*cut)], *edge, (start, end), boldness if len(edges) > 2 else None
            )
            found += _halved(whole, clip)
    return found


def _halved(whole: Stretch, clip: ClipAnalysis) -> Iterator[Stretch]:
    """At bar lines, until it is small enough. Silence is left out."""
    notes, bars = whole.notes, clip.grid.bars
    first, last = bars.index(np.array([whole.start, whole.end - 1])).tolist()
    if last - first < MOST_BARS and (len(notes) <= MOST_NOTES or not len(notes)):
        yield from [whole] * bool(len(notes))
    elif len(notes):
        if last > first:
            seam = int(bars.lines[first + (1 << (last - first).bit_length() - 1)])
            middle = int(notes["start"].searchsorted(seam - EARLY))
        else:
            middle = len(notes) // 2
            seam = min(max(int(notes["start"][middle]), whole.start), whole.end)
        yield from _halved(
            whole._replace(notes=notes[:middle], end=max(seam, whole.start + 1)), clip
        )
        yield from _halved(
            whole._replace(notes=notes[middle:], start=min(seam, whole.end - 1)), clip
        )
