"""Sieves: the values that a piece uses, and fitting free values to them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from phasewalk.dynamics.embedding import Floats, as_series

#: Values that agree to this many decimals are one member.
DECIMALS = 8


@dataclass(frozen=True)
class Sieve:
    #: In rising order, with the relative frequency of each.
    members: Floats
    frequencies: Floats
    #: The members come again at this interval, such as 12 for pitch classes.
    period: float | None = None


def estimate_sieve(*series: ArrayLike, period: float | None = None) -> Sieve:
    """The histogram of one piece's values, or the union of several with equal weight for each.

    >>> estimate_sieve([60, 72, 67, 48], period=12).frequencies.tolist()
    [0.75, 0.25]
    """
    pieces = [as_series(values).round(DECIMALS) for values in series]
    values = np.concatenate(pieces)
    values = (values % period).round(DECIMALS) % period if period else values
    members, which = np.unique(values, return_inverse=True)
    weights = np.concatenate([np.full(len(piece), 1 / len(piece)) for piece in pieces])
    return Sieve(members, np.bincount(which, weights) / len(pieces), period)


def fit_to_sieve(series: ArrayLike, sieve: Sieve, *, exponent: float = 0.5) -> Floats:
    """Move each value to the member below or above it, by distance and frequency (section 5.2.1).

    >>> fit_to_sieve([60.4, 63.9, 67], estimate_sieve([0, 0, 0, 7], period=12)).tolist()
    [60.0, 60.0, 67.0]
    """
    values, members, pulls = as_series(series), sieve.members, sieve.frequencies**exponent
    turns = np.zeros_like(values)
    if sieve.period:
        turns = np.floor((values - members[0]) / sieve.period) * sieve.period
        members, pulls = np.append(members, members[0] + sieve.period), np.append(pulls, pulls[0])
    within = (values - turns).round(DECIMALS)
    lower = np.maximum(np.searchsorted(members, within, side="right") - 1, 0)
    upper = np.minimum(lower + 1, len(members) - 1)
    limit = thresholds(members[lower], members[upper], pulls[lower], pulls[upper])
    return np.asarray(turns + members[np.where(within <= limit, lower, upper)])


def thresholds(lower: Floats, upper: Floats, lower_pull: Floats, upper_pull: Floats) -> Floats:
    """The highest value between two neighbouring members that still goes to the lower one.

    The thesis picks the lower member if pull_lo / (y - lo) >= pull_hi / (hi - y), where a
    member's pull is its relative frequency to the power p. This is that rule solved for y.
    """
    return lower + (upper - lower) * lower_pull / (lower_pull + upper_pull)
