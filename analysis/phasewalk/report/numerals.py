"""Roman numerals, written as music21 reads them."""

from phasewalk.music.chord import Chord
from phasewalk.music.key import Key

#: By semitones above the tonic. In minor, a raised sixth or seventh is told by its chord's case.
DEGREES = {
    "major": ("I", "bII", "II", "bIII", "III", "IV", "#IV", "V", "bVI", "VI", "bVII", "VII"),
    "minor": ("I", "bII", "II", "III", "#III", "IV", "#IV", "V", "VI", "#VI", "VII", "#VII"),
}
#: Each quality's mark in a numeral, and its name.
QUALITY_NAMES = {
    "": ("", "major triad"),
    "m": ("", "minor triad"),
    "dim": ("o", "diminished triad"),
    "aug": ("+", "augmented triad"),
    "7": ("", "dominant seventh chord"),
    "m7": ("", "minor seventh chord"),
    "maj7": ("M", "major seventh chord"),
    "m7b5": ("ø", "half-diminished seventh chord"),
    "dim7": ("o", "diminished seventh chord"),
}
#: By the number of notes, and then by which of them is in the bass.
FIGURES = {3: ("", "6", "64"), 4: ("7", "65", "43", "42")}


def numeral_of(chord: Chord, bass: int, key: Key) -> str:
    """
    >>> numeral_of(Chord(7, "7"), 47, Key(0, "major"))
    'V65'
    """
    classes = chord.classes
    inversion = classes.index(bass % 12) if bass % 12 in classes else 0
    return _degree(chord, key) + QUALITY_NAMES[chord.quality][0] + FIGURES[len(classes)][inversion]


def kind_of(chord: Chord) -> str:
    return QUALITY_NAMES[chord.quality][1]


def _degree(chord: Chord, key: Key) -> str:
    steps, degrees = (chord.root - key.tonic) % 12, DEGREES[key.mode]
    degree, (root, third, fifth, *_) = degrees[steps], chord.classes
    is_minor = (third - root) % 12 == 3
    if degree.startswith("b") and (fifth - root) % 12 == 6:
        # A diminished chord leads upwards, so its root is a sharp.
        degree = "#" + degrees[steps - 1]
    if key.mode == "minor" and steps >= 8 and is_minor:
        degree = degree[1:] if degree.startswith("#") else "b" + degree
    return degree.lower() if is_minor else degree
