"""Fitting free values to the members of a sieve."""

import numpy as np

from phasewalk.dynamics.embedding import Floats, Ints


def thresholds(lower: Floats, upper: Floats, lower_pull: Floats, upper_pull: Floats) -> Floats:
    """The highest value between two neighbouring members that still goes to the lower one.

    The thesis picks the lower member if pull_lo / (y - lo) >= pull_hi / (hi - y), where a
    member's pull is its relative frequency to the power p. This is that rule solved for y.
    """
    return lower + (upper - lower) * lower_pull / (lower_pull + upper_pull)


class RowSieves:
    """A sieve of whole numbers for each place in a series, to fit many series at once."""

    def __init__(self, pulls: Floats, lowest: int) -> None:
        """`pulls[n, k]` is the pull of `lowest + k` at place n: 0 if it is no member there."""
        width = pulls.shape[1]
        columns = np.arange(width)
        below = np.maximum.accumulate(np.where(pulls > 0, columns, -1), axis=1)
        above = np.minimum.accumulate(np.where(pulls > 0, columns, width)[:, ::-1], axis=1)[:, ::-1]
        # The members round the stretch from k to k + 1. Past the last member, both are that one.
        above = np.column_stack([above[:, 1:], np.full(len(pulls), width)])
        below, above = np.where(below < 0, above, below), np.where(above == width, below, above)
        rows = np.arange(len(pulls))[:, None]
        self.lowest, self.highest = lowest, lowest + width - 1
        self.below, self.above = below + lowest, above + lowest
        self.threshold = thresholds(self.below, self.above, pulls[rows, below], pulls[rows, above])

    def fit(self, places: Ints, values: Floats) -> Ints:
        """Fit each value to the sieve of its place. The two arrays broadcast."""
        values = np.minimum(np.maximum(values, self.lowest), self.highest)
        at = places, (values - self.lowest).astype(np.int64)
        return np.asarray(np.where(values <= self.threshold[at], self.below[at], self.above[at]))
