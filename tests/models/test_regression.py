"""The regressors, against scikit-learn's and against naive twins."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KernelCenterer
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import assert_close

from unfool import models
from unfool.features.pipeline import FeatureMatrix
from unfool.fitting.estimator import Shape, plain_fold_data
from unfool.fitting.fold_data import Rows
from unfool.models.catalogue import MODELS, SERIES_MODELS, named_search

shapes = st.sampled_from([(40, 6), (15, 60), (700, 8)])


def problem(seed, shape):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((shape[0] + 9, shape[1])) * rng.lognormal(size=shape[1]) + 5
    return X[9:], 100 + X[9:, 0] - X[9:, 1] + rng.standard_normal(shape[0]), X[:9]


@parametrize_with_checks(
    [
        models.RidgeRegressor(),
        models.PLSRegressor(1),
        models.KernelRidgeRegressor(),
        models.LandmarkRidgeRegressor(max_points=60),
        models.ForestRegressor(10),
    ]
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@given(st.integers(0, 999), shapes, st.integers(1, 6), st.booleans())
def test_pls_equals_scikit_learns(seed, shape, n, scale):
    X, y, new = problem(seed, shape)
    theirs = PLSRegression(n, scale=scale).fit(X, y)
    for ours in (models.PLSRegressor(n, scale).fit(X, y), models.CPPLSRegressor(n, scale).fit(X, y)):
        assert_close(ours.predict(new) - 100, theirs.predict(new) - 100, 1e-7)
        assert_close(new @ ours.coef_ + ours.intercept_, ours.predict(new), 1e-9)
        assert_close(np.abs(ours.weights_), np.abs(theirs.x_weights_.T), 1e-5)


@given(st.integers(0, 999), shapes)
def test_ridge_and_pcr_equal_scikit_learns(seed, shape):
    X, y, new = problem(seed, shape)
    weights = np.random.default_rng(seed).uniform(0.5, 2, len(y))
    alpha = 0.3 * np.mean(weights @ (X - np.average(X, 0, weights)) ** 2)
    ours = models.RidgeRegressor(0.3, scale=False).fit(X, y, weights)
    assert_close(ours.predict(new), Ridge(alpha).fit(X, y, weights).predict(new), 1e-9)
    theirs = make_pipeline(PCA(3, svd_solver="full"), LinearRegression()).fit(X, y)
    assert_close(models.PCRRegressor(3, scale=False).fit(X, y).predict(new), theirs.predict(new), 1e-8)


@given(st.integers(0, 999))
def test_the_kernel_model_and_neighbours_equal_their_twins(seed):
    X, y, new = problem(seed, (40, 6))
    gamma = 0.5 / X.var(axis=0).sum()
    centre = KernelCenterer().fit(kernel := rbf_kernel(X, gamma=gamma))
    dual = np.linalg.solve(centre.transform(kernel) + 0.2 * (1 - kernel.mean()) * np.eye(40), y - y.mean())
    expected = y.mean() + centre.transform(rbf_kernel(new, X, gamma=gamma)) @ dual
    assert_close(models.KernelRidgeRegressor(0.2, scale=False).fit(X, y).predict(new), expected, 1e-9)
    assert_close(models.KNNRegressor(4).fit(X, y).predict(new), KNeighborsRegressor(4).fit(X, y).predict(new), 1e-12)


def test_the_forest_predicts_as_scikit_learns_extra_trees():
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (900, 6))
    y = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + 0.3 * rng.standard_normal(900)
    ours = models.ForestRegressor(300, n_tried=3).fit(X[:400], y[:400]).predict(X[400:])
    theirs = ExtraTreesRegressor(300, max_features=3, min_samples_split=5, random_state=0).fit(X[:400], y[:400])
    assert np.std(ours - theirs.predict(X[400:])) < 0.07 * y.std()


def test_convolutions_equal_ridge_on_their_features():
    rng = np.random.default_rng(0)
    y = rng.uniform(2, 8, 50)
    X = np.sin(y[:, None, None] * np.linspace(0, 6, 64)) + 0.3 * rng.standard_normal((50, 1, 64))
    model = models.RocketRegressor(0.1, groups=8).fit(X[:40], y[:40])
    features = model.rule_.transform(X)
    theirs = Ridge(0.1 * features[:40].var(axis=0).sum()).fit(features[:40], y[:40])
    assert_close(model.predict(X[40:]), theirs.predict(features[40:]), 1e-4)
    assert model.score(X[40:], y[40:]) > 0.8


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", MODELS["number"])
@pytest.mark.parametrize(("n_rows", "spread"), [(24, 1), (24, 0), (2, 1), (1, 1)])
def test_a_path_is_its_single_fits_even_in_the_poorest_folds(name, n_rows, spread):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((30, 1, 16) if name in SERIES_MODELS else (30, 5))
    labellings, test = spread * rng.standard_normal((3, n_rows)), Rows(FeatureMatrix(X[24:]))
    train = plain_fold_data(X[:n_rows], np.arange(n_rows), np.zeros(1), rng.uniform(0.5, 2, n_rows))
    search = named_search(name, Shape(24, len(X[0]), 1, 24, "table", 16, of_number=True))
    model, settings = search.estimator, search.settings[:3]
    model.set_params(**{"random_state": 0} if "rocket" in name else {})
    scores = model.fit_path(train, labellings, settings).scores(test)
    single = model.fit_path(train, labellings[2:], settings[-1:]).rule().scores(test)
    assert scores.shape == (3, len(settings), 6, 1)
    np.testing.assert_allclose(scores[2, -1], single[0, 0], atol=1e-4)
