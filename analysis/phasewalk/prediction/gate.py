"""The gate: a small network that gives, note by note, the weight of each expert."""

from dataclasses import dataclass

import numpy as np

from phasewalk.music.table import Ints
from phasewalk.prediction.readout import Adam, errors, shuffled, softmax
from phasewalk.prediction.reservoir import Singles

UNITS, BATCH = 24, 128
#: Passes over the held-out notes. More would overfit.
EPOCHS = 12


@dataclass(frozen=True, eq=False)
class Gate:
    """The chance of a pitch goes as the product of the experts' chances, each to its weight."""

    #: From features to hidden units, with a last row of biases.
    hidden: Singles
    #: From hidden units to weights, with a last row of biases.
    output: Singles

    def chances(self, opinions: Singles, features: Singles) -> Singles:
        """`opinions` has shape (notes, experts, pitches), and `features` (notes, features)."""
        return softmax(self._scores(self._units(features), opinions)).astype(np.float32)

    def fit(self, opinions: Singles, features: Singles, pitches: Ints) -> None:
        adam, rng = Adam([self.hidden, self.output]), np.random.default_rng(0)
        for epoch in range(EPOCHS):
            for rows in shuffled(len(pitches), BATCH, rng):
                units, batch = self._units(features[rows]), opinions[rows]
                error = errors(self._scores(units, batch), pitches[rows]) / len(rows)
                slopes = (batch @ error[:, :, None])[:, :, 0]
                back = (slopes @ self.output[:-1].T) * (1 - units**2)
                gradients = [
                    np.vstack([features[rows].T @ back, back.sum(axis=0)]),
                    np.vstack([units.T @ slopes, slopes.sum(axis=0)]),
                ]
                adam.step(gradients, 0.006 * (1 - epoch / EPOCHS))

    def _units(self, features: Singles) -> Singles:
        return np.asarray(np.tanh(features @ self.hidden[:-1] + self.hidden[-1]))

    def _scores(self, units: Singles, opinions: Singles) -> Singles:
        weights = units @ self.output[:-1] + self.output[-1]
        return np.asarray((weights[:, None] @ opinions)[:, 0])


def uniform_gate(experts: int, features: int) -> Gate:
    """One that weights all the experts equally, until it is fitted."""
    hidden = (
        np.random.default_rng(0).standard_normal((features + 1, UNITS), np.float32) / features**0.5
    )
    output = np.zeros((UNITS + 1, experts), np.float32)
    output[-1] = 1 / experts
    return Gate(hidden, output)


def gate_features(opinions: Singles, matched: Ints) -> Singles:
    """Each expert's entropy, peak and agreement, and the contexts' lengths."""
    chances = np.exp(opinions)
    entropy, peak = -(chances * opinions).sum(axis=2), chances.max(axis=2)
    agreement = (chances @ chances.mean(axis=1)[:, :, None])[:, :, 0]
    features = [
        entropy / 1.5 - 1.5,
        3 * peak - 1,
        2 * np.sqrt(agreement) - 1,
        np.log1p(matched) - 1,
    ]
    return np.hstack(features, dtype=np.float32)
