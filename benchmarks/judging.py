"""Measures of finished takes, and the controls that they must tell from music."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from phasewalk.music.events import skyline
from phasewalk.music.table import playing, with_column
from phasewalk.variation.lines import reshaped
from phasewalk.variation.measures import Gauge, batch_of
from phasewalk.variation.method import TUNEFUL, Method, Move
from phasewalk.variation.reading import read


@dataclass(frozen=True)
class Judged:
    change: float
    copy: float
    motion: float
    harmony: float
    leap: float

    @property
    def passes(self):
        """Related to the source, yet neither a copy nor noise."""
        return (
            self.copy <= 0.92
            and self.motion >= 0.45
            and self.harmony >= 0.8
            and 0.75 <= self.leap <= 1.33
        )


def gauge_for(clip):
    reading = read(clip)
    return Gauge(reading.heard, reading.grid, reading.grid.bars.lines, reading.role == "drums")


def judge(gauge, notes):
    found = gauge.measure(batch_of([notes]))
    change = found.change[0]
    return Judged(
        change, gauge.copy(notes, change), found.motion[0], found.harmony[0], found.leap[0]
    )


def new_classes(gauge, take, source):
    """For each changed note: is its class neither its origin's nor one that the source has then?"""
    part = take.parts[0]
    batch = batch_of([playing(part.clip)])
    own, found = gauge.notes, []
    for start, pitch, *_, index in batch.notes[gauge.mismatch(batch)[1] > 0].tolist():
        sounding = own["pitch"][(own["start"] <= start) & (own["end"] > start)]
        old = {*(sounding % 12).tolist(), source.notes[part.origins[index].index].pitch % 12}
        found.append(pitch % 12 not in old)
    return found


def touch(take, source):
    """The shares of notes that kept their pitch and onset but not their length, or velocity."""
    part = take.parts[0]
    pairs = [(n, source.notes[o.index]) for n, o in zip(part.clip.notes, part.origins, strict=True)]
    same = [(a, b) for a, b in pairs if (a.pitch, a.start) == (b.pitch, b.start)]
    return [
        sum(getattr(a, f) != getattr(b, f) for a, b in same) / len(pairs)
        for f in ("duration", "velocity")
    ]


def with_pitches(notes, pitches):
    return with_column(notes, "pitch", pitches)[0]


def sieved_noise(gauge, rng):
    own = gauge.notes["pitch"]
    members = np.array([p for p in range(128) if p % 12 in own % 12])
    noise = rng.normal(own.mean(), max(own.std(), 1), len(own))
    return with_pitches(gauge.notes, members[np.abs(noise[:, None] - members).argmin(axis=1)])


def shuffled(gauge, rng):
    return with_pitches(gauge.notes, rng.permutation(gauge.notes["pitch"]))


def late_notes(gauge, rng):
    notes = gauge.notes.copy()
    notes["start"] += (rng.random(len(notes)) < 0.35) * int(0.6 * gauge.grid.step)
    notes["end"] = np.maximum(notes["end"], notes["start"] + 1)
    return notes


def octave_jumps(gauge, rng):
    jumps = rng.choice([-12, 12], len(gauge.notes)) * (rng.random(len(gauge.notes)) < 0.35)
    return with_pitches(gauge.notes, gauge.notes["pitch"] + jumps)


CONTROLS = {
    "Sieved noise": sieved_noise,
    "Shuffled notes": shuffled,
    "Late notes": late_notes,
    "Octave jumps": octave_jumps,
}


def jitter(passage, strengths, rng):
    def shape(line):
        noise = rng.normal(size=(len(strengths), len(line)))
        return line.pitches + strengths[:, None] * max(line.pitches.std(), 1) * noise

    return reshaped(passage, len(strengths), shape)


#: Gaussian noise through the same sieves, linking, thinning and ranking as a real method.
JITTER = Method("jitter", "", "", (Move(jitter, TUNEFUL),))


def interval_pairs(notes):
    return list(pairwise(np.diff(skyline(notes)).clip(-12, 12).tolist()))


def surprise(notes, others):
    """Bits for each interval given the one before, under counts from other clips."""
    contexts = Counter()
    for (first, _), count in others.items():
        contexts[first] += count
    odds = [(others[pair] + 0.5) / (contexts[pair[0]] + 12.5) for pair in interval_pairs(notes)]
    return -np.mean(np.log2(odds)) if odds else np.nan
