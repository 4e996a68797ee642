"""A piece's manner of moving as a few numbers, which its key, tempo and length do not change."""

from collections.abc import Sequence

import numpy as np

from phasewalk.features.events import event_numbers
from phasewalk.features.repeats import INTERVAL_EDGES
from phasewalk.music.table import Floats, Ints, Table
from phasewalk.report.estimates import LEAST_VALUES, energies

#: A gap is much shorter than the one before, shorter, the same, longer or much longer.
RATIO_EDGES = np.log([0.4, 0.8, 1.25, 2.5])
LEAST_NOTES = 6


def fingerprint(notes: Table, line: Table) -> list[float] | None:
    """Square roots of shares, so that a plain distance between two of them is Hellinger's."""
    if len(line) < LEAST_NOTES:
        return None
    steps = np.diff(line["pitch"])
    ratios = np.diff(np.log(np.diff(line["start"]).clip(min=1)))
    groups = [
        _shares(np.searchsorted(INTERVAL_EDGES, steps), 9),
        _shares(3 * np.sign(steps[:-1]) + np.sign(steps[1:]) + 4, 9),
        _shares(np.searchsorted(RATIO_EDGES, ratios), 5),
        energies(np.resize(line["pitch"] * 1.0, max(len(line), LEAST_VALUES))),
        _shares(np.bincount(event_numbers(notes["start"])).clip(max=4) - 1, 4),
    ]
    return list(np.sqrt(np.concatenate(groups) / (2 * len(groups))).round(4).tolist())


def distance(first: Sequence[float], second: Sequence[float]) -> float:
    """From 0, for pieces that move alike, to 1."""
    return round(float(np.linalg.norm(np.subtract(first, second))), 3)


def _shares(kinds: Ints, count: int) -> Floats:
    return np.asarray(np.bincount(kinds, minlength=count) / len(kinds))
