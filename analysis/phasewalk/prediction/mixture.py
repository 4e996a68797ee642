"""A model of pitch learned from a library: a reservoir and context models, under a gate."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phasewalk.music.table import Ints
from phasewalk.prediction.experts import (
    PITCHES,
    View,
    Viewpoint,
    adapted,
    long_term,
    recalled,
    short_term,
)
from phasewalk.prediction.gate import Gate, gate_features, uniform_gate
from phasewalk.prediction.readout import (
    Readout,
    log_softmax,
    logistic,
    shuffled,
    softmax,
    whitening,
)
from phasewalk.prediction.reservoir import Reservoir, Singles, reservoir

LONG_TERM: tuple[View, ...] = ("pitch", "interval")
SHORT_TERM: tuple[View, ...] = ("pitch", "interval", "class", "leap")
LONG_ORDER, SHORT_ORDER = 5, 12
#: The counts of experts: the viewpoints, and those of the reservoirs.
FROZEN, ONLINE = len(LONG_TERM) + 1, len(LONG_TERM) + len(SHORT_TERM) + 3
#: Longer pieces are cut into chunks of this, which bounds the memory.
LONGEST = 8192
GROUP_NOTES, MOST_HELD_OUT, LEAST_HELD_OUT = 60_000, 30_000, 500
#: The readout hears the library once in each key.
SHIFTS = range(-5, 7)


@dataclass(frozen=True, eq=False)
class Experts:
    """What has been learned from some pieces. The context models are counted again from them."""

    pieces: Sequence[Ints]
    network: Reservoir
    readout: Readout
    #: Whitens the network's centred states.
    white: Singles

    @cached_property
    def viewpoints(self) -> list[Viewpoint]:
        return [long_term(view, self.pieces, LONG_ORDER, 0.85) for view in LONG_TERM]

    def frozen(self, pitches: Ints, states: Singles) -> tuple[Singles, Ints]:
        """Opinions of the last notes, given the state before each, and the contexts' lengths."""
        views = [each.opinions(pitches, len(pitches) - len(states)) for each in self.viewpoints]
        opinions = [*(opinion for opinion, _ in views), log_softmax(self.readout(states))]
        return np.stack(opinions, axis=1), np.column_stack([matched for _, matched in views])

    def online(self, pitches: Ints) -> tuple[Singles, Ints]:
        """The frozen opinions, then those of experts that learn the piece as it goes by."""
        states = self.network.states_before([pitches])
        opinions, matched = self.frozen(pitches, states)
        views = _short_term(pitches)
        white = (states - self.readout.centre) @ self.white
        more = [opinion for opinion, _ in views]
        more += [adapted(white, self.readout(states), pitches), recalled(pitches)]
        lengths = [
            matched,
            *(length for _, length in views),
            np.arange(len(pitches)).clip(0, 64) // 4,
        ]
        return np.hstack([opinions, np.stack(more, axis=1)]), np.column_stack(lengths)


@dataclass(frozen=True, eq=False)
class Mixture:
    experts: Experts
    frozen_gate: Gate
    online_gate: Gate

    def chances(self, pitches: Ints, *, online: bool) -> Singles:
        """Before each note, the chance of every pitch. `online`, it learns as it listens."""
        gate, found = self.online_gate if online else self.frozen_gate, []
        for part in _chunks([pitches]):
            opinions, matched = (
                self.experts.online(part)
                if online
                else self.experts.frozen(part, self.experts.network.states_before([part]))
            )
            found.append(gate.chances(opinions, gate_features(opinions, matched)))
        return np.concatenate(found)

    def next_chances(self, pasts: Ints, states: Singles) -> Singles:
        """For rows of recent pitches and the state after each row. It learns nothing from them."""
        # The last pitch stands for the note to come, which no opinion of it looks at.
        rows = np.column_stack([pasts[:, -LONG_ORDER - 1 :], pasts[:, -1]])
        each = [
            self.experts.frozen(row, state[None]) for row, state in zip(rows, states, strict=True)
        ]
        opinions, matched = (np.concatenate(column) for column in zip(*each, strict=True))
        return self.frozen_gate.chances(opinions, gate_features(opinions, matched))


def online_chances(pitches: Ints, model: Mixture | None) -> Singles:
    """With no model, from the piece alone: the mean of the experts that learn as they listen."""
    if model:
        return model.chances(pitches, online=True)
    found = []
    for part in _chunks([pitches]):
        opinions = [opinion for opinion, _ in _short_term(part)]
        found.append(softmax(np.mean([*opinions, recalled(part)], axis=0)))
    return np.concatenate(found, dtype=np.float32)


def _short_term(pitches: Ints) -> list[tuple[Singles, Ints]]:
    return [short_term(view, pitches, SHORT_ORDER, 0.7) for view in SHORT_TERM]


def unfitted_gates() -> tuple[Gate, Gate]:
    """The frozen one, and the online one."""
    return uniform_gate(FROZEN, 4 * FROZEN - 1), uniform_gate(ONLINE, 4 * ONLINE - 2)


def train(pieces: Sequence[Ints], progress: Callable[[float], None] = lambda _: None) -> Mixture:
    """The gates are fitted on every fourth piece, under experts that have not heard those."""
    pieces = _chunks(pieces)
    gates = unfitted_gates()
    held, start = next(_groups(pieces[3::4], MOST_HELD_OUT), []), 0.0
    if sum(map(len, held)) >= LEAST_HELD_OUT:
        rest = [piece for n, piece in enumerate(pieces) if n % 4 != 3]
        experts, pitches = _experts(rest, lambda done: progress(0.3 * done)), np.concatenate(held)
        opinions, matched = map(np.concatenate, zip(*map(experts.online, held), strict=True))
        gates[1].fit(opinions, gate_features(opinions, matched), pitches)
        opinions, matched, start = opinions[:, :FROZEN], matched[:, : len(LONG_TERM)], 0.55
        gates[0].fit(opinions, gate_features(opinions, matched), pitches)
    return Mixture(_experts(pieces, lambda done: progress(start + (1 - start) * done)), *gates)


def _experts(pieces: Sequence[Ints], progress: Callable[[float], None]) -> Experts:
    network, rng = (
        reservoir(400, PITCHES, radius=0.7, leak=0.25, gain=0.3),
        np.random.default_rng(0),
    )
    # Each piece starts in another key, so that every batch holds all twelve.
    parts = _chunks(pieces, 512)
    groups, total = list(_groups(parts, GROUP_NOTES)), len(SHIFTS) * sum(map(len, pieces))

    def moved(group: list[Ints], turn: int) -> list[Ints]:
        shifts = [SHIFTS[(n + turn) % len(SHIFTS)] for n in range(len(group))]
        return [(p + by).clip(0, PITCHES - 1) for p, by in zip(group, shifts, strict=True)]

    def batches() -> Iterator[tuple[Singles, Ints, float]]:
        heard = 0
        for group in (moved(group, turn) for turn in range(len(SHIFTS)) for group in groups):
            states, pitches = network.states_before(group), np.concatenate(group)
            for rows in shuffled(len(pitches), min(total // 100 + 16, 1024), rng):
                yield states[rows], pitches[rows], heard / total
                heard += len(rows)
            progress(heard / total)

    some = next(_groups([parts[n] for n in rng.permutation(len(parts))], GROUP_NOTES // 12))
    sample = [piece for turn in range(len(SHIFTS)) for piece in moved(some, turn)]
    frame = whitening(network.states_before(sample))
    return Experts(pieces, network, logistic(batches(), frame, PITCHES), frame[1])


def _chunks(pieces: Sequence[Ints], most: int = LONGEST) -> list[Ints]:
    return [piece[first : first + most] for piece in pieces for first in range(0, len(piece), most)]


def _groups(pieces: Sequence[Ints], notes: int) -> Iterator[list[Ints]]:
    group, size = [], 0
    for piece in pieces:
        group.append(piece)
        size += len(piece)
        if size >= notes:
            yield group
            group, size = [], 0
    if group:
        yield group
