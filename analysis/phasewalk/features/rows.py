"""Scaling the rows of an array. A row of zeros stays so."""

import numpy as np

from phasewalk.music.table import Floats


def shares_of(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(rows.sum(axis=-1, keepdims=True), 1e-9))


def unit_rows(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9))


def around(rows: Floats, first: int, stop: int) -> Floats:
    """For each row: the roots of the shares of a window, whose ends count from that row."""
    totals, row = np.vstack([np.zeros(12), rows.cumsum(axis=0)]), np.arange(len(rows))
    sums = totals[(row + stop).clip(0, len(rows))] - totals[(row + first).clip(0, len(rows))]
    return np.asarray(np.sqrt(shares_of(sums.round(6))))
