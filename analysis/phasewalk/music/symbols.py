"""Chord symbols, as on a lead sheet."""

import re
from typing import NamedTuple

from phasewalk.music.chord import QUALITIES
from phasewalk.music.spelling import fifths_near, fifths_of, name_at

MOST_BARS = 256
NAME = r"[A-Ga-g][#b]?"
SYMBOL = re.compile(rf"({NAME})(.*?)(?:/({NAME}))?")
SPELLINGS = {"\u266d": "b", "\u266f": "#", "\u0394": "maj", "\u00b0": "dim", "\u00f8": "m7b5"}
SUFFIX = re.compile(
    r"(?P<third>min|mi|m(?!a(?!dd))|-|dim|o|aug|\+)?(?P<major>maj|Maj|MAJ|ma|M)?"
    r"(?P<top>13|11|9|7|6/?9|6|5|4|2)?(?P<rest>(?:sus[24]?|add[b#]?\d+|[b#]\d+|no[35]|alt|7)*)"
)
#: Semitones above the root.
DEGREES = {2: 2, 3: 4, 4: 5, 5: 7, 6: 9, 7: 10, 9: 2, 11: 5, 13: 9}


class SymbolError(ValueError):
    """Its text is the word that is no chord."""


class Symbol(NamedTuple):
    #: Pitch classes.
    root: int
    bass: int
    #: Its semitones above the root, from 0 to 11.
    intervals: frozenset[int]

    @property
    def classes(self) -> list[int]:
        return [(self.root + step) % 12 for step in sorted(self.intervals)]

    @property
    def quality(self) -> str:
        """The nearest of `QUALITIES`."""

        def distance(name: str) -> tuple[int, int]:
            steps = set(QUALITIES[name])
            return len(steps - self.intervals), -len(steps)

        return min(QUALITIES, key=distance)


def name_of_symbol(symbol: Symbol, signature: int) -> str:
    """With its nearest quality, in a key of this many sharps.

    >>> name_of_symbol(read_symbol("C#maj9/F"), -4)
    'Dbmaj7/F'
    """
    root, bass = (name_at(fifths_near(each, signature + 1.5)) for each in symbol[:2])
    return root + symbol.quality + (f"/{bass}" if bass != root else "")


def read_symbol(text: str) -> Symbol:
    """Raises ValueError for anything else.

    >>> [read_symbol(text).classes for text in ("Am7", "Bbmaj9", "G7sus4", "E5")]
    [[9, 0, 4, 7], [10, 0, 2, 5, 9], [7, 0, 2, 5], [4, 11]]
    """
    plain = re.sub(r"[(),]", "", text.translate(str.maketrans(SPELLINGS))).replace("b57", "b5")
    parts = SYMBOL.fullmatch(plain)
    suffix = parts and SUFFIX.fullmatch(parts[2])
    if not (parts and suffix):
        raise SymbolError(text)
    root, bass = (
        7 * fifths_of(name.capitalize()) % 12 for name in (parts[1], parts[3] or parts[1])
    )
    try:
        return Symbol(root, bass, frozenset(_intervals(**suffix.groupdict(""))))
    except KeyError:
        raise SymbolError(text) from None


def _intervals(third: str, major: str, top: str, rest: str) -> set[int]:
    is_diminished, is_augmented = third in ("dim", "o"), third in ("aug", "+")
    steps = {1: 0, 3: 3 if third and not is_augmented else 4, 5: 7 - is_diminished + is_augmented}
    if top in ("7", "9", "11", "13") or re.search(r"(?<!add)7", rest):
        steps[7] = 11 if major else 10 - is_diminished
    added = {"9": (9,), "11": (9, 11), "13": (9, 13), "6": (6,), "69": (6, 9), "2": (9,)}
    steps |= {degree: DEGREES[degree] for degree in added.get(top.replace("/", ""), ())}
    if top == "5" or (top == "11" and steps[3] == 4):
        del steps[3]
    for word, sign, number in re.findall(
        r"(sus|add|no|alt|)([b#]?)(\d*)", rest + "sus" * (top == "4")
    ):
        if word == "sus":
            steps[3] = DEGREES[int(number or 4)]
        elif word == "no":
            steps.pop(int(number), None)
        elif word == "alt":
            steps |= {5: 8, 9: 3}
        elif word or sign:
            steps[int(number)] = DEGREES[int(number)] + (sign == "#") - (sign == "b")
    return set(steps.values())


def read_progression(text: str) -> list[list[Symbol]]:
    """Each bar's chords: one to a bar or, if there are bar lines, as they divide. `%` repeats.

    >>> [len(bar) for bar in read_progression("Am | F G | %")], len(read_progression("Am - F, C"))
    ([1, 2, 2], 3)
    """
    words = re.sub(r":|,\s+|,(?=[A-G])|\s[-\u2013]\s|[-\u2013](?=[A-G])", " ", text)
    written = [bar.split() for bar in words.split("|")] if "|" in words else words.split()
    bars: list[list[Symbol]] = []
    for bar in filter(None, written):
        symbols: list[Symbol] = []
        for word in [bar] if isinstance(bar, str) else bar:
            if word in ("%", "/", ".") and (symbols or bars):
                symbols += symbols[-1:] or bars[-1]
            else:
                symbols.append(read_symbol(word))
        bars.append(symbols)
    if not 0 < len(bars) <= MOST_BARS or max(map(len, bars)) > 8:
        raise ValueError(text)
    return bars
