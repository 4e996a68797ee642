"""Drafts that changed too much give back whole figures, and the figures' repeats with them.

A few bold changes among bars that are left alone sound meant; many timid ones sound like errors.
"""

import numpy as np

from phasewalk.music.events import run_starts
from phasewalk.music.table import Floats, Ints, Mask, joined
from phasewalk.variation.measures import Batch, Gauge, sorted_batch
from phasewalk.variation.passage import Passage

#: Later figures are this much likelier to stay changed: a loop is known by how it opens.
LATE_FIRST = 0.4


def thinned(
    passage: Passage, gauge: Gauge, drafts: Batch, wanted: float, rng: np.random.Generator
) -> tuple[Mask, Batch, Floats]:
    """The cells that each draft gives back, roughly what is left of it, and its change."""
    figure, own = passage.derive(_figures), gauge.source.notes
    count, shape = figure.max() + 1, (drafts.count, figure.max() + 1)
    missing, extra = gauge.mismatch(drafts)
    theirs, ours = figure[passage.cell_of(own)], figure[passage.cell_of(drafts.notes)]
    places = drafts.owner * count + ours
    cost = missing @ np.eye(count)[theirs] + np.bincount(
        places, extra, drafts.count * count
    ).reshape(shape)
    growth = np.bincount(places, None, drafts.count * count).reshape(shape) - np.bincount(
        theirs, None, count
    )

    rows, kept = np.arange(drafts.count), np.zeros(shape, dtype=bool)
    spent, notes = np.zeros(drafts.count), np.full(drafts.count, 2.0 * len(own))
    for turn in np.argsort(rng.random(shape) - LATE_FIRST * np.arange(count) / count, axis=1).T:
        more, longer = spent + cost[rows, turn], notes + growth[rows, turn]
        keep = kept[rows, turn] = (
            np.abs(more / longer - wanted) <= np.abs(spent / notes - wanted)
        ) | (spent == 0)
        spent, notes = np.where(keep, more, spent), np.where(keep, longer, notes)

    stays, (owner, back) = kept[drafts.owner, ours], np.nonzero(~kept[:, theirs])
    left = joined([drafts.notes[stays], own.take(back)])
    owners = np.concatenate([drafts.owner[stays], owner])
    return ~kept[:, figure], sorted_batch(left, owners, drafts.count), spent / notes


def _figures(passage: Passage) -> Ints:
    """A number for each cell, which cells that play the same share."""
    cell = np.searchsorted(passage.cell_lines, passage.lines, side="right")[passage.event] - 1
    places = passage.lines[passage.event] - passage.cell_lines[cell]
    numbers: dict[bytes, int] = {}
    contents = np.split(places * 128 + passage.notes["pitch"], run_starts(cell)[1:])
    return np.array([numbers.setdefault(np.sort(c).tobytes(), len(numbers)) for c in contents])
