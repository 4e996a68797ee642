"""Choosing the lag by mutual information."""

import numpy as np
from numpy.typing import ArrayLike

from phasewalk.dynamics.embedding import Floats, as_series
from phasewalk.errors import PhasewalkError


def mutual_information(series: ArrayLike, *, longest_lag: int = 50, bins: int = 16) -> Floats:
    """Bits shared by s[n] and s[n - lag], for lags from 0 to `longest_lag` (eq. 3.6, corrected).

    The thesis divides by p(i) squared, where it must be p(i) p(j).

    Values go into equal bins. A series with no more distinct values than `bins`, as most note
    data is, gets a bin for each value.

    >>> mutual_information([60, 60, 67, 67] * 50, longest_lag=2).round(2).tolist()
    [1.0, 0.0, 1.0]
    """
    values = as_series(series)
    if longest_lag > len(values) - 2:
        raise PhasewalkError(
            f"Lags up to {longest_lag} need {longest_lag + 2} values, and there are {len(values)}. "
            f"Use lags up to {max(len(values) - 2, 0)}, or more music."
        )
    # A few values are enough to show that a series is continuous, which saves sorting it.
    if len(np.unique(values[: 4 * bins])) <= bins and len(distinct := np.unique(values)) <= bins:
        symbols = np.searchsorted(distinct, values)
    else:
        symbols = np.minimum((values - values.min()) * (bins / np.ptp(values)), bins - 1)
        symbols = symbols.astype(np.int64)
    rows = symbols * bins
    counts = np.array(
        [
            np.bincount(rows[lag:] + symbols[: len(symbols) - lag], minlength=bins**2)
            for lag in range(longest_lag + 1)
        ]
    ).reshape(-1, bins, bins)
    joint = counts / counts.sum(axis=(1, 2), keepdims=True)
    independent = joint.sum(axis=1, keepdims=True) * joint.sum(axis=2, keepdims=True)
    ratio = np.divide(joint, independent, out=np.ones_like(joint), where=counts > 0)
    return np.asarray((joint * np.log2(ratio)).sum(axis=(1, 2)))


def best_lag(series: ArrayLike, *, longest_lag: int = 50, bins: int = 16) -> int:
    """The first minimum of the mutual information, looking no further than a quarter of the series.

    If the information falls all the way, that is the longest lag tried.
    """
    values = as_series(series)
    longest = min(longest_lag, max(len(values) // 4, 1))
    information = mutual_information(values, longest_lag=longest, bins=bins)
    rises = np.flatnonzero(np.diff(information[1:]) >= -1e-12)
    return int(rises[0]) + 1 if len(rises) else longest
