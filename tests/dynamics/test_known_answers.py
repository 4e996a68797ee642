"""The thesis's own examples."""

import numpy as np
import pytest

from phasewalk import api
from phasewalk.dynamics.components import ica, pca
from phasewalk.dynamics.dimension import (
    best_dimension,
    cao,
    correlation_dimension,
    false_neighbours,
)
from phasewalk.dynamics.embedding import embed
from phasewalk.dynamics.flow import Field, follow
from phasewalk.dynamics.lags import best_lag
from phasewalk.dynamics.rotation import rotation, rotation_family
from phasewalk.dynamics.systems import lorenz, two_sines
from phasewalk.dynamics.wavelets import approximation_error
from tests.material import DATA, needs_data


@pytest.mark.parametrize(("step", "lag"), [(0.01, 16), (0.015, 11), (0.02, 8)])
def test_lorenz_lag(step, lag):
    # The thesis finds it clearest at 8 to 14, and gives no time step.
    assert best_lag(lorenz(step=step)[:, 0]) == lag


def test_lorenz_dimension():
    # The thesis finds 3.
    x = lorenz()[:, 0]
    assert cao(x, lag=16, highest=4).e1 == pytest.approx([0, 0.49, 0.87, 0.91], abs=0.005)
    assert best_dimension(x, lag=16) == 3
    assert (false_neighbours(x, lag=16, highest=4) < 0.01).tolist() == [False, False, True, True]
    slope = correlation_dimension(lorenz(9000)[2000:], np.geomspace(0.7, 4, 8))
    assert slope == pytest.approx(2.05, abs=0.15)


def test_only_e2_tells_noise_apart():
    noise = cao(np.random.default_rng(1).normal(size=3000), highest=10)
    assert noise.e1[-1] > 0.9
    assert noise.e2 == pytest.approx(np.ones(10), abs=0.06)
    assert cao(lorenz()[:, 0], lag=16, highest=2).e2[0] < 0.2


@needs_data
@pytest.mark.parametrize(("degrees", "patterns", "impossible"), [(90, 6, 3), (45, 26, 14)])
def test_courante_patterns(degrees, patterns, impossible):
    # The thesis also counts 6 and 26, of which one is the source.
    clip = api.read(DATA / "bach" / "bwv1010-courante-bars1-6-trill32.mid").clips[0]
    gaps = api.event_list(clip)["gap"]
    states = embed(gaps, dimension=3)
    family = rotation_family(states, degrees=degrees)
    turned = ((states - gaps.mean()) @ family)[:, :, 0] + gaps.mean()
    assert (len(family), np.sum(turned.min(axis=1) < 1e-9)) == (patterns, impossible)
    # The long way, as the thesis went: every combination of angles.
    angles = np.radians(np.arange(0, 360, degrees))
    every = [
        (states @ rotation(3, [a, b, c]))[:, 0] for a in angles for b in angles for c in angles
    ]
    assert {tuple(p.round(8)) for p in every} == {
        tuple(p.round(8)) for p in (states @ family)[:, :, 0]
    }


@needs_data
@pytest.mark.parametrize(("wavelet", "error"), [("db1", 120.26), ("db8", 115.40)])
def test_prelude_wavelet_errors(wavelet, error):
    # The thesis has 122.69 and 117.2.
    pitch = api.constant_rate(api.read(DATA / "bach" / "bwv1007-prelude.mid").clips[0], 0.25)[
        "pitch"
    ]
    assert len(pitch) == 672
    assert approximation_error(pitch, wavelet=wavelet, levels=4) == pytest.approx(error, abs=0.005)


def test_pca_separates_two_sines():
    # The thesis says that they separate almost completely, and gives no sample rate.
    slow, fast = (embed(sine, dimension=3, lag=220) for sine in two_sines())
    components = pca(slow + fast)
    assert components.variances == pytest.approx([1.17, 0.344, 0.086], abs=0.001)
    slow_share = (slow @ components.forward).var(axis=0) / components.variances
    assert slow_share[:2].min() > 0.99
    assert slow_share[2] < 0.01


def test_ica_unmixes_what_pca_cannot():
    rng = np.random.default_rng(2)
    sources = np.column_stack([rng.uniform(-1, 1, 4000), np.sign(np.sin(np.arange(4000) / 7))])
    mixed = sources @ [[1, 0.8], [0.3, 0.6]]

    def worst_match(components):
        return np.abs(np.corrcoef(sources.T, components.into(mixed).T)[:2, 2:]).max(axis=1).min()

    assert worst_match(ica(mixed, rng)) > 0.999
    assert worst_match(pca(mixed)) < 0.9


def test_successors_fall_onto_the_circle_and_velocities_drift_there():
    circle = embed(10 * np.sin(2 * np.pi * np.arange(32) / 25), dimension=2, lag=6)

    def radii(rule):
        path = follow(Field(circle, rule=rule, neighbours=3), np.array([5.0, 0]), 300)
        return np.linalg.norm(path, axis=1)

    assert radii("successors")[0] > 9.3
    assert radii("velocities")[0] == pytest.approx(5, abs=0.6)
    assert radii("velocities")[-25:].mean() > 9.5


def test_a_half_turn_in_every_plane():
    assert rotation(4, np.pi) == pytest.approx(-np.eye(4))
    assert rotation(3, np.pi) == pytest.approx(np.eye(3))
