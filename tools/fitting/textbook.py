"""Made-up loops of plain chords, since the corpora have few of some qualities and few loops."""

import numpy as np

from phasewalk import api
from phasewalk.music.chord import CHORDS, Chord
from tools.fitting.annotated import Annotated, Label

LOOPS, BEATS = 1500, 16
#: For each mode, the usual chords: the semitones above the tonic, and their qualities.
USUAL = {
    "major": {
        0: ("", "maj7"),
        2: ("m", "m7"),
        4: ("m", "m7"),
        5: ("", "maj7"),
        7: ("", "7"),
        9: ("m", "m7"),
    },
    "minor": {
        0: ("m", "m7"),
        2: ("dim", "m7b5"),
        3: ("", "maj7"),
        5: ("m", "m7"),
        7: ("", "7"),
        8: ("", "maj7"),
        10: ("", "7"),
    },
}


def textbook_loops():
    rng = np.random.default_rng(0)
    return [_loop(rng) for _ in range(LOOPS)]


def _loop(rng):
    length, mode = int(rng.choice([1, 2, 2, 4, 4, 4])), str(rng.choice(list(USUAL)))
    odd, sevenths, inverted = (
        rng.choice(shares) for shares in ([0, 0.2, 1], [0, 0.4, 1], [0, 0.3])
    )
    step, is_broken = min(length, rng.choice([1, 4])), length > 1 and rng.random() < 0.2
    low, has_bass = int(rng.integers(52, 64)), rng.random() < 0.6
    notes, labels = [], []
    for start in range(0, BEATS, length):
        root = int(rng.choice(list(USUAL[mode]))) if start else 0
        chord = Chord(root, USUAL[mode][root][int(rng.random() < sevenths)])
        if rng.random() < odd:
            chord = CHORDS[rng.integers(len(CHORDS))]
        # These have the notes of another chord when they are inverted.
        is_fixed = chord.quality in ("aug", "dim7", "sus2", "sus4")
        inversion = 0 if is_fixed or rng.random() >= inverted else int(rng.choice([1, 1, 2]))
        bass = (
            low - 12 + (chord.classes[inversion] - low) % 12 - 12 * (rng.random() < 0.3) * has_bass
        )
        foot = low if has_bass else bass
        pitches = sorted({bass, *(foot + (each - foot) % 12 for each in chord.classes)})
        if is_broken:
            notes += [
                api.Note(pitches[n % len(pitches)], start + n / 4, 0.25) for n in range(4 * length)
            ]
        else:
            times = range(start, start + length, step)
            notes += [api.Note(pitch, time, int(step)) for time in times for pitch in pitches]
        labels.append(Label(start, start + length, *chord, inversion, None, None))
    piece = api.Piece("", (api.Clip(tuple(notes), BEATS),))
    return Annotated("textbook", "", piece, (0, mode), labels=labels)
