import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import unfool
from unfool.data.dataset import Measurements
from unfool.features import Convolutions, MiniRocket
from unfool.features.pipeline import FeatureMatrix
from unfool.fitting.fold_data import FoldData, RowGroups, Rows
from unfool.models.rocket import MiniRocketClassifier, RocketClassifier


def waves(n_subjects=8, ragged=False, seed=0):
    """Simulated: noisy sines and sawteeth of any phase, with a second channel of noise."""
    rng = np.random.default_rng(seed)
    X, labels = [], ["sine", "saw"] * 2 * n_subjects
    for label in labels:
        phase = np.arange(rng.integers(60, 90) if ragged else 80) / 16 + rng.uniform()
        wave = np.sin(2 * np.pi * phase) if label == "sine" else 2 * (phase % 1) - 1
        X.append([wave, 0 * wave] + 0.1 * rng.standard_normal((2, len(wave))))
    return unfool.Dataset(X, labels, subjects=np.arange(len(X)) // 4, kind="signal")


def known_differences(estimator):
    reason = "biases come from randomly drawn rows, so repeating a row is not the same as weighting it"
    return {"check_sample_weight_equivalence_on_dense_data": reason} if "n_features" in vars(estimator) else {}


@parametrize_with_checks(
    [MiniRocketClassifier(n_features=168), RocketClassifier(groups=2)], expected_failed_checks=known_differences
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_rocket_is_ridge_on_convolutions_also_through_shared_products():
    data, weights = waves(), np.random.default_rng(0).uniform(0.5, 2, 32)
    labels, features = np.arange(32) % 3, Convolutions(groups=4, levels=True)(data)
    centred = features[:24] - np.average(features[:24], axis=0, weights=weights[:24])
    alpha = 0.3 * np.average(np.sum(centred**2, axis=1), weights=weights[:24])
    reference = RidgeClassifier(alpha).fit(features[:24], labels[:24], weights[:24])
    expected = (reference.decision_function(features[24:]) + 1) / 2

    model = RocketClassifier(0.3, groups=4, priors="proportional").fit(data.X[:24], labels[:24], weights[:24])
    assert model.decision_function(data.X[24:]) == pytest.approx(expected)
    matrix = FeatureMatrix(data.X)
    train = FoldData(matrix, RowGroups(np.arange(3), weights, np.arange(32), np.arange(32)), np.arange(24))
    path = model.fit_path(train, labels[None, :24], [{}])
    assert path.scores(Rows(matrix, np.arange(24, 32)))[0, 0] == pytest.approx(expected)


@pytest.mark.parametrize(("n_train", "most_paired"), [(250, 3000), (250, 10), (320, 3000)])
def test_rocket_gives_one_fit_whichever_system_it_solves(monkeypatch, n_train, most_paired):
    monkeypatch.setattr("unfool.models.rocket._MOST_PAIRED", most_paired)
    rng = np.random.default_rng(0)
    X, labels, weights = rng.standard_normal((340, 1, 30)), np.arange(340) % 3, rng.uniform(0.5, 2, 340)
    features, own = Convolutions(groups=1, levels=True)(Measurements(X, kind="signal")), slice(n_train)
    centred = features[own] - np.average(features[own], axis=0, weights=weights[own])
    alpha = 0.3 * np.average(np.sum(centred**2, axis=1), weights=weights[own])
    expected = RidgeClassifier(alpha).fit(features[own], labels[own], weights[own]).decision_function(features[320:])
    matrix = FeatureMatrix(X)
    cell = labels + 3 * (np.arange(340) >= n_train)
    train = FoldData(matrix, RowGroups(np.arange(3), weights, cell, np.arange(340)), np.arange(n_train))
    path = RocketClassifier(0.3, groups=1, priors="proportional").fit_path(train, np.arange(3)[None], [{}])
    for fitted in (path, path.rule()):
        assert 2 * fitted.scores(Rows(matrix, np.arange(320, 340)))[0, 0] - 1 == pytest.approx(expected)


def test_identical_series_fall_back_on_the_priors():
    X = np.tile(np.sin(np.arange(50)), (7, 1))
    assert RocketClassifier().fit(X, [0, 0, 0, 1, 1, 1, 1]).predict_proba(X) == pytest.approx(0.5)


def test_minirocket_draws_its_biases_from_the_training_rows_alone():
    data = waves()
    train = FoldData(
        FeatureMatrix(data.X), RowGroups(np.arange(2), np.ones(32), np.arange(32), np.arange(32)), np.arange(20)
    )
    path = MiniRocketClassifier(n_features=168, random_state=0).fit_path(train, np.arange(20)[None] % 2, [{}])
    assert np.array_equal(path.transform.biases, MiniRocket(168, random_state=0).fit(data.X[:20]).filters_.biases)


@pytest.mark.parametrize("name", ["rocket", "minirocket"])
def test_the_engine_learns_unequal_series_and_the_model_survives_saving(name, tmp_path):
    result = unfool.evaluate(waves(ragged=True), name, permutations=19, folds=3, n_jobs=1)
    assert result.score > 0.9 and result.p_value <= 0.1
    result.save(tmp_path)
    new, loaded = waves(2, ragged=True, seed=1), unfool.load(tmp_path / "model.unfool")
    assert np.array_equal(loaded.predict_proba(new), result.model.predict_proba(new))
    assert np.array_equal(loaded.predict(Measurements(new.X, kind="signal")), new.labels)


@pytest.mark.parametrize("model", [MiniRocketClassifier(random_state=0), RocketClassifier()])
def test_accuracy_on_real_series_is_near_the_published(model, public_data):
    train, test = (np.loadtxt(public_data / "ucr" / "OSULeaf" / f"OSULeaf_{part}.tsv") for part in ("TRAIN", "TEST"))
    assert model.fit(train[:, 1:], train[:, 0]).score(test[:, 1:], test[:, 0]) > 0.959 - 0.025
