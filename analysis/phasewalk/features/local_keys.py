"""The keys that a piece passes through, from each frame's scores and its chord."""

import numpy as np

from phasewalk.dynamics.paths import cheapest_path
from phasewalk.features.chords import TEMPLATES
from phasewalk.features.events import run_starts
from phasewalk.features.frames import Frames
from phasewalk.features.keys import PARALLELS, THIRDS
from phasewalk.features.rows import shares_of
from phasewalk.music.key import KEYS, Key
from phasewalk.music.table import Floats, Ints

#: In log probability: what a new key costs, for each bar that it should hold.
NEW_KEY = 1.5
#: What the home key gains on each frame.
AT_HOME = 0.6
#: The share of the frames on which the chord usually changes.
USUAL_PACE = 0.3
#: The same cost for a change of mode, in frames for which the other third is all that sounds.
NEW_MODE = 1.4
#: Whether each of `KEYS` has each pitch class. A minor key has both its sevenths.
SCALES = np.array([np.isin(np.arange(12), [*key.classes, (key.tonic - 1) % 12]) for key in KEYS])
#: Whether each of `CHORDS` lies in each of `KEYS`. Shape (chords, keys).
OWNED = ~(TEMPLATES @ ~SCALES.T)


def local_keys(scores: Floats, chords: Ints, frames: Frames, home: Key, key_bars: int) -> Ints:
    """Each frame's index in `KEYS`. A new key must hold for about `key_bars` bars."""
    at_home = KEYS.index(home.plain)
    costs = np.where(np.diff(chords, prepend=-1) | frames.is_downbeat, key_bars, np.inf)
    # A chord that is held says no more than one that soon changes.
    pace = np.count_nonzero(np.diff(chords, prepend=-1)) / len(chords) / USUAL_PACE
    scores = scores * pace**2
    scores[:, at_home] += AT_HOME
    # Another key at either end needs only one change, so it pays half of the other.
    scores[[0, -1], at_home] += NEW_KEY * key_bars / 2
    path = cheapest_path(-scores, NEW_KEY * costs[1:])
    # Music that never changes key is in its own, even where the network and the key finder differ.
    if not np.ptp(path):
        path[:] = at_home
    path = _with_parallel_keys(path, frames, NEW_MODE * costs)
    _settle_pivots(path, chords)
    # A last tonic chord with a major third looks like the dominant of the subdominant key.
    first, last = run_starts(path)[-1], np.flatnonzero(frames.is_heard)[-1]
    is_brief = np.count_nonzero(frames.is_downbeat[first + 1 : last + 1]) < key_bars
    if is_brief and chords[last] == home.tonic and (path[last] - home.tonic) % 12 == 5:
        path[first:] = at_home
    return path


def _settle_pivots(path: Ints, chords: Ints) -> None:
    """Beside a change of key, a chord that only one of the two keys has belongs to that one."""
    is_plain = chords < len(OWNED)
    owned = OWNED[chords * is_plain] & is_plain[:, None]
    for change in run_starts(path)[1:].tolist():
        for frame, step in ((change - 1, -1), (change, 1)):
            here, other = path[frame], path[frame - step]
            for n in range(frame, len(path) if step > 0 else -1, step):
                # Parallel keys share their dominant, which says nothing of the mode.
                is_shared = owned[n, here] and owned[n, other] and other == PARALLELS[here]
                if path[n] != here or not owned[n, other] or (owned[n, here] and not is_shared):
                    break
                if not is_shared:
                    path[min(n, frame) : max(n, frame) + 1] = other


def _with_parallel_keys(path: Ints, frames: Frames, costs: Floats) -> Ints:
    """A stretch that keeps to the other third above its tonic is in the parallel key.

    The network may take it all for borrowed chords.
    """
    parallel, shares = PARALLELS[path], shares_of(frames.sounding)
    own, other = (shares[np.arange(len(path)), THIRDS[keys]] for keys in (path, parallel))
    # A change of mode costs half where the key changes anyway.
    changes = costs * np.where(np.diff(path, prepend=path[0]), 0.5, 1)
    # The way back is paid for at the piece's ends too, or a last major chord would be a new key.
    scores = np.vstack([(0, -np.inf), np.column_stack([own, other]), (0, -np.inf)])
    is_parallel = cheapest_path(-scores, np.concatenate([changes, costs[:1] / 2]))[1:-1]
    return np.where(is_parallel, parallel, path)
