"""The cheapest way through a lattice of choices (Viterbi's algorithm)."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from phasewalk.dynamics.embedding import Floats, Ints


def cheapest_path(costs: Floats, steps: Floats) -> Ints:
    """One choice for each stage, such that the choices and the steps between them cost least.

    `costs` has the shape (stages, choices), or (problems, stages, choices) for a batch. `steps`
    has the shape (problems, stages - 1, choice before, choice after), without any leading axes
    along which it does not vary. A tie goes to the lowest choice.

    >>> costs = np.array([[0.0, 1], [3, 2], [0, 1]])
    >>> cheapest_path(costs, 2 - 2 * np.eye(2)).tolist()
    [0, 0, 0]

    For one problem, `steps` may have the shape (stages - 1,): what any change of choice costs
    there. A stage then takes linear time, and a tie keeps the choice.

    >>> cheapest_path(costs, np.array([0.25, 0.25])).tolist()
    [0, 1, 0]
    """
    moves: Any
    arrivals: Callable[..., Any]
    origin: Callable[..., Any]
    if steps.ndim == 1:
        moves, arrivals, origin = steps.tolist(), _arrivals_by_change, _origin_by_change
    elif costs.ndim == 2:
        moves = [steps] * (len(costs) - 1) if steps.ndim == 2 else steps
        arrivals, origin = _arrivals, _origin
    else:
        problems, stages, choices = costs.shape
        # With the problems on the last axis, numpy's inner loops are long ones.
        moves = np.empty((stages - 1, choices, choices, problems))
        moves.transpose(3, 0, 1, 2)[:] = steps
        costs = costs.transpose(1, 2, 0).copy()
        arrivals, origin = _arrivals, partial(_origins, np.arange(problems))
    totals = [total := costs[0]]
    for move, cost in zip(moves, costs[1:], strict=True):
        totals.append(total := arrivals(total, move) + cost)
    # Only the path's own origins are needed, so they are found on the way back.
    path = [chosen := totals.pop().argmin(axis=0)]
    for move in moves[::-1]:
        path.append(chosen := origin(totals.pop(), move, chosen))
    return np.array(path[::-1]).T


def cheapest_cuts(runs: Floats, count: int) -> Ints:
    """The first edge of each of the `count` runs that cost least from the first edge to the last.

    `runs` is what a run from each edge to each other costs. Shape (edges, edges).
    """
    if count == 1:
        return np.zeros(1, np.int64)
    cuts = np.zeros((count - 1, len(runs)))
    cuts[0] += runs[0]
    cuts[-1] += runs[:, -1]
    return np.append(0, cheapest_path(cuts, runs))


def _arrivals(total: Floats, table: Floats) -> Any:
    """The least that it costs to arrive at each choice."""
    return np.minimum.reduce(total[:, None] + table)


def _origin(total: Floats, table: Floats, chosen: int) -> Any:
    return (total + table[:, chosen]).argmin()


def _origins(problems: Ints, total: Floats, table: Floats, chosen: Ints) -> Any:
    return (table.T[problems, chosen] + total.T).argmin(axis=1)


def _arrivals_by_change(total: Floats, change: float) -> Any:
    return np.minimum(total, total[total.argmin()] + change)


def _origin_by_change(total: Floats, change: float, chosen: int) -> Any:
    leader = total.argmin()
    return leader if leader != chosen and total[leader] + change < total[chosen] else chosen
