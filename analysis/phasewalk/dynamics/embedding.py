"""State spaces by the method of delays."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


def embed(series: ArrayLike, *, dimension: int, lag: int = 1) -> Floats:
    """The states (s[n], s[n - lag], ...) of a loop, whose past wraps round to its end.

    >>> embed([1, 2, 3, 4], dimension=2).tolist()
    [[1.0, 4.0], [2.0, 1.0], [3.0, 2.0], [4.0, 3.0]]
    """
    values = np.asarray(series, dtype=np.float64)
    past = np.arange(len(values))[:, None] - lag * np.arange(dimension)
    return values[past % len(values)]
