"""The gate: a small network that decides, note by note, how far to trust each expert."""

from dataclasses import dataclass

import numpy as np

from phasewalk.music.table import Ints
from phasewalk.prediction.readout import Adam, errors, shuffled, softmax
from phasewalk.prediction.reservoir import Singles

UNITS, BATCH = 24, 128
#: Passes over the held-out notes. More would learn them by heart.
EPOCHS = 12


@dataclass(frozen=True, eq=False)
class Gate:
    """The chance of a pitch goes as the product of the experts' chances, each to its weight."""

    #: From signs to hidden units, with a last row of biases.
    hidden: Singles
    #: From hidden units to weights, with a last row of biases.
    output: Singles

    def chances(self, opinions: Singles, signs: Singles) -> Singles:
        """`opinions` has shape (notes, experts, pitches), and `signs` (notes, signs)."""
        return softmax(self._scores(self._units(signs), opinions)).astype(np.float32)

    def fit(self, opinions: Singles, signs: Singles, pitches: Ints) -> None:
        adam, rng = Adam([self.hidden, self.output]), np.random.default_rng(0)
        for epoch in range(EPOCHS):
            for rows in shuffled(len(pitches), BATCH, rng):
                units, heard = self._units(signs[rows]), opinions[rows]
                error = errors(self._scores(units, heard), pitches[rows]) / len(rows)
                blame = (heard @ error[:, :, None])[:, :, 0]
                back = (blame @ self.output[:-1].T) * (1 - units**2)
                gradients = [
                    np.vstack([signs[rows].T @ back, back.sum(axis=0)]),
                    np.vstack([units.T @ blame, blame.sum(axis=0)]),
                ]
                adam.step(gradients, 0.006 * (1 - epoch / EPOCHS))

    def _units(self, signs: Singles) -> Singles:
        return np.asarray(np.tanh(signs @ self.hidden[:-1] + self.hidden[-1]))

    def _scores(self, units: Singles, opinions: Singles) -> Singles:
        weights = units @ self.output[:-1] + self.output[-1]
        return np.asarray((weights[:, None] @ opinions)[:, 0])


def even_gate(experts: int, signs: int) -> Gate:
    """One that trusts all the experts alike, until it is fitted."""
    hidden = np.random.default_rng(0).standard_normal((signs + 1, UNITS), np.float32) / signs**0.5
    output = np.zeros((UNITS + 1, experts), np.float32)
    output[-1] = 1 / experts
    return Gate(hidden, output)


def signs_of(opinions: Singles, matched: Ints) -> Singles:
    """What the gate goes by: each expert's doubt, peak and agreement, and the contexts' lengths."""
    chances = np.exp(opinions)
    doubt, peak = -(chances * opinions).sum(axis=2), chances.max(axis=2)
    agreement = (chances @ chances.mean(axis=1)[:, :, None])[:, :, 0]
    signs = [doubt / 1.5 - 1.5, 3 * peak - 1, 2 * np.sqrt(agreement) - 1, np.log1p(matched) - 1]
    return np.hstack(signs, dtype=np.float32)
