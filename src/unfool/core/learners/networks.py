"""A network with one layer of tanh units, trained in MacKay's evidence framework (1992).

The weights are one vector: (unit, 1 + input) and then (class, 1 + unit), each line led by its bias.
Rows run along the last axis, and `inputs` is (1 + input, row) with a first line of ones.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dtrmv
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.special import gammaln

from unfool.core.learners.minimise import minimise, softmax_loss

ALPHA_RANGE = (1e-3, 1e4)
_FIRST_ALPHA = 0.1  # low, since early decay can flatten the network before it has found anything
_STEPS_PER_ROUND = 15


@dataclass(frozen=True, eq=False)
class Fit:
    hidden: np.ndarray  # (unit, 1 + input)
    output: np.ndarray  # (class, 1 + unit)
    covariance: np.ndarray  # (weight, weight), of the Gaussian that stands in for the posterior
    alpha: float  # the weight decay
    gamma: float  # the number of well-determined weights
    log_evidence: float


def activities(hidden: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """(1 + unit, row)."""
    units = np.empty((1 + len(hidden), inputs.shape[1]))
    units[0] = 1
    np.tanh(hidden @ inputs, out=units[1:])
    return units


@dataclass(frozen=True, eq=False)
class Problem:
    inputs: np.ndarray
    targets: np.ndarray  # (class, row): each row's weight, at its class
    n_hidden: int

    def layers(self, w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        split = self.n_hidden * len(self.inputs)
        return w[:split].reshape(self.n_hidden, -1), w[split:].reshape(len(self.targets), -1)

    def cost(self, w: np.ndarray, alpha: float) -> tuple[float, np.ndarray]:
        """The summed cross-entropy plus alpha w'w / 2, and its gradient."""
        hidden, output = self.layers(w)
        units = activities(hidden, self.inputs)
        loss, errors = softmax_loss(output @ units, self.targets)
        back = output.T[1:] @ errors
        back *= 1 - units[1:] ** 2
        gradient = np.concatenate([(back @ self.inputs.T).ravel(), (errors @ units.T).ravel()])
        return loss + alpha * (w @ w) / 2, gradient + alpha * w

    def curvature(self, w: np.ndarray) -> np.ndarray:
        """The Gauss-Newton Hessian of the cross-entropy. Each block is a sum of Kronecker products."""
        hidden, output = self.layers(w)
        units, weights = activities(hidden, self.inputs), self.targets.sum(axis=0)
        y = output @ units
        y = np.exp(np.maximum(y - y.max(axis=0), -60))
        y /= y.sum(axis=0)
        slopes, spread = 1 - units[1:] ** 2, output.T[1:, :, None] - (output.T[1:] @ y)[:, None]
        mixed = spread * (y * weights) * slopes[:, None]  # (unit, class, row)
        of_units = np.tensordot(output.T[1:], mixed, (1, 1)) * slopes[:, None]
        of_classes = (np.eye(len(y))[..., None] - y) * (y * weights)[:, None]
        cross = _kronecker_sum(mixed, self.inputs, units)
        return np.block(
            [
                [_kronecker_sum(of_units, self.inputs, self.inputs), cross],
                [cross.T, _kronecker_sum(of_classes, units, units)],
            ]
        )


def fit(problem: Problem, rng: np.random.Generator, tolerance: float = 0.03, most_rounds: int = 30) -> Fit:
    """Lower the cost and re-estimate alpha in turn, until neither moves by more than the `tolerance`."""
    n_hidden, n_inputs = problem.n_hidden, len(problem.inputs)
    # Outputs start at 0, so that the order of the classes plays no part.
    start = rng.standard_normal(n_hidden * n_inputs) / np.sqrt(n_inputs)
    w, alpha = np.concatenate([start, np.zeros(len(problem.targets) * (1 + n_hidden))]), _FIRST_ALPHA
    w, cost = minimise(lambda w: problem.cost(w, alpha), w, 2 * _STEPS_PER_ROUND)
    gain = np.inf
    for remaining in reversed(range(most_rounds)):
        root = _inverse_root(problem.curvature(w), alpha)
        gamma = max(len(w) - alpha * np.vdot(root.T, root.T), 0.0)
        wanted = float(np.clip(gamma / max(w @ w, 1e-300), *ALPHA_RANGE))
        if not remaining or (abs(np.log(wanted / alpha)) < tolerance and gain < tolerance * max(gamma, 1)):
            break
        before, alpha = cost + (wanted - alpha) * (w @ w) / 2, wanted
        w, cost = minimise(
            lambda w, alpha=alpha: problem.cost(w, alpha),  # type: ignore[misc]
            w,
            _STEPS_PER_ROUND,
            lambda gradient, root=root: dtrmv(root, dtrmv(root, gradient, trans=1)),  # type: ignore[misc]
        )
        gain = before - cost
    copies = gammaln(n_hidden + 1) + n_hidden * np.log(2)
    log_evidence = -cost + np.log(root.diagonal()).sum() + len(w) / 2 * np.log(alpha) + copies
    return Fit(*problem.layers(w), root @ root.T, alpha, float(gamma), float(log_evidence))


def output_moments(
    hidden: np.ndarray, output: np.ndarray, covariance: np.ndarray, inputs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The (row, class) outputs, and their (row, class, class) covariance to first order in the weights."""
    units, split = activities(hidden, inputs), hidden.size
    through = output[:, 1:] * (1 - units[1:] ** 2).T[:, None]  # (row, class, unit)
    cross = through @ _forms(covariance[:split, split:], inputs, units)
    spread = through @ _forms(covariance[:split, :split], inputs, inputs) @ through.mT
    return (output @ units).T, spread + cross + cross.mT + _forms(covariance[split:, split:], units, units)


def moderated(means: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """(row, class) log probabilities, up to a shift: the softmax averaged over Gaussian outputs, approximately.

    MacKay's factor 1 / sqrt(1 + pi v / 8) shrinks each difference between two outputs by its own variance v.
    """
    variances = np.diagonal(covariances, axis1=1, axis2=2)
    of_differences = np.maximum(variances[:, None] + variances[..., None] - 2 * covariances, 0)
    leads = (means[:, None] - means[..., None]) / np.sqrt(1 + np.pi / 8 * of_differences)
    top = leads.max(axis=-1)
    return -top - np.log(np.exp(leads - top[..., None]).sum(axis=-1))


def _inverse_root(curvature: np.ndarray, alpha: float) -> np.ndarray:
    """Upper triangular R, with R R' the inverse of curvature + alpha I."""
    curvature[np.diag_indices_from(curvature)] += alpha + 1e-14 * curvature.trace()
    return dtrtri(dpotrf(curvature.T, overwrite_a=True)[0], overwrite_c=True)[0]


def _pairs(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return (left[:, None] * right).reshape(-1, left.shape[1])


def _kronecker_sum(factors: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The sum over rows of kron(factors[..., row], outer(left[:, row], right[:, row]))."""
    sums = factors.reshape(-1, left.shape[1]) @ _pairs(left, right).T
    return sums.reshape(*factors.shape[:2], len(left), len(right)).swapaxes(1, 2).reshape(len(factors) * len(left), -1)


def _forms(matrix: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """(row, i, j): left[:, row]' B right[:, row], for each block B of the matrix."""
    blocks = matrix.reshape(len(matrix) // len(left), len(left), -1, len(right)).transpose(1, 3, 0, 2)
    return (_pairs(left, right).T @ blocks.reshape(len(left) * len(right), -1)).reshape(-1, *blocks.shape[2:])
