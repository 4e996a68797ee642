"""A loop's bands, and gains for any bands.

Here and in the other decompositions, *bands* are rows that sum to the series, the slowest first.
"""

import numpy as np
from numpy.typing import ArrayLike

from phasewalk.dynamics.embedding import Floats, as_series
from phasewalk.errors import PhasewalkError


def with_gains(bands: Floats, gains: ArrayLike) -> Floats:
    """The series with each band scaled about its own mean. The last gain serves for any more bands.

    >>> with_gains(np.array([[2.0, 2, 6, 6], [-1, 1, -1, 1]]), [1, 0]).tolist()
    [2.0, 2.0, 6.0, 6.0]
    """
    given = np.atleast_1d(as_series(gains))
    if len(given) > len(bands):
        raise PhasewalkError(
            f"There are {len(given)} gains for {len(bands)} bands. Give {len(bands)} or fewer."
        )
    means = bands.mean(axis=1, keepdims=True)
    return np.asarray(
        np.pad(given, (0, len(bands) - len(given)), "edge") @ (bands - means) + means.sum()
    )


def loop_bands(series: Floats, levels: int) -> Floats:
    """The undecimated transform of a loop.

    Unlike a decimated transform, the result does not depend on where the loop starts, and any
    length will do. The filter is the linear spline's, [1, 2, 1] / 4.

    >>> loop_bands(np.array([0.0, 4, 0, 4]), 1).tolist()
    [[2.0, 2.0, 2.0, 2.0], [-2.0, 2.0, -2.0, 2.0]]
    """
    places = np.arange(len(series))
    details, arc = [], series
    for level in range(levels):
        before, after = arc[(places - 2**level) % len(arc)], arc[(places + 2**level) % len(arc)]
        smoother = (before + 2 * arc + after) / 4
        details.append(arc - smoother)
        arc = smoother
    return np.array([arc, *reversed(details)])
