"""Scaling the rows of an array. A row of zeros stays so."""

import numpy as np

from phasewalk.music.table import Floats


def shares_of(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(rows.sum(axis=-1, keepdims=True), 1e-9))


def unit_rows(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9))
