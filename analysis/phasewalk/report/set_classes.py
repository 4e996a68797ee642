"""Forte's set classes, by music21's names."""

from collections import Counter
from functools import cache

import numpy as np

from phasewalk.features.events import event_numbers
from phasewalk.music.table import BEAT, Table

#: A legato note that laps over an attack by no more than this does not sound in it.
LAP = BEAT // 16


def set_classes(notes: Table) -> dict[str, int]:
    """Of what sounds at each attack, where that is three classes or more: the eight commonest."""
    events = event_numbers(notes["start"])
    times = notes["start"][np.searchsorted(events, np.arange(events[-1] + 1), side="right") - 1]
    masks = np.zeros(len(times), np.int64)
    for pitch_class in range(12):
        own = notes[notes["pitch"] % 12 == pitch_class]
        ends = np.sort(np.maximum(own["end"] - LAP, own["start"] + 1))
        held = np.searchsorted(own["start"], times, "right") > np.searchsorted(ends, times, "right")
        masks |= held.astype(np.int64) << pitch_class
    counts: Counter[str] = Counter()
    for mask, count in Counter(masks.tolist()).items():
        if mask.bit_count() >= 3:
            counts[_forte(min((mask | mask << 12) >> n & 4095 for n in range(12)))] += count
    return dict(counts.most_common(8))


@cache
def _forte(mask: int) -> str:
    from music21 import chord

    return str(chord.Chord([n for n in range(12) if mask >> n & 1]).forteClass)
