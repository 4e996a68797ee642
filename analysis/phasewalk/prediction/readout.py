"""Readouts: linear maps from a reservoir's state to a score for each symbol."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phasewalk.music.table import Floats, Ints
from phasewalk.prediction.reservoir import Singles

Reals = NDArray[np.floating[Any]]
BLOCK = 4096


@dataclass(frozen=True, eq=False)
class Readout:
    centre: Singles
    weights: Singles
    bias: Singles

    def __call__(self, states: Singles) -> Singles:
        return (states - self.centre) @ self.weights + self.bias


class Adam:
    """Gradient descent with a step size for each weight. It changes the arrays in place."""

    def __init__(self, arrays: Sequence[Singles]) -> None:
        self._slots = [(array, np.zeros_like(array), np.zeros_like(array)) for array in arrays]
        self._steps = 0

    def step(self, gradients: Sequence[Reals], rate: float) -> None:
        self._steps += 1
        rate *= (1 - 0.99**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for (array, mean, square), gradient in zip(self._slots, gradients, strict=True):
            mean[...] += 0.1 * (gradient - mean)
            square[...] += 0.01 * (gradient**2 - square)
            array[...] -= rate * mean / (np.sqrt(square) + 1e-6)


def softmax(scores: Reals) -> Reals:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def log_softmax(scores: Reals) -> Reals:
    scores = scores - scores.max(axis=-1, keepdims=True)
    return np.asarray(scores - np.log(np.exp(scores).sum(axis=-1, keepdims=True)))


def errors(scores: Reals, symbols: Ints) -> Reals:
    """The gradient of the surprise with respect to the scores."""
    chances = softmax(scores)
    chances[np.arange(len(symbols)), symbols] -= 1
    return chances


def drawn(odds: Reals, rng: np.random.Generator) -> Ints:
    """A column of each row, as often as its odds say."""
    totals = np.cumsum(odds, axis=-1, dtype=np.float64)
    return np.asarray((totals < rng.random((*odds.shape[:-1], 1)) * totals[..., -1:]).sum(axis=-1))


def ridge(states: Singles, targets: Reals, penalty: float) -> Readout:
    """Least squares, in double precision: in single, a light penalty leaves a singular system."""
    centre, bias = states.mean(axis=0, dtype=np.float64), targets.mean(axis=0, dtype=np.float64)
    if len(states) < states.shape[1]:
        x = states - centre
        weights = x.T @ np.linalg.solve(x @ x.T + penalty * np.eye(len(x)), targets - bias)
    else:
        gram, cross = penalty * np.eye(len(centre)), np.zeros((len(centre), len(bias)))
        for first in range(0, len(states), BLOCK):
            x = states[first : first + BLOCK].astype(np.float64)
            x -= centre
            gram += x.T @ x
            cross += _cross(x, targets[first : first + BLOCK])
        weights = np.linalg.solve(gram, cross)
    return Readout(*(array.astype(np.float32) for array in (centre, weights, bias)))


def _cross(states: Floats, targets: Reals) -> Floats:
    """Targets that name one symbol each are nearly all zeros, which a long fit skips."""
    if len(targets) < BLOCK or len(filled := np.flatnonzero(targets != 0)) > targets.size // 16:
        return states.T @ targets
    # Here, so that improvising on one clip does not wait for scipy to load.
    from scipy.sparse import coo_array

    sparse = coo_array((targets.take(filled), np.divmod(filled, targets.shape[1])), targets.shape)
    return np.asarray(sparse.T @ states).T


def whitening(states: Singles) -> tuple[Singles, Singles]:
    """The centre, and a matrix that gives centred states about unit variance in every direction."""
    sample = states[:: len(states) // 20_000 + 1].astype(np.float64)
    centre = sample.mean(axis=0)
    variances, axes = np.linalg.eigh((sample - centre).T @ (sample - centre) / len(sample))
    # Directions that barely move hold rounding errors, and must not be blown up.
    floor = 1e-3 * variances.mean() + 1e-9
    return centre.astype(np.float32), (axes / np.sqrt(variances + floor)).astype(np.float32)


def logistic(
    batches: Iterable[tuple[Singles, Ints, float]], frame: tuple[Singles, Singles], size: int
) -> Readout:
    """Fit a softmax to batches of states, their next symbols and the share of the work done."""
    centre, white = frame
    weights, bias = np.zeros((len(centre), size), np.float32), np.zeros(size, np.float32)
    adam = Adam([weights, bias])
    for states, symbols, done in batches:
        centred = states - centre
        error = errors(centred @ (white @ weights) + bias, symbols) / len(symbols)
        gradients = [white.T @ (centred.T @ error) + 1e-4 * weights, error.sum(axis=0)]
        adam.step(gradients, 0.02 * (1 - done))
    return Readout(centre, white @ weights, bias)


def shuffled(count: int, size: int, rng: np.random.Generator) -> Iterator[Ints]:
    """The numbers below `count`, in batches of about this size."""
    yield from np.array_split(rng.permutation(count), max(count // size, 1))


def bits(chances: Reals, symbols: Ints) -> Floats:
    """The surprise of each symbol."""
    return np.asarray(-np.log2(chances[np.arange(len(symbols)), symbols] + 1e-30), np.float64)
