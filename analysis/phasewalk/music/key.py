"""Keys."""

from typing import NamedTuple

from phasewalk.music.scales import MODES

CLASS_NAMES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
#: How the tonic is spelt, by its pitch class.
MAJOR_TONICS = ("C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
MINOR_TONICS = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "G#", "A", "Bb", "B")


class Key(NamedTuple):
    """
    >>> Key(9, "minor").name, Key(9, "minor").classes, Key(9, "minor").relative_major
    ('A minor', (9, 11, 0, 2, 4, 5, 7), 0)
    """

    #: A pitch class: 0 is C.
    tonic: int
    #: "major" or "minor".
    mode: str

    @property
    def name(self) -> str:
        tonics = MAJOR_TONICS if self.mode == "major" else MINOR_TONICS
        return f"{tonics[self.tonic]} {self.mode}"

    @property
    def classes(self) -> tuple[int, ...]:
        """The pitch classes of its signature, from the tonic up."""
        return tuple((self.tonic + step) % 12 for step in MODES[self.mode])

    @property
    def relative_major(self) -> int:
        """The tonic of the major key with the same signature."""
        return (self.tonic + (3 if self.mode == "minor" else 0)) % 12

    def semitones_to(self, other: "Key") -> int:
        """The transposition, from -6 to 5, that gives this key the other's signature."""
        return (other.relative_major - self.relative_major + 6) % 12 - 6


C_MAJOR = Key(0, "major")
#: The 12 major keys from C, and then the 12 minor ones.
KEYS = tuple(Key(tonic, mode) for mode in ("major", "minor") for tonic in range(12))
