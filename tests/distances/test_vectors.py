import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine
from support import assert_close, reference

from unfool import InputError
from unfool.distances import pairwise
from unfool.distances.vectors import Minkowski

WINE = load_wine().data
SIX, TRAINING = WINE[::10][:6], WINE[np.arange(len(WINE)) % 10 != 0]


def test_mahalanobis_matches_r():
    ours = pairwise(SIX, metric="mahalanobis", covariance=np.cov(TRAINING, rowvar=False))
    assert_close(ours**2, reference("distances")["mahalanobis_squared"], 1e-10)


def test_mahalanobis_learns_its_covariance_from_y_alone():
    inverse = np.linalg.inv(np.cov(TRAINING, rowvar=False))
    assert_close(pairwise(SIX, TRAINING, "mahalanobis"), cdist(SIX, TRAINING, "mahalanobis", VI=inverse), 1e-10)


def test_a_singular_covariance_is_refused_or_shrunk():
    with pytest.raises(InputError, match="shrinkage"):
        pairwise(SIX, metric="mahalanobis")
    assert_close(
        pairwise(SIX, metric="mahalanobis", shrinkage=1), cdist(SIX, SIX, "seuclidean", V=SIX.var(0, ddof=1)), 1e-12
    )


def test_weighted_euclidean_matches_scipy():
    known = reference("distances")["weighted_euclidean"]
    assert_close(pairwise(SIX, weights=known["weights"]), known["distances"], 1e-10)


@pytest.mark.parametrize("p", [1, 1.5, 2, 7, np.inf])
def test_minkowski_matches_its_definition(p):
    weights = np.arange(13) % 3
    assert_close(pairwise(SIX, metric="minkowski", p=p), np.linalg.norm(SIX[:, None] - SIX, p, axis=-1), 1e-13)
    assert_close(
        pairwise(SIX, metric="minkowski", p=p, weights=weights), cdist(SIX, SIX, "minkowski", p=p, w=weights), 1e-13
    )


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_a_high_power_neither_overflows_nor_vanishes(unit):
    distances = pairwise(unit * np.array([[0, 0], [1e-3, 1e-3], [5, 1]]), metric="minkowski", p=200) / unit
    np.testing.assert_allclose(distances[0], [0, 1e-3 * 2 ** (1 / 200), 5])


def test_channels_are_laid_end_to_end():
    np.testing.assert_array_equal(pairwise(SIX[:, :12].reshape(6, 3, 4)), pairwise(SIX[:, :12]))


@given(
    st.integers(0, 999),
    st.sampled_from([1, 2, 3, np.inf]),
    st.sampled_from([(40, 30), (2100, 3)]),
    st.sampled_from(["smooth", "tied", "far apart"]),
    st.integers(1, 9),
)
def test_the_finder_is_exact_and_prefers_earlier_rows(seed, p, shape, kind, k):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(shape[0] + 20, shape[1]))
    X = {"smooth": X, "tied": np.round(3 * X), "far apart": X + 1e8 * rng.integers(2, size=(len(X), 1))}[kind]
    queries, references, metric = X[:20], X[20:], Minkowski(p)
    expected = metric(queries, references).argsort(axis=1, kind="stable")[:, :k]
    np.testing.assert_array_equal(metric.finder(references)(queries, k), expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": [[1, 2], [1]]}, "differ in length"),
        ({"X": [[1, 2]], "Y": [[1]]}, "do not line up"),
        ({"X": [[1, np.nan]]}, "Series 1 .* position 2"),
        ({"X": SIX, "weights": [1]}, "1 weights for 13"),
        ({"X": [[1]], "weights": [-1]}, "negative"),
        ({"X": SIX, "metric": "minkowski", "p": 0.5}, "at least 1"),
        ({"X": SIX, "radius": 3}, "no option 'radius'"),
        ({"X": SIX, "metric": "mahalanobis", "covariance": np.eye(2)}, "13 x 13"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        pairwise(**arguments)
