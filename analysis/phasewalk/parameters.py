"""Parameters, each declared once. Validation, help, the device and the docs follow from this."""

import difflib
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

from phasewalk.errors import PhasewalkError
from phasewalk.music.clip import MAX_BEATS
from phasewalk.music.form import EXAMPLE, NAMED_FORMS, read_form, section_name
from phasewalk.music.pads import Kind, pads_named, read_kit
from phasewalk.music.scales import read_scale
from phasewalk.music.symbols import Symbol, SymbolError, read_progression
from phasewalk.music.table import Mask

T = TypeVar("T")
Value = str | int | float | bool | None
LONGEST_TEXT = 200
#: In the order in which a band misses them most.
ADDED_ROLES = ("bass", "chords", "drums", "melody")


@dataclass(frozen=True)
class Parameter(ABC, Generic[T]):
    name: str
    default: T
    #: One sentence for musicians.
    help: str

    @property
    @abstractmethod
    def allowed(self) -> str:
        """The legal values, in words."""

    @abstractmethod
    def convert(self, text: str) -> T:
        """The value that the text names. Raises ValueError if there is none."""

    def parse(self, value: object) -> T:
        # From Python, a list stands for its items with commas between.
        text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        try:
            return self.convert(text.strip())
        except (ValueError, OverflowError):
            raise PhasewalkError(
                f"{self.name} cannot be {str(value)[:60]!r}. Use {self.allowed}."
            ) from None


@dataclass(frozen=True)
class Number(Parameter[float]):
    low: float
    high: float

    @property
    def allowed(self) -> str:
        return f"a number from {self.low:g} to {self.high:g}"

    def convert(self, text: str) -> float:
        if not self.low <= float(text) <= self.high:
            raise ValueError(text)
        # Thousandths are all that a device sends, and every way in must agree.
        return round(float(text), 3) + 0.0


@dataclass(frozen=True)
class Integer(Parameter[int]):
    low: int
    high: int

    @property
    def allowed(self) -> str:
        return f"a whole number from {self.low} to {self.high}"

    def convert(self, text: str) -> int:
        number = float(text)
        if not (self.low <= number <= self.high and number.is_integer()):
            raise ValueError(text)
        return int(number)


@dataclass(frozen=True)
class Choice(Parameter[str]):
    choices: tuple[str, ...]

    @property
    def allowed(self) -> str:
        return f"{', '.join(self.choices[:-1])} or {self.choices[-1]}"

    def convert(self, text: str) -> str:
        return self.choices[self.choices.index(text.lower())]


@dataclass(frozen=True)
class Flag(Parameter[bool]):
    @property
    def allowed(self) -> str:
        return "yes or no"

    def convert(self, text: str) -> bool:
        return bool(("no", "yes", "false", "true", "0", "1", "off", "on").index(text.lower()) % 2)


@dataclass(frozen=True)
class Text(Parameter[str], Generic[T]):
    """A value with a form of its own, such as a list. It is kept as typed, and read when needed."""

    reader: Callable[[str], T]
    form: str
    longest: int = LONGEST_TEXT

    @property
    def allowed(self) -> str:
        return self.form

    def convert(self, text: str) -> str:
        if len(text) > self.longest:
            raise ValueError(text)
        self.reader(text)
        return " ".join(text.split())


@dataclass(frozen=True)
class Settings:
    """A checked value for every parameter."""

    values: Mapping[str, Value]

    def __getitem__(self, parameter: Parameter[T]) -> T:
        return cast(T, self.values[parameter.name])

    def read(self, parameter: Text[T]) -> T:
        return parameter.reader(self[parameter])


def checked(parameters: Iterable[Parameter[Any]], given: Mapping[str, object]) -> Settings:
    """The defaults, overridden by what is given. Values may be text; None is not given."""
    declared = {parameter.name: parameter for parameter in parameters}
    values = {name: cast(Value, parameter.default) for name, parameter in declared.items()}
    for name, value in given.items():
        if name not in declared:
            close = difflib.get_close_matches(name, declared, n=1)
            fix = f"Did you mean {close[0]}?" if close else "Run `phasewalk parameters` for a list."
            raise PhasewalkError(f"There is no parameter called {name[:60]!r}. {fix}")
        if value is not None:
            values[name] = cast(Value, declared[name].parse(value))
    return Settings(values)


def shown(value: Value) -> str:
    """As a user would type it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:g}" if isinstance(value, float) else str(value)


def assignments(lines: Iterable[str]) -> dict[str, str]:
    """Read KEY=VALUE lines."""
    pairs = {}
    for line in lines:
        name, equals, value = line.partition("=")
        if not equals:
            raise PhasewalkError(f"{line[:60]!r} sets nothing. Write it as KEY=VALUE.")
        pairs[name.strip()] = value
    return pairs


def _scale(text: str) -> Mask | None:
    return None if text.lower() == "auto" else read_scale(text)


def _beats(text: str) -> tuple[float, ...]:
    beats = () if text.lower() == "none" else tuple(map(float, text.split(",")))
    if not all(abs(beat) <= MAX_BEATS for beat in beats):
        raise ValueError(text)
    return beats


def bar_range(text: str) -> tuple[int, int]:
    numbers = [int(number) for number in re.split(r"[-\u2013]|\.\.", text, maxsplit=1)]
    # A score prints its pickup as bar 0.
    if not 0 <= numbers[0] <= numbers[-1]:
        raise ValueError(text)
    return numbers[0], numbers[-1]


def _measures(text: str) -> tuple[tuple[int, int], ...]:
    """Each run's first and last bar, in order and with touching runs joined. Empty for all.

    >>> _measures("13-16, 4, 8, 12")
    ((4, 4), (8, 8), (12, 16))
    """
    runs: list[tuple[int, int]] = []
    for first, last in sorted(map(bar_range, _items(text))) if text.lower() != "all" else ():
        if runs and first <= runs[-1][1] + 1:
            runs[-1] = runs[-1][0], max(last, runs[-1][1])
        else:
            runs.append((first, last))
    return tuple(runs)


def _pads(text: str) -> tuple[Kind | int, ...]:
    names = () if text.lower() == "all" else (item.strip().lower() for item in _items(text))
    return tuple(pad for name in names for pad in pads_named(name))


def _sections(text: str) -> tuple[str | int, ...]:
    words = () if text.lower() == "none" else (item.strip() for item in _items(text))
    return tuple(section_name(word) or int(word) for word in words)


def _words(text: str) -> tuple[str, ...]:
    return () if text.lower() == "none" else tuple(filter(None, map(str.strip, _items(text))))


def _added(text: str) -> tuple[str, ...]:
    """
    >>> _added("Bass, lead,chord")
    ('bass', 'melody', 'chords')
    """
    names = {role.removesuffix("s"): role for role in ADDED_ROLES} | {"lead": "melody"}
    words = (word.lower().removesuffix("s") for word in _words(text))
    roles = tuple(dict.fromkeys(names.get(word, "") for word in words))
    if "" in roles or not text.strip(",; "):
        raise ValueError(text)
    return roles


def _chords(text: str) -> list[list[Symbol]]:
    try:
        return [] if text.lower() == "auto" else read_progression(text)
    except SymbolError as error:
        raise PhasewalkError(
            f"{str(error)[:40]!r} is no chord. Write chords like Am, F#m7, Gsus4 or C/E."
        ) from None


def _feel(text: str) -> str | None:
    """Without spaces or signs, so that hip-hop is hiphop."""
    word = "".join(filter(str.isalnum, text.lower()))
    return None if word == "auto" else {"drumandbass": "dnb", "db": "dnb"}.get(word, word)


def _roles(text: str) -> dict[str, str]:
    """
    >>> _roles("Rhodes=chords, Sub 2: Bass")
    {'Rhodes': 'chords', 'Sub 2': 'bass'}
    """
    pairs = (re.fullmatch(r"(.*\S)\s*[=:]\s*(\w+)", word) for word in _words(text))
    roles = {}
    for pair in pairs:
        if not pair or pair[2].lower() not in ROLE.choices[1:]:
            raise ValueError(text)
        roles[pair[1]] = pair[2].lower()
    return roles


def _taste(text: str) -> dict[str, float]:
    """A word stands for tilts that are filled in before the engine runs.

    >>> _taste("drums/ride=0.5, bass/octaves=-0.3"), _taste("mine")
    ({'drums/ride': 0.5, 'bass/octaves': -0.3}, {})
    """
    if text.lower() in ("auto", "none", "mine"):
        return {}
    pairs = [re.fullmatch(r"(\w+/[^=]+)=(-?\d(?:\.\d+)?)", item.strip()) for item in _items(text)]
    if not all(pairs):
        raise ValueError(text)
    return {pair[1]: float(pair[2]) for pair in pairs if pair}


def with_roles_apart(values: Mapping[str, object]) -> dict[str, object]:
    """`role` may be given as NAME=ROLE for single parts, which is kept in `roles`."""
    given, values = values.get(ROLE.name), dict(values)
    if isinstance(given, Mapping):
        given = [f"{name}={role}" for name, role in given.items()]
    words = _words(",".join(map(str, given)) if isinstance(given, list | tuple) else str(given))
    if named := [word for word in words if re.search("[=:]", word)]:
        values[ROLES.name] = ",".join(named)
        values[ROLE.name] = next((word for word in words if word not in named), None)
    return values


def _items(text: str) -> list[str]:
    return re.split(r"[,;]", text.strip(",; "))


AMOUNT = Number("amount", 0.4, "How far the takes stray. At 0 you get the source back.", 0, 1)
TAKES = Integer("takes", 4, "How many different takes to make.", 1, 32)
# Below 2^24 a whole number survives as one of Max's 32-bit floats.
SEED = Integer("seed", 0, "The same seed gives the same takes. Drawn if not given.", 0, 2**24 - 1)
ROLE = Choice(
    "role",
    "auto",
    "What the clip is. Set it if the clip was taken for something else.",
    ("auto", "melody", "bass", "chords", "piano", "drums"),
)
ROLES = Text(
    "roles",
    "none",
    "The roles of single parts, by name or number.",
    _roles,
    "none, or a list like Rhodes=chords,808=bass",
)
KEEP = Text(
    "keep",
    "none",
    "The parts that stay as they are.",
    _words,
    "none, or roles, names and numbers like drums,chords",
)
LOOP = Choice(
    "loop",
    "auto",
    "What a song or a longer take repeats. With auto, not a pickup or empty opening bars.",
    ("auto", "whole"),
)
SCALE = Text(
    "scale",
    "auto",
    "The scale of new notes. With auto, the clip's own.",
    _scale,
    "auto, a name like E minor, pitch classes like C,E,G or 0,4,7, or a sieve like 3@0|4@1",
)
LOCK = Choice(
    "lock",
    "none",
    "Keep the rhythm, or the order of pitches, exactly.",
    ("none", "rhythm", "pitch"),
)
BARS = Integer(
    "bars", 0, "The take's length. A loop repeats and develops. 0 is as the source.", 0, 1024
)
MEASURES = Text(
    "measures",
    "all",
    "The bars that may change.",
    _measures,
    "all, or bars like 17-24 or 4,8,13-16",
)
DENSITY = Number("density", 0.0, "Sparser below 0, busier above.", -1, 1)
REGISTER = Number("register", 0.0, "Lower below 0, higher above, by up to an octave.", -1, 1)
SYNCOPATION = Number("syncopation", 0.0, "Straighter below 0, more offbeat above.", -1, 1)
PADS = Text(
    "pads",
    "all",
    "The only drums that may change.",
    _pads,
    "all, or a list of kick, snare, hats, toms, cymbals, percussion and note numbers",
)
ADD = Text(
    "add",
    "none",
    "The parts to write, as `phasewalk add` does.",
    _added,
    "bass, drums, chords or melody, several of them with commas, or none",
)
CHORDS = Text(
    "chords",
    "auto",
    "A new part's chords, one for each bar. With bar lines, a bar may have several.",
    _chords,
    'auto, or chords like "Am F C G" or "Dm7 G7 | Cmaj7"',
    longest=4000,
)
#: The built-in idioms. Add to the end: a Live Set stores its place in the device's menu.
FEELS = ("House", "Techno", "Trap", "Hip-Hop", "DnB", "Reggaeton", "Funk", "Pop", "Rock", "Ballad")
FEEL = Text(
    "feel",
    "auto",
    "The idiom of new parts, fills and forms. With auto, the tempo and the parts tell it.",
    _feel,
    f"auto, {', '.join(str(_feel(name)) for name in FEELS)} or your own",
)
TEMPO = Integer(
    "tempo", 0, "Beats a minute for parts written with no file. 0 is the feel's.", 0, 300
)
LIKE = Flag("like", False, "The second clip is a take, and the new ones keep its idea.")
TASTE = Text(
    "taste",
    "auto",
    "Which moves are favoured. With auto, those that you keep, but not for takes of files.",
    _taste,
    "auto, none, mine, or moves and their tilts like drums/ride=0.5,bass/octaves=-0.3",
    longest=4000,
)
SONG = Flag("song", False, "Each take is a whole song, as `phasewalk arrange` makes.")
FORM = Text(
    "form",
    "auto",
    "A song's sections, each with its bars. With auto, two to three minutes in the feel's form.",
    read_form,
    f'{", ".join(NAMED_FORMS)}, or sections like "{EXAMPLE}"',
)
FILLS = Number("fills", 0.42, "The share of a song's boundaries that have a fill.", 0, 1)
REDO = Text(
    "redo",
    "none",
    "A song's sections to make again, with the rest unchanged. Name one twice for a third try.",
    _sections,
    "none, or names and numbers from 1, like B or 2,6",
)
RAW = Flag("raw", False, "The method as published: no search, and no constraint but valid notes.")
DRAFTS = Integer(
    "drafts", 20, "How many drafts compete for each take. More is choosier and slower.", 1, 128
)
REACH = Integer(
    "reach", 3, "How many semitones a take may go past the clip's highest or lowest note.", 0, 24
)
HARMONY_PULL = Number(
    "harmony_pull", 0.5, "How strongly new notes are drawn to the chord of their beat.", 0, 4
)
KIT = Text(
    "kit",
    "auto",
    "The pads that drums may add. With auto: General MIDI's on a drum channel, and a Drum Rack's "
    "named pads. own adds none.",
    read_kit,
    "auto, own, gm, or a list like 36:kick,38:snare,46:open hat",
)
COUNTERPOINT = Flag(
    "counterpoint", False, "No new parallel fifths or octaves. A score turns it on by itself."
)
CADENCES = Text(
    "cadences",
    "none",
    "Beats on which the chord and the one before it stay. A score gives its fermatas and its end.",
    _beats,
    "none, or quarter notes from the start, like 7,15",
)
STYLE = Text(
    "style",
    "none",
    "A style to improvise in.",
    str,
    "none, or a name that `phasewalk styles` lists",
)

DIRECTIONS = (DENSITY, REGISTER, SYNCOPATION)
#: Unless they are given, these get their values from what the file says.
FROM_THE_FILE: tuple[Parameter[Any], ...] = (KIT, COUNTERPOINT, CADENCES, LOOP)
COMMON: tuple[Parameter[Any], ...] = (
    AMOUNT,
    *DIRECTIONS,
    TAKES,
    SEED,
    ROLE,
    ROLES,
    KEEP,
    SCALE,
    LOCK,
    BARS,
    MEASURES,
    PADS,
    ADD,
    CHORDS,
    FEEL,
    TEMPO,
    LIKE,
    TASTE,
    SONG,
    FORM,
    FILLS,
    REDO,
    RAW,
    DRAFTS,
    REACH,
    HARMONY_PULL,
    *FROM_THE_FILE,
)
#: These mean nothing to a published method.
MUSICAL_ONLY = (
    *DIRECTIONS,
    LOCK,
    MEASURES,
    PADS,
    ADD,
    CHORDS,
    FEEL,
    TEMPO,
    LIKE,
    TASTE,
    SONG,
    FORM,
    FILLS,
    REDO,
    DRAFTS,
    REACH,
    HARMONY_PULL,
    *FROM_THE_FILE,
)
