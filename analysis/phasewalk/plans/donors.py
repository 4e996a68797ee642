"""A second clip's notes on the steps of a passage."""

from itertools import pairwise

import numpy as np

from phasewalk.compose.tones import Tone, Tones
from phasewalk.features.listening import ClipAnalysis, SceneAnalysis
from phasewalk.features.steps import Steps
from phasewalk.music.table import EARLY, Ints, Mask, tick_notes
from phasewalk.plans.timing import places_of


def semitones_to_join(
    donor: ClipAnalysis, theirs: SceneAnalysis, clip: ClipAnalysis, ours: SceneAnalysis
) -> int:
    """What puts a second clip in the key and register of the first."""
    if not (clip.is_pitched and donor.is_pitched):
        return 0
    by = theirs.key.key.semitones_to(ours.key.key)
    apart = clip.heard["pitch"].mean() - donor.heard["pitch"].mean()
    return int(by + 12 * round((apart - by) / 12))


def donated(
    donor: ClipAnalysis, lines: Ints, first: int, steps: Steps, is_open: Mask, by: int | None
) -> Tones:
    """Its bars go round beside those between the clip's bar `lines`, from bar `first`.

    They move `by` semitones and to the nearest open steps or, with None, come as they are.
    """
    free, tones = np.flatnonzero(is_open), dict[tuple[float, int], Tone]()
    if not len(free):
        return []
    their_lines = donor.grid.bars.lines
    starts = donor.heard["start"] if by is None else donor.grid.snap(donor.heard["start"])
    for bar, (line, end) in enumerate(pairwise(lines[first:][: len(steps.cells) + 1].tolist())):
        theirs = (first + bar) % (len(their_lines) - 1)
        some = slice(*starts.searchsorted(their_lines[theirs : theirs + 2] - EARLY))
        rows, times = tick_notes(donor.heard[some]), starts[some] - their_lines[theirs]
        start, stop = steps.firsts[bar : bar + 2].tolist()
        rate = (stop - start) / (end - line)
        if by is None:
            places = places_of(steps, times + line).clip(min=0)
        else:
            # Of two steps that are as near, it takes the earlier.
            places = free[np.abs(start + rate * times[:, None] - 0.01 - free).argmin(axis=1)]
        for row, time, step in zip(rows, times.tolist(), places.tolist(), strict=True):
            is_near = abs(start + rate * time - step) < steps.cells[bar]
            if time < end - line and is_near and is_open[min(int(step), len(steps) - 1)]:
                pitch = min(max(row.pitch + (by or 0), 0), 127)
                length = rate * (row.end - row.start)
                tone = Tone(step, pitch, length, row.velocity, row.origin, row.parent)
                tones.setdefault((step, pitch), tone)
    return sorted(tones.values())
