import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import study, validated

import unfool
from unfool import InputError
from unfool.distances import pairwise, search_window
from unfool.distances.elastic import DTW
from unfool.features.pipeline import FeatureMatrix
from unfool.fitting.fold_data import FoldData, RowGroups, Rows
from unfool.models import KNN, Search


def bumps(n_subjects=8, rows=2, n_channels=1, ragged=False, seed=0):
    """Simulated series with one bump or two, at random times."""
    rng = np.random.default_rng(seed)
    X, labels, subjects = [], [], []
    for subject, label, _ in np.ndindex(n_subjects, 2, rows):
        series = 0.05 * rng.standard_normal((n_channels, rng.integers(40, 50) if ragged else 40))
        for start in (rng.integers(2, 12), rng.integers(22, 32))[: label + 1]:
            series[:, start : start + 4] += 1
        X.append(series)
        labels.append(["one", "two"][label])
        subjects.append(subject)
    return unfool.Dataset(X if ragged else np.array(X), labels, subjects=subjects, kind="signal")


def split(X, n_train, n_classes, subjects=None):
    """Training and test rows as the engine makes them, each row its own block."""
    rows, matrix = np.arange(len(X)), FeatureMatrix(X)
    groups = RowGroups(np.arange(n_classes), np.ones(len(X)), rows, rows if subjects is None else subjects)
    return FoldData(matrix, groups, rows[:n_train]), Rows(matrix, rows[n_train:])


@parametrize_with_checks([KNN(), KNN(metric="manhattan", scale=True, feature_weights="learned")])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("k", [1, 5])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "minkowski", "mahalanobis", "weighted"])
def test_votes_match_scikit_learn(metric, k):
    rng = np.random.default_rng(0)
    X, test = rng.normal(size=(2, 150, 4)) @ rng.normal(size=(4, 4)) * [1, 10, 1, 3]
    y, weights = rng.choice(3, 150, p=[0.6, 0.3, 0.1]), np.array([2, 0.1, 0, 1])
    ours, theirs = {
        "minkowski": ({"p": 3}, {"p": 3}),
        "mahalanobis": ({}, {"metric_params": {"VI": np.linalg.inv(np.cov(X.T))}}),
        "weighted": (
            {"metric": "euclidean", "feature_weights": weights},
            {"metric": "minkowski", "metric_params": {"w": weights}},
        ),
    }.get(metric, ({}, {}))
    expected = KNeighborsClassifier(k, **{"metric": metric} | theirs).fit(X, y).predict_proba(test)
    np.testing.assert_allclose(KNN(k, **{"metric": metric} | ours).fit(X, y).predict_proba(test), expected, atol=1e-9)


def test_covariance_within_classes():
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    X, test = rng.normal(size=(60, 3)) + np.outer(y, [5, 0, 1]), 3 * rng.normal(size=(200, 3))
    pooled = (np.cov(X[y == 0].T) + np.cov(X[y == 1].T)) / 2
    expected = y[pairwise(test, X, "mahalanobis", covariance=pooled).argmin(axis=1)]
    assert np.array_equal(KNN(metric="mahalanobis", within=True).fit(X, y).predict(test), expected)
    assert not np.array_equal(KNN(metric="mahalanobis").fit(X, y).predict(test), expected)


def test_the_nearest_row_breaks_a_tie():
    model = KNN(4).fit([[0], [1], [2], [3]], list("baab"))
    assert model.predict([[-1], [0.9], [2.1], [4]]).tolist() == list("baab")


@given(st.integers(0, 999), st.integers(1, 8), st.booleans(), st.sampled_from(["uniform", "proportional"]))
def test_renaming_classes_changes_nothing(seed, k, edit, priors):
    rng = np.random.default_rng(seed)
    (X, test), y, names = rng.integers(3, size=(2, 40, 2)), rng.integers(4, size=40), rng.permutation(list("abcd"))
    model = KNN(k, edit=edit, priors=priors)
    assert np.array_equal(names[model.fit(X, y).predict(test)], model.fit(X, names[y]).predict(test))


def test_a_large_class_outvotes_only_in_a_plain_fit():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1500, 3)), (np.arange(1000) < 200).astype(int)
    train, test = split(X, 1000, 2)
    assert 0.4 < KNN(45).fit_path(train, y[None], [{}]).predict(test).mean() < 0.6
    assert KNN(45).fit(train.X, y).predict(test.X).mean() < 0.05


def test_scaling_removes_units():
    data, units = study(), 10.0 ** np.arange(-3, 3)
    for model in (KNN(3, scale=True), KNN(3, scale=True, feature_weights="learned"), KNN(3, "mahalanobis")):
        shares = [model.fit(X[::2], data.labels[::2]).predict_proba(X[1::2]) for X in (data.X, data.X * units + 7)]
        np.testing.assert_array_equal(*shares)


def test_channels_can_be_scaled_and_weighted():
    data, rng = bumps(n_channels=2, ragged=True), np.random.default_rng(0)
    X = [np.vstack([series[0], 300 * rng.standard_normal(series.shape[1])]) for series in data.X]

    def predicted(X, **options):
        return KNN(metric="dtw", **options).fit(X[::2], data.labels[::2]).predict(X[1::2]).tolist()

    assert predicted(X, feature_weights=[1, 0]) == data.labels[1::2].tolist() != predicted(X)
    assert predicted(X, scale=True) == predicted([series * [[1], [1e-6]] for series in X], scale=True) != predicted(X)


def test_learned_weights_see_through_noise():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 60)), np.arange(400) % 2
    X[:, 0] += 4 * y
    plain, learned = (KNN(scale=True, feature_weights=w).fit(X[:100], y[:100]) for w in (None, "learned"))
    assert learned.score(X[100:], y[100:]) > 0.93 > 0.8 > plain.score(X[100:], y[100:])


@pytest.mark.parametrize("metric", ["euclidean", "dtw", "tquest"])
def test_editing_drops_outvoted_rows_but_never_a_class(metric):
    X = (np.arange(30) < np.r_[1:8, 20:27, 29][:, None]) * np.linspace(1, 1.1, 30)
    y = np.array(list("aaabaaa" + "bbbbbbb" + "c"))
    assert KNN(metric=metric).fit(X, y).predict(X[[3, -1]]).tolist() == ["b", "c"]
    assert KNN(metric=metric, edit=True).fit(X, y).predict(X[[3, -1]]).tolist() == ["a", "c"]


def test_a_subject_cannot_vouch_for_its_own_rows():
    X, y = np.r_[0:6, 2.4, 2.45, 2.5, 2.55, 20:26, 2.5][:, None], np.r_[[0] * 6, [1] * 10]
    together = np.r_[0:6, [6] * 4, 7:14]
    for subjects, expected in ((None, 1), (together, 0)):
        train, test = split(X, 16, 2, subjects)
        assert KNN(edit=True).fit_path(train, y[None], [{}]).predict(test).item() == expected


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (KNN(scale=True), {"feature_weights": [None, "learned", np.arange(40)], "edit": [False, True]}),
        (KNN(metric="dtw"), {"radius": [0, 4], "edit": [False, True], "normalise": [False, True]}),
        (KNN(metric="erp"), {"gap": [0, 1]}),
        (KNN(metric="tquest"), {"threshold": [0.1, 1.08]}),
    ],
)
def test_a_path_equals_refitting(model, grid):
    X = bumps().X if model.takes == "series" else bumps().X[:, 0]
    train, test = split(X, 22, 4)
    labellings = np.random.default_rng(0).integers(3, size=(3, 22))
    settings = Search(model, {"n_neighbors": [4, 1, 30]} | grid).settings
    scores = model.fit_path(train, labellings, settings).scores(test)
    assert np.all(scores[..., 3] < -1e20)
    for i, j in np.ndindex(3, len(settings)):
        refitted = clone(model).set_params(priors="uniform", **settings[j]).fit(train.X, labellings[i])
        np.testing.assert_allclose(scores[i, j, :, :3], refitted.decision_function(test.X), atol=1e-14)


@pytest.mark.parametrize(("name", "n_channels", "ragged"), [("dtw", 1, True), ("erp", 2, False), ("tquest", 2, True)])
def test_named_models_learn_and_survive_saving(name, n_channels, ragged, tmp_path):
    result = unfool.evaluate(bumps(n_channels=n_channels, ragged=ragged), models=[name], permutations=39, n_jobs=1)
    assert result.score > 0.9
    assert result.p_value < 0.05
    result.save(tmp_path)
    new = bumps(n_channels=n_channels, ragged=True, seed=1)
    loaded = unfool.load(tmp_path / "model.unfool")
    np.testing.assert_array_equal(loaded.predict_proba(new.X), result.model.predict_proba(new.X))
    assert np.mean(loaded.predict(new.X) == new.labels) > 0.9


def test_knn_is_not_fooled_by_subjects():
    scores = [validated(study(20, 2, effect=0, one_label=True, seed=seed), "knn").score for seed in range(6)]
    assert abs(np.mean(scores) - 0.5) < 0.1


def test_one_matrix_serves_every_fold_and_permutation(monkeypatch):
    calls, compute = [], DTW.__call__
    monkeypatch.setattr(DTW, "__call__", lambda self, A, B=None: calls.append(len(A)) or compute(self, A, B))
    models = {"warped": Search(KNN(metric="dtw", radius=9), {"n_neighbors": [1, 3]})}
    unfool.evaluate(bumps(), models=models, permutations=39, n_jobs=1)
    assert calls == [32]


@pytest.mark.parametrize("metric", ["dtw", "erp", "tquest"])
def test_many_series_are_searched_without_a_matrix_and_give_the_same(metric, monkeypatch):
    train, test = split(bumps(ragged=True).X, 22, 2)
    path = KNN(3, metric, normalise=True).fit_path(train, np.arange(22)[None] % 2, [{}])
    shared = path.scores(test)
    monkeypatch.setattr("unfool.fitting.neighbour_index._MOST_SHARED", 10)
    monkeypatch.delattr(Rows, "pairwise")
    np.testing.assert_array_equal(path.scores(Rows(FeatureMatrix(test.X))), shared)


def test_prediction_holds_no_full_matrix():
    X = np.random.default_rng(0).normal(size=(4000, 12))
    for model in (KNN(), KNN(metric="dtw", radius=1)):
        model.fit(X, np.arange(4000) % 2).predict(X[:1])
        tracemalloc.start()
        assert model.score(X, np.arange(4000) % 2) == 1
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 4000 * 4000 * 8 / 10


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (KNN(0), "n_neighbors"),
        (KNN(radius=3), "no option 'radius'"),
        (KNN(metric="mahalanobis"), "shrinkage"),
        (KNN(feature_weights="best"), "'learned'"),
        (KNN(metric="tquest", feature_weights=[1]), "cannot weight"),
        (KNN(metric="dtw", scale=True, normalise=True), "one or the other"),
    ],
)
def test_bad_options_are_named(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(np.eye(3), [0, 1, 1])


@pytest.mark.parametrize("metric", ["euclidean", "dtw"])
def test_a_missing_value_is_named(metric):
    X = np.ones((90_000, 3))
    X[89_999, 1] = np.nan
    with pytest.raises(InputError, match=r"Series 90000 .* position 2"):
        KNN(metric=metric).fit(np.eye(3), [0, 1, 1]).predict(X)


@pytest.mark.parametrize(
    ("name", "percent", "errors"),
    [("FaceFour", 2, [0.2159, 0.1136, 0.1705]), ("SyntheticControl", 6, [0.12, 0.0167, 0.0067])],
)
def test_the_ucr_archives_errors(public_data, name, percent, errors):
    train, test = (np.loadtxt(public_data / "ucr" / name / f"{name}_{part}.tsv") for part in ("TRAIN", "TEST"))
    assert search_window(train[:, 1:], train[:, 0]).percent == percent
    models = [KNN(), KNN(metric="dtw", percent=percent), KNN(metric="dtw")]
    ours = [1 - model.fit(train[:, 1:], train[:, 0]).score(test[:, 1:], test[:, 0]) for model in models]
    assert np.round(ours, 4).tolist() == errors
