"""Numerals as they are printed: on one line, with their figures one above the other."""

import re
from functools import partial

#: Of the lines of text under the score, in tenths of a space from the top of the staff.
NUMERAL_HEIGHT, CADENCE_HEIGHT, PEDAL_HEIGHT = -110, -145, -175
TIMES = "Times New Roman, Liberation Serif, Times, serif"
DIGITS, RAISED, LOWERED = "0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹", "₀₁₂₃₄₅₆₇₈₉"
PLAIN = str.maketrans(RAISED + LOWERED, DIGITS * 2)
#: Verovio sets accidentals in harmony in its music font, which not every viewer loads. It is
#: given these letters in their place.
ACCIDENTALS, STAND_INS = "♭♯", "ƀ⌗"


def with_raised_figures(numeral: str) -> str:
    """As near to a stack as text comes.

    >>> [with_raised_figures(each) for each in ("V65/V", "viio7", "bII6", "Vsus4")]
    ['V⁶₅/V', 'vii°⁷', '♭II⁶', 'Vsus⁴']
    """

    def figures(found: re.Match[str]) -> str:
        return RAISED[int(found[1])] + (LOWERED[int(found[2])] if found[2] else "")

    signs = re.sub(r"(?<=[iv])o", "°", numeral).replace("b", "♭").replace("#", "♯")
    return re.sub(r"(\d)(\d?)", figures, signs)


def with_numerals_as_harmony(mei: str) -> str:
    """Verovio widens a bar to make room for harmony, but lets directions collide."""
    for line, height in enumerate((NUMERAL_HEIGHT, CADENCE_HEIGHT), 1):
        # It numbers a line of text by its height, and some versions add a digit.
        direction = rf'<dir ([^>]*)vgrp="{-height}0?"([^>]*)>(.*?)</dir>'
        mei = re.sub(direction, partial(_harmony, line), mei, flags=re.DOTALL)
    return mei


def _harmony(line: int, direction: re.Match[str]) -> str:
    text = direction[3].translate(str.maketrans(ACCIDENTALS, STAND_INS))
    return f'<harm n="{line}" {direction[1]}{direction[2]}>{text}</harm>'


def with_stacked_figures(svg: str) -> str:
    """The lower figure steps back by the width of a digit, which in Times is half its size."""

    def stack(found: re.Match[str]) -> str:
        upper, lower, rest = (each.translate(PLAIN) for each in found.groups())
        spans = f'<tspan font-size="70%" dy="-0.55em">{upper}</tspan>'
        if lower:
            spans += f'<tspan font-size="70%" dx="-0.5em" dy="0.8em">{lower}</tspan>'
        to_baseline = "-0.175em" if lower else "0.385em"
        return spans + (f'<tspan dy="{to_baseline}">{rest}</tspan>' if rest else "")

    for stand_in, accidental in zip(STAND_INS, ACCIDENTALS, strict=True):
        svg = svg.replace(stand_in, accidental)
    svg = svg.replace('font-family="Times, serif"', f'font-family="{TIMES}"')
    return re.sub(f"([{RAISED}])([{LOWERED}]?)([^<>]*)(?=</tspan>)", stack, svg)
