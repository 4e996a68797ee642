"""New trajectories that move as nearby states of a known one do."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from phasewalk.dynamics.embedding import Floats, Ints, require_length
from phasewalk.dynamics.neighbours import DECIMALS, tree_of, visits

#: "analogues" goes where the nearest state went. "successors" averages where the neighbours went
#: (eq. 3.7) and "velocities" how they moved (eq. 3.9). "stochastic" draws one neighbour's move.
#: The thesis says that eq. 3.9 does not converge on the trajectory. On its circle it does, slowly.
Rule = Literal["analogues", "successors", "velocities", "stochastic"]


def neighbour_weights(distances: Floats, exponent: float) -> Floats:
    """Eq. 3.8, in a form that cannot overflow. Neighbours at distance 0 share all the weight.

    As printed, it overflows at the exponents that the thesis uses.

    >>> neighbour_weights(np.array([1.0, 2.0]), 2).tolist()
    [0.8, 0.2]
    """
    nearest = distances.min()
    weights = (nearest / distances) ** exponent if nearest else (distances == 0).astype(np.float64)
    return np.asarray(weights / weights.sum())


class Field:
    """A local model of the motion along one trajectory, or several laid over each other."""

    def __init__(
        self,
        *trajectories: Floats,
        rule: Rule = "velocities",
        neighbours: int = 4,
        exponent: float = 2,
    ) -> None:
        for trajectory in trajectories:
            require_length(len(trajectory), 1, 1, states=2)
        self.states = np.concatenate([trajectory[:-1] for trajectory in trajectories])
        self.successors = np.concatenate([trajectory[1:] for trajectory in trajectories])
        self.rule, self.exponent = rule, exponent
        self.neighbours = 1 if rule == "analogues" else neighbours
        self._visits = visits(self.states)
        self._tree = tree_of(self._visits.states)

    def nearest(self, state: Floats, rng: np.random.Generator | None = None) -> tuple[Ints, Floats]:
        """Times and distances. Of many visits to one state, the earliest or a random few."""
        count = min(self.neighbours, len(self._visits.states))
        distances, found = map(np.asarray, self._tree.query(state, k=[*range(1, count + 1)]))
        groups = [self._visits.of(distinct) for distinct in found.tolist()]
        if rng is not None:
            groups = [rng.choice(g, min(len(g), self.neighbours), replace=False) for g in groups]
        groups = [group[: self.neighbours] for group in groups]
        times = np.concatenate(groups)
        apart = np.repeat(distances.round(DECIMALS), [len(group) for group in groups])
        order = np.lexsort((times, apart))[: self.neighbours]
        return times[order], apart[order]

    def step(self, state: Floats, rng: np.random.Generator | None = None) -> Floats:
        """The state that follows. Only the stochastic rule needs `rng`."""
        if self.rule == "stochastic":
            rng = rng or np.random.default_rng(0)
            times, distances = self.nearest(state, rng)
            time = rng.choice(times, p=neighbour_weights(distances, self.exponent))
            return np.asarray(state + self.successors[time] - self.states[time])
        times, distances = self.nearest(state)
        weights = neighbour_weights(distances, self.exponent)
        if self.rule == "velocities":
            return np.asarray(state + weights @ (self.successors[times] - self.states[times]))
        return np.asarray(weights @ self.successors[times])


def follow(
    fields: Field | Sequence[Field],
    start: Floats,
    steps: int,
    *,
    shares: Sequence[float] | None = None,
    rng: np.random.Generator | None = None,
) -> Floats:
    """The `steps` states that follow `start`. Several fields are mixed by their shares (eq. 5.4).

    >>> square = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])
    >>> follow(Field(square, neighbours=1), np.array([0.25, 0]), 2).tolist()
    [[1.25, 0.0], [1.25, 1.0]]
    """
    fields = [fields] if isinstance(fields, Field) else fields
    weights = np.ones(len(fields)) if shares is None else np.asarray(shares, dtype=np.float64)
    weights, rng = weights / weights.sum(), rng or np.random.default_rng(0)
    path, state = np.empty((steps, len(start))), start
    for step in range(steps):
        state = path[step] = weights @ np.array([field.step(state, rng) for field in fields])
    return path


def reordered(states: Floats, rng: np.random.Generator, *, neighbours: int = 4) -> Ints:
    """Every time once, in a new order.

    Each state is followed by one of those nearest its true successor that are still unused.
    """
    seen = visits(states)
    unused = [seen.of(state).tolist()[::-1] for state in range(len(seen.states))]
    order = [unused[seen.which[0]].pop()]
    searched, spent = np.arange(0), 0
    while len(order) < len(states):
        # The search slows as it wades through used states, so they are cleared out now and then.
        if 4 * spent >= len(searched):
            searched, spent = np.flatnonzero([len(times) for times in unused]), 0
            tree = tree_of(seen.states[searched])
        aim, width = states[(order[-1] + 1) % len(states)], neighbours
        options: list[int] = []
        while len(options) < neighbours and width < 4 * max(len(searched), neighbours):
            _, found = tree.query(aim, k=[*range(1, min(width, len(searched)) + 1)])
            options, width = (
                [state for state in searched[found].tolist() if unused[state]],
                width * 4,
            )
        chosen = options[rng.integers(min(len(options), neighbours))]
        order.append(unused[chosen].pop())
        spent += not unused[chosen]
    return np.array(order)


def continuations(
    series: Sequence[Floats | Ints],
    openings: Floats | Ints,
    steps: int,
    rng: np.random.Generator,
    *,
    neighbours: float = 4,
    centre: float | None = None,
    gravity: float = 0.0,
) -> Floats:
    """The stochastic rule for many short series at once. Shape (openings, steps).

    A state is the last move and the height over its series' mean, so series in different
    registers share one field. Each of `series` and each row of `openings` has two values or more.
    Heights are taken from `centre`, or else from each opening's mean. With a `gravity` of 1, a
    borrowed move ends at the height that it had.

    >>> continuations([np.arange(9)], np.array([[3, 4]]), 3, np.random.default_rng(0)).tolist()
    [[5.0, 6.0, 7.0]]
    """
    known = [each - each.mean() for each in series if len(each) > 2] or [np.zeros(3)]
    moves = np.concatenate([np.diff(each)[:-1] for each in known])
    heights = np.concatenate([each[1:-1] for each in known])
    following = np.concatenate([np.diff(each)[1:] for each in known])
    path, centres = np.zeros((len(openings), steps)), openings.mean(axis=1)
    centres = centres if centre is None else np.full(len(openings), centre)
    value, move = 1.0 * openings[:, -1], 1.0 * (openings[:, -1] - openings[:, -2])
    rows, count = np.arange(len(openings)), min(int(neighbours), len(moves))
    for step in range(steps):
        distances = (moves - move[:, None]) ** 2 + (heights - (value - centres)[:, None]) ** 2
        near = np.argpartition(distances, count - 1, axis=1)[
            rows, rng.integers(count, size=len(rows))
        ]
        move = (following[near] + gravity * (heights[near] - value + centres)).round(DECIMALS)
        value = path[:, step] = value + move
    return path
