"""Fits the key finder's weights: for a piece, and for an unaccompanied tune."""

from collections import Counter

import numpy as np
from scipy.optimize import minimize

from phasewalk.features.chords import find_chords
from phasewalk.features.evidence import beats_of
from phasewalk.features.keys import find_key, key_scores, piece_views
from phasewalk.features.listening import analyse_clip, listen
from phasewalk.features.tune_keys import is_tune, tune_key, tune_views
from phasewalk.music.key import KEYS, Key
from phasewalk.music.table import BEAT
from tools.fitting.chords import heard

DECAY = 7e-4
#: The corpora have few modal pieces, so some are made: by family, the degrees to change.
MODAL = {"major": ({11: 10}, {5: 6}), "minor": ({8: 9, 11: 10}, {8: 9, 11: 10}, {2: 1, 11: 10})}
#: How much each corpus counts, as whole pieces and as loops cut from them.
SHARES = {"mozart": (0.5, 0.5), "chorales": (0.5, 0), "pop": (1, 2), "folk": (1, 0.5)}
MODAL_SHARE = 0.08
TUNE_SHARES = {"major": 1.5, "minor": 1, "dorian": 1, "mixolydian": 1, "folk": 1, "pop": 1.5}
TUNE_DECAY = 1e-2


def loops(annotated, scene, size=4):
    """This many bars at a time that stay in one key: their notes, their bars and that key."""
    bars, notes = scene.scene.bars, scene.pitched
    firsts = annotated.boundaries or range(0, 8 if annotated.corpus == "folk" else len(bars), 4)
    for first in (n for n in firsts if n + size <= len(bars)):
        start, end = bars.lines[[first, first + size]]
        keys = {tuple(label[3:]) for label in annotated.chords if start <= label[0] * BEAT < end}
        inside = notes[(notes["start"] >= start) & (notes["start"] < end)]
        inside["end"] = np.minimum(inside["end"], end)
        if len(keys) <= 1 and len(inside):
            yield (
                inside,
                bars.between(first, first + size),
                Key(*(keys.pop() if keys else annotated.key)),
            )


def in_mode(notes, key, changes):
    moves = np.array([changes.get(degree, degree) - degree for degree in range(12)])
    notes = notes.copy()
    notes["pitch"] += moves[(notes["pitch"] - key.tonic) % 12]
    return notes


def fit(pieces, chord_weights):
    rng, rows = np.random.default_rng(0), []
    for annotated in (each for each in pieces if each.corpus in SHARES):
        scene = heard(annotated)
        whole = scene.pitched, scene.scene.bars, Key(*annotated.key)
        for n, (notes, bars, key) in enumerate(
            [
                whole,
                *loops(annotated, scene),
                *loops(annotated, scene, 8),
                *loops(annotated, scene, 24),
            ]
        ):
            modal = in_mode(notes, key, MODAL[key.mode][rng.integers(len(MODAL[key.mode]))])
            for version, share in ((notes, 1), (modal, MODAL_SHARE)):
                progression = find_chords(beats_of(version, bars), chord_weights)
                rows.append(
                    (
                        piece_views(version, progression),
                        KEYS.index(key),
                        (annotated.corpus, min(n, 1)),
                        share,
                    )
                )
    shares = {(corpus, n): share for corpus, pair in SHARES.items() for n, share in enumerate(pair)}
    tunes = list(tune_rows(pieces, chord_weights))
    return {
        "piece": _logistic(rows, shares, DECAY),
        "tune": _logistic(tunes, TUNE_SHARES, TUNE_DECAY),
    }


def tunes_of(annotated):
    """Its notes, bars, key and group. A song gives its melody, whole and in stretches."""
    if annotated.corpus in ("folk", "fiddle", "pop"):
        scene = listen([analyse_clip(annotated.piece.clips[0], "piano")])
        group = annotated.key[1] if annotated.corpus == "fiddle" else annotated.corpus
        found = [(scene.pitched, scene.scene.bars, Key(*annotated.key))]
        if group == "pop":
            found += [*loops(annotated, scene, 8), *loops(annotated, scene, 16)]
        yield from ((*each, group) for each in found if is_tune(*each[:2]))


def tune_rows(pieces, chord_weights):
    for notes, bars, key, group in (tune for each in pieces for tune in tunes_of(each)):
        views = tune_views(notes, find_chords(beats_of(notes, bars), chord_weights))
        yield views, KEYS.index(key.plain), group, 1


def _logistic(rows, group_shares, decay):
    views, keys, groups, shares = zip(*rows, strict=True)
    views, sizes, wanted = np.array(views), Counter(groups), np.eye(24)[list(keys)]
    shares = np.array([group_shares[group] / sizes[group] for group in groups]) * shares
    shares, shape = shares / shares.sum(), (2, *views.shape[1:])

    def loss(flat):
        scores = key_scores(views, flat.reshape(shape))
        error = ((np.exp(scores) - wanted) * shares[:, None]).T @ views.reshape(len(views), -1)
        error = error.reshape(2, 12, *shape[1:])
        gradient = sum(np.roll(error[:, tonic], -tonic, axis=2) for tonic in range(12))
        return -(scores * wanted).sum(
            axis=1
        ) @ shares + decay * flat @ flat / 2, gradient.ravel() + decay * flat

    return minimize(loss, np.zeros(np.prod(shape)), jac=True, method="L-BFGS-B").x.reshape(shape)


def hits(annotated, chord_weights, weights):
    """Whether the key is right: of the piece, and of each of its loops."""
    scene, found = heard(annotated), []
    whole = scene.pitched, scene.scene.bars, Key(*annotated.key)
    for notes, bars, key in [whole, *loops(annotated, scene)]:
        progression = find_chords(beats_of(notes, bars), chord_weights)
        estimate = find_key(notes, progression, weights)
        if is_tune(notes, bars):
            estimate = tune_key(notes, progression, estimate.is_clear, weights)
        # Only the fiddlers' books name church modes.
        told = estimate.key if annotated.corpus == "fiddle" else estimate.key.plain
        found.append(estimate.is_clear and told == key)
    return found[:1], found[1:]
