"""Pitch classes: which a clip uses, which are safe to add, and how much they clash."""

from collections.abc import Sequence

import numpy as np

from phasewalk.music.scales import CLASS_NAMES, MODES
from phasewalk.music.table import Floats, Ints, Mask, Table

MAJOR = MODES["major"]
#: One row for each of the twelve key signatures.
SIGNATURES = np.array([[(pc - root) % 12 in MAJOR for pc in range(12)] for root in range(12)])
#: Whether two pitch classes make a semitone, a tritone or a major seventh.
CLASHES = np.array([[(a - b) % 12 in (1, 6, 11) for b in range(12)] for a in range(12)])
ONE_CLASS = np.eye(12)
#: Live's scale counts only if it holds this share of what the clip plays.
HOST_SCALE_FIT = 0.95


def key_profiles(major: Sequence[float], minor: Sequence[float]) -> Floats:
    """From how much each degree weighs, a row for the 12 major and then the 12 minor keys."""
    return np.array([np.roll(mode, tonic) for mode in (major, minor) for tonic in range(12)])


#: Krumhansl and Kessler's ratings of how well each degree fits a key.
KRUMHANSL = key_profiles(
    (6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88),
    (6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17),
)


def key_fits(lengths: Floats, profiles: Floats) -> Floats:
    """The correlation with each key's profile, for rows of class lengths."""
    return np.asarray(_standard(lengths) @ _standard(profiles).T)


def _standard(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=-1, keepdims=True)
    return np.asarray(centred / (np.linalg.norm(centred, axis=-1, keepdims=True) + 1e-9))


def class_shares(notes: Table) -> Floats:
    """Each pitch class's share of the notes' total length. All zero for no notes."""
    lengths = np.bincount(notes["pitch"] % 12, notes["end"] - notes["start"], minlength=12)
    shares: Floats = lengths / max(lengths.sum(), 1)
    return shares


def classes_between(notes: Table, lines: Ints) -> Floats:
    """How long each pitch class sounds between successive lines. Shape (len(lines) - 1, 12)."""
    edges = np.concatenate([notes["start"], notes["end"]])
    places = lines.searchsorted(edges) * 12 + np.tile(notes["pitch"] % 12, 2)
    signs, size = np.repeat([1, -1], len(notes)), 12 * (len(lines) + 1)
    # By each line, a class has sounded for the time since each start less that since each end.
    counts, times = (
        np.bincount(places, weights, size).reshape(-1, 12)[:-1].cumsum(axis=0)
        for weights in (signs, signs * edges)
    )
    so_far: Floats = counts * lines[:, None] - times
    return so_far[1:] - so_far[:-1]


def safe_classes(shares: Floats, host_scale: Sequence[int] = ()) -> Mask:
    """The classes in use, and those that belong to every key that the music could be in.

    A loop of two notes fits many keys, and the song around it may be in any of them.
    """
    used: Mask = shares > 0
    scale = np.isin(np.arange(12), host_scale)
    if shares[scale].sum() >= HOST_SCALE_FIT:
        return used | scale
    keys = SIGNATURES[(SIGNATURES | ~used).all(axis=1)]
    return used | keys.all(axis=0) if len(keys) else used


def key_name(shares: Floats) -> str:
    """The key whose profile the shares match best, or nothing for under three pitch classes."""
    if np.count_nonzero(shares) < 3 or np.ptp(shares) == 0:
        return ""
    minor, root = divmod(int(key_fits(shares, KRUMHANSL).argmax()), 12)
    return f"{CLASS_NAMES[root]} {'minor' if minor else 'major'}"


def shift_to_c(shares: Floats) -> int:
    """The semitones, from -6 to 5, that take the music to the signature of C major and A minor."""
    with_relative_minor = KRUMHANSL[:12] + np.roll(KRUMHANSL[12:], -9, axis=0)
    fits = SIGNATURES @ shares + 0.01 * with_relative_minor @ shares
    return (6 - int(np.argmax(fits))) % 12 - 6


def under_pedal(notes: Table, pedal: Ints) -> Table:
    """The notes as they sound: one released while the pedal is down rings until it lifts."""
    if len(pedal) == 0:
        return notes
    press = np.searchsorted(pedal[:, 0], notes["end"], side="right") - 1
    ringing = notes.copy()
    ringing["end"] = np.maximum(notes["end"], np.where(press >= 0, pedal[press, 1], notes["end"]))
    return ringing


def clash_time(notes: Table, lines: Ints) -> Floats:
    """For how many ticks pairs of notes clash between successive lines, summed over the pairs."""
    if len(notes) == 0:
        return np.zeros(len(lines) - 1)
    times = np.concatenate([notes["start"], notes["end"]])
    order = np.argsort(times, kind="stable")
    struck = ONE_CLASS[notes["pitch"] % 12]
    sounding = np.cumsum(np.concatenate([struck, -struck])[order], axis=0)
    pairs = ((sounding @ CLASHES) * sounding).sum(axis=1) / 2
    so_far = np.concatenate([[0], np.cumsum(pairs[:-1] * np.diff(times[order]))])
    return np.asarray(np.diff(np.interp(lines, times[order], so_far)))
