"""Bases that come from the data: principal and independent components of a lag space."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from phasewalk.dynamics.embedding import Floats, Frame, as_series, embed, require_length

ICA_ROUNDS, ICA_TOLERANCE = 400, 1e-9


@dataclass(frozen=True)
class Components(Frame):
    """`into` gives each state's components, and `out_of` mixes them again."""

    #: How much of the states' variance each component carries, the most first.
    variances: Floats


def pca(states: Floats) -> Components:
    """The rotation that makes the covariance diagonal.

    The thesis says that it makes the identity. That also needs a division by each axis's spread.
    """
    require_length(len(states), 1, 1, states=2)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(states, rowvar=False)))
    axes = _signed(axes[:, ::-1].T)
    return Components(states.mean(axis=0), axes.T, axes, np.maximum(variances[::-1], 0))


def ica(states: Floats, rng: np.random.Generator) -> Components:
    """Components of unit variance that are as independent as FastICA (log cosh) can make them.

    There are as many as there are directions in which the states move.
    """
    principal = pca(states)
    moving = principal.variances > 1e-10 * principal.variances[0]
    if not moving.any():
        return principal
    scales = np.sqrt(principal.variances[moving])
    white = principal.into(states)[:, moving] / scales
    unmix = _orthogonal(rng.normal(size=(len(scales), len(scales))))
    for _ in range(ICA_ROUNDS):
        contrast = np.tanh(white @ unmix)
        last = unmix
        unmix = _orthogonal(
            white.T @ contrast / len(white) - unmix * (1 - contrast**2).mean(axis=0)
        )
        if np.abs((unmix * last).sum(axis=0)).min() > 1 - ICA_TOLERANCE:
            break
    mix = _signed(unmix.T * scales @ principal.backward[moving])
    variances = (mix**2).sum(axis=1)
    order = np.argsort(-variances)
    forward = np.asarray(np.linalg.pinv(mix[order]), dtype=np.float64)
    return Components(principal.centre, forward, mix[order], variances[order])


def component_bands(
    series: ArrayLike, *, dimension: int, lag: int = 1, rng: np.random.Generator | None = None
) -> Floats:
    """Each principal component's part in the series, or with `rng` each independent one's."""
    values = as_series(series)
    require_length(len(values), dimension, lag, states=2)
    states = embed(values, dimension=dimension, lag=lag, loop=True)
    components = pca(states) if rng is None else ica(states, rng)
    bands = (components.into(states) * components.backward[:, 0]).T
    bands[0] += values - bands.sum(axis=0)
    return bands


def _orthogonal(matrix: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrix)
    return np.asarray(left @ right)


def _signed(rows: Floats) -> Floats:
    """A component's sign is arbitrary. Fixing it keeps results the same between libraries."""
    largest = np.abs(rows).round(9).argmax(axis=1)
    return np.asarray(rows * np.sign(rows[np.arange(len(rows)), largest])[:, None])
