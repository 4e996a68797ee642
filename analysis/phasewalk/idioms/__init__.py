"""Idioms: for each feel, a file of figures for every role. docs/idioms.md has the format."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from phasewalk.errors import PhasewalkError
from phasewalk.idioms.figures import fault_in
from phasewalk.music.pads import Kind
from phasewalk.music.symbols import read_progression

#: Each drum's General MIDI pad, and its kind.
DRUMS: dict[str, tuple[int, Kind]] = {
    "kick": (36, "kick"),
    "snare": (38, "snare"),
    "clap": (39, "snare"),
    "rim": (37, "snare"),
    "hat": (42, "hat"),
    "pedal": (44, "hat"),
    "open": (46, "open hat"),
    "ride": (51, "ride"),
    "crash": (49, "cymbal"),
    "high_tom": (50, "tom"),
    "mid_tom": (47, "tom"),
    "low_tom": (43, "tom"),
    "shaker": (70, "percussion"),
    "tambourine": (54, "percussion"),
    "cowbell": (56, "percussion"),
    "conga": (63, "percussion"),
    "tumba": (64, "percussion"),
    "timbale": (65, "percussion"),
}
DRUM_SIGNS, BASS_SIGNS, CHORD_SIGNS = "Xxort", "ROFLTSDWQXArofltsdwqxa", "XxoUuSsb12345"
MELODY_SIGNS, DEGREES = "0123456789", "B1345679C"

Figures = Annotated[dict[str, str], Meta(min_length=1, max_length=200)]
#: A figure for each of some drums.
Lanes = Annotated[dict[str, str], Meta(min_length=1)]
Beats = Annotated[dict[str, Lanes], Meta(min_length=1, max_length=200)]


class _Table(Struct, frozen=True, forbid_unknown_fields=True, eq=False):
    pass


class Drums(_Table, frozen=True):
    grooves: Beats
    tops: Beats
    fills: Beats
    extras: dict[str, Lanes] = field(default_factory=dict)
    follows: bool = False
    crash: bool = False


class Bass(_Table, frozen=True):
    figures: Figures
    endings: Figures
    links: dict[str, str] = field(default_factory=dict)
    lowest: Annotated[int, Meta(ge=12, le=60)] = 28
    follows: tuple[Literal["kick", "chords"], ...] = ()
    sustain: Annotated[int, Meta(ge=1, le=64)] = 4


class Chords(_Table, frozen=True):
    figures: Figures
    voicings: Figures
    stacks: dict[str, str] = field(default_factory=dict)
    follows: bool = False
    sustain: Annotated[int, Meta(ge=1, le=64)] = 16


class Melody(_Table, frozen=True):
    calls: Figures
    answers: Figures
    scale: Literal["diatonic", "pentatonic"] = "diatonic"
    form: Literal["song", "riff"] = "song"


class Idiom(_Table, frozen=True):
    tempo: tuple[Annotated[float, Meta(ge=10, le=999)], Annotated[float, Meta(ge=10, le=999)]]
    progressions: Annotated[tuple[str, ...], Meta(min_length=1)]
    drums: Drums
    bass: Bass
    chords: Chords
    melody: Melody
    swing: Annotated[float, Meta(ge=50, le=75)] = 50
    half_tempo: bool = False
    #: The form of its songs.
    song: Literal["club", "song", "beat"] = "song"


Idioms = Mapping[str, Idiom]


@cache
def _own_tables() -> dict[str, dict[str, Any]]:
    found = (file for file in files(__name__).iterdir() if file.name.endswith(".toml"))
    return {
        file.name.removesuffix(".toml"): tomllib.loads(file.read_text(encoding="utf-8"))
        for file in sorted(found, key=lambda file: file.name)
    }


@cache
def own_idioms() -> dict[str, Idiom]:
    return {
        name: msgspec.convert(_filled_in(table), Idiom) for name, table in _own_tables().items()
    }


def _filled_in(table: dict[str, Any]) -> dict[str, Any]:
    """With `like`, it has one of Phasewalk's own idioms under it, table by table."""
    table = dict(table)
    if not (like := str(table.pop("like", "")).lower()):
        return table
    if like not in _own_tables():
        raise PhasewalkError(f"like cannot be {like[:40]!r}. Use {', '.join(_own_tables())}.")
    for key, base in _filled_in(_own_tables()[like]).items():
        own = table.setdefault(key, base)
        table[key] = base | own if isinstance(base, dict) and isinstance(own, dict) else own
    return table


def read_idiom(text: str) -> Idiom:
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise PhasewalkError(f"{error}. Mend it as TOML.") from None
    except ValueError:
        raise PhasewalkError("A number has too many digits. Shorten it.") from None
    try:
        idiom = msgspec.convert(_filled_in(table), Idiom)
    except msgspec.ValidationError as error:
        problem = re.sub(r"`\$\.?", "`", str(error)).replace("Object missing", "It lacks the")
        problem = problem.replace("Object", "It")
        fix = 'Add it, or like = "pop" at the top' if "lacks" in problem else "Mend or remove it"
        raise PhasewalkError(f"{problem}. {fix}.") from None
    if fault := next(faults_in(idiom), None):
        raise PhasewalkError(f"{fault}.")
    return idiom


def faults_in(idiom: Idiom) -> Iterator[str]:
    drums, melody = idiom.drums, idiom.melody
    tables: dict[str, tuple[Mapping[str, str], str]] = {
        "bass.figures": (idiom.bass.figures, BASS_SIGNS),
        "bass.endings": (idiom.bass.endings, BASS_SIGNS),
        "bass.links": (idiom.bass.links, BASS_SIGNS),
        "chords.figures": (idiom.chords.figures, CHORD_SIGNS),
        "melody.calls": (melody.calls, MELODY_SIGNS),
        "melody.answers": (melody.answers, MELODY_SIGNS),
    }
    for table in ("grooves", "tops", "extras", "fills"):
        for name, lanes in getattr(drums, table).items():
            tables[f"drums.{table}.{name}"] = lanes, DRUM_SIGNS
            for drum in lanes.keys() - DRUMS.keys():
                yield f"drums.{table}.{name}: There is no drum {drum!r}. Use {', '.join(DRUMS)}"
    for table, (figures, signs) in tables.items():
        for name, text in figures.items():
            is_rest = table.startswith("drums") and not text.strip(". |")
            if (fault := fault_in("x" + text[1:] if is_rest else text, signs)) is not None:
                yield f"{table}.{name}: {fault}"
    for name, text in (idiom.chords.voicings | idiom.chords.stacks).items():
        if not {*text.split()} - {"B"} or not {*text.split()} <= {*DEGREES}:
            yield f"The voicing {name!r} cannot be {text[:40]!r}. Give degrees, as in 1 3 5 7"
    for text in idiom.progressions:
        try:
            read_progression(text)
        except ValueError:
            yield f"The progression {text[:60]!r} cannot be read. Write it like Am F C G"
