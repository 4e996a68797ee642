"""The key finder. Every part of Phasewalk that names or needs a key asks here."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phasewalk.dynamics.paths import cheapest_path
from phasewalk.music.key import KEYS, Key
from phasewalk.music.table import Floats, Ints, Mask

#: How much each degree weighs in a major key, and in a minor one. These are music21's, which would
#: take longer to load than a tune takes to analyse.
Profiles = tuple[tuple[float, ...], tuple[float, ...]]
AARDEN_ESSEN: Profiles = (
    (17.7661, 0.145624, 14.9265, 0.160186, 19.8049, 11.3587,
     0.291248, 22.062, 0.145624, 8.15494, 0.232998, 4.95122),
    (18.2648, 0.737619, 14.0499, 16.8599, 0.702494, 14.4362,
     0.702494, 18.6161, 4.56621, 1.93186, 7.37619, 1.75623),
)  # fmt: skip
KOSTKA_PAYNE: Profiles = (
    (0.748, 0.06, 0.488, 0.082, 0.67, 0.46, 0.096, 0.715, 0.104, 0.366, 0.057, 0.4),
    (0.712, 0.084, 0.474, 0.618, 0.049, 0.46, 0.105, 0.747, 0.404, 0.067, 0.133, 0.33),
)
#: Below this correlation with every key, music is not taken to be in one.
LEAST_FIT = 0.5
#: In correlation: what a change of key costs for each bar that it should hold, and how far the
#: piece's own key is favoured in a bar.
CHANGE_COST, AT_HOME = 0.12, 0.05
#: Whether each pitch class is in each of the twelve key signatures. Shape (12, 12).
SIGNATURES = np.array([np.isin(np.arange(12), key.classes) for key in KEYS[:12]])
#: Live's scale counts only if it holds this share of what the clip plays.
HOST_SCALE_FIT = 0.95


class KeyEstimate(NamedTuple):
    """The two likeliest keys, each with its correlation."""

    key: Key
    fit: float
    next_key: Key
    next_fit: float
    #: False for music that fits no key or has under three pitch classes, where `key` is a guess.
    is_clear: bool

    @property
    def name(self) -> str:
        """Empty unless the key is clear."""
        return self.key.name if self.is_clear else ""


def find_key(lengths: Floats) -> KeyEstimate:
    """From how long each pitch class sounds. Shape (12,).

    >>> find_key(np.array([4.0, 0, 1, 0, 3, 1, 0, 3, 0, 1, 0, 1])).name
    'C major'
    """
    fits = _correlations(lengths, AARDEN_ESSEN)
    best, second = np.argsort(-fits, kind="stable")[:2].tolist()
    is_clear = bool(np.count_nonzero(lengths) >= 3 and fits[best] >= LEAST_FIT)
    return KeyEstimate(KEYS[best], float(fits[best]), KEYS[second], float(fits[second]), is_clear)


def local_keys(by_bar: Floats, home: Key, key_bars: int) -> Ints:
    """Each bar's index in `KEYS`, from its pitch classes' lengths. Shape (bars, 12).

    A key must hold for about `key_bars` bars to be worth the change.
    """
    around = np.pad(by_bar / (by_bar.sum(axis=1, keepdims=True) + 1e-9), ((1, 1), (0, 0)))
    around = around[1:-1] + 0.5 * (around[:-2] + around[2:])
    # Over a bar or two, which notes are there says more than how long a pedal note is held.
    fits = _correlations(np.sqrt(around), KOSTKA_PAYNE)
    fits[:, KEYS.index(home)] += AT_HOME
    path = cheapest_path(-fits, CHANGE_COST * key_bars * (1 - np.eye(len(KEYS))))
    # Music that never changes key is in its own, even where the two sets of weights disagree.
    return path if np.ptp(path) else np.full(len(path), KEYS.index(home))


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


def _correlations(lengths: Floats, profiles: Profiles) -> Floats:
    rotations = (np.arange(12) - np.arange(12)[:, None]) % 12
    keys = np.array(profiles)[:, rotations].reshape(len(KEYS), 12)
    return np.asarray(_standardised(lengths) @ _standardised(keys).T)


def _standardised(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=-1, keepdims=True)
    return np.asarray(centred / (np.linalg.norm(centred, axis=-1, keepdims=True) + 1e-9))
