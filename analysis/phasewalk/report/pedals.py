"""Pedal points: a bass that stays on the tonic or the dominant while other chords pass over it."""

from itertools import pairwise

import numpy as np

from phasewalk.features.events import run_starts
from phasewalk.features.evidence import NO_BASS
from phasewalk.music.key import named
from phasewalk.music.table import BEAT, Floats, Mask, ticks
from phasewalk.report.harmonies import Entry
from phasewalk.report.subject import Subject

#: A pedal lasts this many bars at least, and sounds for this share of their time.
LEAST_BARS, HELD = 2.5, 0.75
#: A pitch class counts from this share of the longest one's time in the beat.
SOUNDS = 0.6
#: In semitones above the bass: notes that together belong to no chord of which it is a member.
FOREIGN = ((11, 2), (11, 5), (1, 5), (1, 10), (6, 9), (6, 2), (2, 5, 8))
DEGREE_NAMES = {0: "tonic", 7: "dominant"}


def pedals(subject: Subject, keys: list[Entry]) -> list[Entry]:
    beats, ruler = subject.progression.beats, subject.ruler
    bars = ruler.index(beats.edges[:-1])
    basses = np.where(beats.basses < NO_BASS, beats.basses % 12, -1)
    key_starts = np.array([ticks(key["start"]) for key in keys])
    found = []
    for first, stop in pairwise([*run_starts(basses).tolist(), len(basses)]):
        bass, (start, end) = int(basses[first]), beats.edges[[first, stop]].tolist()
        if bass < 0 or end - start < LEAST_BARS * _bar_length(subject, start):
            continue
        sounding = beats.sounding[first:stop]
        held = np.minimum(sounding[:, bass], np.diff(beats.edges[first : stop + 1])).sum()
        key = keys[max(int(key_starts.searchsorted((start + end) // 2, "right")) - 1, 0)]["key"]
        degree = DEGREE_NAMES.get((bass - named(key).tonic) % 12)
        if degree and held >= HELD * (end - start) and _is_foreign(sounding, bass).any():
            found.append(
                {
                    "pedal": degree,
                    "key": key,
                    "pitch": int(beats.basses[first]),
                    "first_bar": ruler.numbers[bars[first]],
                    "last_bar": ruler.numbers[bars[stop - 1]],
                    "start": start / BEAT,
                    "end": end / BEAT,
                }
            )
    return found


def _bar_length(subject: Subject, time: int) -> int:
    bars = subject.ruler.bars
    bar = bars.index(np.array([time]))[0]
    return int(bars.lines[bar + 1] - bars.lines[bar])


def _is_foreign(sounding: Floats, bass: int) -> Mask:
    above = np.roll(sounding, -bass, axis=1)
    above[:, 0] = 0
    sounds = (above > 0) & (above >= SOUNDS * above.max(axis=1, keepdims=True))
    return np.asarray(np.any([sounds[:, steps].all(axis=1) for steps in FOREIGN], axis=0))
