"""Selective naive Bayes, against a naive twin."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import chi2_contingency
from sklearn.utils.estimator_checks import parametrize_with_checks

from unfool.models import NaiveBayes


@parametrize_with_checks([NaiveBayes()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def twin(X, y, new, n_features):
    terms = []
    for column, values in zip(X.T, new.T, strict=True):
        knots = np.quantile(column, np.arange(0.05, 1, 0.1), method="inverted_cdf").reshape(5, 2).mean(axis=1)
        seen, unseen = (np.array([np.interp(x, knots, unit) for unit in np.eye(5)]).T for x in (column, values))
        counts = np.array([seen[y == label].sum(axis=0) for label in np.unique(y)])
        shares = seen.mean(axis=0)
        likelihoods = (counts + 5 * shares) / (counts.sum(axis=1, keepdims=True) + 5)
        terms.append((chi2_contingency(counts).statistic, unseen @ np.log(likelihoods).T))
    return softmax(sum(term for _, term in sorted(terms, key=lambda pair: -pair[0])[:n_features]), axis=1)


@given(seed=st.integers(0, 1000), n_features=st.integers(1, 8))
def test_it_matches_its_definition(seed, n_features):
    rng = np.random.default_rng(seed)
    X, y, new = rng.lognormal(size=(43, 6)), np.arange(43) % 3, rng.lognormal(size=(9, 6))
    ours = NaiveBayes(n_features).fit(X, y).predict_proba(new)
    np.testing.assert_allclose(ours, twin(X, y, new, n_features), atol=1e-8)


def test_it_finds_a_marker_that_is_too_high_or_too_low_and_a_rare_answer():
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((400, 50)), np.arange(400) % 2
    X[:, 7] += 4 * y * rng.choice([-1, 1], 400)
    assert NaiveBayes(1).fit(X[:80], y[:80]).score(X[80:], y[80:]) > 0.88
    rare = np.arange(100) < 6
    assert NaiveBayes().fit(1.0 - rare[:, None], rare).predict([[0], [1]]).tolist() == [True, False]
