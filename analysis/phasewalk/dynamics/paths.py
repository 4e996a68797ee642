"""The cheapest way through a lattice of choices (Viterbi's algorithm)."""

import numpy as np

from phasewalk.dynamics.embedding import Floats, Ints


def cheapest_path(costs: Floats, steps: Floats) -> Ints:
    """One choice for each stage, such that the choices and the steps between them cost least.

    `costs` has the shape (..., stages, choices), where leading axes are separate problems. `steps`
    broadcasts to (..., stages - 1, choice before, choice after).

    >>> cheapest_path(np.array([[0.0, 1], [3, 2], [0, 1]]), 2 - 2 * np.eye(2)).tolist()
    [0, 0, 0]
    """
    *problems, stages, choices = costs.shape
    steps = np.broadcast_to(steps, (*problems, stages - 1, choices, choices))
    total, came_from = costs[..., 0, :], []
    for stage in range(1, stages):
        routes = total[..., None] + steps[..., stage - 1, :, :]
        came_from.append(routes.argmin(axis=-2).reshape(-1, choices))
        total = routes.min(axis=-2) + costs[..., stage, :]
    chosen = [total.argmin(axis=-1).ravel()]
    rows = np.arange(len(chosen[0]))
    for before in reversed(came_from):
        chosen.append(before[rows, chosen[-1]])
    return np.array(chosen[::-1]).T.reshape(*problems, stages)
