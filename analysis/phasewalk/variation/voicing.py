"""New voicings of the same chords: the bass stays, and the upper notes change octave or voice."""

from itertools import combinations

import numpy as np

from phasewalk.music.events import run_starts
from phasewalk.music.table import Floats, Ints, Table, with_column
from phasewalk.variation.passage import Passage

Chord = tuple[int, ...]
#: Seconds and thirds turn to mud below this C.
MUD_LINE = 48
#: Larger stacks are clusters, whose voicings are too many to list.
LARGEST_CHORD = 8


def chords_of(passage: Passage) -> list[tuple[Ints, Chord]]:
    """Each event's notes from the lowest up, and their pitches."""
    pitches = passage.notes["pitch"]
    events = np.split(np.arange(len(pitches)), run_starts(passage.event)[1:])
    stacks = [notes[np.argsort(pitches[notes], kind="stable")] for notes in events]
    return [(stack, tuple(pitches[stack].tolist())) for stack in stacks]


def heights(passage: Passage) -> Floats:
    """The mean pitch of each event."""
    return np.array([sum(chord) / len(chord) for _, chord in passage.derive(chords_of)])


def revoiced(passage: Passage, wanted: Floats) -> list[Table]:
    """For each row of heights, give each chord the voicing whose mean pitch is nearest.

    A chord that is struck again keeps the voicing that it got the first time.
    """
    options, pitches = passage.derive(_voicings), np.tile(passage.notes["pitch"], (len(wanted), 1))
    chosen: dict[Chord, Ints] = {}
    for (stack, chord), height in zip(passage.derive(chords_of), wanted.T, strict=True):
        if chord not in chosen:
            misses = np.abs(options[chord].mean(axis=1) - height[:, None])
            chosen[chord] = options[chord][misses.argmin(axis=1)]
        pitches[:, stack] = chosen[chord]
    return with_column(passage.notes, "pitch", pitches)


def _voicings(passage: Passage) -> dict[Chord, Ints]:
    allowed = np.flatnonzero(passage.palette.allowed).tolist()
    chords = {chord for _, chord in passage.derive(chords_of)}
    return {chord: np.array([chord, *_alternatives(chord, allowed)]) for chord in chords}


def _alternatives(chord: Chord, allowed: list[int]) -> list[Chord]:
    """The chord with one or two upper notes moved, with all its classes and no new rubs."""
    if not 2 <= len(chord) <= LARGEST_CHORD:
        return []
    classes = {pitch % 12 for pitch in chord}
    free = [p for p in allowed if p > chord[0] and p % 12 in classes and p not in chord]
    found = []
    for count in (1, 2):
        for voices in combinations(range(1, len(chord)), count):
            for pitches in combinations(free, count):
                voicing = list(chord)
                for voice, pitch in zip(voices, pitches, strict=True):
                    voicing[voice] = pitch
                if (
                    max(abs(new - old) for new, old in zip(voicing, chord, strict=True)) <= 12
                    and {pitch % 12 for pitch in voicing} == classes
                    and _rubs(voicing) <= _rubs(list(chord))
                ):
                    found.append(tuple(voicing))
    return found


def _rubs(pitches: list[int]) -> int:
    return sum(
        high - low in (1, 13) or (high - low <= 4 and low < MUD_LINE)
        for low, high in combinations(sorted(pitches), 2)
    )
