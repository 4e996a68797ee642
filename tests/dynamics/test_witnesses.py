"""Agreement with libraries that share no code with ours."""

import neurokit2
import numpy as np
import pytest
from sklearn.decomposition import PCA, FastICA
from sklearn.metrics import mutual_info_score

from phasewalk.dynamics.components import ica, pca
from phasewalk.dynamics.dimension import cao, correlation_dimension, false_neighbours
from phasewalk.dynamics.embedding import embed
from phasewalk.dynamics.lags import mutual_information
from phasewalk.dynamics.systems import lorenz

# Its extremes lie well inside, so that bins are the same whether or not the ends are cut off.
X = lorenz(2500)[:, 0]


def test_mutual_information():
    theirs = [neurokit2.mutual_information(X[n:], X[:-n], "shannon", bins=16) for n in (1, 9, 16)]
    assert mutual_information(X)[[1, 9, 16]] == pytest.approx(theirs)
    notes = (X / 4).round().astype(int) ** 3
    assert mutual_information(notes)[5] == pytest.approx(
        mutual_info_score(notes[5:], notes[:-5]) / np.log(2)
    )


def test_false_neighbours_and_cao():
    options = {"lag": 16, "highest": 4, "window": 10}
    _, fnn = neurokit2.complexity_dimension(X, 16, 4, "fnn", window=10)
    _, afnn = neurokit2.complexity_dimension(X, 16, 4, "afnn", window=10)
    assert false_neighbours(X, rule="kennel", **options) == pytest.approx(fnn["f1"])
    assert np.array(cao(X, norm=np.inf, **options)) == pytest.approx(
        np.array([afnn["E1"], afnn["E2"]])
    )


def test_correlation_dimension():
    slope, about = neurokit2.fractal_correlation(X, delay=16, dimension=3, radius=20)
    assert correlation_dimension(embed(X, dimension=3, lag=16), about["Radius"]) == pytest.approx(
        slope
    )


def test_principal_components():
    states = embed(X, dimension=5, lag=7)
    ours, theirs = pca(states), PCA().fit(states)
    assert ours.variances == pytest.approx(theirs.explained_variance_)
    assert np.abs(ours.backward) == pytest.approx(np.abs(theirs.components_))


def test_independent_components():
    rng = np.random.default_rng(3)
    sources = [rng.laplace(size=5000), rng.uniform(size=5000), rng.exponential(size=5000)]
    mixed = np.column_stack(sources) @ rng.normal(size=(3, 3))
    theirs = FastICA(random_state=0, tol=1e-9).fit_transform(mixed)
    matches = np.abs(np.corrcoef(ica(mixed, rng).into(mixed).T, theirs.T)[:3, 3:])
    assert matches.max(axis=1) == pytest.approx(np.ones(3), abs=1e-5)
