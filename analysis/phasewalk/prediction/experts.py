"""The opinions that the mixture weighs: a log chance for every pitch, before each note."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from phasewalk.music.table import Floats, Ints
from phasewalk.prediction.contexts import Contexts, predict_online
from phasewalk.prediction.readout import log_softmax, softmax
from phasewalk.prediction.reservoir import Singles, reservoir

PITCHES = 128
#: A leap is an interval from two notes back, which is where a voice was in a two-part figure.
View = Literal["pitch", "class", "interval", "leap"]
BACK = {"interval": 1, "leap": 2}
#: Wider intervals than this count as this, and so do the notes that open a piece.
WIDEST = 60
SYMBOLS = {"pitch": PITCHES, "class": 12, "interval": 2 * WIDEST + 1, "leap": 2 * WIDEST + 1}
RECALLED_NOTES = 2000


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """A context model of one view of the pitches."""

    view: View
    contexts: Contexts

    def fit(self, pieces: Iterable[Ints]) -> "Viewpoint":
        self.contexts.fit(_as_bytes(self.view, pitches) for pitches in pieces)
        return self

    def opinions(self, pitches: Ints, first: int = 0) -> tuple[Singles, Ints]:
        """Before each note from `first` on: its opinion, and how long a context it knew."""
        chances, matched = self.contexts.predict_each(
            _as_bytes(self.view, pitches), first, len(pitches)
        )
        return _of_pitches(self.view, chances, _before(self.view, pitches)[first:]), matched


def long_term(view: View, pieces: Iterable[Ints], order: int, discount: float) -> Viewpoint:
    return Viewpoint(view, Contexts(SYMBOLS[view], order, discount)).fit(pieces)


def short_term(view: View, pitches: Ints, order: int, discount: float) -> tuple[Singles, Ints]:
    """The `opinions` of a viewpoint that learns only these pitches, as they go by."""
    before = _before(view, pitches)
    symbols = _symbols(view, pitches, before)
    chances, matched = predict_online(symbols, SYMBOLS[view], order, discount)
    return _of_pitches(view, chances, before), matched


def _before(view: View, pitches: Ints) -> Ints:
    """The pitch from which each note's interval is measured."""
    return np.concatenate([np.full(BACK.get(view, 0), -PITCHES), pitches])[: len(pitches)]


def _symbols(view: View, pitches: Ints, before: Ints) -> Ints:
    if view in BACK:
        return np.asarray(np.clip(pitches - before, -WIDEST, WIDEST) + WIDEST)
    return pitches % 12 if view == "class" else pitches


def _as_bytes(view: View, pitches: Ints) -> bytes:
    return _symbols(view, pitches, _before(view, pitches)).astype(np.uint8).tobytes()


def _of_pitches(view: View, chances: Floats, before: Ints) -> Singles:
    """From the chances of a view's symbols, the log chances of the pitches."""
    meant = _symbols(view, np.arange(PITCHES)[None], before[:, None])
    logs = np.log(np.take_along_axis(chances, meant, axis=1).astype(np.float32) + 1e-12)
    return log_softmax(logs).astype(np.float32)


def adapted(states: Singles, scores: Singles, pitches: Ints) -> Singles:
    """A readout's opinions, if it learns from each note after giving its opinion of it."""
    learned, scores = np.zeros((PITCHES, states.shape[1]), np.float32), scores.copy()
    # The updates of a block reach its later notes through the states' products with each other.
    for first in range(0, len(pitches), 64):
        block, ours = states[first : first + 64], scores[first : first + 64]
        products, updates = block @ block.T, np.zeros_like(ours)
        ours += block @ learned.T
        for n, pitch in enumerate(pitches[first : first + 64].tolist()):
            ours[n] += products[n] @ updates
            updates[n] = -softmax(ours[n])
            updates[n, pitch] += 1
            updates[n] *= 2 / (products[n, n] + 1e-3)
        learned += updates.T @ block
    return log_softmax(scores).astype(np.float32)


def recalled(pitches: Ints) -> Singles:
    """Earlier notes vote for their own pitch: the nearer and the more alike in state, the more."""
    # A quick reservoir, since it is the last few notes that tell a repeat.
    states = reservoir(200, PITCHES, radius=0.9, leak=0.9, gain=0.5).states_before([pitches])
    units = states / (np.linalg.norm(states, axis=1, keepdims=True) + 1e-6)
    votes, struck = np.empty((len(pitches), PITCHES), np.float32), np.eye(PITCHES, dtype=np.float32)
    for first in range(0, len(pitches), 256):
        now = np.arange(first, min(first + 256, len(pitches)))
        then = np.arange(max(first - RECALLED_NOTES, 0), now[-1] + 1)
        lags = (now[:, None] - then).astype(np.float32)
        weights = np.exp(10 * units[now] @ units[then].T) * (lags > 0) / np.sqrt(lags.clip(min=1))
        votes[now] = weights @ struck[pitches[then]]
    return log_softmax(np.log(votes + 1e-4 * votes.sum(axis=1, keepdims=True) + 0.05)).astype(
        np.float32
    )
