"""Pedal points: a bass that stays on the tonic or the dominant while other chords pass over it."""

from itertools import pairwise

import numpy as np

from phasewalk.features.events import run_starts
from phasewalk.features.evidence import NO_BASS
from phasewalk.music.key import named
from phasewalk.music.table import BEAT, EARLY, Floats, Ints, Table, Ticks, ticks
from phasewalk.report.harmonies import Entry
from phasewalk.report.subject import Subject

#: A pedal lasts this many bars at least, and sounds for this share of their time.
LEAST_BARS, HELD = 2.5, 0.75
#: In semitones above the bass: notes that together belong to no chord of which it is a member.
FOREIGN = ({11, 2}, {11, 5}, {1, 5}, {1, 10}, {6, 9}, {6, 2}, {2, 5, 8})
#: They count from this share of the longest one's time in the beat, as passing notes seldom do.
SOUNDS = 0.6
#: The dominant and diminished sevenths of the bass, which count however briefly they are broken.
SEVENTHS = ({7, 11, 2, 5}, {11, 2, 5, 8})
DEGREE_NAMES = {0: "tonic", 7: "dominant"}


def pedals(subject: Subject, keys: list[Entry]) -> list[Entry]:
    beats, ruler = subject.progression.beats, subject.ruler
    bars = ruler.index(beats.edges[:-1])
    shortest = LEAST_BARS * np.diff(ruler.bars.lines)[ruler.bars.index(beats.edges[:-1])]
    basses = np.where(beats.basses < NO_BASS, beats.basses % 12, -1)
    key_starts = np.array([ticks(key["start"]) for key in keys])
    onsets, edges, found = subject.pitched["start"].copy(), beats.edges.tolist(), []
    for first, stop in pairwise([*run_starts(basses).tolist(), len(basses)]):
        bass, start, end = int(basses[first]), edges[first], edges[stop]
        if bass < 0 or end - start < shortest[first]:
            continue
        key = keys[max(int(key_starts.searchsorted((start + end) // 2, "right")) - 1, 0)]["key"]
        degree = DEGREE_NAMES.get((bass - named(key).tonic) % 12)
        notes = subject.pitched[slice(*onsets.searchsorted([start - EARLY, end]))]
        if (
            degree
            and _time_held(notes, beats.basses[first:stop], end) >= HELD * (end - start)
            and any(_is_foreign(beat, bass) for beat in beats.sounding[first:stop])
        ):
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


def _time_held(notes: Table, pitches: Ints, end: Ticks) -> Ticks:
    """For how long any of these pitches sounds."""
    own = notes[np.isin(notes["pitch"], pitches)]
    reach = np.minimum(np.maximum.accumulate(own["end"]), np.append(own["start"], end)[1:])
    return int((reach - own["start"]).sum())


def _is_foreign(sounding: Floats, bass: int) -> bool:
    """Of one beat."""
    above = np.roll(sounding, -bass).tolist()
    heard = {step for step in range(1, 12) if above[step]}
    long = {step for step in heard if above[step] >= SOUNDS * max(above[1:])}
    is_seventh = len(heard) >= 3 and 11 in heard and any(heard <= each for each in SEVENTHS)
    return is_seventh or any(each <= long for each in FOREIGN)
