"""Keys."""

from typing import NamedTuple

from phasewalk.music.scales import MODES
from phasewalk.music.spelling import fifths_near, fifths_of, name_at

CLASS_NAMES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")


class Key(NamedTuple):
    """
    >>> Key(9, "minor").name, Key(9, "minor").classes, Key(9, "minor").relative_major
    ('A minor', (9, 11, 0, 2, 4, 5, 7), 0)
    """

    #: A pitch class: 0 is C.
    tonic: int
    #: "major", "minor", or a church mode such as "dorian".
    mode: str

    @property
    def plain(self) -> "Key":
        """The major or minor key with the same tonic and third."""
        return Key(self.tonic, "major" if 4 in MODES[self.mode] else "minor")

    @property
    def name(self) -> str:
        return self.spelt(None)

    def spelt(self, signature: int | None) -> str:
        """Its name in a score that has this many sharps, or with a minus, flats.

        >>> Key(1, "major").spelt(7), Key(1, "major").spelt(None), Key(3, "minor").spelt(None)
        ('C# major', 'Db major', 'Eb minor')
        """
        return f"{name_at(self.fifths(signature))} {self.mode}"

    def fifths(self, signature: int | None) -> int:
        """The same tonic, in fifths above C."""
        own = fifths_near(
            self.relative_major, (signature or 0) + (-0.1 if self.mode == "minor" else 0.1)
        )
        return fifths_near(self.tonic, own + 2)

    @property
    def classes(self) -> tuple[int, ...]:
        """The pitch classes of its signature, from the tonic up."""
        return tuple((self.tonic + step) % 12 for step in MODES[self.mode])

    @property
    def relative_major(self) -> int:
        """The tonic of the major key with the same signature."""
        return next(n for n in range(12) if {*Key(n, "major").classes} == {*self.classes})

    def semitones_to(self, other: "Key") -> int:
        """The transposition, from -6 to 5, that gives this key the other's signature."""
        return (other.relative_major - self.relative_major + 6) % 12 - 6


C_MAJOR = Key(0, "major")
#: The 12 major keys from C, and then the 12 minor ones.
KEYS = tuple(Key(tonic, mode) for mode in ("major", "minor") for tonic in range(12))


def named(name: str) -> Key:
    """The key that `Key.spelt` gave this name."""
    tonic, mode = name.split()
    return Key(7 * fifths_of(tonic) % 12, mode)


def signature_for(name: str) -> int:
    """
    >>> [signature_for(name) for name in ("C# major", "E dorian", "Bb minor")]
    [7, 2, -5]
    """
    return fifths_near(named(name).relative_major, fifths_of(name.split()[0]) - 2)
