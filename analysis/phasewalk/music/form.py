"""A song's form, as a user writes it."""

import difflib
import re

from msgspec import Struct

from phasewalk.errors import PhasewalkError

KINDS = ("intro", "build", "breakdown", "outro")
ALIASES = {
    "verse": "A",
    "drop": "A",
    "chorus": "B",
    "bridge": "C",
    "break": "breakdown",
    "prechorus": "build",
}
EXAMPLE = "intro:8 A:16 build:8 B:16 breakdown:8 A:16 outro:8"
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


def read_form(text: str) -> tuple[tuple[str, int], ...]:
    """Each section's name and bars. Empty for auto.

    >>> read_form("Intro: 4, verse:16 b:8")
    (('intro', 4), ('A', 16), ('B', 8))
    """
    words = re.findall(r"[^\s,;]+", re.sub(r"\s*:\s*", ":", text))
    if [word.lower() for word in words] == ["auto"]:
        return ()
    form = tuple(map(_section, words))
    if not form or sum(bars for _, bars in form) > MOST_BARS:
        raise PhasewalkError(f'A form has 1 to {MOST_BARS:,} bars. Write it like "{EXAMPLE}".')
    return form


def section_name(word: str) -> str | None:
    if re.fullmatch("[A-Za-z]", word):
        return word.upper()
    return word.lower() if word.lower() in KINDS else ALIASES.get(word.lower())


def _section(word: str) -> tuple[str, int]:
    letters = (re.findall(r"[^\W\d_]+", word) or [""])[0]
    digits = (re.findall(":([0-9]+)", word) or re.findall("[0-9]+", word) or [""])[0]
    name, bars = section_name(letters), int(digits[:6] or 8)
    if name and word == f"{letters}:{digits}" and digits and 0 < bars <= MOST_SECTION_BARS:
        return name, bars
    close = difflib.get_close_matches(letters.lower(), [*KINDS, *ALIASES], n=1, cutoff=0.5)
    right = f"{name or (close or ['A'])[0]}:{min(max(bars, 1), MOST_SECTION_BARS)}"
    raise PhasewalkError(
        f"The form cannot have {word[:30]!r}. Write {right}. A section is a letter, "
        f"{', '.join(KINDS)}, verse or chorus, with a colon and up to {MOST_SECTION_BARS} bars."
    )
