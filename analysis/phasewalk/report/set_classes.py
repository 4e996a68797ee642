"""Forte's set classes, by music21's names."""

from collections import Counter
from functools import cache

import numpy as np

from phasewalk.features.events import event_numbers
from phasewalk.music.table import BEAT, Table

#: A legato note that laps over an attack by no more than this does not sound in it.
LAP = BEAT // 16
#: In two-part counterpoint, two pitch classes sound at this share of the attacks at least.
TWO_PARTS = 0.3


def set_classes(notes: Table) -> dict[str, int]:
    """Of what sounds at each attack, where that is three classes or more: the eight commonest."""
    counts: Counter[str] = Counter()
    for mask, count in Counter(_sounding(notes)).items():
        if mask.bit_count() >= 3:
            counts[_forte(min((mask | mask << 12) >> n & 4095 for n in range(12)))] += count
    return dict(counts.most_common(8))


def is_in_two_parts(notes: Table) -> bool:
    """Whether two pitch classes sound at enough attacks for the lines to imply chords."""
    # A single line that is played legato has two notes at most of its attacks, but briefly.
    masks = _sounding(notes, 3 * LAP)
    return sum(mask.bit_count() >= 2 for mask in masks) >= TWO_PARTS * len(masks)


def _sounding(notes: Table, lap: int = LAP) -> list[int]:
    """For each attack, a bit for each pitch class that sounds."""
    events = event_numbers(notes["start"])
    times = notes["start"][np.searchsorted(events, np.arange(events[-1] + 1), side="right") - 1]
    masks = np.zeros(len(times), np.int64)
    for pitch_class in range(12):
        own = notes[notes["pitch"] % 12 == pitch_class]
        ends = np.sort(np.maximum(own["end"] - lap, own["start"] + 1))
        held = np.searchsorted(own["start"], times, "right") > np.searchsorted(ends, times, "right")
        masks |= held.astype(np.int64) << pitch_class
    return list(masks.tolist())


@cache
def _forte(mask: int) -> str:
    from music21 import chord

    return str(chord.Chord([n for n in range(12) if mask >> n & 1]).forteClass)
