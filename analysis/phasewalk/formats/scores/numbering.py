"""A score's printed measure numbers, and the engine's count of bars, in which a pickup is 1."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from phasewalk.errors import PhasewalkError
from phasewalk.formats.scores.piece import ScorePiece
from phasewalk.music.bars import bars_of
from phasewalk.music.clip import Piece
from phasewalk.music.table import ticks
from phasewalk.parameters import BARS, MEASURES


def number_in(printed: str) -> int:
    """
    >>> [number_in(printed) for printed in ("12a", "-1", "X")]
    [12, -1, 0]
    """
    return int((re.findall(r"-?\d+", printed) or ["0"])[0])


def bar_numbers(piece: Piece) -> tuple[int, ...]:
    """The printed number of each bar that the engine counts. Empty if it is no score."""
    if not (isinstance(piece, ScorePiece) and piece.written):
        return ()
    beats = np.array([ticks(beat) for beat, _ in piece.written_bars])
    numbers = [number_in(text) for _, text in piece.written_bars]
    places = beats.searchsorted(bars_of(piece.written[0]).lines[:-1], "right") - 1
    return tuple(numbers[place] for place in places)


def printed_number(numbers: Sequence[int], bar: int) -> int:
    """For a bar counted from 1. A longer take goes on counting."""
    if not numbers:
        return bar
    return numbers[max(bar, 1) - 1] if bar <= len(numbers) else numbers[-1] + bar - len(numbers)


def counted_measures(numbers: Sequence[int], measures: object, bars: object = None) -> str:
    """A value of `measures` in printed numbers, as the engine counts. `bars` is that parameter."""
    text = MEASURES.parse(measures)
    if not (numbers and (runs := MEASURES.reader(text))):
        return text
    count, counted = BARS.parse(bars or 0) or len(numbers), []
    printed = [printed_number(numbers, bar) for bar in range(1, count + 1)]
    for first, last in runs:
        chosen = [bar for bar, number in enumerate(printed, 1) if first <= number <= last]
        if not chosen:
            raise PhasewalkError(
                f"The score has no measure {first}. Choose from {min(printed)} to {max(printed)}."
            )
        counted.append((chosen[0], chosen[-1]))
    return _written(counted)


def printed_measures(numbers: Sequence[int], measures: object) -> str:
    """The reverse."""
    text = MEASURES.parse(measures)
    if not (numbers and (runs := MEASURES.reader(text))):
        return text
    return _written((printed_number(numbers, a), printed_number(numbers, b)) for a, b in runs)


def _written(runs: Iterable[tuple[int, int]]) -> str:
    return ",".join("-".join(map(str, dict.fromkeys(run))) for run in runs)
