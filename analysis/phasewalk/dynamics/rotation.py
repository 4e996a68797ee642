"""Rotations of a state space: other states, the same dynamics."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from phasewalk.dynamics.embedding import Floats, as_series
from phasewalk.errors import PhasewalkError

Plane = tuple[int, int]
#: Patterns that agree to this many decimals are the same.
DECIMALS = 8
LARGEST_FAMILY = 5000


def planes_of(dimension: int) -> list[Plane]:
    """Every plane of rotation, in the order 0-1, 0-2, ..., 1-2, ..."""
    return list(combinations(range(dimension), 2))


def rotation(dimension: int, angles: ArrayLike, planes: Sequence[Plane] | None = None) -> Floats:
    """The matrix that turns a row of states in each plane in turn (eq. 5.3).

    `angles` are radians: one for all the planes, or one for each.

    >>> (np.array([1.0, 2, 3]) @ rotation(3, np.pi / 2, [(0, 1)])).round().tolist()
    [-2.0, 1.0, 3.0]
    """
    planes, turns = _checked(dimension, planes), np.atleast_1d(as_series(angles))
    if len(turns) not in (1, len(planes)):
        raise PhasewalkError(
            f"There are {len(turns)} angles for {len(planes)} planes. Give one, or one for each."
        )
    matrix = np.eye(dimension)
    for (i, j), angle in zip(planes, np.broadcast_to(turns, len(planes)), strict=True):
        cos, sin = np.cos(angle), np.sin(angle)
        matrix[:, [i, j]] = matrix[:, [i, j]] @ [[cos, sin], [-sin, cos]]
    return matrix


def rotation_family(
    states: Floats,
    *,
    degrees: int,
    readout: Floats | None = None,
    planes: Sequence[Plane] | None = None,
) -> Floats:
    """Matrices for the distinct patterns that turns by multiples of `degrees` give.

    A pattern is `states @ matrix @ readout`: by default, the first coordinate. The first matrix is
    the identity.
    """
    dimension = states.shape[1]
    readout = np.eye(dimension, 1) if readout is None else readout
    # What the states do in any direction follows from what this small matrix does.
    span = np.linalg.qr(states / max(np.abs(states).max(), 1e-300), mode="r") / len(states) ** 0.5
    family = np.eye(dimension)[None]
    # Built from the last plane back, so that turns which read out alike can be dropped as it grows.
    for plane in reversed(_checked(dimension, planes)):
        turns = np.array(
            [rotation(dimension, np.radians(a), [plane]) for a in range(0, 360, degrees)]
        )
        family = (turns[None] @ family[:, None]).reshape(-1, dimension, dimension)
        family = family[_distinct(family @ readout)]
        if len(family) > LARGEST_FAMILY:
            raise PhasewalkError(
                f"That family has over {LARGEST_FAMILY:,} members. Turn in fewer planes."
            )
    return family[_distinct(span @ family @ readout)]


def _distinct(patterns: Floats) -> list[int]:
    flat = patterns.reshape(len(patterns), -1).round(DECIMALS) + 0.0
    return sorted(np.unique(flat, axis=0, return_index=True)[1].tolist())


def _checked(dimension: int, planes: Sequence[Plane] | None) -> Sequence[Plane]:
    if dimension < 2:
        raise PhasewalkError("A line cannot be rotated. Use dimension 2 or more.")
    for i, j in planes or ():
        if i == j or max(i, j) >= dimension:
            raise PhasewalkError(
                f"There is no plane {i}-{j} in {dimension} dimensions. "
                f"Name two different axes from 0 to {dimension - 1}."
            )
    return planes or planes_of(dimension)


def inversion(series: ArrayLike, *, about: float | None = None) -> Floats:
    """A half turn of the two-dimensional lag space, about the mean by default.

    >>> inversion([60, 64, 67], about=60).tolist()
    [60.0, 56.0, 53.0]
    """
    values = as_series(series)
    return np.asarray(2 * (values.mean(axis=0) if about is None else about) - values)


def retrograde(series: ArrayLike) -> Floats:
    return as_series(series)[::-1]


def tilt(series: Floats, angle: ArrayLike, *, lag: ArrayLike, towards: Floats) -> Floats:
    """Turn a loop's present by `angle` radians towards a direction in its past.

    About the mean, it is cos(angle) s[n] + sin(angle) p[n]: a rotation of the lag space, read off
    the first axis. p[n] weighs s[n - lag], s[n - 2 lag] and so on by `towards`, at unit length.
    With an angle, a lag and a row of `towards` for each, it gives several turned series.

    >>> tilt(np.array([1.0, 2, 6]), np.pi / 2, lag=1, towards=np.array([1.0])).round().tolist()
    [6.0, 1.0, 2.0]
    """
    centre, angles = series.mean(), np.asarray(angle)[..., None]
    delays = np.asarray(lag)[..., None, None] * np.arange(1, towards.shape[-1] + 1)
    past = series[(np.arange(len(series))[:, None] - delays) % len(series)] - centre
    direction = towards / np.linalg.norm(towards, axis=-1, keepdims=True)
    turned = (past @ direction[..., None])[..., 0]
    return np.asarray(centre + np.cos(angles) * (series - centre) + np.sin(angles) * turned)
