"""The chord finder: a chord for each beat, along a path that seldom changes chord.

A small network scores every quality on one root, from the beat's views as they lie above that
root. All twelve roots share it, so a transposed piece gets transposed chords. With weights of its
own, the same network hears a band that lacks a part, step by step: see `changes.py`.
"""

from dataclasses import dataclass

import numpy as np

from phasewalk.dynamics.paths import cheapest_path
from phasewalk.features.events import run_starts
from phasewalk.features.evidence import Beats
from phasewalk.features.weights import Weights, fitted
from phasewalk.music.chord import CHORDS, QUALITIES
from phasewalk.music.table import Floats, Ints
from phasewalk.prediction.readout import log_softmax

#: Whether each pitch class is in each of `CHORDS`. Shape (chords, 12).
TEMPLATES = np.array([np.isin(np.arange(12), chord.classes) for chord in CHORDS])
ROOTS = np.array([chord.root for chord in CHORDS])
#: For each root, the pitch classes from it upwards. Shape (12, 12).
ABOVE = (np.arange(12) + np.arange(12)[:, None]) % 12
#: In log probability: what a new root costs at a bar line, in the middle of a bar, and on any other
#: beat. A new quality on the same root costs `NEW_QUALITY`.
NEW_ROOT, NEW_QUALITY = (0.0, 0.7, 1.2), 1.5
#: Beats are scored this many at a time, which bounds the memory.
BLOCK = 256


@dataclass(frozen=True)
class Progression:
    """Each array has one entry for each of the `beats`."""

    beats: Beats
    #: Indexes into `CHORDS`.
    chords: Ints
    #: From 0 to 1: the probability that an analyst would name this root.
    confidence: Floats
    #: From 0 to 1: the share of the chord that is played, times the share of the notes in it.
    fit: Floats


def find_chords(beats: Beats, weights: Weights | None = None) -> Progression:
    places = np.eye(3)[beats.places]
    scores = chord_scores(outputs_for(beats.views, places, weights or fitted("chords")))
    # A rest says nothing, so the chord before it holds.
    scores[~beats.sounding.any(axis=1)] = -np.log(len(CHORDS))
    chords, by_root = best_chords(scores, np.array(NEW_ROOT)[beats.places], NEW_QUALITY)
    roots = ROOTS[chords]
    confidence = by_root[np.arange(len(roots)), roots]
    return Progression(beats, chords, confidence, _fit(beats.sounding, chords))


def best_chords(
    scores: Floats, new_root: Floats, new_quality: float | Floats
) -> tuple[Ints, Floats]:
    """From log probabilities and the costs of changes: the chords, and each root's probability."""
    by_root = np.exp(scores).reshape(len(scores), -1, 12).sum(axis=1)
    roots = cheapest_path(-np.log(by_root + 1e-12), new_root[1:])
    on_root = scores.reshape(len(scores), -1, 12)[np.arange(len(roots)), :, roots]
    costs = np.where(np.diff(roots, prepend=-1), 0, new_quality)
    return 12 * cheapest_path(-on_root, costs[1:]) + roots, by_root


def outputs_for(views: Floats, signs: Floats, weights: Weights) -> Floats:
    """The network's outputs on each root. Shape (rows, roots, outputs)."""
    # A part that is absent has only empty views, which need not be multiplied.
    is_heard = views.any(axis=(0, 2))
    rows, direct = np.append(is_heard.repeat(12), np.ones(signs.shape[1], bool)), weights["direct"]
    weights = weights | {"hidden": weights["hidden"][rows], "direct": direct[rows[: len(direct)]]}
    views, blocks = views[:, is_heard], (slice(n, n + BLOCK) for n in range(0, len(signs), BLOCK))
    return np.concatenate([outputs_of(inputs_of(views[b], signs[b]), weights) for b in blocks])


def inputs_of(views: Floats, signs: Floats) -> Floats:
    """Shape (rows, roots, inputs). `signs` are the inputs that have no pitch."""
    flat = np.concatenate([views.reshape(len(views), -1), signs], axis=1, dtype=np.float32)
    above = (12 * np.arange(views.shape[1])[:, None] + ABOVE[:, None]).reshape(12, -1)
    alike = np.tile(np.arange(above.shape[1], flat.shape[1]), (12, 1))
    return np.asarray(flat.take(np.hstack([above, alike]), axis=1))


def outputs_of(inputs: Floats, weights: Weights) -> Floats:
    rows = inputs.reshape(-1, inputs.shape[2])
    outputs = np.maximum(rows @ weights["hidden"], 0) @ weights["output"]
    outputs += rows[:, : len(weights["direct"])] @ weights["direct"]
    return np.asarray(outputs.reshape(len(inputs), 12, -1))


def chord_scores(outputs: Floats) -> Floats:
    """The log probability of each of `CHORDS`. Shape (rows, chords)."""
    qualities = outputs[:, :, : len(QUALITIES)]
    return np.asarray(log_softmax(qualities.transpose(0, 2, 1).reshape(len(outputs), -1)))


def _fit(sounding: Floats, chords: Ints) -> Floats:
    firsts = run_starts(chords)
    totals, members = np.add.reduceat(sounding, firsts), TEMPLATES[chords[firsts]]
    explained = (totals * members).sum(axis=1) / np.maximum(totals.sum(axis=1), 1)
    # A seventh is plain enough without its fifth.
    played = np.minimum(((totals > 0) & members).sum(axis=1) / 3, 1)
    return np.repeat(explained * played, np.diff(firsts, append=len(chords)))
