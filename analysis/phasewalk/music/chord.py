"""Chords."""

from typing import NamedTuple

#: Each quality's semitones above the root, by the suffix that its symbol has.
QUALITIES: dict[str, tuple[int, ...]] = {
    "": (0, 4, 7),
    "m": (0, 3, 7),
    "dim": (0, 3, 6),
    "aug": (0, 4, 8),
    "7": (0, 4, 7, 10),
    "m7": (0, 3, 7, 10),
    "maj7": (0, 4, 7, 11),
    "m7b5": (0, 3, 6, 10),
    "dim7": (0, 3, 6, 9),
    "sus4": (0, 5, 7),
    "sus2": (0, 2, 7),
}


class Chord(NamedTuple):
    """
    >>> Chord(9, "m7").classes
    (9, 0, 4, 7)
    """

    #: A pitch class: 0 is C.
    root: int
    #: A key of `QUALITIES`.
    quality: str

    @property
    def classes(self) -> tuple[int, ...]:
        return tuple((self.root + step) % 12 for step in QUALITIES[self.quality])


#: Each quality in turn, on each root from C.
CHORDS = tuple(Chord(root, quality) for quality in QUALITIES for root in range(12))
