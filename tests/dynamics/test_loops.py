import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phasewalk.dynamics.bands import loop_bands
from phasewalk.dynamics.rotation import tilt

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
