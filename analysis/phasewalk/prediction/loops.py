"""A small reservoir that learns one loop: what comes next, from what came before and from where."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasewalk.music.table import Floats
from phasewalk.prediction.readout import Readout, ridge
from phasewalk.prediction.reservoir import Reservoir, Singles, reservoir

NEURONS = 100
#: Places in the bar are told apart up to this many.
PLACES = 96
#: Symbols that the reservoir hears before the loop, as if it had been playing.
WARM_UP = 12
#: Multiplies the readout's scores. More would play the loop back.
TRUST = 1.2
#: A symbol is weighted by its share at its place, plus this much of its share anywhere.
ELSEWHERE = 0.5


@dataclass(frozen=True, eq=False)
class LoopModel:
    network: Reservoir
    readout: Readout
    #: The state before each symbol of the loop. Shape (length, neurons).
    states: Singles
    #: Shape (PLACES, symbols).
    shares: Floats

    def step(self, state: Singles, last: int, place: int) -> tuple[Singles, Floats]:
        """The next state, and the odds of each symbol at this place after the symbol `last`."""
        inputs = self.network.inputs
        state = self.network.step(state, inputs[PLACES + last] + inputs[place % PLACES])
        return state, np.exp(TRUST * self.readout(state).clip(-3, 3)) * self.shares[place % PLACES]


def learn_loop(symbols: Sequence[int], places: Sequence[int]) -> LoopModel:
    """`symbols` count from 0, and `places` say on which step of its bar each falls."""
    wanted, at = np.array(symbols), np.array(places) % PLACES
    count = int(wanted.max()) + 1
    network = reservoir(NEURONS, PLACES + count, radius=0.8, leak=0.6, gain=0.5)
    drives = network.inputs[PLACES + np.roll(wanted, 1)] + network.inputs[at]
    states = network.run(drives.take(np.arange(-WARM_UP, len(drives)), axis=0, mode="wrap"))
    heard, targets = states[WARM_UP:], np.eye(count)[wanted]
    # In proportion to the states' mean square length, whatever the loop.
    penalty = 0.01 * float(heard.var(axis=0).sum()) + 1e-3
    counts = np.zeros((PLACES, count))
    np.add.at(counts, (at, wanted), 1)
    shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1) + ELSEWHERE * targets.mean(
        axis=0
    )
    return LoopModel(network, ridge(heard, targets, penalty), states[WARM_UP - 1 : -1], shares)
