"""The one fitter: it puts shapes on the chords, many at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phasewalk.compose.context import FORBIDDEN, Context
from phasewalk.dynamics.paths import cheapest_path
from phasewalk.music.table import Floats, Ints

#: A note may move up to a tritone either way, which reaches every pitch class.
OFFSETS = np.arange(-6, 7)
DISTANCES = np.abs(OFFSETS)
#: What it costs, for each semitone, to change one of the shape's intervals.
BENDING = 0.12
#: And to turn one round or flatten it, to make a tritone or a seventh of it, or to repeat a note.
TURNING, AWKWARD, STALLING = 0.7, 1.0, 1.8


class Shape(NamedTuple):
    """A line before it is fitted. Each array has an entry for each note."""

    wanted: Ints
    #: What it costs to move the note, for each semitone.
    pull: Floats
    #: What each pitch class costs. Shape (notes, 12).
    costs: Floats


def fit(shapes: Sequence[Shape], context: Context, *, is_firm: bool = False) -> list[Ints]:
    """For each shape, the pitches that cost least together.

    A firm line gets no repeated note that its shape lacks, and no awkward leap even if that has it.
    """
    longest = max((len(shape.wanted) for shape in shapes), default=0)
    if not longest:
        return [shape.wanted for shape in shapes]
    wanted = np.full((len(shapes), longest), 60)
    costs = np.zeros((len(shapes), longest, len(OFFSETS)), np.float32)
    is_joined = np.zeros((len(shapes), longest - 1, 1, 1), np.float32)
    for n, (pitches, pull, by_class) in enumerate(shapes):
        count = len(pitches)
        wanted[n, :count], is_joined[n, : max(count - 1, 0)] = pitches, 1
        classes = (pitches[:, None] + OFFSETS) % 12
        costs[n, :count] = by_class[np.arange(count)[:, None], classes] + pull[:, None] * DISTANCES
    # Whole octaves keep every choice inside MIDI's range.
    wanted += 12 * (np.maximum(17 - wanted, 0) // 12 - np.maximum(wanted - 110, 0) // 12)
    if context.allowed is not None:
        costs += FORBIDDEN * ~context.allowed[wanted[:, :, None] + OFFSETS]
    moves = _MOVES[is_firm][np.diff(wanted).clip(-12, 12) + 12] * is_joined
    fitted = wanted + OFFSETS[cheapest_path(costs.astype(np.float64), moves)]
    return [row[: len(shape.wanted)] for row, shape in zip(fitted, shapes, strict=True)]


def _move_costs(is_firm: bool) -> Floats:
    """By the shape's interval, the offset before and the offset after."""
    meant, bent = np.arange(-12, 13)[:, None, None], OFFSETS - OFFSETS[:, None]
    played = meant + bent
    is_turned = (np.sign(played) != np.sign(meant)) & (bent != 0)
    is_awkward = np.isin(np.abs(played), (6, 10, 11)) | (np.abs(played) > 12)
    is_awkward &= (bent != 0) | is_firm
    # A leap that the shape has may shrink, and should not grow.
    widened = np.maximum(np.abs(played) - np.maximum(np.abs(meant), 4), 0)
    costs = BENDING * (np.abs(bent) + 2 * widened) + TURNING * is_turned + AWKWARD * is_awkward
    if is_firm:
        costs += STALLING * ((played == 0) & (meant != 0)) + 2 * AWKWARD * is_awkward
    return np.asarray(costs, np.float32)


_MOVES = _move_costs(False), _move_costs(True)
