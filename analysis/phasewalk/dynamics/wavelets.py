"""A series as an arc plus detail at each time scale."""

import numpy as np
import pywt

from phasewalk.dynamics.embedding import Floats


def loop_bands(series: Floats, levels: int) -> Floats:
    """The undecimated transform of a loop: details from the finest, then the arc.

    The rows sum to the series. Unlike a decimated transform, the result does not depend on where
    the loop starts, and any length will do. The filter is the linear spline's, [1, 2, 1] / 4.

    >>> loop_bands(np.array([0.0, 4, 0, 4]), 1).tolist()
    [[-2.0, 2.0, -2.0, 2.0], [2.0, 2.0, 2.0, 2.0]]
    """
    taps = np.trim_zeros(np.array(pywt.Wavelet("bior2.2").rec_lo))
    taps /= taps.sum()
    places = np.arange(len(series))[:, None]
    bands, arc = [], series
    for level in range(levels):
        smoother = arc[(places + 2**level * np.array([-1, 0, 1])) % len(series)] @ taps
        bands.append(arc - smoother)
        arc = smoother
    return np.array([*bands, arc])
