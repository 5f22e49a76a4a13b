"""The fast path equals plain refitting, and held-out subjects have no say."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from support import study

from unfool import Dataset, InputError, evaluate
from unfool.models import CPPLSLDA, LDA, PCRLDA, PLSLDA, Ridge, Search
from unfool.storage.model_file import dumps

COUNTS = {"n_components": [1, 2, 4]}
LINEAR = {
    "pcr": Search(PCRLDA(), COUNTS),
    "pls": Search(PLSLDA(), COUNTS),
    "cppls": Search(CPPLSLDA(), COUNTS),
    "lda": Search(LDA(), {"shrinkage": [0.9, 0.1]}),
    "ridge": Search(Ridge(), {"penalty": [10, 0.1]}),
}


def naive_score(data, rows, predicted):
    right, labels, subjects = predicted == data.labels[rows], data.labels[rows], data.subjects[rows]
    recalls = [[right[(labels == c) & (subjects == s)].mean() for s in set(subjects[labels == c])] for c in set(labels)]
    return np.mean([np.mean(of_class) for of_class in recalls])


def naive_predict(data, model, train, test):
    block = [f"{s}/{c}" for s, c in zip(data.subjects[train], data.labels[train], strict=True)]
    means = np.nanmean(data.X[train], axis=0)
    X = np.where(np.isnan(data.X), means, data.X)
    weights = [1000 / block.count(one) for one in block]
    return clone(model).fit(X[train], data.labels[train], sample_weight=weights).predict(X[test])


@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize("n_features", [6, 150])
def test_nested_predictions_equal_plain_refitting(n_features, missing):
    data = study(10, rows=3, n_features=n_features, effect=1.5 / np.sqrt(n_features), uneven=True)
    if missing:
        data.X[np.random.default_rng(0).random(data.X.shape) < 0.05] = np.nan
    result = evaluate(data, models=LINEAR, folds=5, repeats=1, permutations=0)
    models = [clone(s.estimator).set_params(**setting) for s in LINEAR.values() for setting in s.settings]
    fold, expected = result.fold, np.empty(len(data), dtype=object)

    def best(folds):
        rows = np.concatenate([np.flatnonzero(fold == k) for k in folds])
        scores = []
        for model in models:
            parts = [naive_predict(data, model, np.isin(fold, folds) & (fold != k), fold == k) for k in folds]
            scores.append(round(naive_score(data, rows, np.concatenate(parts)), 10))
        return models[np.argmax(scores)]

    for k in range(5):
        expected[fold == k] = naive_predict(data, best([j for j in range(5) if j != k]), fold != k, fold == k)
    everyone = np.ones(len(data), dtype=bool)
    assert result.predictions["prediction"].tolist() == expected.tolist()
    assert result.score == pytest.approx(naive_score(data, everyone, expected))
    assert np.array_equal(result.model.predict(data.X), naive_predict(data, best(range(5)), everyone, everyone))


@pytest.mark.parametrize("models", [LINEAR, "auto"], ids=["linear", "auto"])
@pytest.mark.parametrize("n_folds", [3, 6, 12])
@pytest.mark.parametrize("change", ["values", "labels"])
def test_a_held_out_subject_cannot_touch_its_folds_model(change, n_folds, models):
    data = study(12, rows=3, effect=0.5, uneven=True)
    data.X[::7, 2] = np.nan
    fold = np.unique(data.subjects, return_inverse=True)[1] % n_folds
    theirs = data.subjects == "S01"
    if change == "values":
        other = replace(data, X=np.where(theirs[:, None], 1e8 * data.X[::-1], data.X))
    else:
        other = replace(data, labels=np.where(theirs, np.roll(data.labels, 2), data.labels))
    before, after = (evaluate(one, models=models, folds=fold, permutations=0) for one in (data, other))
    assert before.selections[1].members == after.selections[1].members
    assert dumps(before.fold_model(1)) == dumps(after.fold_model(1))
    assert dumps(before.fold_model(0)) != dumps(after.fold_model(0))
    untouched = (fold == 1) & (~theirs if change == "values" else True)
    np.testing.assert_allclose(before.probabilities[untouched], after.probabilities[untouched], atol=1e-12)


def test_a_wild_held_out_row_does_not_spoil_shared_sums():
    data = study(10)
    wild = replace(data, X=np.where(np.arange(len(data))[:, None] == 0, 1e12, data.X))
    calm, spoiled = (evaluate(one, models=LINEAR, permutations=0) for one in (data, wild))
    same_fold = np.flatnonzero(calm.fold == calm.fold[0])[1:]
    assert np.array_equal(calm.probabilities[same_fold], spoiled.probabilities[same_fold])


class Spy(ClassifierMixin, BaseEstimator):
    """The first column holds the subject's number."""

    def fit(self, X, y):
        self.seen_, self.classes_ = set(X[:, 0]), np.unique(y)
        return self

    def predict(self, X):
        return np.array([self.classes_[int(number in self.seen_)] for number in X[:, 0]])


@pytest.mark.parametrize("folds", [None, 2, "subject"])
def test_no_estimator_is_tested_on_a_subject_it_has_seen(folds):
    data = study(13, n_classes=2)
    data.X[:, 0] = np.unique(data.subjects, return_inverse=True)[1]
    result = evaluate(data, models={"spy": Spy()}, folds=folds, permutations=3)
    assert not result.predicted.any()
    assert set(result.model.predict(data.X)) == {"class 1"}
    splits = result.question.nested_splits(result.fold, 0)
    for k, selectors in enumerate(splits.selectors):
        for split, side in selectors:
            train, test = splits.inner[split].train, splits.inner[split].tests[side]
            assert set(data.subjects[train]).isdisjoint(data.subjects[test])
            assert k not in result.fold[np.append(train, test)]


def test_any_scikit_learn_estimator_runs_and_equals_its_own_refit():
    data = study(8, effect=0.7)
    for estimator in (make_pipeline(StandardScaler(), SVC()), KNeighborsClassifier(4)):
        result = evaluate(data, models={"theirs": estimator}, folds=4, permutations=0)
        for k in range(4):
            train = result.fold != k
            expected = clone(estimator).fit(data.X[train], data.labels[train]).predict(data.X[~train])
            assert result.predictions["prediction"][~train].tolist() == expected.tolist()


def test_the_answer_depends_on_the_seed_alone():
    data = study(12, effect=0.3, uneven=True)
    models = {**LINEAR, "forest": RandomForestClassifier(3)}
    one, two, other = (
        evaluate(data, models=models, folds=5, repeats=2, permutations=19, seed=seed, n_jobs=jobs)
        for seed, jobs in ((0, 1), (0, 3), (1, 1))
    )
    assert np.array_equal(one.probabilities, two.probabilities)
    assert np.array_equal(one.permutation.null, two.permutation.null)
    assert not np.array_equal(one.fold, other.fold)


@pytest.mark.parametrize("one_label", [False, True])
def test_units_and_class_names_change_no_figure(one_label):
    data = study(18, effect=0.4, one_label=one_label, uneven=True)
    renamed = [{"class 0": "z", "class 1": "a", "class 2": "m"}[label] for label in data.labels]
    other = Dataset(data.X * 10.0 ** np.arange(-6, 12, 3), renamed, subjects=data.subjects)
    first, second = (evaluate(one, models=LINEAR, permutations=39) for one in (data, other))
    assert (first.score, *first.interval, first.p_value) == pytest.approx(
        (second.score, *second.interval, second.p_value)
    )


def test_noise_scores_at_chance_although_subjects_are_recognisable():
    scores = [
        evaluate(
            study(12, 2, 6, effect=0, one_label=True, seed=seed), ["lda", "pls-lda"], permutations=0, repeats=1
        ).score
        for seed in range(40)
    ]
    assert abs(np.mean(scores) - 0.5) < 3 * np.std(scores) / np.sqrt(40)


def test_a_class_in_one_subject_is_dropped_and_named():
    data = study(6)
    labels = np.where((data.subjects == "S02") & (data.labels == "class 0"), "rare", data.labels)
    result = evaluate(replace(data, labels=labels), models=["lda"], permutations=0)
    assert (result.dropped, result.n_rows, result.chance) == (("rare",), len(data) - 4, 1 / 3)


@pytest.mark.parametrize(("n_subjects", "one_label"), [(2, False), (3, False), (4, True), (5, True)])
def test_the_smallest_studies_run(n_subjects, one_label):
    result = evaluate(study(n_subjects, 2, effect=4, one_label=one_label))
    assert result.score > 0.7
    assert result.p_value > 0.05


def test_a_separate_test_set_is_scored_once_and_must_hold_new_subjects():
    data = study(12)
    train, test = data.take(data.subjects < "S08"), data.take(data.subjects >= "S08")
    result = evaluate(train, models=LINEAR, permutations=0, test=test)
    assert result.test.score == pytest.approx(naive_score(test, slice(None), result.model.predict(test.X)))
    assert result.score == evaluate(train, models=LINEAR, permutations=0).score
    with pytest.raises(InputError, match="both the training and the test data: 'S07'"):
        evaluate(train, test=study(12, seed=1).take(data.subjects >= "S07"))


def test_folds_that_divide_a_subject_are_refused():
    data = study()
    with pytest.raises(InputError, match="several folds"):
        evaluate(data, folds=np.arange(len(data)) % 5)


def test_spellings_that_may_be_one_subject_stay_on_one_side():
    data = study(8)
    respelled = np.where(
        data.labels == "class 0", np.char.replace(data.subjects.astype(str), "S0", "S-"), data.subjects
    )
    result = evaluate(replace(data, subjects=respelled), models=["lda"], folds="subject", permutations=0)
    assert (result.n_subjects, result.n_folds) == (16, 8)
    assert all(len(set(result.fold[data.subjects == subject])) == 1 for subject in set(data.subjects))
    with pytest.raises(InputError, match="both the training and the test data"):
        evaluate(data, test=replace(data, subjects=respelled).take(data.labels == "class 0"))


def test_the_default_averages_its_best_candidates_and_ignores_useless_ones():
    data = study(12, n_classes=2, rows=8, n_features=2, effect=0)
    radius = np.where(data.labels == "class 0", 1, 6)[:, None]
    result = evaluate(replace(data, X=radius * data.X / np.linalg.norm(data.X, axis=1, keepdims=True)), permutations=0)
    members = result.selected["members"]
    assert {member["model"] for member in members} == {"landmark-ridge", "forest", "naive-bayes"}
    assert sum(member["weight"] for member in members) == pytest.approx(1)
    assert result.score > 0.95
