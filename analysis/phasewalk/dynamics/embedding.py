"""State spaces by the method of delays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from phasewalk.errors import PhasewalkError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
#: One value for all components, or one for each.
PerComponent = int | Sequence[int]


def as_series(series: ArrayLike) -> Floats:
    values = np.asarray(series, dtype=np.float64)
    if values.size == 0 or not np.isfinite(values).all():
        raise PhasewalkError("The series is empty or has gaps. Give it finite numbers.")
    return values


def embed(
    series: ArrayLike, *, dimension: PerComponent, lag: PerComponent = 1, loop: bool = False
) -> Floats:
    """The states (s[n], s[n - lag], ...), one in each row.

    A series of shape (n, components) is embedded jointly, with each component's coordinates side
    by side (eq. 5.2). The first states have no full past and are left out, unless the series is a
    `loop`, whose past wraps round to its end.

    >>> embed([1, 2, 3, 4], dimension=2).tolist()
    [[2.0, 1.0], [3.0, 2.0], [4.0, 3.0]]
    >>> embed([[1, 10], [2, 20], [3, 30]], dimension=[2, 1], lag=2, loop=True).tolist()
    [[1.0, 2.0, 10.0], [2.0, 3.0, 20.0], [3.0, 1.0, 30.0]]
    """
    values = as_series(series)
    values = values.reshape(len(values), -1)
    dimensions, lags = (_each(given, values.shape[1]) for given in (dimension, lag))
    if not loop:
        require_length(len(values), dimension, lag)
    delays = np.concatenate([step * np.arange(m) for m, step in zip(dimensions, lags, strict=True)])
    times = np.arange(0 if loop else delays.max(), len(values))[:, None] - delays
    return np.asarray(values[times % len(values), np.repeat(np.arange(len(lags)), dimensions)])


def present(dimension: PerComponent, components: int) -> Ints:
    """Which coordinates of a state are the components' present values."""
    dimensions = _each(dimension, components)
    return np.cumsum(dimensions) - dimensions


def require_length(
    length: int, dimension: PerComponent, lag: PerComponent, states: int = 1
) -> None:
    """Refuse a series that gives fewer states than this, and say what would fit."""
    dimensions, lags = np.broadcast_arrays(np.atleast_1d(dimension), np.atleast_1d(lag))
    worst = int(np.argmax((dimensions - 1) * lags))
    m, step, room = int(dimensions[worst]), int(lags[worst]), length - states
    if (m - 1) * step <= room:
        return
    fixes = [f"dimension {room // step + 1} or less"] if room >= 0 else []
    fixes += [f"lag {room // (m - 1)} or less"] if m > 1 and room >= m - 1 else []
    raise PhasewalkError(
        f"Dimension {m} with lag {step} needs {(m - 1) * step + states} values, and there are "
        f"{length}. Use {', or '.join([*fixes, 'more music'])}."
    )


def _each(given: PerComponent, components: int) -> Ints:
    values = np.atleast_1d(np.asarray(given, dtype=np.int64))
    if len(values) not in (1, components) or values.min() < 1:
        raise PhasewalkError(
            f"The dimension or lag {values.tolist()} does not suit {components} components. "
            "Give one positive number, or one for each."
        )
    return np.broadcast_to(values, components)


@dataclass(frozen=True)
class Frame:
    """Other coordinates for a state space."""

    centre: Floats
    forward: Floats
    backward: Floats

    def into(self, states: Floats) -> Floats:
        return (states - self.centre) @ self.forward

    def out_of(self, coordinates: Floats) -> Floats:
        return coordinates @ self.backward + self.centre


def centred(states: Floats) -> Frame:
    return Frame(states.mean(axis=0), np.eye(states.shape[1]), np.eye(states.shape[1]))


def whitened(states: Floats) -> Frame:
    """The frame in which the covariance is the identity, with each axis nearest its old one.

    Directions in which the states do not move keep their scale.
    """
    moves = states - states.mean(axis=0)
    variances, axes = np.linalg.eigh(moves.T @ moves / len(states))
    scales = np.sqrt(np.where(variances > 1e-12 * max(variances.max(), 1e-12), variances, 1))
    return Frame(states.mean(axis=0), axes / scales @ axes.T, axes * scales @ axes.T)
