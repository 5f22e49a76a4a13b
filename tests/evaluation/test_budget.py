"""Large studies keep every model, and samples of their rows mislead none."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import study

import unfool
from unfool.archive import dumps
from unfool.audit.wording import methods_paragraph
from unfool.evaluation import budget
from unfool.features.pipeline import FeatureMatrix
from unfool.fitting.fold_data import FoldData, RowGroups


@pytest.fixture
def small_budget(monkeypatch):
    monkeypatch.setattr(budget, "_MOST_VALUES", dict.fromkeys(budget._MOST_VALUES, 1))
    monkeypatch.setattr(budget, "_FEWEST_WIDE_ROWS", 150)
    monkeypatch.setattr(budget, "MOST_ROWS_TESTED_LATER", 200)


def rings(n_subjects=20, rows=20):
    data = study(n_subjects, n_classes=2, rows=rows, n_features=2, effect=0)
    radius = np.where(data.labels == "class 0", 1, 4)[:, None]
    X = np.random.default_rng(0).standard_normal(data.X.shape)
    return replace(data, X=radius * X / np.linalg.norm(X, axis=1, keepdims=True))


@given(st.integers(0, 1000), st.integers(1, 10))
def test_a_sample_stands_for_all_rows_and_keeps_a_rare_class(seed, n_rare):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat([0, 1, 2], [3000, 1000, n_rare]))
    weights, rows = rng.uniform(0.5, 2, len(labels)), np.arange(len(labels))
    train = FoldData(FeatureMatrix(rows[:, None] * 1.0), RowGroups(np.arange(3), weights, labels, rows))
    sample = train.sample(600, labels)
    assert len(sample) == 600
    own = sample.labels(sample.cells)
    assert np.array_equal(own, labels[sample.X[:, 0].astype(int)])
    assert np.sum(own == 2) == n_rare
    shares = np.bincount(own, sample.weights) / sample.weights.sum()
    assert shares == pytest.approx(np.bincount(labels, weights) / weights.sum(), rel=0.25)


def test_non_linear_models_take_part_in_a_study_beyond_their_budget(small_budget):
    result = unfool.evaluate(rings(), permutations=39, repeats=1)
    assert {member["model"] for member in result.selected["members"]} == {"landmark-ridge", "forest", "naive-bayes"}
    assert result.score > 0.98 and result.permutation.p_value <= 0.05
    assert "150 for forest" in " ".join(result.notes) and "150 for forest" in methods_paragraph(result)


def test_a_named_model_takes_every_row(small_budget):
    result = unfool.evaluate(rings(6), "forest", permutations=0, repeats=1)
    assert result.candidates.specs[0].most_rows is None


@pytest.mark.parametrize("metric", ["balanced", "accuracy"])
def test_a_held_out_subject_has_no_say_in_the_sample(small_budget, metric):
    data = rings(10)
    fold, theirs = np.unique(data.subjects, return_inverse=True)[1], data.subjects == "S01"
    other = replace(data, X=data.X + 9 * theirs[:, None], labels=np.where(theirs, data.labels[::-1], data.labels))
    before, after = (unfool.evaluate(one, folds=fold, permutations=0, metric=metric) for one in (data, other))
    members = [[dumps("members", one.fold_model(k).members) for k in (0, 1)] for one in (before, after)]
    assert members[0][1] == members[1][1] and members[0][0] != members[1][0]


def test_the_default_for_plain_accuracy_gives_the_true_probabilities():
    rng = np.random.default_rng(0)
    ill = rng.random(1500) < 0.15
    data = unfool.Dataset(
        rng.standard_normal((1500, 1)) + 2 * ill[:, None], np.where(ill, "ill", "well"), subjects=None
    )
    model = unfool.evaluate(data, metric="accuracy", permutations=0).model
    x = np.array([[0.0], [1.0], [1.5], [2.3], [3.0]])
    ratio = np.exp(2 * x[:, 0] - 2)
    assert model.predict_proba(x)[:, 0] == pytest.approx(ratio / (ratio + 0.85 / 0.15), abs=0.07)
    assert model.predict_proba(x, prevalence="ill=0.5")[:, 0] == pytest.approx(ratio / (ratio + 1), abs=0.1)
    assert model.predict(x).tolist() == ["well"] * 3 + ["ill"] * 2


def test_a_rare_class_of_a_large_study_is_among_the_calibration_rows(monkeypatch):
    monkeypatch.setattr("unfool.evaluation.reducers._CALIBRATION_VALUES", 100)
    rng, labels = np.random.default_rng(0), np.repeat(["common", "rare"], [2000, 12])
    X = rng.standard_normal((2012, 3)) + 6 * (labels == "rare")[:, None] * [0, 0, 1]
    result = unfool.evaluate(unfool.Dataset(X, labels, subjects=None), permutations=0, repeats=1)
    assert result.score > 0.95 and all(one.members[0].calibration.label_smoothing < 0.1 for one in result.selections)
