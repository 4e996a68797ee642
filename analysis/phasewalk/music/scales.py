"""Scales as users write them: by name, as pitch classes, or as a sieve in Xenakis's notation."""

import re

import numpy as np

from phasewalk.music.table import Mask

MODES = {
    "major": (0, 2, 4, 5, 7, 9, 11),
    "minor": (0, 2, 3, 5, 7, 8, 10),
    "ionian": (0, 2, 4, 5, 7, 9, 11),
    "dorian": (0, 2, 3, 5, 7, 9, 10),
    "phrygian": (0, 1, 3, 5, 7, 8, 10),
    "lydian": (0, 2, 4, 6, 7, 9, 11),
    "mixolydian": (0, 2, 4, 5, 7, 9, 10),
    "aeolian": (0, 2, 3, 5, 7, 8, 10),
    "locrian": (0, 1, 3, 5, 6, 8, 10),
    "natural minor": (0, 2, 3, 5, 7, 8, 10),
    "harmonic minor": (0, 2, 3, 5, 7, 8, 11),
    "melodic minor": (0, 2, 3, 5, 7, 9, 11),
    "harmonic major": (0, 2, 4, 5, 7, 8, 11),
    "phrygian dominant": (0, 1, 4, 5, 7, 8, 10),
    "hungarian minor": (0, 2, 3, 6, 7, 8, 11),
    "major pentatonic": (0, 2, 4, 7, 9),
    "minor pentatonic": (0, 3, 5, 7, 10),
    "blues": (0, 3, 5, 6, 7, 10),
    "minor blues": (0, 3, 5, 6, 7, 10),
    "whole tone": (0, 2, 4, 6, 8, 10),
    "half whole": (0, 1, 3, 4, 6, 7, 9, 10),
    "whole half": (0, 2, 3, 5, 6, 8, 9, 11),
    "chromatic": tuple(range(12)),
}
SHORT_MODES = {"": "major", "maj": "major", "m": "minor", "min": "minor"}
LETTERS = {"c": 0, "d": 2, "e": 4, "f": 5, "g": 7, "a": 9, "b": 11}
NOTE = r"([a-g])(#|b|[ -]?sharp|[ -]?flat|)"
SYMBOLS = str.maketrans("\u266f\u266d\u222a\u2229~_", "#b|&-@")
PITCHES = np.arange(128)


def read_scale(text: str) -> Mask:
    """Which MIDI pitches are in the scale. Raises ValueError if the text names none."""
    text = " ".join(text.lower().split())
    if "@" in text:
        members = _read_sieve(text.translate(SYMBOLS))
    else:
        members = np.isin(PITCHES % 12, _read_classes(text.replace("_", " ").translate(SYMBOLS)))
    if not members.any():
        raise ValueError(text)
    return members


def _read_classes(text: str) -> list[int]:
    if named := re.fullmatch(rf"{NOTE}[ -]*(.*)", text):
        mode = named[3].replace("-", " ")
        if steps := MODES.get(SHORT_MODES.get(mode, mode)):
            return [(_pitch_class(named[1], named[2]) + step) % 12 for step in steps]
    classes = []
    for word in re.split(r"[\s,;]+", text.strip("[]{}() ")):
        note = re.fullmatch(NOTE, word)
        classes.append(_pitch_class(note[1], note[2]) if note else range(12).index(int(word)))
    return classes


def _pitch_class(letter: str, accidental: str) -> int:
    shift = 0 if not accidental else 1 if accidental.endswith(("#", "sharp")) else -1
    return (LETTERS[letter] + shift) % 12


def _read_sieve(text: str) -> Mask:
    """Residue classes such as 12@7, with - (complement), & (intersection), ^ and | (union)."""
    tokens = re.findall(r"\d+ ?@ ?\d+|\S", text)[::-1]

    def term() -> Mask:
        token = tokens.pop() if tokens else ""
        if token == "-":
            return ~term()
        if token in ("(", "{"):
            inner = chain(0)
            if not tokens or tokens.pop() not in (")", "}"):
                raise ValueError(text)
            return inner
        modulus, shift = map(int, token.split("@"))
        if modulus == 0:
            raise ValueError(text)
        return np.asarray(PITCHES % modulus == shift % modulus)

    def chain(level: int) -> Mask:
        symbol, join = (("|", np.logical_or), ("^", np.logical_xor), ("&", np.logical_and))[level]
        members = chain(level + 1) if level < 2 else term()
        while tokens and tokens[-1] == symbol:
            tokens.pop()
            members = join(members, chain(level + 1) if level < 2 else term())
        return members

    members = chain(0)
    if tokens:
        raise ValueError(text)
    return members
