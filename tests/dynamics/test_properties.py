"""The fast code against the equations written out slowly, on data that is full of ties."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

from phasewalk.dynamics.bands import with_gains
from phasewalk.dynamics.components import component_bands
from phasewalk.dynamics.dimension import (
    best_dimension,
    cao,
    correlation_sum,
    false_neighbours,
    unfolding_dimension,
)
from phasewalk.dynamics.embedding import embed, whitened
from phasewalk.dynamics.flow import Field, follow, neighbour_weights, reordered
from phasewalk.dynamics.fourier import fourier_bands, short_time_bands, spectrogram, spectrum
from phasewalk.dynamics.lags import best_lag
from phasewalk.dynamics.neighbours import nearest_other
from phasewalk.dynamics.rotation import rotation
from phasewalk.dynamics.sieves import estimate_sieve, fit_to_sieve
from phasewalk.dynamics.wavelets import wavelet_bands, with_turned_arc
from phasewalk.errors import PhasewalkError

RNG = np.random.default_rng
tunes = st.lists(st.sampled_from([60.0, 62, 64, 67, 72]), min_size=16, max_size=300).map(np.array)
LOOP = np.tile([60.0, 62, 60, 64, 60, 62, 67, 65], 40)


@given(tunes, st.integers(1, 4), st.integers(0, 5), st.booleans())
def test_neighbours_are_the_nearest_outside_the_window(tune, dimension, window, coincident):
    states = embed(tune, dimension=dimension)
    distances, times = cdist(states, states), np.arange(len(states))
    distances[
        (np.abs(times[:, None] - times) <= window) | ((distances == 0) & (not coincident))
    ] = np.inf
    found, apart = nearest_other(states, window=window, coincident=coincident)
    assert np.where(found < 0, np.inf, apart) == pytest.approx(distances.min(axis=1))
    assert distances[times, found][found >= 0] == pytest.approx(apart[found >= 0])


@given(tunes, st.integers(1, 4))
def test_the_correlation_sum_counts_every_pair(tune, dimension):
    states, radii = embed(tune, dimension=dimension), [5, 0, 0.5, 2, 7, 100]
    assert correlation_sum(states, radii) == pytest.approx(
        [np.mean(pdist(states) < r) for r in radii]
    )


def test_an_exact_loop_has_answers():
    false = false_neighbours(LOOP, highest=4)
    assert false[0] > false[1] > false[2] == false[3] == 0
    assert np.isfinite(cao(LOOP, highest=4)).all()
    assert unfolding_dimension(LOOP) is None


def test_one_pitch_has_answers():
    flat = np.full(50, 60.0)
    assert (best_lag(flat), best_dimension(flat)) == (1, 1)
    assert false_neighbours(flat, highest=2).tolist() == [0, 0]
    assert np.isnan(cao(flat, highest=2).e1).all()


def test_whitening_gives_unit_covariance_and_goes_back():
    states = RNG(1).normal(size=(200, 3)) @ [[9, 1, 0], [2, 0.3, 0], [0, 0, 0]] + 60
    frame = whitened(states)
    assert np.cov(frame.into(states).T, bias=True) == pytest.approx(np.diag([1, 1, 0]), abs=1e-6)
    assert frame.out_of(frame.into(states)) == pytest.approx(states)


@given(st.lists(st.floats(-7, 7), min_size=6, max_size=6))
def test_rotation_keeps_distances(angles):
    states = embed(LOOP[:20], dimension=4)
    assert pdist(states @ rotation(4, angles)) == pytest.approx(pdist(states), abs=1e-9)


def test_weights_survive_the_exponents_of_the_thesis():
    assert neighbour_weights(np.array([40.0, 50]), 200) == pytest.approx([1, 0])
    assert neighbour_weights(np.array([0, 0, 1e-3]), 200).tolist() == [0.5, 0.5, 0]


@pytest.mark.parametrize("rule", ["analogues", "successors", "velocities", "stochastic"])
def test_a_flow_started_on_the_piece_plays_the_piece(rule):
    states = embed(LOOP, dimension=3)
    assert follow(Field(states, rule=rule), states[0], 20) == pytest.approx(states[1:21])


def test_a_stochastic_flow_takes_every_branch_and_makes_no_other_move():
    states = embed(LOOP, dimension=1)
    path = follow(Field(states, rule="stochastic"), states[0], 200, rng=RNG(1))
    assert set(map(tuple, embed(path, dimension=2))) == set(map(tuple, embed(LOOP, dimension=2)))


def test_fields_mix_by_their_shares():
    up, down = Field(np.arange(9.0)[:, None]), Field(-np.arange(9.0)[:, None])
    assert follow([up, down], np.zeros(1), 2, shares=[0.9, 0.1]).ravel() == pytest.approx(
        [0.8, 1.6]
    )


@given(tunes, st.integers(1, 6))
def test_reordering_uses_every_state_once(tune, neighbours):
    order = reordered(embed(tune, dimension=2, loop=True), RNG(1), neighbours=neighbours)
    assert sorted(order) == list(range(len(tune)))


@pytest.mark.parametrize(
    "split",
    [
        lambda s: wavelet_bands(s, wavelet="db2", levels=2),
        lambda s: fourier_bands(s, levels=3),
        lambda s: short_time_bands(s, window=8, levels=2),
        lambda s: component_bands(s, dimension=3),
        lambda s: component_bands(s, dimension=3, rng=RNG(1)),
    ],
    ids=["wavelet", "fourier", "stft", "pca", "ica"],
)
@given(tune=tunes)
def test_bands_sum_to_the_series(split, tune):
    assert with_gains(split(tune), [1]) == pytest.approx(tune)
    assert with_gains(split(tune), [0]) == pytest.approx(np.full(len(tune), tune.mean()))


def test_spectra_find_a_sine_where_it_is():
    times = np.arange(256)
    slow, fast = 3 * np.cos(2 * np.pi * times / 32), np.cos(2 * np.pi * times / 4)
    found = spectrum(60 + slow + fast)
    assert np.abs(found.amplitudes[[0, 8, 64]]) == pytest.approx([60, 3, 1])
    assert fourier_bands(slow + fast, levels=2)[0] == pytest.approx(slow)
    frames = spectrogram(np.where(times < 128, slow, fast), window=32)
    peaks = frames.frequencies[np.abs(frames.amplitudes).argmax(axis=0)]
    assert peaks[np.isin(frames.times, [64, 192])].tolist() == [1 / 32, 1 / 4]


def test_a_turned_arc_keeps_its_detail():
    series = np.linspace(50, 70, 256) + np.tile([2, -2], 128)
    turned = wavelet_bands(
        with_turned_arc(series, rotation(4, np.pi), wavelet="db1"), wavelet="db1"
    )
    before = wavelet_bands(series, wavelet="db1")
    assert turned[1:] == pytest.approx(before[1:])
    assert turned[0] == pytest.approx(120 - before[0])


def test_sieves_weigh_frequency_against_distance():
    sieve = estimate_sieve([60] * 9, [60] * 4 + [64] * 4)
    assert sieve.frequencies.tolist() == pytest.approx([0.75, 0.25])
    assert fit_to_sieve([50, 62.9, 63.1, 64, 80], sieve, exponent=1).tolist() == [
        60,
        60,
        64,
        64,
        64,
    ]
    assert fit_to_sieve([62, 62.1], sieve, exponent=0).tolist() == [60, 64]
    bar = estimate_sieve([1 / 3, 4 + 1 / 3, 3], period=4)
    assert fit_to_sieve([0, 7.2, 11.9], bar, exponent=0) == pytest.approx([1 / 3, 7, 12 + 1 / 3])


@pytest.mark.parametrize(
    ("call", "fix"),
    [
        (lambda s: embed(s, dimension=8, lag=4), "dimension 5 or less, or lag 2 or less"),
        (lambda s: wavelet_bands(s, levels=2), "needs 60 values, and there are 20. Use db3"),
        (lambda s: wavelet_bands(s, wavelet="db1", levels=6), "up to 4 levels"),
        (short_time_bands, "from 4 to 20"),
        (lambda s: cao(s, highest=30), "dimension 19 or less"),
    ],
)
def test_too_short_a_series_is_told_what_would_fit(call, fix):
    with pytest.raises(PhasewalkError, match=fix):
        call(LOOP[:20])
