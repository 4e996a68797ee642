"""The democratic ensemble: one echo state network for each segment, and a vote among them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasewalk.music.table import Floats, Ints
from phasewalk.prediction.readout import Readout, drawn, logistic, ridge, softmax, whitening
from phasewalk.prediction.reservoir import Reservoir, Singles, published_reservoir
from phasewalk.prediction.votes import EqualVote

LOGISTIC_STEPS = 300


@dataclass(frozen=True, eq=False)
class Member:
    network: Reservoir
    symbols: Readout
    #: Gives the mean of each real value that goes with a symbol, such as its duration.
    values: Readout
    #: Multiplies the scores. The softmax of a regression is all but flat without it.
    sharpness: float

    def chances(self, states: Singles) -> Singles:
        return softmax(self.sharpness * self.symbols(states)).astype(np.float32)


def member_for(
    symbols: Ints,
    values: Floats,
    size: int,
    rng: np.random.Generator,
    *,
    neurons: int,
    penalty: float = 1.0,
    sharpness: float | None = 10.0,
) -> Member:
    """Trained on one segment. `values` has a row for each symbol. No sharpness means logistic."""
    network = published_reservoir(neurons, size, rng)
    states = network.states_before([symbols])
    if sharpness is None:
        picks = enumerate(rng.integers(len(symbols), size=(LOGISTIC_STEPS, 128)))
        batches = ((states[rows], symbols[rows], n / LOGISTIC_STEPS) for n, rows in picks)
        readout = logistic(batches, whitening(states), size)
    else:
        readout = ridge(states, np.eye(size, dtype=np.float32)[symbols], penalty)
    return Member(network, readout, ridge(states, values, penalty), sharpness or 1.0)


def play(
    members: Sequence[Member],
    vote: EqualVote,
    primer: Ints,
    count: int,
    rng: np.random.Generator | None,
) -> tuple[Ints, Floats]:
    """Carry on from the primer: symbols, drawn or with no `rng` the likeliest, and mean values."""
    states = [np.zeros(member.network.neurons, np.float32) for member in members]
    symbols, values = primer.tolist(), []
    for n in range(len(primer) + count):
        pairs = list(zip(members, states, strict=True))
        chances = np.array([member.chances(state) for member, state in pairs])
        if n >= len(primer):
            voted, say = vote.chances(chances), vote.weights.clip(min=1e-9)
            symbols.append(int(drawn(voted, rng) if rng else voted.argmax()))
            values.append(say / say.sum() @ [member.values(state) for member, state in pairs])
        vote.update(chances, symbols[n])
        states = [m.network.step(state, m.network.inputs[symbols[n]]) for m, state in pairs]
    return np.array(symbols[len(primer) :]), np.array(values)
