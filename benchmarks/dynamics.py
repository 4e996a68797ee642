"""The estimators beside neurokit2: in one run, on one thread, with the answers compared."""

import neurokit2
import numpy as np

from benchmarks.tools import best_seconds, peak_megabytes
from phasewalk.dynamics.dimension import cao, correlation_dimension, false_neighbours
from phasewalk.dynamics.embedding import embed
from phasewalk.dynamics.lags import mutual_information
from phasewalk.dynamics.systems import lorenz
from tools.pages import table

LAG, WINDOW, HIGHEST = 16, 10, 6


def rivals(long, short):
    """For each estimate, our way and neurokit2's way to the same numbers."""

    def their_dimension(method):
        return neurokit2.complexity_dimension(long, LAG, HIGHEST, method, window=WINDOW)[1]

    def their_slope():
        return neurokit2.fractal_correlation(short, delay=LAG, dimension=3, radius=20)

    radii, options = their_slope()[1]["Radius"], {"lag": LAG, "highest": HIGHEST, "window": WINDOW}
    return {
        "Mutual information, 50 lags": (
            lambda: mutual_information(long)[1:],
            lambda: [
                neurokit2.mutual_information(long[lag:], long[:-lag], "shannon", bins=16)
                for lag in range(1, 51)
            ],
        ),
        "False neighbours": (
            lambda: false_neighbours(long, rule="kennel", **options),
            lambda: their_dimension("fnn")["f1"],
        ),
        "Cao": (
            lambda: cao(long, norm=np.inf, **options),
            lambda: [*map(their_dimension("afnn").get, ("E1", "E2"))],
        ),
        "Correlation sum": (
            lambda: correlation_dimension(embed(short, dimension=3, lag=LAG), radii),
            lambda: their_slope()[0],
        ),
    }


def estimators():
    """The estimators' times and answers beside neurokit2's, on Lorenz's x at lag 16.

    There are 50,000 points, and 5,000 for the correlation sum at 20 radii. Neighbours are sought in
    dimensions 1 to 6, more than 10 steps apart. Both sides use the same estimator: Kennel's first
    test, and Cao's maximum norm. Times are the best of three. Memory is Python's peak allocation.
    """
    series = lorenz(51_000)[1000:, 0]
    rows = []
    for name, (ours, theirs) in rivals(series, series[:5000]).items():
        difference = np.abs(np.subtract(ours(), theirs())).max()
        our_time, their_time = best_seconds(ours), best_seconds(theirs)
        rows.append(
            [
                name,
                f"{our_time * 1000:,.0f}",
                f"{their_time * 1000:,.0f}",
                f"{their_time / our_time:.1f}",
                f"{difference:.0e}",
                f"{peak_megabytes(ours):.1f} / {peak_megabytes(theirs):.0f}",
            ]
        )
    default = best_seconds(lambda: neurokit2.complexity_delay(series, delay_max=50))
    heading = ["Estimate", "Ours, ms", "neurokit2, ms", "Times as fast", "Largest difference"]
    aside = f"neurokit2's default lag search, by another estimator, takes {default * 1000:.0f} ms"
    return f"{table([*heading, 'Peak MB, ours / theirs'], rows)}\n{aside}.\n"
