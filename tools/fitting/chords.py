"""Fits the chord finder's network."""

from collections import defaultdict

import numpy as np

from phasewalk.features.chords import (
    ROOTS,
    TEMPLATES,
    chord_scores,
    find_chords,
    inputs_of,
    outputs_of,
)
from phasewalk.features.evidence import beats_of
from phasewalk.features.listening import analyse_clip, listen
from phasewalk.features.voices import bass_line
from phasewalk.music.bars import bars_of
from phasewalk.music.chord import CHORDS, QUALITIES
from phasewalk.music.clip import Clip, Note
from phasewalk.music.table import playing, ticks
from phasewalk.prediction.readout import Adam

HIDDEN, STEPS, BATCH, DECAY = 24, 2500, 128, 3e-4
#: The first views, of what sounds in the beat, also reach the output directly.
DIRECT = 36
#: How much of each batch comes from each corpus.
SHARES = {
    "mozart": 3,
    "chorales": 2,
    "pop": 2,
    "pop bass": 0.5,
    "melody phrases": 1,
    "piano phrases": 1,
    "plain": 0.5,
}


def heard(annotated):
    return listen([analyse_clip(clip, "piano") for clip in annotated.piece.clips])


def labelled(annotated, beats):
    """The beats that have a label, and for each a mask of the chords that it allows."""
    starts = [ticks(start) for start, *_ in annotated.chords]
    indexes = (beats.edges.searchsorted(starts, "right") - 1).clip(0, len(beats.places) - 1)
    masks = [
        [chord.root == root and quality in (None, chord.quality) for chord in CHORDS]
        for _, root, quality, *_ in annotated.chords
    ]
    return indexes, np.array(masks).reshape(-1, len(CHORDS))


def examples(pieces):
    """By corpus: inputs and masks. The pop songs are heard by their bass alone too."""
    found = defaultdict(list)
    for annotated in (each for each in pieces if each.chords):
        scene = heard(annotated)
        versions = {annotated.corpus: scene.pitched}
        if annotated.corpus == "pop":
            low = bass_line(scene.pitched)
            versions["pop bass"] = low[low["pitch"] < 53]
        for corpus, notes in versions.items():
            beats = beats_of(notes, scene.scene.bars)
            indexes, masks = labelled(annotated, beats)
            sounds = beats.sounding[indexes].any(axis=1)
            indexes = indexes[sounds]
            found[corpus].append((beats.views[indexes], beats.places[indexes], masks[sounds]))
    found["plain"] = list(plain_chords())
    return {
        name: [np.concatenate(c) for c in zip(*rows, strict=True)] for name, rows in found.items()
    }


def plain_chords():
    """Block chords of every quality over their roots, since the corpora have few of some."""
    rng = np.random.default_rng(0)
    for length in (1, 2, 4):
        chosen, notes = rng.integers(len(CHORDS), size=240), []
        for n, chord in enumerate(CHORDS[index] for index in chosen):
            notes += [
                Note(p, n * length, length)
                for p in (36 + chord.root, *(60 + c for c in chord.classes))
            ]
        clip = Clip(tuple(notes), len(chosen) * length)
        beats = beats_of(playing(clip), bars_of(clip))
        yield beats.views, beats.places, np.eye(len(TEMPLATES), dtype=bool)[chosen.repeat(length)]


def fit(pieces):
    rng, data = np.random.default_rng(0), examples(pieces)
    shares = {name: share for name, share in SHARES.items() if name in data}
    total = sum(shares.values())

    def batch():
        rows = {
            name: rng.integers(len(data[name][0]), size=round(BATCH * share / total))
            for name, share in shares.items()
        }
        views, places, masks = (
            np.concatenate([data[name][n][rows[name]] for name in rows]) for n in range(3)
        )
        return inputs_of(views, np.eye(3)[places]), lambda outputs: chord_error(outputs, masks)

    width = data["plain"][0][0].size + 3
    return train(batch, (width, HIDDEN, len(QUALITIES)), rng, steps=STEPS, decay=DECAY, rate=0.01)


def chord_error(outputs, masks):
    """The gradient of the cross-entropy, where any chord of a row's mask is right."""
    chances = np.exp(chord_scores(outputs))
    wanted = chances * masks + 1e-12 * masks
    error = chances - wanted / wanted.sum(axis=1, keepdims=True)
    return error.reshape(len(masks), -1, 12).transpose(0, 2, 1)


def train(batch, sizes, rng, *, steps, decay, rate, spread=0.1):
    """`batch` gives inputs, and a function from their outputs to the error's gradient."""
    width, hidden_units, outputs = sizes
    shapes = {
        "hidden": (width, hidden_units),
        "output": (hidden_units, outputs),
        "direct": (DIRECT, outputs),
    }
    weights = {k: rng.normal(0, spread, shape).astype(np.float32) for k, shape in shapes.items()}
    adam = Adam(list(weights.values()))
    for step in range(steps):
        inputs, error_of = batch()
        error = error_of(outputs_of(inputs, weights)).reshape(-1, outputs) / len(inputs)
        inputs, error = inputs.reshape(-1, width), error.astype(np.float32)
        hidden = np.maximum(inputs @ weights["hidden"], 0)
        gradients = [
            inputs.T @ (error @ weights["output"].T * (hidden > 0)),
            hidden.T @ error,
            inputs[:, :DIRECT].T @ error,
        ]
        pairs = zip(gradients, weights.values(), strict=True)
        adam.step(
            [gradient + decay * weight for gradient, weight in pairs], rate * (1 - step / steps)
        )
    return weights


def hits(annotated, weights):
    """For each labelled beat: whether the root is right, and how sure the finder was."""
    scene = heard(annotated)
    progression = find_chords(beats_of(scene.pitched, scene.scene.bars), weights)
    indexes, _ = labelled(annotated, progression.beats)
    right = ROOTS[progression.chords[indexes]] == [root for _, root, *_ in annotated.chords]
    return right, progression.confidence[indexes]
