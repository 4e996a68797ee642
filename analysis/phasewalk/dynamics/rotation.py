"""Rotations of a state space: other states, the same dynamics."""

import numpy as np

from phasewalk.dynamics.embedding import Floats, embed


def tilt(series: Floats, angle: float, *, lag: int, towards: Floats) -> Floats:
    """Turn a loop's present by `angle` radians towards a direction in its past.

    This is a rotation of the lag space about its centroid, read off the first axis. `towards`
    weighs s[n - lag], s[n - 2 lag] and so on; its length does not matter.

    >>> tilt(np.array([1.0, 2, 6]), np.pi / 2, lag=1, towards=np.array([1.0])).round().tolist()
    [6.0, 1.0, 2.0]
    """
    centre = series.mean()
    states = embed(series - centre, dimension=len(towards) + 1, lag=lag)
    past = states[:, 1:] @ towards / np.linalg.norm(towards)
    turned: Floats = centre + np.cos(angle) * states[:, 0] + np.sin(angle) * past
    return turned
