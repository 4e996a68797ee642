"""Cutting a piece into segments of one texture each, by spectral clustering.

Both functions take notes in order, with onsets in beats, and give the first note of each segment.
"""

from typing import Any

import numpy as np

from phasewalk.dynamics.paths import cheapest_cuts
from phasewalk.music.table import Floats, Ints

NEIGHBOURS, WINDOW_BEATS, NEAR_WINDOWS = 15, 2, 64
#: A longer piece gets wider windows, and its cuts fewer places to fall.
MOST_PLACES = 1200
GAP_EDGES = 2.0 ** np.arange(-4.25, 2, 0.5)


def by_notes(onsets: Floats, pitches: Ints, count: int) -> Ints:
    """As published: notes are near if (pitch difference)² + 10 (time difference)² is small."""
    from scipy.sparse import coo_array
    from scipy.spatial import KDTree

    if count == 1 or len(onsets) <= max(NEIGHBOURS, 4 * count):
        return np.unique(np.arange(count) * len(onsets) // count)
    points = np.column_stack([pitches, 10**0.5 * onsets])
    distances, nearest = (np.ravel(found) for found in KDTree(points).query(points, NEIGHBOURS))
    rows = np.repeat(np.arange(len(points)), NEIGHBOURS)
    likeness = np.exp(-(distances**2) / (2 * np.median(distances) ** 2 + 1e-9)) + 1e-6
    graph = coo_array((likeness, (rows, nearest)), shape=(len(points), len(points))).tocsr()
    return _cuts(_embedded(graph + graph.T, count), count)


def by_windows(onsets: Floats, pitches: Ints, count: int) -> Ints:
    """Windows of two beats are near if their pitch classes, registers and gaps are alike."""
    from scipy.sparse import csr_array
    from scipy.spatial.distance import pdist, squareform

    width = max(WINDOW_BEATS, np.ptp(onsets) / MOST_PLACES)
    _, firsts, window = np.unique(onsets // width, return_index=True, return_inverse=True)
    if count == 1 or len(firsts) <= 2 * count + 2:
        return np.unique(np.arange(count) * len(onsets) // count)
    gaps = np.searchsorted(GAP_EDGES, np.diff(onsets, append=onsets[-1]))
    histograms = []
    for values in (pitches % 12, pitches // 6, gaps):
        counts = np.zeros((len(firsts), values.max() + 1))
        np.add.at(counts, (window, values), 1)
        histograms.append(np.sqrt(counts / counts.sum(axis=1, keepdims=True)))
    squares, places = pdist(np.hstack(histograms), "sqeuclidean"), np.arange(len(firsts))
    apart = np.abs(places[:, None] - places) / NEAR_WINDOWS
    likeness = np.exp(-2 * squareform(squares) / (np.median(squares) + 1e-9) - apart)
    # A spare eigenvector takes up the strongest change inside a segment. Eigenvectors are smooth,
    # so the histograms themselves help to put each cut on its window.
    places_in_graph = _embedded(csr_array(likeness), count + 1)
    return firsts[_cuts(np.hstack([places_in_graph, *histograms]), count)]


def _embedded(graph: Any, count: int) -> Floats:
    """Each node's place among the graph's leading eigenvectors, at unit length."""
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import eigsh

    scale = diags_array(graph.sum(axis=1) ** -0.5)
    start = np.random.default_rng(0).random(graph.shape[0])
    vectors = eigsh((scale @ graph @ scale).tocsc(), count, sigma=1.0001, v0=start)[1]
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12))


def _cuts(points: Floats, count: int) -> Ints:
    """Clusters that are runs: the cuts that leave the least variance within the segments."""
    edges = np.unique(np.linspace(0, len(points), MOST_PLACES + 1).astype(np.int64))
    sums = np.vstack([np.zeros(points.shape[1]), points.cumsum(axis=0)])[edges]
    sizes, lengths = edges - edges[:, None], (sums**2).sum(axis=1)
    between = lengths + lengths[:, None] - 2 * sums @ sums.T
    runs = np.where(sizes > 0, -between / sizes.clip(min=1), np.inf)
    return edges[cheapest_cuts(runs, count)]
