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
#: By the degree that tells them apart: the numeral, the name, and the root's degree.
AUGMENTED_SIXTHS = {3: ("Ger65", "German", 6), 2: ("Fr43", "French", 2), 0: ("It6", "Italian", 6)}


class Sonority(NamedTuple):
    """A chord as it is played. Every number is a pitch class."""

    chord: Chord
    bass: int
    sounding: frozenset[int]


class Label(NamedTuple):
    numeral: str
    #: Such as "major triad".
    chord: str
    root: int
    #: Such as "Am7/G".
    symbol: str


def label_of(now: Sonority, after: Sonority | None, key: Key, tonic: int) -> Label:
    """`after` has the next root, and `tonic` is how the key is spelt, in fifths from C.

    >>> d7, g = Sonority(Chord(2, "7"), 6, frozenset()), Sonority(Chord(7, ""), 7, frozenset())
    >>> label_of(d7, g, Key(0, "major"), 0)
    Label(numeral='V65/V', chord='dominant seventh chord', root=2, symbol='D7/F#')
    """
    chord, bass = now.chord, (now.bass - key.tonic) % 12
    degrees = {(each - key.tonic) % 12 for each in now.sounding}
    if bass == 8 and {0, 6} <= degrees and after and (after.bass - key.tonic) % 12 == 7:
        numeral, name, root = next(v for degree, v in AUGMENTED_SIXTHS.items() if degree in degrees)
        symbol = name_at(tonic + FIFTHS[8]) + ("7b5" if name == "French" else "7")
        return Label(numeral, f"{name} augmented sixth chord", (key.tonic + root) % 12, symbol)
    if is_cadential_six_four(now, key):
        triad = Chord(key.tonic, "" if 4 in degrees else "m")
        numeral = _degree(triad, key) + "64"
        return Label(
            numeral, "cadential six-four", chord.root, _symbol(triad, now.bass, key, tonic)
        )
    mark, name = QUALITY_NAMES[chord.quality]
    classes = chord.classes
    inversion = classes.index(now.bass) if now.bass in classes and "sus" not in chord.quality else 0
    degree, of = _applied(chord, after, key) or (_degree(chord, key), "")
    numeral = degree + mark + FIGURES[len(classes)][inversion] + of
    return Label(numeral, name, chord.root, _symbol(chord, now.bass, key, tonic))


def is_cadential_six_four(now: Sonority, key: Key) -> bool:
    """The dominant, with the tonic triad's notes in place of its own third and fifth."""
    degrees = {(each - key.tonic) % 12 for each in now.sounding}
    is_dominant = now.chord.root == now.bass == (key.tonic + 7) % 12
    return is_dominant and 0 in degrees and bool(degrees & {3, 4}) and 11 not in degrees


def _applied(chord: Chord, after: Sonority | None, key: Key) -> tuple[str, str] | None:
    """Such as ("V", "/ii"), for a chromatic chord that leads to one of the key's own triads."""
    own = {*key.classes, (key.tonic - 1) % 12} if key.mode == "minor" else {*key.classes}
    is_dominant = chord.quality in ("", "7")
    if own.issuperset(chord.classes) or not (
        is_dominant or chord.quality in ("dim", "m7b5", "dim7")
    ):
        return None
    goal = (chord.root + (5 if is_dominant else 1)) % 12
    is_reached = (after is not None and after.chord.root == goal) or goal == (key.tonic + 7) % 12
    if goal == key.tonic or not (is_reached and {goal, (goal + 7) % 12} <= {*key.classes}):
        return None
    triad = Chord(goal, "" if (goal + 4) % 12 in own else "m")
    return "V" if is_dominant else "vii", f"/{_degree(triad, key)}"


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
