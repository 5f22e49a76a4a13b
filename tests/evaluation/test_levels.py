"""What gets one prediction, by which metric it is scored, and over how many splits."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, balanced_accuracy_score, cohen_kappa_score, confusion_matrix, roc_auc_score
from sklearn.tree import DecisionTreeClassifier
from support import run, study

import unfool
from unfool.data.simulate.hearts import heart_study
from unfool.evaluation import metrics
from unfool.evaluation.design import Design


def evaluate(data, models="lda", **options):
    return unfool.evaluate(data, models, **{"permutations": 0, "repeats": 1, "n_jobs": 1} | options)


def test_a_level_scores_what_predict_would_answer():
    whole = heart_study(n_subjects=6, repeats=2)
    result = evaluate(windows := whole.windows(30), features="hrv")
    recordings = result.at("recording")
    ours = recordings.predictions
    assert len(ours) == len(whole) < result.n_rows
    for k in np.unique(result.fold):
        rows = np.isin(whole.subjects, windows.subjects[result.fold == k])
        answers = result.fold_model(k).predict_proba(whole.take(rows))
        assert recordings.probabilities[rows] == pytest.approx(answers)
    assert np.array_equal(recordings.confusion, confusion_matrix(ours.label, ours.prediction))
    assert f"{recordings.score:.2f}" in str(result) and "recording" in str(result)
    headline = evaluate(windows, features="hrv", level="recording")
    assert (headline.score, headline.interval) == (recordings.score, recordings.interval)
    assert len(headline.predictions) == len(windows)


def test_the_command_scores_and_predicts_by_subject(tmp_path):
    data = study(12, 2, one_label=True)
    frame = pd.DataFrame(data.X).add_prefix("f").assign(subject=data.subjects, label=data.labels)
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    run("evaluate", path, "--level", "subject", "--models", "lda", "--repeats", 1, "--out", tmp_path / "out")
    record, rows = (
        json.loads((tmp_path / "out/results.json").read_text()),
        pd.read_csv(tmp_path / "out/predictions.csv"),
    )
    means = rows.groupby(["subject", "label"])["p_class 1"].mean().reset_index()
    assert record["score"] == pytest.approx(balanced_accuracy_score(means.label == "class 1", means["p_class 1"] > 0.5))
    assert {"row", "subject"} == set(record["levels"]) and len(rows) == 48
    run("predict", tmp_path / "out/model.unfool", path, "--out", tmp_path / "p.csv")
    answers = pd.read_csv(tmp_path / "p.csv")
    by_row = unfool.load(tmp_path / "out/model.unfool").row_outputs(data.X)[:, 1]
    assert answers["p_class 1"].to_numpy() == pytest.approx(by_row.reshape(12, 4).mean(axis=1), abs=1e-4)


def test_a_subject_with_several_labels_gets_no_single_prediction():
    with pytest.raises(unfool.InputError, match="level"):
        evaluate(study(6), level="subject")


def test_accuracy_and_kappa_agree_with_scikit_learn_and_decisions_use_the_class_shares():
    labels = (np.arange(200) < 30).astype(int)
    data = unfool.Dataset(np.random.default_rng(0).normal(size=(200, 4)) + 0.5 * labels[:, None], labels, subjects=None)
    plain, balanced = evaluate(data, metric="accuracy"), evaluate(data)
    assert plain.score == pytest.approx(accuracy_score(labels, plain.predicted))
    assert plain.kappa == pytest.approx(cohen_kappa_score(labels, plain.predicted))
    assert plain.chance == 0.85 and plain.score > balanced.accuracy + 0.1
    assert plain.model.predict(data.X).mean() < 0.15 < balanced.model.predict(data.X).mean()


@given(st.integers(0, 999), st.integers(2, 4))
def test_the_auc_is_that_of_the_pairs_within_folds(seed, n_classes):
    rng, n = np.random.default_rng(seed), 12 * n_classes
    labels, fold, p = np.arange(n) % n_classes, np.arange(n) * 3 // n, rng.integers(0, 5, (n, n_classes)) / 4
    design = Design.of(labels, np.arange(n))
    expected = [
        roc_auc_score(labels[rows] == a, p[rows, a] - p[rows, b])
        for k in range(3)
        for a in range(n_classes)
        for b in range(a)
        for rows in [(fold == k) & np.isin(labels, [a, b])]
    ]
    assert metrics.score(design, metrics.block_placements(design, p, fold)) == pytest.approx(np.mean(expected))


def test_repeats_are_averaged_and_the_table_keeps_one_line_a_row():
    data = study(20, 2, effect=0.5, one_label=True)
    result = evaluate(data, folds=5, repeats=4)
    once = [evaluate(data, folds=fold) for fold in result.folds]
    assert len(np.unique(result.folds, axis=0)) == 4 and len(result.predictions) == len(data)
    assert result.score == pytest.approx(np.mean([one.score for one in once]))
    assert np.allclose(result.probabilities, once[0].probabilities)


@pytest.mark.parametrize(("n_subjects", "folds", "expected"), [(30, None, 5), (200, None, 1), (12, "subject", 1)])
def test_only_small_studies_are_repeated(n_subjects, folds, expected):
    assert evaluate(study(n_subjects, 2, 1, one_label=True), folds=folds, repeats=None).n_repeats == expected


@pytest.mark.parametrize("tree", [DecisionTreeClassifier(max_depth=2, random_state=0), "forest"])
def test_the_test_sees_what_only_a_slow_model_sees(tree):
    rng, labels = np.random.default_rng(0), np.arange(60) % 2
    X = rng.standard_normal((60, 3))
    X[:, 0] += 5 * labels * np.resize([1, 1, -1, -1], 60)
    models = ["lda", tree] if tree == "forest" else {"lda": unfool.models.LDA(), "tree": tree}
    result = evaluate(unfool.Dataset(X, labels, subjects=None), models, permutations=19)
    assert result.p_value == 0.05 and result.conclusion.kind == "better"


@pytest.mark.parametrize("seed", range(12))
def test_the_sentence_agrees_with_the_interval_and_the_test(seed):
    result = evaluate(study(16, 2, effect=0.7, one_label=True, seed=seed), permutations=39)
    agreeing = sum([result.p_value <= 0.05, round(result.interval[0], 2) > 0.5])
    assert result.conclusion.kind == ["chance", "borderline", "better"][agreeing]
    assert result.conclusion.sentence in " ".join(str(result).split())
