"""Voices within one clip: the tune, the notes that ground the harmony, and what lies between."""

import numpy as np

from phasewalk.music.events import run_starts
from phasewalk.music.table import BEAT, Ints, Mask, Table, during

#: A top note further than this below the highest note nearby belongs to the accompaniment.
TUNE_REACH = 9
NEARBY = 2 * BEAT
#: Top notes are judged this many at a time, or memory would grow with the square of the notes.
BLOCK = 256


def tops(notes: Table, groups: Ints, among: Mask) -> Ints:
    """The index of the highest note of each group, among the chosen notes."""
    chosen = np.flatnonzero(among)
    order = chosen[np.lexsort((-notes["pitch"][chosen], groups[chosen]))]
    return order[run_starts(groups[order])]


def tune(notes: Table, events: Ints) -> Ints:
    """The top voice of a keyboard texture. Unlike a skyline, it skips what fills its rests."""
    top = tops(notes, events, np.ones(len(notes), dtype=bool))
    hidden = [_hidden(notes, notes[top[n : n + BLOCK]]) for n in range(0, len(top), BLOCK)]
    found: Ints = top[~np.concatenate(hidden)] if hidden else top
    return found


def _hidden(notes: Table, tops: Table) -> Mask:
    """Which of these top notes lie under a held note, or far below one nearby."""
    starts, pitches = tops["start"][:, None], tops["pitch"][:, None]
    notes = during(notes, int(starts.min()) - NEARBY, int(starts.max()) + NEARBY + 1)
    higher_by = notes["pitch"] - pitches
    covered = (higher_by > 0) & (notes["start"] < starts) & (notes["end"] > starts + BEAT // 6)
    out_of_reach = (higher_by > TUNE_REACH) & (np.abs(notes["start"] - starts) <= NEARBY)
    return np.asarray((covered | out_of_reach).any(axis=1))


def lowest_of(notes: Table, groups: Ints) -> Mask:
    """The first strike of the lowest pitch in each group."""
    order = np.lexsort((notes["start"], notes["pitch"], groups))
    lowest = np.zeros(len(notes), dtype=bool)
    lowest[order[run_starts(groups[order])]] = True
    return lowest
