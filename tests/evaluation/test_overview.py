import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale
from support import assert_close, study

import unfool
from unfool.evaluation.overview import overview
from unfool.report.inspection import render

RNG = np.random.default_rng(0)


def test_the_components_are_those_of_the_autoscaled_table():
    data = study()
    look, pca = overview(data), PCA().fit(scale(data.X))
    assert_close(look.explained, pca.explained_variance_ratio_, 1e-10)
    assert_close(np.abs(look.subspace.loadings), np.abs(pca.components_), 1e-9)


@pytest.mark.parametrize(("effect", "level"), [(9, "labels"), (0, "subjects")])
def test_clusters_follow_what_dominates(effect, level):
    data = study(5, n_features=40, effect=effect)
    assert overview(data).agreement(getattr(data, level)) > 0.9
    assert f"cluster mostly by their {level}" in render(data, overview(data))


@pytest.mark.parametrize("n_rows", [40, 4000])
def test_a_blunder_is_the_only_outlier(n_rows):
    X = np.random.default_rng(n_rows).standard_normal((n_rows, 8))
    X[17, 3] = 60
    assert overview(unfool.Dataset(X, np.arange(n_rows) % 2, subjects=None)).outliers.tolist() == [17]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("X", "kind", "words"),
    [
        (np.ones((1, 3)), "table", "too few or too alike"),
        (np.ones((9, 3)), "spectra", "too few or too alike"),
        (np.where(np.eye(6, 2), np.nan, [[1, np.nan]] * RNG.random((6, 2))), "table", "Ward"),
        ([RNG.standard_normal((2, 50 + n)) for n in range(5)], "signal", "summary features"),
        ([RNG.normal(800, 30, 90 + n) for n in range(5)], "rr", "hrv features"),
    ],
)
def test_every_kind_and_size_has_a_page(X, kind, words):
    labels = ["<i>" if row % 2 else "$_$" for row in range(len(X))]
    data = unfool.Dataset(X, labels, subjects=None, kind=kind)
    page = render(data, overview(data))
    assert words in page
    assert "<i>" not in page
