"""Where a clip is cut into passages, and how boldly each is varied."""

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

    @property
    def place(self) -> tuple[float, float]:
        """Where it starts and ends in its scope, from 0 to 1."""
        start, end = self.scope
        return (self.start - start) / (end - start), (self.end - start) / (end - start)

    def outer_bars(self, clip: ClipAnalysis) -> list[int]:
        """The indexes of its first bar and its last."""
        return list(clip.grid.bars.index(np.array([self.start, self.end - 1])).tolist())


def in_cadences(clip: ClipAnalysis, notes: Table, settings: Settings) -> np.ndarray:
    """Which notes sound on a cadence, or just before it."""
    times = sorted(ticks(beat) - early for beat in settings.read(CADENCES) for early in (0, 1))
    held = np.searchsorted(times, notes["end"]) > np.searchsorted(times, notes["start"])
    return np.asarray(held & clip.is_pitched)


def stretches_of(
    clip: ClipAnalysis, period: Ticks, method: Method, settings: Settings
) -> list[Stretch]:
    """A clip is cut at its scopes and, if it develops, every `period` ticks."""
    free, found = free_notes(clip, settings), list[Stretch]()
    # A cadence may go with its line to another octave, so there it is only an anchor.
    if not (settings[REGISTER] or "new harmony" in method.departures):
        open_notes = free & ~in_cadences(clip, clip.heard, settings)
        free = open_notes if open_notes.any() else free
    develops = method.is_in_auto or method.name == "chimaera"
    seams = _seams(clip, period) if period and develops else []
    notes, scopes = clip.heard[free], scopes_of(clip, settings)
    for start, end in [(clip.start, clip.end)] if scopes is None else scopes:
        edges = [start, *(seam for seam in seams if start < seam < end), end]
        cuts = notes["start"].searchsorted([start, *(n - EARLY for n in edges[1:-1]), end])
        for lap, (edge, cut) in enumerate(zip(pairwise(edges), pairwise(cuts), strict=True)):
            whole = Stretch(notes[slice(*cut)], *edge, (start, end), _boldness(lap, len(edges) - 1))
            found += _halved(whole, clip)
    return found


def _seams(clip: ClipAnalysis, period: Ticks) -> list[Ticks]:
    """Between the laps of a loop. In a long take, a short loop's laps are joined into phrases."""
    lines = clip.grid.bars.lines
    if len(lines) > 2 * PHRASE_BARS:
        period *= max(int(lines[PHRASE_BARS] - lines[0]) // period, 1)
    seams = range(clip.start + period, clip.end, period)
    skipped = len(seams) // MOST_LAPS
    return list(seams[skipped :: skipped + 1])


def _boldness(lap: int, laps: int) -> float | None:
    if laps == 1:
        return None
    # The last lap ends a phrase, however many there are.
    place = lap | 1 if lap == laps - 1 else lap
    return sum(more for n, more in enumerate(BOLDNESS) if place >> n & 1)


def _halved(whole: Stretch, clip: ClipAnalysis) -> list[Stretch]:
    """At bar lines where it has any, until it is small enough. Silence is left out."""
    notes, (first, last) = whole.notes, whole.outer_bars(clip)
    if not len(notes):
        return []
    if last - first < MOST_BARS and len(notes) <= MOST_NOTES:
        return [whole]
    if last > first:
        # The first part has a power of two of bars.
        seam = int(clip.grid.bars.lines[first + 2 ** ((last - first).bit_length() - 1)])
        middle = int(notes["start"].searchsorted(seam - EARLY))
    else:
        middle = len(notes) // 2
        seam = min(max(int(notes["start"][middle]), whole.start), whole.end)
    before = whole._replace(notes=notes[:middle], end=max(seam, whole.start + 1))
    after = whole._replace(notes=notes[middle:], start=min(seam, whole.end - 1))
    return _halved(before, clip) + _halved(after, clip)
