import mne
import numpy as np
import pytest
from pyriemann import spatialfilters
from pyriemann.classification import MDM
from pyriemann.estimation import Covariances, XdawnCovariances
from pyriemann.tangentspace import TangentSpace
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import assert_close, validated

import unfool
from unfool import archive
from unfool.evaluation.design import Design
from unfool.evaluation.nested import Plan, final_model, fold_model, nested
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.permutation import permutation_test
from unfool.evaluation.questions import Question
from unfool.features.pipeline import FeatureMatrix
from unfool.fitting.fold_data import FoldData, RowGroups, Rows
from unfool.fitting.series import input_of
from unfool.models import CSP, LDA, Search, Xdawn

PLANTED = {"csp": {"power": 1.0}, "xdawn": {"wave": 1.0}}
each_model = pytest.mark.parametrize("name", PLANTED)


def simulated(power=0.0, wave=0.0, n_classes=2, n_channels=6, n_samples=64, rows=12, seed=0):
    """Mixed sources of six subjects. Each class has a source that gains `power`, or an evoked `wave`."""
    rng = np.random.default_rng(seed)
    labels = np.resize(np.arange(n_classes), 6 * rows)
    sources = rng.standard_normal((len(labels), n_channels, n_samples))
    own = np.arange(len(labels)), labels
    sources[own] = sources[own] * (1 + power) + wave * np.sin(np.linspace(0, 2 * np.pi, n_samples))
    sources[:, -1] *= 5
    X = (np.eye(n_channels) + 0.3 * rng.standard_normal((n_channels, n_channels))) @ sources
    return unfool.Dataset(X, labels, subjects=np.repeat(np.arange(6), rows), kind="signal", rate=64)


def run_of(data, models, **plan):
    return nested(data, Question.of(data, Design.of_data(data)), Plan(models, folds=3, repeats=1, **plan), Workers())


def assert_parallel(ours, theirs):
    cosines = np.sum(ours * theirs, axis=-1) / np.linalg.norm(ours, axis=-1) / np.linalg.norm(theirs, axis=-1)
    np.testing.assert_allclose(np.abs(cosines), 1, atol=1e-9)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_csp_filters_are_those_of_pyriemann_for_each_class_against_the_rest(n_classes):
    data = simulated(power=1, n_classes=n_classes).take(np.arange(72) % 8 > 0)
    filters = CSP(4).fit(data.X, data.labels).filters_
    assert filters.shape == (4, 1 if n_classes == 2 else 3, 1, 6)
    for label in range(filters.shape[1]):
        peer = spatialfilters.CSP(4).fit(Covariances().transform(data.X), data.labels == label)
        assert_parallel(filters[:, label, 0], peer.filters_)


def test_xdawn_filters_are_those_of_pyriemann():
    data = simulated(wave=1, n_classes=3)
    X = data.X + np.random.default_rng(0).standard_normal((72, 6, 1))
    peer = spatialfilters.Xdawn(2).fit(X, data.labels)
    assert_parallel(Xdawn(2).fit(X, data.labels).filters_.swapaxes(0, 1).reshape(6, 6), peer.filters_)


@pytest.mark.parametrize(
    ("model", "features"),
    [(CSP(2, 0.3), lambda Z: np.log(Z.var(axis=-1))), (Xdawn(2, 0.3), lambda Z: Z.reshape(72, -1, 2).mean(axis=-1))],
)
def test_the_model_is_lda_on_the_filtered_rows(model, features):
    data = simulated(power=0.1, wave=0.1, n_classes=3)
    X = features(model.fit(data.X, data.labels).filters_.reshape(-1, 6) @ data.X)
    assert_close(model.predict_proba(data.X), LDA(0.3, scale=False).fit(X, data.labels).predict_proba(X), 1e-8)


@pytest.mark.parametrize("model", [CSP, Xdawn])
def test_a_path_agrees_with_refitting_for_each_labelling_and_setting(model):
    X, rng = simulated(power=0.3, wave=0.3).X, np.random.default_rng(0)
    matrix = FeatureMatrix(X if model is Xdawn else unfool.features.Covariance("broad")(simulated(0.3, 0.3)))
    cell, weights = np.arange(72) // 3, rng.uniform(0.5, 2, 72)
    train = FoldData(matrix, RowGroups(np.arange(3), weights, cell, cell), np.arange(60))
    labellings = rng.permuted(np.resize(np.arange(3), (18, 20)), axis=1)
    settings = [{"n_filters": 1}, {"n_filters": 9, "shrinkage": 0.5}, {"n_filters": 1, "shrinkage": 0.9}]
    scores = model().fit_path(train, labellings, settings).scores(Rows(matrix, np.arange(60, 72)))
    for labelling in (0, 17):
        for setting, found in zip(settings, scores[labelling], strict=True):
            plain = model(**setting).fit(X[:60], labellings[labelling, cell[:60]], weights[:60])
            assert_close(found, plain.decision_function(X[60:]), 1e-7)


@each_model
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_planted_effect_is_found_whatever_features_the_others_get(name, n_classes):
    result = run_of(simulated(n_classes=n_classes, **PLANTED[name]), name, features="summary").result
    assert result.score > 0.95


def test_csp_turns_to_one_broad_band_where_channels_outnumber_samples():
    result = run_of(simulated(power=2, n_channels=32, n_samples=16), "csp").result
    assert result.selected["features"] == "covariance:bands=broad"
    assert result.score > 0.9


def test_csp_looks_in_the_bands_of_a_covariance_set_that_is_named():
    data = simulated()
    tone = np.sin(2 * np.pi * 10 * np.arange(64) / 64 + np.random.default_rng(0).uniform(0, 7, (72, 1)))
    data.X[:, 0] += 2 * tone * data.labels[:, None]
    assert run_of(data, "csp", features="covariance:bands=8-13/40-50").result.score > 0.95
    assert run_of(data, "csp", features="covariance:bands=20-30").result.score < 0.7


@each_model
def test_noise_scores_chance_though_the_training_rows_are_told_apart(name):
    model, scores, p_values = CSP() if name == "csp" else Xdawn(), [], []
    for seed in range(6):
        data = simulated(n_channels=24, rows=4, seed=seed)
        assert model.fit(data.X, data.labels).score(data.X, data.labels) > 0.9
        run = run_of(data, {name: model}, features="covariance:bands=broad")
        scores.append(run.result.score)
        p_values.append(permutation_test(run, 19, 1).p_value)
    assert abs(np.mean(scores) - 0.5) < 0.1
    assert np.median(p_values) > 0.2


@pytest.mark.parametrize(("name", "features"), [("csp", "auto"), ("xdawn", "auto"), ("lda", "tangent")])
def test_a_held_out_subject_leaves_its_folds_model_untouched(name, features):
    data, probe = simulated(power=0.3, wave=0.3), simulated(seed=1).X
    folds, own = data.subjects % 3, data.subjects == 0
    X = np.where(own[:, None, None], 1e6 * probe, data.X)
    outputs = []
    for one in (data, data.changed(X=X, labels=np.where(own, 1 - data.labels, data.labels))):
        run = nested(one, Question.of(one, Design.of_data(one)), Plan(name, features, folds), Workers())
        models = (fold_model(run.result, final_model(run, None, one.columns), fold) for fold in (0, 1))
        outputs.append([model.predict_proba(probe) for model in models])
    np.testing.assert_allclose(outputs[0][0], outputs[1][0], atol=1e-9)
    assert not np.allclose(outputs[0][1], outputs[1][1], atol=1e-3)


@each_model
def test_low_rank_gaps_and_dead_channels_in_any_unit(name):
    data = simulated(n_channels=12, **PLANTED[name])
    X = data.X - data.X[:, :10].mean(axis=1, keepdims=True)
    X[:, 10], X[:, 11], X[3, 5], X[4, :, 10:20], X[5] = 0, np.nan, np.nan, np.nan, np.nan
    micro, volts = (run_of(data.changed(X=X * unit), name).result for unit in (1, 1e-6))
    assert volts.score > 0.9
    np.testing.assert_allclose(micro.held_out, volts.held_out, atol=1e-4)
    model = CSP() if name == "csp" else Xdawn()
    micro, volts = (model.fit(X * unit, data.labels).decision_function(X * unit) for unit in (1, 1e-6))
    assert_close(micro, volts, 1e-6)


def test_ragged_rows_suit_csp_and_are_refused_where_samples_must_line_up():
    data = simulated(power=1)
    rows = [row[:, : 50 + i % 7] for i, row in enumerate(data.X)]
    ragged = unfool.Dataset(rows, data.labels, subjects=data.subjects, rate=64)
    assert run_of(ragged, "csp").result.score > 0.95
    for models in ("xdawn", {"mdm": make_pipeline(Covariances(), MDM())}):
        with pytest.raises(unfool.InputError, match="--window"):
            run_of(ragged, models)
    with pytest.raises(unfool.InputError, match="6 channels of 64 samples"):
        Xdawn().fit(data.X, data.labels).predict(data.X[..., :40])


def test_csp_refuses_what_is_no_table_of_its_covariances():
    data = simulated()
    with pytest.raises(unfool.InputError, match="cannot be the covariances"):
        CSP().fit(data.X[:, 0], data.labels)
    with pytest.raises(unfool.InputError, match="other channels"):
        CSP().fit(data.X, data.labels).predict(data.X[:, :3])


@each_model
def test_adapt_is_refused(name):
    with pytest.raises(unfool.InputError, match="--adapt cannot"):
        unfool.evaluate(simulated(), name, adapt=True)


@pytest.mark.parametrize(("name", "features"), [("csp", "covariance"), ("xdawn", "auto"), ("lda", "tangent")])
def test_the_model_file_predicts_the_same_and_does_not_grow_with_the_rows(name, features, tmp_path):
    given, sizes = {"csp": CSP(), "xdawn": Xdawn(), "lda": LDA()}[name], []
    for rows in (4, 12):
        data = simulated(power=0.3, wave=0.3, rows=rows)
        model = final_model(run_of(data, {name: given}, features=features), None, data.columns)
        sizes.append((tmp_path / "model").write_bytes(archive.dumps("model", model)))
    np.testing.assert_array_equal(unfool.load(tmp_path / "model").predict_proba(data.X), model.predict_proba(data.X))
    assert sizes[1] < sizes[0] + 100


def test_only_estimators_that_ask_for_epochs_get_them():
    vectors = make_pipeline(mne.decoding.Vectorizer(), LogisticRegression())
    asking = [vectors, GridSearchCV(vectors, {}), make_pipeline(unfool.features.MiniRocket(), LDA())]
    plain = [make_pipeline(StandardScaler(), LDA()), mne.decoding.LinearModel(LogisticRegression()), LDA]
    assert [input_of(one) for one in asking + plain] == ["series"] * 3 + ["table"] * 3


@pytest.mark.parametrize(
    "steps",
    [
        (Covariances(), MDM()),
        (XdawnCovariances(1), TangentSpace(), LogisticRegression()),
        (mne.decoding.CSP(2), LinearDiscriminantAnalysis()),
        (mne.decoding.Vectorizer(), LinearDiscriminantAnalysis()),
    ],
)
def test_a_pipeline_from_outside_predicts_as_it_does_by_itself(steps):
    data, pipeline = simulated(power=0.1, wave=0.1), make_pipeline(*steps)
    result = validated(data, {"theirs": pipeline}, folds=data.subjects % 3)
    expected = cross_val_predict(pipeline, data.X, data.labels, cv=PredefinedSplit(data.subjects % 3))
    np.testing.assert_array_equal(result.decisions[0], expected)


def test_a_whole_evaluation_runs_with_a_search_of_a_pyriemann_pipeline(tmp_path):
    data = simulated(power=1, n_channels=3, rows=4)
    data.X[0, 0, 5:9] = np.nan
    pipeline = make_pipeline(Covariances(), TangentSpace(), LogisticRegression())
    models = {"riemann": Search(pipeline, {"logisticregression__C": [1, 10]})}
    result = unfool.evaluate(data, models, permutations=3, folds=3, repeats=1)
    result.save(tmp_path)
    with pytest.raises(unfool.InputError, match=r"also needs 'pyriemann"):
        unfool.load(tmp_path, trust=True)
    model = unfool.load(tmp_path, trust=[Covariances, TangentSpace])
    np.testing.assert_array_equal(model.predict_proba(data.X), result.model.predict_proba(data.X))
    assert result.score > 0.9
    assert len(result.permutation.null) == 3
    assert result.importance.views["channels"].index[-1] == "channel3"
    assert (tmp_path / "report.html").exists()
