"""A series as an arc plus detail at each time scale."""

import numpy as np
import pywt
from numpy.typing import ArrayLike

from phasewalk.dynamics.embedding import Floats, as_series, embed, require_length
from phasewalk.errors import PhasewalkError

WAVELETS: tuple[str, ...] = tuple(pywt.wavelist(kind="discrete"))
#: The boundary with which the thesis's figures reproduce.
BOUNDARY = "symmetric"


def most_levels(length: int, wavelet: str) -> int:
    if wavelet not in WAVELETS:
        raise PhasewalkError(f"There is no wavelet {wavelet!r}. Use one such as db1, db8 or sym4.")
    return int(pywt.dwt_max_level(length, wavelet))


def wavelet_bands(series: ArrayLike, *, wavelet: str = "db8", levels: int = 4) -> Floats:
    """The approximation at the last level, then the details from that level to the first.

    >>> wavelet_bands([1, 3, 5, 7], wavelet="db1", levels=1).round().tolist()
    [[2.0, 2.0, 6.0, 6.0], [-1.0, 1.0, -1.0, 1.0]]
    """
    values = _fitting(series, wavelet, levels)
    return np.array(pywt.mra(values, wavelet, levels, transform="dwt", mode=BOUNDARY))


def approximation_error(series: ArrayLike, *, wavelet: str = "db8", levels: int = 4) -> float:
    """The norm of the series less its approximation: eq. 4.5 without its square.

    The figures that the thesis gives for the Prelude are the norm, and not its square.
    """
    return float(
        np.linalg.norm(wavelet_bands(series, wavelet=wavelet, levels=levels)[1:].sum(axis=0))
    )


def with_turned_arc(
    series: ArrayLike, turn: Floats, *, wavelet: str = "db8", levels: int = 4, lag: int = 1
) -> Floats:
    """Rotate the lag space of the approximation's coefficients, and keep the details (Figure 5-9).

    `turn` is a rotation matrix, whose size is the dimension. It turns about the centroid.
    The figure's caption turns by pi in three dimensions, which changes nothing. In four, a turn
    of pi in all six planes is a plain inversion.
    """
    values = _fitting(series, wavelet, levels)
    arc, *details = pywt.wavedec(values, wavelet, BOUNDARY, levels)
    require_length(len(arc), len(turn), lag)
    states = embed(arc - arc.mean(), dimension=len(turn), lag=lag, loop=True)
    turned = pywt.waverec([arc.mean() + states @ turn[:, 0], *details], wavelet, BOUNDARY)
    return np.asarray(turned[: len(values)])


def _fitting(series: ArrayLike, wavelet: str, levels: int) -> Floats:
    values = as_series(series)
    most = most_levels(len(values), wavelet)
    if not 1 <= levels <= most:
        shorter = [
            f"db{n}" for n in range(8, 0, -1) if most_levels(len(values), f"db{n}") >= levels
        ]
        needed = (pywt.Wavelet(wavelet).dec_len - 1) * 2**levels
        fixes = ([f"up to {most} levels"] if most > 0 else []) + shorter[:1]
        raise PhasewalkError(
            f"{wavelet} at level {levels} needs "
            f"{needed} values, and there are {len(values)}. "
            f"Use {', or '.join([*fixes, 'more music'])}."
        )
    return values.copy()
