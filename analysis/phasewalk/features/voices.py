"""Voices within a clip: the highest and lowest note of each event, and the top line."""

import numpy as np

from phasewalk.features.events import event_numbers, run_starts
from phasewalk.music.table import BEAT, Ints, Mask, Table, during

#: In a texture, a top note this many semitones below another nearby belongs to the accompaniment.
TUNE_REACH = 9
NEARBY = 2 * BEAT
#: A clip in which a smaller share of the notes than this overlap is one voice.
MOST_OVERLAPS = 0.1
#: Top notes are judged this many at a time, or memory would grow with the square of the notes.
BLOCK = 256


def skyline(notes: Table) -> Table:
    """The highest note of each event. `notes` must be in order."""
    return _outermost(notes, -notes["pitch"])


def bass_line(notes: Table) -> Table:
    """The lowest note of each event. `notes` must be in order."""
    return _outermost(notes, notes["pitch"])


def is_one_voice(notes: Table) -> bool:
    held_over = np.maximum.accumulate(notes["end"])[:-1] - notes["start"][1:] > BEAT // 4
    together = np.diff(event_numbers(notes["start"])) == 0
    return bool(np.count_nonzero(held_over | together) <= MOST_OVERLAPS * len(notes))


def top_line(notes: Table) -> Table:
    """All of a single voice, or the tune of a texture: its skyline less what fills the rests."""
    tops = skyline(notes)
    if is_one_voice(notes):
        return tops
    hidden = [_hidden(notes, tops[n : n + BLOCK]) for n in range(0, len(tops), BLOCK)]
    return tops[~np.concatenate(hidden)]


def _outermost(notes: Table, ranks: Ints) -> Table:
    events = event_numbers(notes["start"])
    return notes[np.lexsort((ranks, events))[run_starts(events)]]


def _hidden(notes: Table, tops: Table) -> Mask:
    """Which of these top notes lie under a held note, or far below one nearby."""
    starts, pitches = tops["start"][:, None], tops["pitch"][:, None]
    notes = during(notes, int(starts.min()) - NEARBY, int(starts.max()) + NEARBY + 1)
    higher_by = notes["pitch"] - pitches
    covered = (higher_by > 0) & (notes["start"] < starts) & (notes["end"] > starts + BEAT // 6)
    out_of_reach = (higher_by > TUNE_REACH) & (np.abs(notes["start"] - starts) <= NEARBY)
    return np.asarray((covered | out_of_reach).any(axis=1))
