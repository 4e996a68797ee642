"""The key finder. Every part of Phasewalk that names or needs a key asks here.

A key's score is a weighted sum of views of the music, as they lie above its tonic.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phasewalk.features.chords import ABOVE, ROOTS, TEMPLATES, Progression
from phasewalk.features.evidence import one_hot
from phasewalk.features.harmony import class_shares
from phasewalk.features.rows import shares_of
from phasewalk.features.voices import is_one_voice, skyline
from phasewalk.features.weights import Weights, fitted
from phasewalk.music.chord import CHORDS
from phasewalk.music.key import KEYS, Key
from phasewalk.music.table import Floats, Mask, Table
from phasewalk.prediction.readout import log_softmax, softmax

#: Whether each pitch class is in each of the twelve key signatures. Shape (12, 12).
SIGNATURES = np.array([np.isin(np.arange(12), key.classes) for key in KEYS[:12]])
#: The same for the harmonic minor scales.
HARMONIC = np.array([np.isin((np.arange(12) - n) % 12, (0, 2, 3, 5, 7, 8, 11)) for n in range(12)])
#: The pitch class of the third degree of each of `KEYS`.
THIRDS = np.array([key.classes[2] for key in KEYS])
#: The index of the key with the same tonic and the other mode.
PARALLELS = (np.arange(24) + 12) % 24
#: Each of `CHORDS` as major, minor, a dominant seventh or diminished. Shape (chords, 4).
FAMILIES = np.array(
    [
        [
            chord.quality in family
            for family in (("", "maj7"), ("m", "m7"), ("7",), ("dim", "m7b5", "dim7"))
        ]
        for chord in CHORDS
    ]
)
#: Each degree's weight in a major key and in a minor one: Krumhansl and Kessler's, then Sapp's.
PROFILES = (
    (
        (6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88),
        (6.33, 2.68, 3.52, 5.38, 2.6, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17),
    ),
    ((2, 0, 1, 0, 1, 1, 0, 2, 0, 1, 0, 1), (2, 0, 1, 1, 0, 1, 0, 2, 1, 0, 0.5, 0.5)),
)
#: The fitted weights come from few pieces, so the profiles have about as much say as they do.
PROFILE_WEIGHT = 14
#: Music has a key if one scale holds more of its notes than chance would give, by this many
#: standard errors, or else holds this share of them.
ABOVE_CHANCE, ENOUGH = 3.2, 0.9
#: A loop's end is no cadence, so the ending counts only in music of more beats than this.
LOOP_BEATS, OPENING_BEATS = 32, 16
#: Each mode's family, with the degree that it has and the one that it lacks.
MODES = {
    "dorian": ("minor", 9, (8, 11)),
    "phrygian": ("minor", 1, (2,)),
    "mixolydian": ("major", 10, (11,)),
    "lydian": ("major", 6, (5,)),
}
#: A mode's own degree must sound for this share of the time, and this many times the one it lacks.
LEAST_MODAL, MODAL_RATIO = 0.015, 5
#: An opening's mode is clear if its third sounds this many times as long as the other third.
CLEAR_THIRD = 2
#: Live's scale counts only if it holds this share of what the clip plays.
HOST_SCALE_FIT = 0.95


class KeyEstimate(NamedTuple):
    """The two likeliest keys, each with its probability."""

    key: Key
    confidence: float
    next_key: Key
    next_confidence: float
    #: False for music that fits no key or has under three pitch classes, where `key` is a guess.
    is_clear: bool

    @property
    def name(self) -> str:
        """Empty unless the key is clear."""
        return self.key.name if self.is_clear else ""


NO_KEY = KeyEstimate(KEYS[0], 0, KEYS[1], 0, is_clear=False)


def find_key(notes: Table, progression: Progression, weights: Weights | None = None) -> KeyEstimate:
    """`notes` are the pitched notes, in order, that `progression` was found in."""
    if not progression.beats.sounding.any():
        return NO_KEY
    scores = key_scores(piece_views(notes, progression)[None], (weights or fitted("keys"))["piece"])
    shares = shares_of(progression.beats.sounding.sum(axis=0))
    chances = softmax((scores[0] + PROFILE_WEIGHT * _profile_fits(shares)) / 2)
    likeliest = int(chances.argmax())
    if _opens_in_parallel(progression, likeliest):
        pair = [likeliest, PARALLELS[likeliest]]
        chances[pair] = chances[pair[::-1]]
    best, second = np.argsort(-chances, kind="stable")[:2].tolist()
    keys = (in_its_mode(KEYS[index], shares) for index in (best, second))
    return KeyEstimate(
        next(keys), float(chances[best]), next(keys), float(chances[second]), _is_tonal(notes)
    )


def _opens_in_parallel(progression: Progression, key: int) -> bool:
    """A piece is named for the mode in which it opens, whatever its trio or its coda is in."""
    sounding = progression.beats.sounding
    sounding = sounding[sounding.any(axis=1)]
    if len(sounding) <= 2 * LOOP_BEATS:
        return False
    own, other = sounding[: len(sounding) // 4].sum(axis=0)[THIRDS[[key, PARALLELS[key]]]]
    return bool(other > CLEAR_THIRD * own)


def piece_views(notes: Table, progression: Progression) -> Floats:
    """Shape (views, 12)."""
    beats = progression.beats
    heard = np.flatnonzero(beats.sounding.any(axis=1))
    sounding, basses = beats.sounding[heard], one_hot(beats.basses[heard])
    chords, tops = _chords(progression)[heard], skyline(notes)
    totals = [
        *(sounding.sum(axis=0), sounding[:OPENING_BEATS].sum(axis=0), class_shares(tops)),
        *(basses.sum(axis=0), basses[beats.places[heard] == 0].sum(axis=0)),
        _arrivals(progression).sum(axis=0),
    ]
    opening = [basses[0], chords[:4].sum(axis=1).mean(axis=0)]
    # A tune's last note says more than a texture's last bass, so each has its own weights.
    ending = np.zeros((2, 12))
    ending[int(is_one_voice(notes))] = basses[-1] if len(heard) > LOOP_BEATS else 0
    by_family = np.sqrt(chords.mean(axis=0))
    return np.vstack(
        [np.sqrt(shares_of(np.array(totals))), totals[0] > 0, by_family, opening, ending]
    )


def _arrivals(progression: Progression) -> Floats:
    """Each root that is reached from its dominant. Shape (beats, 12)."""
    roots, before = ROOTS[progression.chords], np.roll(progression.chords, 1)
    leads = ((ROOTS[before] - roots) % 12 == 7) & TEMPLATES[before, (roots - 1) % 12]
    return np.asarray(np.eye(12)[roots] * leads[:, None])


def key_scores(views: Floats, weights: Floats) -> Floats:
    """From (n, views, 12) and weights of (2, views, 12), the log probability of each of `KEYS`."""
    # The weights turned to each tonic are smaller than the views would be.
    turned = np.stack([np.roll(weights, tonic, axis=2) for tonic in range(12)], axis=1)
    return np.asarray(log_softmax(views.reshape(len(views), -1) @ turned.reshape(24, -1).T))


def safe_classes(shares: Floats, host_scale: Sequence[int] = ()) -> Mask:
    """The pitch classes in use, and those that belong to every key that the music could be in.

    A loop of two notes fits many keys, and the song around it may be in any of them.
    """
    used: Mask = shares > 0
    scale = np.isin(np.arange(12), host_scale)
    if shares[scale].sum() >= HOST_SCALE_FIT:
        return used | scale
    keys = SIGNATURES[(SIGNATURES | ~used).all(axis=1)]
    return used | keys.all(axis=0) if len(keys) else used


def _profile_fits(shares: Floats) -> Floats:
    """For each of `KEYS`: the correlation with its profiles, on average."""
    rows = np.array(PROFILES)[:, :, ABOVE[-np.arange(12)]].reshape(-1, 12)
    rows = np.vstack([rows, shares])
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9
    return np.asarray((rows[:-1] @ rows[-1]).reshape(-1, len(KEYS)).mean(axis=0))


def _chords(progression: Progression) -> Floats:
    """Each beat's root, in the row of its chord's family. Shape (beats, 4, 12)."""
    return np.asarray(
        FAMILIES[progression.chords][:, :, None] * np.eye(12)[ROOTS[progression.chords]][:, None]
    )


def in_its_mode(key: Key, shares: Floats) -> Key:
    degrees = shares[ABOVE[key.tonic]]
    for mode, (family, own, lacked) in MODES.items():
        if key.mode == family and degrees[own] >= max(
            LEAST_MODAL, MODAL_RATIO * degrees[list(lacked)].sum()
        ):
            return Key(key.tonic, mode)
    return key


def _is_tonal(notes: Table) -> bool:
    counts = np.bincount(notes["pitch"] % 12, minlength=12)
    if np.count_nonzero(counts) < 3:
        return False
    chance, held = 7 / 12, (np.vstack([SIGNATURES, HARMONIC]) @ counts).max() / len(notes)
    return bool(
        held >= min(chance + ABOVE_CHANCE * np.sqrt(chance * (1 - chance) / len(notes)), ENOUGH)
    )
