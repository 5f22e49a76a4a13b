from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier
from support import study

from unfool import Dataset, evaluate
from unfool.evaluation import metrics
from unfool.evaluation.design import Design
from unfool.evaluation.nested import Plan, nested
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.permutation import folds_to_test, labellings_to_test, rows_to_test
from unfool.evaluation.questions import Question
from unfool.models import LDA, PLSLDA, Search


def one_label_design(*sizes):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    return Design.of(labels, np.arange(len(labels)))


def question(design):
    return Question.of(Dataset(np.zeros((len(design.block), 1)), design.labels, subjects=design.subject), design)


def every_class_design(n_subjects, n_classes):
    return Design.of(np.tile(np.arange(n_classes), n_subjects), np.repeat(np.arange(n_subjects), n_classes))


@given(st.lists(st.integers(2, 14), min_size=2, max_size=4), st.integers(0, 99))
def test_with_one_label_each_every_fold_has_every_class(sizes, seed):
    design = one_label_design(*sizes)
    [fold] = question(design).outer_folds(None, 1, np.random.default_rng(seed))
    assert fold.max() + 1 == min(10, *sizes)
    assert all(len(set(design.labels[fold == k])) == len(sizes) for k in range(fold.max() + 1))


def test_always_guessing_the_largest_class_scores_chance():
    data = study(9, uneven=True)
    design = Design.of(data.labels, data.subjects)
    assert metrics.score(design, metrics.block_recalls(design, np.zeros(len(data)))) == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("design", "expected"),
    [
        (one_label_design(2, 3), 0.1),
        (one_label_design(3, 3), 0.1),
        (one_label_design(3, 4), 1 / 35),
        (one_label_design(4, 4), 1 / 35),
        (every_class_design(6, 2), 1 / 32),
        (every_class_design(3, 3), 1 / 36),
    ],
)
def test_smallest_honest_p(design, expected):
    assert question(design).relabelling.smallest_p == pytest.approx(expected)


@given(st.integers(0, 999), st.integers(4, 40))
def test_permutations_move_whole_blocks_and_keep_the_design(seed, n_subjects):
    rng = np.random.default_rng(seed)
    subjects = np.repeat(np.arange(n_subjects), rng.integers(1, 4, n_subjects))
    design = Design.of(rng.integers(0, 3, len(subjects)), subjects)
    several = design.has_class.sum(axis=1) > 1
    labellings = question(design).relabelling.draw(5, rng)
    assert np.array_equal(labellings[0], design.block_label)
    for labelling in labellings:
        has_class = replace(design, block_label=labelling).has_class
        assert np.array_equal(has_class[several], design.has_class[several])
        assert np.array_equal(has_class.sum(axis=0), design.has_class.sum(axis=0))


@pytest.mark.parametrize(("n_subjects", "one_label"), [(8, False), (10, True), (24, True)])
def test_permuted_statistics_equal_plain_refitting(n_subjects, one_label):
    data = study(n_subjects, 2, effect=2, one_label=one_label, uneven=True)
    models = {"pls": Search(PLSLDA(), {"n_components": [1, 3]}), "lda": LDA(0.5)}
    result = evaluate(data, models=models, permutations=6, repeats=2)
    design = result.design
    splits, labellings = folds_to_test(result, 2), labellings_to_test(result, 6)[:, design.block]

    def score(model, y, fold):
        right = np.empty(len(y))
        for k in set(fold):
            model.fit(data.X[fold != k], y[fold != k], design.weights[fold != k])
            right[fold == k] = model.predict(data.X[fold == k]) == y[fold == k]
        return np.mean([np.average(right[y == c], weights=design.weights[y == c]) for c in (0, 1)])

    expected = [
        max(np.mean([score(model, y, fold) for fold in splits]) for model in (PLSLDA(1), PLSLDA(3), LDA(0.5)))
        for y in labellings
    ]
    assert [result.permutation.observed, *result.permutation.null] == pytest.approx(expected)


def test_noise_stops_early_and_signal_does_not():
    noise, signal = (evaluate(study(12, effect=effect, seed=1), models=["lda"]) for effect in (0, 1))
    assert noise.p_value == 10 / len(noise.permutation.null) > 0.05
    assert (signal.p_value, len(signal.permutation.null)) == (1 / 200, 199)


def test_models_without_weights_get_blocks_of_one_size():
    data = study(6, uneven=True)
    asked = Question.of(data, Design.of(data.labels, data.subjects))
    run = nested(data, asked, Plan({"knn": KNeighborsClassifier(1)}, "raw", repeats=1), Workers())
    result, trimmed = run.result, asked.design.take(rows_to_test(run.context, asked))
    for subject in range(6):
        blocks = trimmed.block_subject == subject
        assert set(trimmed.block_sizes[blocks]) == {result.design.block_sizes[blocks].min()}
