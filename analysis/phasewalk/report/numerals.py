"""Chords in words: Roman numerals as music21 reads them, and chord symbols."""

from typing import NamedTuple

from phasewalk.music.chord import Chord
from phasewalk.music.key import Key
from phasewalk.music.spelling import fifths_near, name_at

#: By semitones above the tonic. In minor, a raised sixth or seventh is told by its chord's case.
DEGREES = {
    "major": ("I", "bII", "II", "bIII", "III", "IV", "#IV", "V", "bVI", "VI", "bVII", "VII"),
    "minor": ("I", "bII", "II", "III", "#III", "IV", "#IV", "V", "VI", "#VI", "VII", "#VII"),
}
#: The same degrees, as fifths above the tonic.
FIFTHS = (0, -5, 2, -3, 4, -1, 6, 1, -4, 3, -2, 5)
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
    "sus4": ("[no3][add4]", "suspended fourth chord"),
    "sus2": ("[no3][add2]", "suspended second chord"),
}
#: By the number of notes, and then by which of them is in the bass.
FIGURES = {3: ("", "6", "64"), 4: ("7", "65", "43", "42")}
#: By kind: the numeral, the name, and the semitones from the tonic up to the root.
AUGMENTED_SIXTHS = {
    "Ger": ("Ger65", "German", 6),
    "Fr": ("Fr43", "French", 2),
    "It": ("It6", "Italian", 6),
}


class Sonority(NamedTuple):
    """A chord as it is played. Every number is a pitch class."""

    chord: Chord
    bass: int
    sounding: frozenset[int]
    #: "Cad" for a cadential six-four on the dominant's root, or a key of `AUGMENTED_SIXTHS`.
    special: str = ""
    #: The root of the chord that it is applied to.
    goal: int | None = None
    #: The notes of that chord, if it comes next.
    reached: frozenset[int] = frozenset()


class Label(NamedTuple):
    numeral: str
    #: Such as "major triad".
    chord: str
    root: int
    #: Such as "Am7/G".
    symbol: str


def label_of(now: Sonority, key: Key, tonic: int) -> Label:
    """`tonic` is how the key is spelt, in fifths from C.

    >>> label_of(Sonority(Chord(2, "7"), 6, frozenset(), goal=7), Key(0, "major"), 0)
    Label(numeral='V65/V', chord='dominant seventh chord', root=2, symbol='D7/F#')
    """
    chord = now.chord
    if now.special in AUGMENTED_SIXTHS:
        numeral, name, steps = AUGMENTED_SIXTHS[now.special]
        goal = (chord.root - steps) % 12
        bass = name_at(tonic + FIFTHS[(goal - key.tonic) % 12] + FIFTHS[8])
        symbol = bass + ("7b5" if name == "French" else "7")
        numeral += _of(goal, key, now.reached)
        return Label(numeral, f"{name} augmented sixth chord", chord.root, symbol)
    if now.special:
        triad = _triad_on((chord.root + 5) % 12, key, now.sounding)
        numeral = "i64" if triad.quality else "I64"
        numeral += "" if triad.root == key.tonic else f"/{_degree(triad, key)}"
        symbol = _symbol(triad, now.bass, key, tonic)
        return Label(numeral, "cadential six-four", chord.root, symbol)
    mark, name = QUALITY_NAMES[chord.quality]
    classes = chord.classes
    inversion = classes.index(now.bass) if now.bass in classes and "sus" not in chord.quality else 0
    degree, of = _degree(chord, key), ""
    if now.goal is not None:
        degree = "V" if (now.goal - chord.root) % 12 == 5 else "vii"
        of = _of(now.goal, key, now.reached)
    numeral = degree + mark + FIGURES[len(classes)][inversion] + of
    return Label(numeral, name, chord.root, _symbol(chord, now.bass, key, tonic))


def _of(goal: int, key: Key, reached: frozenset[int]) -> str:
    """Such as "/ii", and nothing for the tonic."""
    return "" if goal == key.tonic else f"/{_degree(_triad_on(goal, key, reached), key)}"


def _triad_on(root: int, key: Key, sounding: frozenset[int]) -> Chord:
    """Its third is the one that sounds, or else the key's own."""
    own = {*key.classes, (key.tonic - 1) % 12} if key.mode == "minor" else {*key.classes}
    minor, major = (root + 3) % 12, (root + 4) % 12
    thirds = (sounding & {minor, major}) or own
    return Chord(root, "m" if minor in thirds and major not in thirds else "")


def _degree(chord: Chord, key: Key) -> str:
    steps, family = (chord.root - key.tonic) % 12, key.plain.mode
    degree, is_minor = DEGREES[family][steps], (chord.root + 3) % 12 in chord.classes
    if _is_sharpened(chord, key):
        degree = "#" + DEGREES[family][steps - 1]
    if family == "minor" and steps >= 8 and is_minor:
        degree = degree[1:] if degree.startswith("#") else "b" + degree
    return degree.lower() if is_minor else degree


def _is_sharpened(chord: Chord, key: Key) -> bool:
    """A diminished chord leads upwards, so its root is a sharp and not a flat."""
    degree = DEGREES[key.plain.mode][(chord.root - key.tonic) % 12]
    return degree.startswith("b") and chord.quality in ("dim", "m7b5", "dim7")


def _symbol(chord: Chord, bass: int, key: Key, tonic: int) -> str:
    root = tonic + FIFTHS[(chord.root - key.tonic) % 12] + (12 if _is_sharpened(chord, key) else 0)
    if bass == chord.root or bass not in chord.classes:
        return name_at(root) + chord.quality
    # A chord's notes lie sharp of its root if it is major, and flat if it is diminished.
    centre = root + {"dim": -3, "m7b5": -3, "dim7": -5, "aug": 4}.get(chord.quality, 1)
    return f"{name_at(root)}{chord.quality}/{name_at(fifths_near(bass, centre))}"
