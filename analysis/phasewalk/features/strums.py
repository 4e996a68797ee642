"""Strums: chords whose notes come one after another, too slowly to count as one attack."""

import numpy as np

from phasewalk.features.events import TOGETHER, event_numbers, run_starts
from phasewalk.music.table import BEAT, Ints, Table

#: Strings follow each other sooner than this: a 32nd note at a slow tempo, or 80 ms at a fast one.
LONGEST_STEP, LONGEST_STEP_SECONDS = BEAT // 8, 0.08
#: From a sixteenth triplet on, notes are a rhythm at any tempo.
RHYTHM = BEAT // 6


def strum_starts(notes: Table, tempo: float) -> Ints:
    """For each note, in order, the start of its strum. Its own, unless the part is strummed."""
    starts: Ints = notes["start"]
    step = min(max(LONGEST_STEP, int(LONGEST_STEP_SECONDS * tempo / 60 * BEAT) + 1), RHYTHM)
    gaps = np.diff(starts)
    if not ((gaps > 0) & (gaps < step)).any():
        return starts
    group = np.append(0, np.cumsum(gaps >= step))
    firsts = run_starts(group)
    sizes = np.diff(firsts, append=len(notes))
    lasts = firsts + sizes - 1
    inner = group[1:] == group[:-1]
    rises, falls = (
        np.bincount(group[1:], inner & (way * np.diff(notes["pitch"]) > 0), len(firsts))
        for way in (1, -1)
    )
    rings = np.minimum.reduceat(notes["end"], firsts) > starts[lasts]
    is_chord = (sizes >= 3) & rings & (np.maximum(rises, falls) == sizes - 1)
    is_wide = is_chord & (starts[lasts] - starts[firsts] > TOGETHER)
    events = event_numbers(starts)
    in_chords = is_chord[group] | (np.bincount(events)[events] >= 3)
    # A pianist's one rolled chord does not make the part a strummed one.
    if in_chords.mean() < 0.6 or 4 * is_wide.sum() < is_chord.sum():
        return starts
    return np.where(is_wide[group], starts[firsts][group], starts)
