"""Nearest neighbours among states that often coincide, as those of note data do."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from phasewalk.dynamics.embedding import Floats, Ints

if TYPE_CHECKING:
    from scipy.spatial import cKDTree

#: States that agree to this many decimals are one state.
DECIMALS = 9


def tree_of(states: Floats, *, balanced: bool = False) -> "cKDTree":
    # scipy.spatial takes longer to load than varying a loop does, and that has no use for it.
    from scipy.spatial import cKDTree

    return cKDTree(states, leafsize=24, balanced_tree=balanced)


@dataclass(frozen=True)
class Visits:
    """A trajectory as its distinct states, and the times at which each is visited."""

    states: Floats
    #: For each time, its state.
    which: Ints
    #: All times, sorted by state and then by time. State k has `times[edges[k] : edges[k + 1]]`.
    times: Ints
    edges: Ints

    def of(self, state: int) -> Ints:
        return self.times[self.edges[state] : self.edges[state + 1]]


def visits(states: Floats) -> Visits:
    rounded, count = states.round(DECIMALS), len(states)
    if np.all(np.diff(np.sort(rounded[:, 0]))):
        return Visits(states, np.arange(count), np.arange(count), np.arange(count + 1))
    times = np.lexsort(rounded.T[::-1])
    fresh = np.append(True, np.diff(rounded[times], axis=0).any(axis=1))
    which = np.empty(count, dtype=np.int64)
    which[times] = np.cumsum(fresh) - 1
    return Visits(states[times[fresh]], which, times, np.append(np.flatnonzero(fresh), count))


def nearest_other(
    states: Floats, *, window: int, norm: float = 2, coincident: bool
) -> tuple[Ints, Floats]:
    """For each time, the nearest state more than `window` steps away in time, and its distance.

    With `coincident`, the next visit to the same state is the nearest of all; without, such visits
    are passed over. Among equally near states the earliest wins. A time with no neighbour gets -1.
    """
    seen, count = visits(states), len(states)
    found, distances = np.full(count, -1), np.zeros(count)
    first, last = seen.times[seen.edges[:-1]], seen.times[seen.edges[1:] - 1]
    if coincident and len(seen.states) < count:
        keys = seen.which[seen.times] * 2 * count + seen.times
        later = np.searchsorted(keys, seen.which * 2 * count + np.arange(count) + window, "right")
        found = np.where(np.arange(count) - first[seen.which] > window, first[seen.which], -1)
        again = later < seen.edges[seen.which + 1]
        found[again] = seen.times[later[again]]
    tree = tree_of(seen.states)
    # In the tree's own order, successive searches walk the same branches and stay in the cache.
    rank = np.empty(len(seen.states), dtype=np.int64)
    rank[tree.indices] = np.arange(len(rank))
    waiting = np.flatnonzero(found < 0)
    waiting, width = waiting[np.argsort(rank[seen.which[waiting]])], 3
    while len(waiting):
        width = min(width, len(seen.states))
        answer = tree.query(seen.states[seen.which[waiting]], k=[*range(1, width + 1)], p=norm)
        # One row for each rank, since numpy is slow along a short last axis.
        near, state = (np.ascontiguousarray(np.transpose(side)) for side in answer)
        time = np.where(np.abs(first[state] - waiting) > window, first[state], last[state])
        usable = np.where((np.abs(time - waiting) > window) & (near > 0), near, np.inf)
        best = usable.min(axis=0)
        # Most times are settled by three neighbours. Only the rest are searched more widely.
        settled = (best < near[-1] - 1e-12) | (width == len(seen.states))
        done = settled & np.isfinite(best)
        earliest = np.where(usable <= best + 1e-12, time, count).min(axis=0)
        found[waiting[done]], distances[waiting[done]] = earliest[done], best[done]
        waiting, width = waiting[~settled], width * 3
    return found, distances
