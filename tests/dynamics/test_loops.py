import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phasewalk.dynamics.rotation import tilt
from phasewalk.dynamics.sieves import RowSieves
from phasewalk.dynamics.wavelets import loop_bands

series = st.lists(st.integers(0, 127), min_size=1, max_size=40).map(lambda s: np.array(s, float))


@given(series, st.integers(1, 5), st.integers(0, 9))
def test_bands_sum_to_the_loop_wherever_it_starts(values, levels, start):
    bands = loop_bands(values, levels)
    assert bands.sum(axis=0) == pytest.approx(values)
    assert loop_bands(np.roll(values, start), levels) == pytest.approx(
        np.roll(bands, start, axis=1)
    )


@given(series)
def test_a_half_turn_is_an_inversion_about_the_mean(values):
    turned = tilt(values, np.pi, lag=2, towards=np.array([3.0, -1.0]))
    assert turned == pytest.approx(2 * values.mean() - values, abs=1e-9)


@given(st.lists(st.sampled_from([0, 0, 0.2, 1, 3]), min_size=1).filter(any), st.floats(50, 100))
def test_row_sieves_follow_the_printed_rule(pulls, value):
    members = {60 + n: pull for n, pull in enumerate(pulls) if pull}
    low = max((m for m in members if m <= value), default=min(members))
    high = min((m for m in members if m >= value), default=max(members))
    margin = members[low] * (high - value) - members[high] * (value - low)
    fitted = RowSieves(np.array([pulls], float), 60).fit(np.array([0]), np.array([value]))[0]
    assert fitted in ((low, high) if abs(margin) < 1e-9 else (low,) if margin > 0 else (high,))
