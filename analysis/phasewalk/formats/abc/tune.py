"""A tune as its text has it. Lengths are in quarter notes."""

from dataclasses import dataclass, field
from fractions import Fraction

from phasewalk.music.spelling import LETTERS


class TuneError(Exception):
    """What is wrong with one tune, as a sentence that ends with the fix."""


@dataclass(frozen=True)
class Key:
    sharps: int = 0
    #: As music21 spells it, or empty for a signature that names no key.
    tonic: str = ""
    mode: str = "major"
    #: Letters that the field alters besides the signature's, with their semitones.
    extra: tuple[tuple[str, int], ...] = ()

    def alter(self, letter: str) -> int:
        return dict(self.extra).get(letter, (self.sharps + 6 - LETTERS.index(letter)) // 7)


@dataclass(frozen=True)
class Setting:
    """What the fields so far have said."""

    key: Key = Key()
    #: None for free metre.
    metre: tuple[int, int] | None = None
    unit: Fraction = Fraction(1, 2)
    clef: str = ""
    #: Octaves, from a clef such as treble-8 and from `octave=`.
    clef_octave: int = 0
    octave: int = 0
    #: Semitones, from `transpose=` and from `%%MIDI transpose`.
    transpose: int = 0
    midi_transpose: int = 0
    #: How far an accidental reaches in its bar: "pitch", "octave" or "not".
    propagation: str = "pitch"
    name: str = ""
    on_drum_channel: bool = False


@dataclass
class Tone:
    letter: str
    octave: int
    alter: int
    #: To the next note, and from the one before.
    tied: bool = False
    held: bool = False


@dataclass
class Event:
    """A note, a chord or, with no tones, a rest."""

    tones: list[Tone]
    #: Before any tuplet is applied.
    length: Fraction
    setting: Setting
    grace: bool = False
    hidden: bool = False
    #: So many notes in the time of so many.
    tuplet: tuple[int, int] | None = None
    tuplet_edge: str = ""
    #: A space or a line break comes before it.
    apart: bool = False
    starts_line: bool = False
    decorations: list[str] = field(default_factory=list)
    #: Chord symbols and annotations.
    texts: list[str] = field(default_factory=list)
    #: Quarter notes a minute.
    tempo: float | None = None
    slurs_opened: int = 0
    slurs_closed: int = 0
    #: For each verse, the syllable and its place in its word.
    lyrics: dict[int, tuple[str, str]] = field(default_factory=dict)

    @property
    def beats(self) -> Fraction:
        if self.grace:
            return Fraction()
        return self.length * self.tuplet[1] / self.tuplet[0] if self.tuplet else self.length


@dataclass
class Bar:
    #: More than one where `&` lays voices over each other.
    layers: list[list[Event]] = field(default_factory=lambda: [[]])
    opens: bool = False
    #: How often the passage that ends here is played, or 0.
    times: int = 0
    #: The passes of the ending that starts here, and of the one that it lies under.
    starts_ending: tuple[int, ...] = ()
    ending: tuple[int, ...] = ()
    #: The closing bar line: "", "double", "final" or "none".
    line: str = ""
    #: The part that starts here.
    label: str = ""
    #: The decorations and annotations of its closing bar line.
    closing: list[str] = field(default_factory=list)
    #: The bars of the multi-bar rest that starts here.
    rests: int = 0

    @property
    def beats(self) -> Fraction:
        return max(sum((event.beats for event in layer), Fraction()) for layer in self.layers)

    @property
    def setting(self) -> Setting:
        return next(event.setting for layer in self.layers for event in layer)


@dataclass
class Tune:
    #: The bars of each voice.
    voices: list[list[Bar]]
    title: str
    composer: str
    #: The header's `P:` field.
    order: str
