"""Sections: where the music turns to something else, and which stretches are the same music."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from phasewalk.dynamics.paths import cheapest_cuts
from phasewalk.features.rows import unit_rows
from phasewalk.features.voices import skyline
from phasewalk.features.weights import Weights, fitted
from phasewalk.music.table import BEAT, Floats, Ints, Table

#: A bar is compared with this many on each side of it.
FURTHEST = 96
MOST_PARTS, BUCKETS = 6, 64
#: In bars, but for the last section; and the cost, in log odds, of a shorter one.
SHORTEST, TOO_SHORT = 4, 50
#: In a longer piece, only this many of the likeliest bars may start a section.
MOST_PLACES = 1200
#: Two sections are the same music if their bars are alike by this share of the way from what is
#: usual in the piece to identity.
ALIKE = 0.6
#: Added to the log odds of every boundary: in music that repeats, and in music that does not.
READINESS, WARINESS = 1.0, -3.0
#: The sign that four bars which start here are heard elsewhere too, and its least value if so.
REPEAT_STARTS, LEAST_REPEAT = 7, 0.3


def bar_vectors(parts: Sequence[Table], lines: Ints) -> Floats:
    """Each bar's harmony, and each part's rhythm and top line. Shape (bars, values).

    `lines` are the ticks at which the bars start. Rows have unit length, or are 0 for a rest.
    """

    def counted(notes: Table, kinds: Ints, weights: Ints | None = None) -> Floats:
        cells = _bars_of(notes, lines) * BUCKETS + kinds % BUCKETS
        counts = np.bincount(cells, weights, len(lines) * BUCKETS).astype(np.float64)
        return unit_rows(np.sqrt(counts).reshape(-1, BUCKETS))

    def steps(notes: Table) -> Ints:
        return np.asarray(
            (notes["start"] + BEAT // 8 - lines[_bars_of(notes, lines)]) // (BEAT // 4)
        )

    chosen = sorted(parts, key=len, reverse=True)[:MOST_PARTS]
    views = [counted(top, 13 * steps(top) + 5 * top["pitch"]) for top in map(skyline, chosen)]
    views += [0.6 * counted(notes, steps(notes)) for notes in chosen]
    views += [
        0.8 * counted(n, steps(n) // 8 * 12 + n["pitch"] % 12, n["end"] - n["start"])
        for n in chosen
    ]
    return unit_rows(np.hstack(views))


def boundary_signs(parts: Sequence[Table], lines: Ints) -> Floats:
    """For each bar: signs that a section starts there. Shape (bars, signs)."""
    vectors, count = bar_vectors(parts, lines), len(lines)
    lags = [lag for lag in range(-FURTHEST, FURTHEST + 1) if SHORTEST <= abs(lag) < count]
    repeats = np.zeros((count, len(lags) + 1))
    for column, lag in enumerate(lags):
        own = slice(max(-lag, 0), count - max(lag, 0))
        repeats[own, column] = (vectors[own] * vectors[max(lag, 0) : count - max(-lag, 0)]).sum(
            axis=1
        )
    repeats **= 2
    busy = np.column_stack([np.log1p(np.bincount(_bars_of(n, lines), None, count)) for n in parts])
    tops = [skyline(notes) for notes in parts]
    tune = max(tops, key=lambda top: len(top) / max(np.ptp(top["pitch"]), 12) * top["pitch"].mean())
    cells = _bars_of(tune, lines)
    heights = np.bincount(cells, tune["pitch"] - tune["pitch"].mean(), count) / np.bincount(
        cells, None, count
    ).clip(min=1)
    signs = []
    for width in (2, 4, 8):
        rise = _step(repeats, width)
        signs += [rise.max(axis=1), (-rise).max(axis=1), np.linalg.norm(rise, axis=1)]
        signs += [np.linalg.norm(_step(vectors, width), axis=1)]
        signs += [np.abs(_step(busy, width)).mean(axis=1), _step(busy, width).mean(axis=1)]
        signs += [np.abs(_step(heights[:, None], width))[:, 0] / 6]
    for lag in (4, 8, 16):
        # Whether this many bars have just been played twice, are about to be, or now come again.
        again = np.zeros(count + 2 * lag)
        again[2 * lag : count + lag] = (vectors[lag:] * vectors[:-lag]).sum(axis=1) ** 2
        means = np.convolve(np.append(again, np.zeros(lag)), np.ones(lag) / lag, "valid")
        ended, here, begins = (means[n * lag :][:count] for n in range(3))
        signs += [ended, here, begins, ended * begins * (1 - here)]
    found = np.column_stack(signs)
    padded = np.pad(found, ((1, 1), (0, 0)), mode="edge")
    return np.hstack([found, found - padded[:-2], found - padded[2:], np.ones((count, 1))])


def find_sections(
    parts: Sequence[Table],
    lines: Ints,
    marked: Ints,
    count: int = 0,
    weights: Weights | None = None,
) -> list[tuple[int, int]]:
    """Each section's first bar, and a number that sections of the same music share.

    `marked` is 1 for a bar at which a written repeat opens a section, and -1 for one inside a
    short repeat. `count` is how many sections to find, or 0 for as many as there are.
    """
    if len(lines) <= SHORTEST and not count:
        return [(0, 0)]
    weights = weights or fitted("sections")
    signs = boundary_signs(parts, lines)
    readiness = READINESS if signs[:, REPEAT_STARTS].max() >= LEAST_REPEAT else WARINESS
    odds = signs @ weights["signs"] + readiness + 100 * marked
    firsts = _best_cuts(odds, weights["lengths"], count)
    kinds = _kinds(bar_vectors(parts, lines), firsts)
    # A section that is played again at once is still that section.
    keeps = [
        count > 0 or marked[first] > 0 or kind != before
        for first, kind, before in zip(firsts, kinds, [-1, *kinds], strict=False)
    ]
    return [(first, kind) for first, kind, keep in zip(firsts, kinds, keeps, strict=True) if keep]


def _best_cuts(odds: Floats, length_odds: Floats, count: int) -> list[int]:
    """The first bars that score most, with the log odds of each section's length."""
    bars = len(odds)
    places = np.array([0, *sorted(1 + np.argsort(-odds[1:], kind="stable")[:MOST_PLACES]), bars])
    lengths = places - places[:, None]
    gains = np.append(odds, 0)[places, None] + length_odds[lengths.clip(0, len(length_odds) - 1)]
    gains[0] = 0
    gains -= TOO_SHORT * (lengths < np.where((places == bars) & (places[:, None] > 0), 2, SHORTEST))
    gains[lengths <= 0] = -np.inf
    if count:
        return list(places[cheapest_cuts(-gains, min(count, len(places) - 1))].tolist())
    # With any number of sections there are no stages, and one pass over the places is enough.
    best, before = np.zeros(len(places)), np.zeros(len(places), np.int64)
    for stop in range(1, len(places)):
        before[stop] = np.argmax(best + gains[:, stop])
        best[stop] = best[before[stop]] + gains[before[stop], stop]
    cuts = [len(places) - 1]
    while cuts[-1]:
        cuts.append(int(before[cuts[-1]]))
    return list(places[cuts[:0:-1]].tolist())


def _kinds(vectors: Floats, firsts: list[int]) -> list[int]:
    models, kinds = list[Floats](), []
    # Any two bars of one piece are somewhat alike.
    usual = float((vectors.mean(axis=0) ** 2).sum())
    alike = min(usual + ALIKE * (1 - usual), 0.99)
    for first, stop in pairwise([*firsts, len(vectors)]):
        own = vectors[first:stop]
        likeness = [_likeness(own, model) for model in models]
        if max(likeness, default=0) < alike and len(models) < 26:
            models.append(own)
            likeness.append(1)
        kinds.append(int(np.argmax(likeness)))
    return kinds


def _likeness(first: Floats, second: Floats) -> float:
    """Bar by bar from their starts, give or take a bar, for as long as the shorter lasts."""
    pairs = [(first, second), (first[1:], second), (first, second[1:])]
    return max(
        (
            float((a[: len(b)] * b[: len(a)]).sum(axis=1).mean())
            for a, b in pairs
            if len(a) and len(b)
        ),
    )


def _bars_of(notes: Table, lines: Ints) -> Ints:
    return np.asarray(lines[1:].searchsorted(notes["start"] + BEAT // 16, "right"))


def _step(rows: Floats, width: int) -> Floats:
    """For each row: the mean of the `width` rows from it on, less that of as many before it."""
    totals, at = np.vstack([np.zeros(rows.shape[1]), rows.cumsum(axis=0)]), np.arange(len(rows))
    before, after = (at - width).clip(min=0), (at + width).clip(max=len(rows))
    earlier = (totals[at] - totals[before]) / (at - before).clip(min=1)[:, None]
    return np.asarray((totals[after] - totals[at]) / (after - at)[:, None] - earlier)
