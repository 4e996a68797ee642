"""Choosing the embedding dimension: correlation sums, false neighbours and Cao's ratios.

The neighbour tests add the series' next value, not an older one, to each state, as Kennel and Cao
do. So they ask whether a state of this dimension foretells what follows.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from phasewalk.dynamics.embedding import Floats, as_series, embed, require_length
from phasewalk.dynamics.neighbours import nearest_other, tree_of, visits

#: The most states whose distances to all the others are held in memory at once.
BLOCK = 128


def correlation_sum(states: Floats, radii: ArrayLike) -> Floats:
    """The share of pairs of states that are closer than each radius (eq. 3.3).

    >>> correlation_sum(np.array([[0.0], [0.0], [1.0]]), [0.5, 1, 2]).round(2).tolist()
    [0.33, 0.33, 1.0]
    """
    require_length(len(states), 1, 1, states=2)
    from scipy.spatial.distance import cdist, pdist

    # A pair at exactly the radius does not count, whichever way its distance was rounded.
    sizes = np.maximum(as_series(radii), 0) * (1 - 1e-12)
    points, pairs = states[tree_of(states, balanced=True).indices], np.zeros(len(sizes))
    edges = np.linspace(0, len(points), 2 ** (len(points) // BLOCK).bit_length() + 1)
    for first, stop in pairwise(edges.round().astype(np.int64).tolist()):
        # A block lies close together, so one distance from its centre settles most radii for all.
        block, rest = points[first:stop], points[stop:]
        centre = (block.min(axis=0) + block.max(axis=0))[None] / 2
        slack, away = cdist(centre, block).max() * (1 + 1e-9), cdist(centre, rest)[0]
        near = np.flatnonzero(away < sizes.max() + slack)
        near = near[np.argsort(away[near])]
        inside, outside = np.searchsorted(away[near], [sizes - slack, sizes + slack])
        squares = cdist(rest[near], block, "sqeuclidean")
        doubtful = zip(inside.tolist(), outside.tolist(), (sizes**2).tolist(), strict=True)
        pairs += [np.count_nonzero(squares[a:b] < limit) for a, b, limit in doubtful]
        pairs += inside * len(block) + np.searchsorted(np.sort(pdist(block)), sizes)
    return pairs / (len(points) * (len(points) - 1) / 2)


def correlation_dimension(states: Floats, radii: ArrayLike) -> float:
    """The slope of log C against log radius. NaN if under two radii hold any pair."""
    sizes, sums = as_series(radii), correlation_sum(states, radii)
    if len(np.unique(sizes[sums > 0])) < 2:
        return float("nan")
    return float(np.polyfit(np.log(sizes[sums > 0]), np.log(sums[sums > 0]), 1)[0])


def unfolding_dimension(series: ArrayLike, *, lag: int = 1, highest: int = 32) -> int | None:
    """The least dimension in which no state comes twice: C is 0 below the data's resolution.

    None if there is none up to `highest`, as for a loop played twice.

    >>> unfolding_dimension([60, 62, 60, 64, 60, 62, 67])
    3
    """
    values = as_series(series)
    for dimension in range(1, min(highest, (len(values) - 1) // (2 * lag) + 1) + 1):
        states = embed(values, dimension=dimension, lag=lag)
        if len(visits(states).states) == len(states):
            return dimension
    return None


def false_neighbours(
    series: ArrayLike,
    *,
    lag: int = 1,
    highest: int = 8,
    window: int = 0,
    ratio: float = 10,
    rule: Literal["kantz", "kennel"] = "kantz",
) -> Floats:
    """The share of false nearest neighbours in each dimension from 1 to `highest`.

    "kantz" is eq. 3.4: of the neighbours nearer than sigma / ratio, those whose distance grows more
    than `ratio` times in the next dimension. It is NaN where none is that near. "kennel" judges all
    neighbours, by the new coordinate alone. States that coincide are false if they then part.
    Neighbours lie more than `window` steps apart in time.
    """
    values, shares = as_series(series), []
    for before, extra in _steps_up(values, lag, highest, window, 2, coincident=True):
        if rule == "kantz":
            near = before <= values.std() / ratio
            false = np.hypot(before, extra)[near] > ratio * before[near] + 1e-12
        else:
            false = extra > ratio * before + 1e-12
        shares.append(false.mean() if len(false) else np.nan)
    return np.array(shares)


class Cao(NamedTuple):
    """Ratios for each dimension from 1. NaN where every state is the same."""

    #: Levels off near 1 from the embedding dimension on.
    e1: Floats
    #: Stays near 1 in every dimension for noise, for which E1 levels off too.
    #: The thesis says that E1 never converges for noise, which is wrong.
    e2: Floats


def cao(
    series: ArrayLike, *, lag: int = 1, highest: int = 8, window: int = 0, norm: float = 2
) -> Cao:
    """Eq. 3.5, over the nearest neighbours that do not coincide. Cao's own `norm` is inf."""
    growth, step = [], []
    for before, extra in _steps_up(as_series(series), lag, highest + 1, window, norm, False):
        after = np.linalg.norm([before, extra], ord=norm, axis=0) if len(before) else before
        growth.append((after / before).mean() if len(before) else np.nan)
        step.append(extra.mean() if len(before) else np.nan)
    with np.errstate(invalid="ignore", divide="ignore"):
        return Cao(np.divide(growth[1:], growth[:-1]), np.divide(step[1:], step[:-1]))


def best_dimension(series: ArrayLike, *, lag: int = 1, highest: int = 8, window: int = 0) -> int:
    """The knee of Cao's E1: where it first reaches 0.85. Tries what the series has room for."""
    values = as_series(series)
    highest = max(1, min(highest, len(values) // (2 * lag) - 1))
    ratios = cao(values, lag=lag, highest=highest, window=window).e1
    level = np.flatnonzero((ratios >= 0.85) | np.isnan(ratios))
    return int(level[0]) + 1 if len(level) else highest


def _steps_up(
    values: Floats, lag: int, highest: int, window: int, norm: float, coincident: bool
) -> Iterator[tuple[Floats, Floats]]:
    """For each dimension: neighbours' distances, and how far apart their next values are."""
    require_length(len(values), highest + 1, lag, states=window + 2)
    for dimension in range(1, highest + 1):
        states, following = (
            embed(values[:-lag], dimension=dimension, lag=lag),
            values[dimension * lag :],
        )
        other, distances = nearest_other(states, window=window, norm=norm, coincident=coincident)
        yield distances[other >= 0], np.abs(following - following[other])[other >= 0]
