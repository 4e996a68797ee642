"""A reservoir: a fixed random network whose state is a fading memory of what it was fed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from phasewalk.music.table import Ints

Singles = NDArray[np.float32]
LINKS = 10


@dataclass(frozen=True, eq=False)
class Reservoir:
    """h ← (1 - leak) h + leak tanh(W h + drive)."""

    #: W, shape (neurons, neurons).
    weights: Singles
    #: The drive of each symbol, shape (symbols, neurons).
    inputs: Singles
    leak: float

    @property
    def neurons(self) -> int:
        return len(self.weights)

    @cached_property
    def _links(self) -> Any:
        """W in whichever form multiplies faster."""
        if self.neurons <= 256 or np.count_nonzero(self.weights) > self.weights.size // 8:
            return self.weights
        # Here, so that improvising on one clip does not wait for scipy to load.
        from scipy.sparse import csr_array

        return csr_array(self.weights)

    @cached_property
    def _few_links(self) -> tuple[Ints, Singles, Singles] | None:
        """W as a row for each link, if it is that sparse. For one state, gathering beats scipy."""
        if np.count_nonzero(self.weights, axis=1).max() > LINKS:
            return None
        sources = np.argsort(self.weights == 0, axis=1, kind="stable")[:, :LINKS]
        strengths = np.take_along_axis(self.weights, sources, axis=1)
        return sources.T.copy(), strengths.T.copy(), np.ones(sources.shape[1], np.float32)

    @cached_property
    def _leak(self) -> Singles:
        # numpy takes longer to convert a Python float than to multiply a state by it.
        return np.array(self.leak, np.float32)

    def step(self, states: Singles, drives: Singles) -> Singles:
        """One state, or a row for each of several."""
        if states.ndim == 1 and (links := self._few_links):
            sources, strengths, ones = links
            heard = states.take(sources, mode="wrap")
            heard *= strengths
            new = ones.dot(heard)
        else:
            new = (self._links @ states.T).T
        new += drives
        np.tanh(new, new)
        new -= states
        new *= self._leak
        new += states
        return cast(Singles, new)

    def run(self, drives: Singles) -> Singles:
        """The state after each drive, from rest."""
        states, state = np.empty_like(drives), np.zeros(self.neurons, np.float32)
        for n, drive in enumerate(drives):
            states[n] = state = self.step(state, drive)
        return states

    def states_before(self, sequences: Sequence[Ints]) -> Singles:
        """The state before each symbol of each sequence in turn. All start from rest."""
        lengths = np.array([len(sequence) for sequence in sequences])
        symbols, order = np.concatenate(sequences), np.argsort(-lengths, kind="stable")
        firsts = (np.cumsum(lengths) - lengths)[order]
        running = np.searchsorted(-lengths[order], -np.arange(1, lengths.max()))
        states = np.zeros((len(symbols), self.neurons), np.float32)
        state = states[firsts[: np.count_nonzero(lengths)]]
        rows = firsts
        for count in running.tolist():
            # A batch of states comes out in column order, and sums are slow across orders.
            drives = np.asfortranarray(self.inputs.take(symbols.take(rows[:count]), axis=0))
            rows = rows[:count] + 1
            states[rows] = state = self.step(state[:count], drives)
        return states


def reservoir(
    neurons: int, symbols: int, *, radius: float, leak: float, gain: float, seed: int = 0
) -> Reservoir:
    """A sparse one. `radius` is W's spectral radius, and `gain` the size of the drives."""
    drives = np.random.default_rng([seed, 1]).standard_normal((symbols, neurons), np.float32)
    return Reservoir(radius * _sparse_weights(neurons, seed), gain * drives, leak)


def published_reservoir(neurons: int, symbols: int, rng: np.random.Generator) -> Reservoir:
    """The paper's: dense, with no leak. Its sigmoid is tanh(x / 2), so the weights are halved."""
    weights = _unit_radius(rng.standard_normal((neurons, neurons)))
    drives = rng.standard_normal((symbols, neurons), np.float32)
    drives *= rng.random(drives.shape) < 0.5
    return Reservoir(weights * np.float32(0.99 / 2), drives / np.float32(2), 1.0)


@cache
def _sparse_weights(neurons: int, seed: int) -> Singles:
    rng = np.random.default_rng([seed, 0])
    linked = rng.random((neurons, neurons)).argsort(axis=1) < LINKS
    return _unit_radius(rng.standard_normal(linked.shape) * linked)


def _unit_radius(weights: NDArray[np.float64]) -> Singles:
    return np.asarray(weights / np.abs(np.linalg.eigvals(weights)).max(), dtype=np.float32)
