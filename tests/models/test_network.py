import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.optimize import approx_fprime
from scipy.special import expit, gammaln, log_softmax, softmax
from support import assert_close

from unfool.core.learners import networks
from unfool.core.linear.moments import with_ones
from unfool.models import EvidenceMLP

N_HIDDEN, N_WEIGHTS = 4, 4 * 3 + 3 * 5


@pytest.fixture(scope="module")
def problem():
    rng, labels = np.random.default_rng(0), np.arange(60) % 3
    X = rng.standard_normal((60, 2)) + 2 * np.eye(3, 2)[labels]
    return networks.Problem(with_ones(X), np.eye(3)[labels].T * rng.uniform(0.5, 2, 60), N_HIDDEN)


def outputs(problem, w):
    """(row, class), by the definition."""
    hidden, output = w[:12].reshape(4, 3), w[12:].reshape(3, 5)
    return np.tanh(problem.inputs[1:].T @ hidden[:, 1:].T + hidden[:, 0]) @ output[:, 1:].T + output[:, 0]


def test_derivatives_match_finite_differences(problem):
    rng = np.random.default_rng(1)
    w, root = rng.standard_normal(N_WEIGHTS), rng.standard_normal((N_WEIGHTS, N_WEIGHTS))
    value, gradient = problem.cost(w, 0.3)
    assert value == pytest.approx(0.15 * w @ w - np.sum(problem.targets.T * log_softmax(outputs(problem, w), axis=1)))
    assert_close(gradient, approx_fprime(w, lambda w: problem.cost(w, 0.3)[0]), 1e-5)

    jacobian = approx_fprime(w, lambda w: outputs(problem, w).ravel())
    rows = zip(softmax(outputs(problem, w), axis=1), problem.targets.sum(axis=0), strict=True)
    middle = block_diag(*[weight * (np.diag(y) - np.outer(y, y)) for y, weight in rows])
    assert_close(problem.curvature(w), jacobian.T @ middle @ jacobian, 1e-5)

    means, covariances = networks.output_moments(*problem.layers(w), root @ root.T, problem.inputs)
    through = jacobian.reshape(60, 3, -1) @ root
    assert_close(means, outputs(problem, w), 1e-12)
    assert_close(covariances, through @ through.mT, 1e-5)


def test_the_fit_satisfies_mackays_equations(problem):
    fit = networks.fit(problem, np.random.default_rng(0), tolerance=1e-3, most_rounds=200)
    w = np.concatenate([fit.hidden.ravel(), fit.output.ravel()])
    eigenvalues, (cost, gradient) = np.linalg.eigvalsh(problem.curvature(w)), problem.cost(w, fit.alpha)
    assert fit.gamma == pytest.approx(np.sum(eigenvalues / (eigenvalues + fit.alpha)))
    assert fit.alpha * w @ w == pytest.approx(fit.gamma, rel=2e-3)
    assert np.abs(gradient).max() < 0.05
    assert_close(fit.covariance, np.linalg.inv(problem.curvature(w) + fit.alpha * np.eye(N_WEIGHTS)), 1e-8)
    copies = gammaln(N_HIDDEN + 1) + N_HIDDEN * np.log(2)
    assert fit.log_evidence == pytest.approx(copies - cost - np.log1p(eigenvalues / fit.alpha).sum() / 2)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_moderation_is_near_the_average_over_draws(n_classes):
    rng = np.random.default_rng(0)
    means, roots = 3 * rng.standard_normal((20, n_classes)), rng.standard_normal((20, n_classes, n_classes))
    draws = softmax(means[..., None] + roots @ rng.standard_normal((n_classes, 5000)), axis=1).mean(axis=-1)
    ours = softmax(networks.moderated(means, roots @ roots.mT), axis=1)
    assert np.abs(ours - draws).mean() < np.abs(softmax(means, axis=1) - draws).mean() / 2
    if n_classes == 2:
        variance = np.sum((roots[:, 0] - roots[:, 1]) ** 2, axis=1)
        assert_close(ours[:, 0], expit((means[:, 0] - means[:, 1]) / np.sqrt(1 + np.pi * variance / 8)), 1e-12)


def test_decay_and_evidence_follow_the_data():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (200, 2))
    crossed, noise = X[:, 0] * X[:, 1] > 0, rng.random(200) < 0.5
    enough, too_few, idle = EvidenceMLP(4).fit(X, crossed), EvidenceMLP(1).fit(X, crossed), EvidenceMLP(4).fit(X, noise)
    assert enough.log_evidence_ > too_few.log_evidence_ + 30
    assert idle.alpha_ > 100 * enough.alpha_
    assert np.abs(idle.predict_proba(X) - 0.5).max() < 0.1
