"""The thesis's estimates of one series, each tested against shuffles of the same values."""

from typing import Any

import numpy as np

from phasewalk.dynamics.components import pca
from phasewalk.dynamics.dimension import best_dimension
from phasewalk.dynamics.embedding import embed
from phasewalk.dynamics.lags import best_lag, mutual_information
from phasewalk.dynamics.wavelets import wavelet_bands
from phasewalk.music.table import Floats, Mask
from phasewalk.parameters import Settings
from phasewalk.report.parameters import SEED, SHUFFLES

LEAST_VALUES, LEVELS, STATE = 32, 4, 3
#: Two values are alike within this share of the standard deviation.
RADIUS = 0.2
SIGNIFICANT = 0.05
TOO_SHORT, CONSTANT = "too short to tell", "never changes"


def estimates(given: Floats, settings: Settings, *, of_steps: bool = False) -> dict[str, Any]:
    """Each with `p`: how often the values in a random order look as orderly.

    `of_steps` takes their differences, after shuffling: those of noise have an order of their own.
    """
    values = np.diff(given) if of_steps else given
    if len(values) < LEAST_VALUES or np.ptp(values) == 0:
        return {
            "sample": len(values),
            "verdict": CONSTANT if len(values) >= LEAST_VALUES else TOO_SHORT,
        }
    lag, dimension = best_lag(values), best_dimension(values, highest=6)
    rng = np.random.default_rng(settings[SEED])
    own = _statistics(values, dimension)
    shuffles = (rng.permutation(given) for _ in range(settings[SHUFFLES]))
    others = [_statistics(np.diff(each) if of_steps else each, dimension) for each in shuffles]
    chance = (1 + (np.array(others) >= own - 1e-12).sum(axis=0)) / (1 + len(others))
    found = {
        "lag": lag,
        "dimension": dimension,
        "correlation_sum": round(float(own[2]), 4),
        "recurrence": round(float(own[3]), 3),
        "energy": energies(values).round(3).tolist(),
        "principal_components": _variances(values).round(3).tolist(),
    }
    tested = {
        name: {"value": value, "p": round(float(p), 3)}
        for (name, value), p in zip(found.items(), chance, strict=True)
    }
    # Of six tests one passes by luck about a time in four, so the verdict asks for three.
    orderly = np.count_nonzero(chance <= SIGNIFICANT) >= 3
    return {
        "sample": len(values),
        "verdict": "orderly" if orderly else "like its shuffles",
        **tested,
    }


def recurrences(values: Floats, most: int) -> list[Mask]:
    """For runs of 1 to `most` values: which two runs are alike throughout."""
    single = values.astype(np.float32)
    alike = np.abs(single[:, None] - single) <= RADIUS * single.std()
    np.fill_diagonal(alike, False)
    runs = [alike]
    for length in range(1, most):
        runs.append(runs[-1][:-1, :-1] & alike[length:, length:])
    return runs


def bands(values: Floats) -> Floats:
    return wavelet_bands(values - values.mean(), wavelet="db1", levels=LEVELS)


def energies(values: Floats) -> Floats:
    """The shares of the arc, then of details over 16, 8, 4 and 2 notes."""
    squares = (bands(values) ** 2).sum(axis=1)
    return np.asarray(squares / max(squares.sum(), 1e-12))


def _variances(values: Floats) -> Floats:
    states = embed(values, dimension=STATE)
    variances = pca(states).into(states).var(axis=0)
    return np.asarray(variances / max(variances.sum(), 1e-12))


def _statistics(values: Floats, dimension: int) -> Floats:
    """For each estimate, a figure that is higher the more order there is for it to describe."""
    counts = [int(np.count_nonzero(run)) for run in recurrences(values, max(dimension, STATE) + 1)]
    states = len(values) - STATE + 1
    return np.array(
        [
            mutual_information(values, longest_lag=1)[1],
            counts[dimension] / max(counts[dimension - 1], 1),
            counts[STATE - 1] / (states * (states - 1)),
            counts[STATE] / max(counts[STATE - 1], 1),
            np.abs(energies(values) - 0.5 ** np.array([4, 4, 3, 2, 1])).sum(),
            _variances(values)[0],
        ]
    )
