"""What every non-linear classifier must do."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import assert_close, study

import unfool
from unfool import evaluate
from unfool.core.linear.discriminant import ABSENT
from unfool.errors import InputError
from unfool.features.pipeline import FeatureMatrix
from unfool.fitting import pieces
from unfool.fitting.estimator import Shape, plain_fold_data
from unfool.fitting.fold_data import Rows
from unfool.models import (
    QDA,
    SVM,
    EvidenceMLP,
    Forest,
    KernelRidge,
    LandmarkRidge,
    MixtureClassifier,
    Polynomial,
    SubsetSearch,
)
from unfool.models.catalogue import named_search
from unfool.storage.model_file import dumps

NAMES = ["svm", "forest", "qda", "kernel-ridge", "bayes-mlp", "mixture", "polynomial", "subset", "naive-bayes"]
MODELS = [
    Forest(20),
    Forest(20, "best", bootstrap=True),
    SVM(),
    KernelRidge(),
    LandmarkRidge(),
    QDA(),
    MixtureClassifier(),
    EvidenceMLP(4, n_starts=1),
    Polynomial(max_degree=2, max_terms=20),
    SubsetSearch(boundary="quadratic"),
]
each_model = pytest.mark.parametrize("model", MODELS, ids=repr)


@parametrize_with_checks(MODELS)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@each_model
def test_learns_what_no_line_can(model):
    X = np.random.default_rng(0).uniform(-1, 1, (700, 2))
    y = X[:, 0] * X[:, 1] > 0
    assert clone(model).fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.87


@each_model
def test_a_rare_class_is_not_ignored(model):
    rng = np.random.default_rng(1)
    y = np.r_[np.arange(400) < 40, np.arange(1000) % 2]
    X = rng.standard_normal((len(y), 3)) + y[:, None]
    predicted = clone(model).fit(X[:400], y[:400]).predict(X[400:])
    if isinstance(model, LandmarkRidge):  # It stands in for the exact kernel, and is held to that.
        assert np.mean(predicted == KernelRidge().fit(X[:400], y[:400]).predict(X[400:])) > 0.98
    else:
        assert 0.36 < predicted.mean() < 0.64


@each_model
@settings(max_examples=4)
@given(seed=st.integers(0, 1000), n_features=st.sampled_from([4, 120]))
def test_units_class_names_and_row_order_change_nothing(model, seed, n_features):
    data, rng = study(5, n_features=n_features, effect=0.7, uneven=True, seed=seed), np.random.default_rng(seed)
    X = np.vstack([data.X, rng.standard_normal((20, n_features))])
    other, order = (
        (X + rng.uniform(-9, 9, n_features)) * 10.0 ** rng.uniform(-9, 9, n_features),
        rng.permutation(len(data)),
    )
    renamed = np.array([{"class 0": "z", "class 1": "y", "class 2": "x"}[label] for label in data.labels])
    expected = clone(model).fit(data.X, data.labels).predict_proba(X)
    # The iterative fits stop at a tolerance.
    tolerance = 1e-2 if isinstance(model, SVM | EvidenceMLP | Polynomial) else 1e-5
    assert_close(clone(model).fit(other[order], renamed[order]).predict_proba(other)[:, ::-1], expected, tolerance)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("labels", [[2], [0, 2], [1, 1, 1], [0, 0, 3, 3, 3, 1]], ids=str)
@pytest.mark.parametrize(("spread", "n_features"), [(1, 1), (1, 150), (0, 3), (0, 150)])
def test_survives_the_poorest_folds(name, labels, spread, n_features):
    X = 0.1 + spread * np.random.default_rng(0).standard_normal((len(labels), n_features))
    search, present = named_search(name, Shape(10, n_features, 4, 5, "table")), np.isin(np.arange(4), labels)
    train = plain_fold_data(X, np.array(labels), np.arange(4), None)
    chosen = search.settings[::3]
    scores = search.estimator.fit_path(train, train.cells[None], chosen).scores(
        Rows(FeatureMatrix(np.vstack([X, X + 1e6])))
    )
    assert scores.shape == (1, len(chosen), 2 * len(X), 4)
    assert np.all(np.isfinite(scores[..., present]) & (scores[..., present] > ABSENT))
    assert np.all(scores[..., ~present] == ABSENT)


@pytest.mark.parametrize("name", NAMES)
def test_a_path_is_its_single_fits(name, monkeypatch):
    data = study(4, uneven=True)
    train, test = (
        plain_fold_data(data.X, np.arange(len(data)) // 3, np.arange(3), None),
        Rows(FeatureMatrix(data.X + 0.3)),
    )
    labellings = np.random.default_rng(0).integers(0, 3, (7 if name == "kernel-ridge" else 2, len(train.cells)))
    search = named_search(name, Shape(len(data), 6, 3, 4, "table"))
    chosen = search.settings[:7]
    path = search.estimator.fit_path(train, labellings, chosen)
    scores = path.scores(test)
    assert np.array_equal(path.predict(test), scores.argmax(axis=-1))
    monkeypatch.setattr(pieces, "_MOST_VALUES", 1)
    for number, setting in enumerate(chosen):
        alone = clone(search.estimator).set_params(**setting).fit_path(train, labellings[1:2], [{}]).rule()
        assert_close(alone.scores(test)[0, 0], scores[1, number], 5e-3 if name == "svm" else 1e-8)


@pytest.mark.parametrize("name", NAMES)
def test_the_model_file_predicts_the_same(name, tmp_path):
    data = study(4, n_features=3, effect=2.0)
    result = evaluate(data, models=name, permutations=0, folds=2, repeats=1)
    (tmp_path / "model.unfool").write_bytes(dumps(result.model))
    assert np.array_equal(
        unfool.load(tmp_path / "model.unfool").predict_proba(data.X), result.model.predict_proba(data.X)
    )
    assert result.score > 0.5


@pytest.mark.parametrize(
    "model",
    [
        Forest(0),
        Forest(cuts="worst"),
        SVM(C=-1),
        KernelRidge(gamma="scale"),
        QDA(pooling=2),
        MixtureClassifier(mixing="infinite"),
        EvidenceMLP(2000),
        Polynomial(-1),
        SubsetSearch(min_features=7),
    ],
    ids=repr,
)
def test_a_bad_parameter_is_named(model):
    data, defaults = study(), type(model)().get_params()
    [name] = [name for name, value in model.get_params().items() if value != defaults[name]]
    with pytest.raises(InputError, match=name):
        model.fit(data.X, data.labels)


def test_a_misspelt_setting_is_refused():
    with pytest.raises(InputError, match="cannot vary 'cost'"):
        evaluate(study(), models={"svm": unfool.models.Search(SVM(), {"cost": [1, 2]})}, permutations=0)


def test_reduction_keeps_a_difference_that_the_leading_axes_miss():
    rng, y = np.random.default_rng(0), np.arange(600) % 2
    X = np.column_stack([np.repeat(rng.standard_normal((600, 6)), 5, axis=1), 4 * y]) + rng.standard_normal((600, 31))
    assert QDA(max_axes=4).fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.9
