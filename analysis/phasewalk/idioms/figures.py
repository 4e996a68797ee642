"""Figures: short patterns, written a sign to a step, and laid on the bars of any metre.

Spaces divide the beats and `|` the bars. `.` is a rest, and `-` holds the last note.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple, TypeVar

T = TypeVar("T")
#: For each bar, the signs of each beat.
Figure = tuple[tuple[str, ...], ...]
NOTE = re.compile(r"[^.\-]-*")


class Hit(NamedTuple):
    step: float
    length: float
    sign: str


class Bar(NamedTuple):
    """The shape of a bar."""

    steps: int
    #: The steps in a beat.
    cell: int

    @property
    def beats(self) -> int:
        return -(-self.steps // self.cell)


@lru_cache(maxsize=4096)
def read_figure(text: str) -> Figure:
    """
    >>> read_figure("R-.R ..O. | R--- ....")
    (('R-.R', '..O.'), ('R---', '....'))
    """
    return tuple(tuple(bar.split()) for bar in text.split("|"))


def fault_in(text: str, signs: str) -> str | None:
    """What is wrong with a figure that may use these signs, and how to mend it."""
    figure = read_figure(text)
    if foreign := set(text) - set(f"{signs}.-| "):
        return f"{min(foreign)!r} is no sign here. Use {' '.join(signs)}, . and -"
    if {len(cell) for bar in figure for cell in bar} not in ({3}, {4}):
        return "Give every beat 4 signs, or every beat 3, with spaces between the beats"
    if len(set(map(len, figure))) > 1:
        return "Its bars differ in length. Give each the same number of beats"
    return None if NOTE.search(text.replace(" ", "").replace("|", "")) else "Give it a note"


def suiting(
    figures: Mapping[str, T], texts: Mapping[str, str], bar: Bar, least: int = 1
) -> dict[str, T]:
    """Those written for such a bar or, if there are under `least`, the nearest as well."""

    def distance(name: str) -> int:
        first = read_figure(texts[name])[0]
        is_triple = len(first[0]) == 3
        if is_triple != (bar.cell % 3 == 0):
            return 9 if is_triple else 2 + 7 * (len(first) != 4)
        return 0 if len(first) == bar.beats else 1 if len(first) == 4 else 8

    ranked = sorted(map(distance, figures))
    furthest = max([ranked[0], *(each for each in ranked[:least] if each < 8)])
    return {name: figure for name, figure in figures.items() if distance(name) <= furthest}


@lru_cache(maxsize=8192)
def bar_of(text: str, number: int, bar: Bar, speed: int = 1) -> str:
    """A figure's signs for this bar of the music: `speed` of them to each step.

    >>> bar_of("K... S... K.K. S...", 0, Bar(12, 4)), bar_of("x.x. x..x", 0, Bar(6, 3))
    ('K...S...S...', 'x.xx.x')
    """
    figure = read_figure(text)
    if speed > 1:
        return "".join(bar_of(text, number * speed + n, bar) for n in range(speed))
    cells = figure[number % len(figure)]
    if 2 * bar.beats == len(cells):
        cells = figure[number // 2 % len(figure)][number % 2 * bar.beats :][: bar.beats]
    elif bar.beats < len(cells):
        cells = (*cells[: bar.beats - 1], cells[-1]) if bar.beats > 1 else cells[:1]
    elif bar.beats > len(cells):
        # The last beat stays the last, since it leads to the next bar.
        middle = (cells[2:-1] or cells) * bar.beats
        cells = (*cells[:-1], *middle[: bar.beats - len(cells)], cells[-1])
    return "".join(_resized(cell, bar.cell) for cell in cells)[: bar.steps]


@lru_cache(maxsize=4096)
def tail_of(text: str, bar: Bar) -> str:
    """The signs of an ending, which is written for the last beats of a bar."""
    return "".join(_resized(cell, bar.cell) for cell in read_figure(text)[-1])[-bar.steps :]


def _resized(cell: str, size: int) -> str:
    if len(cell) == size:
        return cell
    if len(cell) == 4:
        # In a shuffle, the offbeat comes on the last triplet.
        late = next((sign for sign in cell[2:] if sign not in ".-"), cell[2])
        cell = cell[0] + ("-" if cell[1] == "-" else ".") + late
    if size % 3 == 0:
        return "".join(sign + ("." if sign == "." else "-") * (size // 3 - 1) for sign in cell)
    return (
        cell[0] + ("." if cell[0] == "." else "-") + cell[2] + cell[2:].replace(cell[2], "-")
    ).ljust(size, ".")[:size]


@lru_cache(maxsize=4096)
def hits_in(signs: str, speed: int = 1) -> tuple[Hit, ...]:
    """
    >>> hits_in("R-.O")
    (Hit(step=0.0, length=2.0, sign='R'), Hit(step=3.0, length=1.0, sign='O'))
    """
    return tuple(Hit(m.start() / speed, len(m[0]) / speed, m[0][0]) for m in NOTE.finditer(signs))
