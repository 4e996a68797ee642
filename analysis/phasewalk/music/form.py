"""A song's form, as a user writes it."""

import difflib
import re
from typing import NamedTuple

from msgspec import Struct

from phasewalk.errors import PhasewalkError

KINDS = ("intro", "verse", "build", "drop", "chorus", "bridge", "breakdown", "outro")
ALIASES = {
    "break": "breakdown",
    "prechorus": "build",
    "buildup": "build",
    "hook": "chorus",
    "refrain": "chorus",
}
#: The sections in which the whole loop plays as it is.
LOOP_SECTIONS = ("A", "drop", "chorus")
#: The forms that have names. Add to the end: a Live Set stores its place in the device's menu.
NAMED_FORMS = ("auto", "club", "song", "beat")
EXAMPLE = "intro:8(drums) verse:16(-lead,-kick) build:8 drop:16"
MOST_BARS, MOST_SECTION_BARS = 1024, 128


class Section(Struct, frozen=True):
    """One section of a song."""

    #: One of `KINDS`, or a capital letter.
    name: str
    #: From 1.
    first_bar: int
    bars: int
    #: In beats, from the song's start.
    start: float
    length: float


class Entry(NamedTuple):
    """A section as it is asked for."""

    name: str
    bars: int
    #: The parts or pads that alone play, and those that are left out.
    only: tuple[str, ...] = ()
    without: tuple[str, ...] = ()


Form = tuple[Entry, ...]


def is_contrast(name: str) -> bool:
    """Whether a section has chords and a tune of its own."""
    return name == "bridge" or (name.isupper() and name != "A")


def read_form(text: str) -> Form | str:
    """Its sections, or one of `NAMED_FORMS`.

    >>> [tuple(entry) for entry in read_form("Intro: 4 (drums), b:8(-Lead, -kick)")]
    [('intro', 4, ('drums',), ()), ('B', 8, (), ('lead', 'kick'))]
    """
    if text.strip().lower() in NAMED_FORMS:
        return text.strip().lower()
    if ":" not in text and (close := difflib.get_close_matches(text.lower(), NAMED_FORMS, 1, 0.75)):
        raise PhasewalkError(f"There is no form called {text.strip()!r}. Write {close[0]}.")
    text = re.sub(r"\s*([:(])\s*", r"\1", text)
    form = tuple(map(_entry, re.findall(r"[^\s,;(]*\([^()]*\)?|[^\s,;]+", text)))
    if not form or sum(entry.bars for entry in form) > MOST_BARS:
        raise PhasewalkError(f'A form has 1 to {MOST_BARS:,} bars. Write it like "{EXAMPLE}".')
    return form


def section_name(word: str) -> str | None:
    if re.fullmatch("[A-Za-z]", word):
        return word.upper()
    word = word.lower().replace("-", "")
    return word if word in KINDS else ALIASES.get(word)


def _entry(text: str) -> Entry:
    word, opened, cast = text.partition("(")
    letters, _, digits = word.partition(":")
    name = section_name(letters)
    if not (name and re.fullmatch("[0-9]{1,6}", digits) and 0 < int(digits) <= MOST_SECTION_BARS):
        raise PhasewalkError(
            f"The form cannot have {text[:30]!r}. Write {_corrected(word)}. A section is a letter, "
            f"{', '.join(KINDS[:-1])} or outro, with a colon and up to {MOST_SECTION_BARS} bars."
        )
    # A word processor turns a minus into a dash.
    cast = re.sub("[\u2010-\u2015\u2212]", "-", cast.lower())
    items = [item.strip() for item in re.split(r"[,;]|\s(?=-)", cast.removesuffix(")"))]
    items = [item for item in items if item.strip("+- ")]
    if opened and not (cast.endswith(")") and items):
        raise PhasewalkError(
            f"The form cannot have {text[:30]!r}. Put the parts in brackets, as in {word}(-lead)."
        )
    only = tuple(item.lstrip("+ ") for item in items if item[0] != "-")
    without = tuple(item.lstrip("- ") for item in items if item[0] == "-")
    return Entry(name, int(digits), only, without)


def _corrected(word: str) -> str:
    """
    >>> [_corrected(word) for word in ("vers", "B16", "drop2:999")]
    ['verse:8', 'B:16', 'drop:128']
    """
    letters = (re.findall(r"[^\W\d_]+(?:-[^\W\d_]+)?", word) or [""])[0]
    digits = (re.findall(":0*([0-9]+)", word) or re.findall("[0-9]+", word) or ["8"])[0]
    close = difflib.get_close_matches(letters.lower(), [*KINDS, *ALIASES], n=1, cutoff=0.5)
    name = section_name(letters) or (close[0] if close else "A")
    return f"{name}:{min(max(int(digits[:6]), 1), MOST_SECTION_BARS)}"
