"""QDA and the variational mixture."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.special import softmax
from scipy.stats import multivariate_normal, multivariate_t
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.mixture import BayesianGaussianMixture
from support import assert_close, study

from unfool.core.learners import mixtures
from unfool.core.learners.mixtures import Posterior, Prior
from unfool.models import LDA, QDA, MixtureClassifier


def test_plain_qda_is_one_gaussian_a_class():
    data = study(uneven=True)
    classes = [data.X[data.labels == label] for label in np.unique(data.labels)]
    logs = [multivariate_normal(X.mean(0), np.cov(X.T, ddof=0)).logpdf(data.X) + np.log(len(X)) for X in classes]
    ours = QDA(0, 0, priors="proportional").fit(data.X, data.labels)
    assert_close(ours.predict_proba(data.X), softmax(logs, axis=0).T, 1e-7)


def test_fully_pooled_qda_is_scikit_learns_shrinkage_lda():
    data = study(uneven=True)
    theirs = LinearDiscriminantAnalysis("lsqr", 0.3).fit(data.X, data.labels)
    ours = QDA(1, 0.3, scale=False, priors="proportional").fit(data.X, data.labels)
    assert_close(ours.predict_proba(data.X), theirs.predict_proba(data.X), 1e-7)


def blobs(seed, n_axes=3, n_rows=90):
    rng = np.random.default_rng(seed)
    return rng.standard_normal((n_rows, n_axes)) + 3 * rng.standard_normal((3, n_axes))[np.arange(n_rows) % 3]


def fitted(X, n_components, prior, **options):
    weights = np.ones(len(X))
    start = mixtures.clustered(X, weights, np.random.default_rng(0).random(n_components))
    products, bound = mixtures.fit([X], [weights], [start], prior, **options)
    return Posterior.of(products[0], prior), bound[0]


def density(posterior, x):
    whiten, power, offset = posterior.predictive()
    distances = np.sum((whiten @ (x - posterior.means)[..., None]) ** 2, axis=(1, 2))
    return np.sum(np.exp(offset) * (1 + distances) ** -power)


@pytest.mark.parametrize("stick_breaking", [False, True])
def test_the_mixture_reaches_scikit_learns_posterior(stick_breaking):
    X = blobs(2) * [1, 1, 0.5]
    ours, _ = fitted(X, 3, Prior(2.0, 1e-4, stick_breaking), tolerance=1e-12, most_steps=1000)
    theirs = BayesianGaussianMixture(
        n_components=3,
        weight_concentration_prior_type="dirichlet_process" if stick_breaking else "dirichlet_distribution",
        weight_concentration_prior=1e-4,
        mean_prior=np.zeros(3),
        degrees_of_freedom_prior=6,
        covariance_prior=2 * np.eye(3),
        reg_covar=0,
        tol=1e-12,
        max_iter=1000,
        random_state=0,
    ).fit(X)
    a, b = np.argsort(ours.means[:, 0]), np.argsort(theirs.means_[:, 0])
    # The sticks may come in another order, which shifts the weights a little.
    tolerance = 1e-2 if stick_breaking else 1e-6
    assert_close(ours.means[a], theirs.means_[b], tolerance)
    assert_close((ours.whiten.mT @ ours.whiten * (6 + ours.counts)[:, None, None])[a], theirs.precisions_[b], tolerance)


@given(st.integers(0, 1000), st.booleans())
def test_the_lower_bound_never_falls(seed, stick_breaking):
    prior = Prior(1.5, 0.7, stick_breaking)
    bounds = [fitted(blobs(seed, 2, 30), 4, prior, tolerance=0, most_steps=steps)[1] for steps in range(7)]
    assert np.all(np.diff(bounds) > -1e-9)
    assert bounds[-1] > bounds[0]


def test_with_one_component_a_row_adds_its_student_t_density_to_the_bound():
    X, prior = blobs(0), Prior(2.0, 1.0, False)
    (posterior, before), (_, after) = fitted(X[1:], 1, prior), fitted(X, 1, prior)
    n, total = len(X) - 1, X[1:].sum(axis=0)
    scatter, freedom = 2 * np.eye(3) + X[1:].T @ X[1:] - np.outer(total, total) / (n + 1), n + 4
    expected = multivariate_t(total / (n + 1), scatter * (n + 2) / (freedom * (n + 1)), freedom).logpdf(X[0])
    assert after - before == pytest.approx(expected)
    assert np.log(density(posterior, X[0])) == pytest.approx(expected)


@pytest.mark.parametrize("stick_breaking", [False, True])
def test_the_predictive_density_integrates_to_one(stick_breaking):
    posterior, _ = fitted(blobs(1, 1, 20), 5, Prior(1.0, 0.5, stick_breaking))
    assert quad(lambda x: density(posterior, x), -np.inf, np.inf)[0] == pytest.approx(1)


@pytest.mark.parametrize("mixing", ["finite", "stick-breaking"])
def test_the_mixture_holds_up_with_44_rows_a_class_and_15_features(mixing):
    data = study(14, 11, 4, 15, effect=1.2)
    X, y, seen = data.X.copy(), data.labels, data.subjects < "S11"
    X[:, 0] = y == "class 3"  # a count that never varies within a class
    ours, lda = (
        model.fit(X[seen], y[seen]).score(X[~seen], y[~seen]) for model in (MixtureClassifier(5, mixing), LDA())
    )
    assert ours > max(0.75, lda - 0.1)


def test_the_mixture_finds_modes_that_one_gaussian_misses():
    rng, mode = np.random.default_rng(0), np.arange(900) % 6
    X = 4 * np.column_stack([np.cos(mode * np.pi / 3), np.sin(mode * np.pi / 3)]) + rng.normal(0, 0.6, (900, 2))
    one, several = (MixtureClassifier(n).fit(X[:300], mode[:300] % 2).score(X[300:], mode[300:] % 2) for n in (1, 5))
    assert one < 0.7 < 0.97 < several
