"""The models that choose within their own fit: a polynomial's degree, and a subset of the features."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from support import assert_close, study

import unfool
from unfool import evaluate
from unfool.core.learners.subset_scores import SHRINKAGE, scorer
from unfool.core.linear.gaussians import class_moments, mahalanobis, regularised, whitening
from unfool.errors import InputError
from unfool.fitting.estimator import plain_fold_data
from unfool.fitting.validation import subject_folds
from unfool.models import Polynomial, SubsetSearch
from unfool.plots import decision_boundary, subset_frequency
from unfool.report.sections.subsets import sections


def curved(degree, n_rows=400):
    """Two classes either side of a curve of that degree; at 0, noise."""
    rng = np.random.default_rng(degree)
    x, y = rng.uniform(-2, 2, (2, n_rows))
    lead = [0 * x, y - x, y - x**2 + 1.3, y - x**3 + 2.5 * x][degree]
    return np.column_stack([x, y]), lead + rng.normal(0, 0.1, n_rows) > 0


def hidden_pair(kind, n_rows=240, n_features=20):
    """Features 3 and 7 tell the classes apart, but each alone says next to nothing."""
    X = np.random.default_rng(0).standard_normal((n_rows, n_features))
    if kind == "crossed":
        return X, X[:, 3] * X[:, 7] > 0
    y = np.arange(n_rows) % 2
    X[:, 7] = X[:, 3] + 0.01 * X[:, 7] + 0.05 * y
    return X, y


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_a_polynomial_is_scikit_learns_logistic_regression_on_products(degree):
    data = study(20, n_features=2, uneven=True)
    steps = [StandardScaler(), PolynomialFeatures(degree, include_bias=False), StandardScaler()]
    theirs = make_pipeline(*steps, LogisticRegression(C=0.5, class_weight="balanced", tol=1e-8, max_iter=1000))
    ours = Polynomial(degree, penalty=2).fit(data.X, data.labels)
    assert_close(ours.predict_proba(data.X), theirs.fit(data.X, data.labels).predict_proba(data.X), 1e-2)


@pytest.mark.parametrize("degree", [1, 2, 3])
@pytest.mark.parametrize("method", ["validation", "charge", "mdl"])
def test_each_method_finds_the_degree(method, degree):
    found = Polynomial(method).fit(*curved(degree)).degree_
    # Validation charges nothing for a higher degree that does as well.
    assert found >= degree if method == "validation" else found == degree


@pytest.mark.parametrize("model", [Polynomial("mdl"), Polynomial("charge", charge=0.1)], ids=repr)
def test_noise_gets_a_constant(model):
    assert model.fit(*curved(0)).degree_ == 0


@given(st.integers(2, 30), st.booleans())
def test_validation_keeps_subjects_whole_and_spreads_the_classes(n_subjects, one_label):
    data = study(n_subjects, one_label=one_label, uneven=True)
    train = plain_fold_data(data.X, np.unique(data.labels, return_inverse=True)[1], np.arange(3), None)
    train.subjects = data.subjects
    fold = subject_folds(train, train.cells)
    assert len(set(zip(data.subjects, fold, strict=True))) == n_subjects
    for label in np.unique(data.labels):
        assert len(set(fold[data.labels == label])) == min(5, len(set(data.subjects[data.labels == label])))


def test_every_row_needs_a_subject():
    with pytest.raises(InputError, match="each of the 400 rows"):
        SubsetSearch().fit(*curved(1), subjects=["a", "b"])


def test_a_degree_that_only_recognises_subjects_is_not_chosen():
    subjects = np.arange(80) // 20
    X = subjects[:, None] + np.random.default_rng(0).normal(0, 0.01, (80, 1))
    assert Polynomial(penalty=1e-3).fit(X, subjects % 2).degree_ == 3
    assert Polynomial(penalty=1e-3).fit(X, subjects % 2, subjects=subjects).degree_ == 0


@given(st.integers(0, 1000), st.integers(1, 4), st.sampled_from([1.0, 0.1]), st.integers(2, 4))
def test_subset_scores_match_refitting(seed, size, pooling, n_classes):
    rng, labels = np.random.default_rng(seed), np.arange(40) % n_classes
    X, weights, fold = rng.standard_normal((40, 5)) + labels[:, None], rng.uniform(0.5, 2, 40), np.arange(40) % 5
    X[:, 4] = X[:, 3]
    fold[labels == n_classes - 1] *= seed % 2  # in half the cases, a class that one fold holds entirely
    priors, subsets = rng.dirichlet(np.ones(n_classes)), np.array(list(combinations(range(5), size)))
    right = np.zeros((len(subsets), 40))
    for number, subset in enumerate(subsets):
        for k in np.unique(fold):
            seen, present = fold != k, np.unique(labels[fold != k])
            sizes, means, covariances = class_moments(X[seen][:, subset], labels[seen], weights[seen])
            whiten, log_det = whitening(regularised(sizes, covariances, pooling, SHRINKAGE))
            scores = np.log(priors[present]) + log_det - mahalanobis(X[~seen][:, subset], means, whiten) / 2
            right[number, ~seen] = present[scores.argmax(axis=1)] == labels[~seen]
    expected = sum(p * np.average(right[:, labels == c], 1, weights[labels == c]) for c, p in enumerate(priors))
    assert scorer(X, labels, fold, weights, priors, pooling)(subsets)[:, 0] == pytest.approx(expected)


@pytest.mark.parametrize("strategy", ["forward", "backward"])
def test_stepwise_search_matches_scikit_learn(strategy):
    data = study(10, 3, 60, 7, effect=0.8)
    train = plain_fold_data(data.X, np.unique(data.labels, return_inverse=True)[1], np.arange(3), None)
    train.subjects = data.subjects
    folds = PredefinedSplit(subject_folds(train, train.cells))
    theirs = SequentialFeatureSelector(
        LinearDiscriminantAnalysis(), n_features_to_select=3, direction=strategy, cv=folds
    )
    ours = SubsetSearch(strategy, "linear", 3, 3).fit(data.X, data.labels, subjects=data.subjects)
    assert np.array_equal(ours.subset_, theirs.fit(data.X, data.labels).get_support(indices=True))


@pytest.mark.parametrize("kind", ["crossed", "parallel"])
def test_finds_a_pair_that_works_only_together(kind):
    X, y = hidden_pair(kind)
    result = evaluate(unfool.Dataset(X, y, subjects=np.arange(len(y)) // 20), models="subset", permutations=0, folds=5)
    [choices] = result.subsets.values()
    assert result.score > 0.88
    assert choices[["x4", "x8"]].all(axis=None)
    assert choices.mean().drop(["x4", "x8"]).max() <= 0.6
    ax = subset_frequency(result, Figure().add_subplot())
    assert [label.get_text() for label in ax.get_yticklabels()][:2] == ["x4", "x8"]
    assert [section.title for section in sections(result)] == ["Features chosen"]
    with pytest.raises(InputError, match="two features"):
        decision_boundary(result)


@pytest.mark.parametrize("strategy", ["backward", "exhaustive"])
def test_the_thorough_strategies_find_the_pair(strategy):
    assert SubsetSearch(strategy, max_features=3).fit(*hidden_pair("parallel")).subset_.tolist() == [3, 7]


@pytest.mark.parametrize("strategy", ["backward", "exhaustive"])
def test_an_endless_search_is_refused(strategy):
    with pytest.raises(InputError, match="would take too long"):
        SubsetSearch(strategy).fit(*hidden_pair("parallel", 50, 3000))


def test_subset_search_scores_chance_on_noise():
    studies = [study(20, 2, 3, 25, effect=0, one_label=True, seed=seed) for seed in range(10)]
    results = [evaluate(data, {"subset": SubsetSearch()}, permutations=0, folds=5, repeats=1) for data in studies]
    assert np.mean([result.score for result in results]) == pytest.approx(0.5, abs=0.08)
    # The same search, judged on the rows that it chose from, looks far better.
    assert np.mean([np.mean(r.model.predict(r.data.X) == r.data.labels) for r in results]) > 0.75


def test_the_drawn_boundary_is_the_models():
    X, y = curved(2, 200)
    result = evaluate(unfool.Dataset(X, y, subjects=np.arange(200) // 20), models="polynomial", permutations=0, folds=2)
    ax = decision_boundary(result, Figure().add_subplot())
    line = next(drawn for drawn in ax.collections if not drawn.filled).get_paths()[0].vertices
    assert np.abs(result.model.predict_proba(line) - 0.5).max() < 0.05
    assert [section.title for section in sections(result)] == ["Decision boundary"]
    with pytest.raises(InputError, match="needs a subset search"):
        subset_frequency(result)
