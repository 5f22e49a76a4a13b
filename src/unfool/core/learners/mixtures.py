"""Variational Gaussian mixtures (Bishop 2006, section 10.2), several sets of rows at a time.

The rows are centred and whitened so that the prior has m0 = 0, beta0 = 1, nu0 = D + 1 + strength and
W0^-1 = strength I: a component's covariance is I in expectation. Both steps are linear in the rows'
monomials up to degree two, so each is one matrix product.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dtrtri
from scipy.special import betaln, digamma, gammaln

from unfool.core.linear.moments import with_ones

_LLOYD_STEPS = 4


@dataclass(frozen=True)
class Prior:
    strength: float
    concentration: float
    stick_breaking: bool


@dataclass(frozen=True, eq=False)
class Posterior:
    """The leading axes are (set, component)."""

    prior: Prior
    counts: np.ndarray
    means: np.ndarray
    whiten: np.ndarray  # W = whiten' whiten
    log_det: np.ndarray  # of W

    @classmethod
    def of(cls, products: np.ndarray, prior: Prior) -> "Posterior":
        """The parameter step, from each component's weighted products of (1, x)."""
        counts, sums = products[..., 0, 0], products[..., 0, 1:]
        means = sums / (1 + counts[..., None])
        scatter = products[..., 1:, 1:] - sums[..., None] * means[..., None, :]
        whiten = np.linalg.cholesky(scatter + prior.strength * np.eye(means.shape[-1]))
        for factor in whiten.reshape(-1, *whiten.shape[-2:]):
            factor[:] = dtrtri(factor.T)[0].T
        return cls(prior, counts, means, whiten, 2 * np.log(np.diagonal(whiten, axis1=-2, axis2=-1)).sum(axis=-1))

    def forms(self) -> np.ndarray:
        """Matrices whose quadratic forms in (1, x) are the log responsibilities, up to a shift."""
        n_axes, nu = self.means.shape[-1], self._nu(self.counts)
        affine = np.concatenate([-self.whiten @ self.means[..., None], self.whiten], axis=-1)
        forms = (affine.mT * (-nu / 2)[..., None, None]) @ affine
        spread = digamma(self._halves(self.counts)).sum(axis=-1) + self.log_det - n_axes / (1 + self.counts)
        forms[..., 0, 0] += self._log_weights(digamma) + spread / 2
        return forms

    def bound(self) -> np.ndarray:
        """(set,): the lower bound on the log evidence, but for the entropy of the responsibilities."""
        n_axes, counts, alpha = self.means.shape[-1], self.counts, self.prior.concentration
        nothing = np.zeros(1)
        components = (
            (gammaln(self._halves(counts)) - gammaln(self._halves(nothing))).sum(axis=-1)
            + (self._nu(counts) * self.log_det + self._nu(nothing) * n_axes * np.log(self.prior.strength)) / 2
            - n_axes / 2 * (np.log1p(counts) + counts * np.log(np.pi))
        )
        if self.prior.stick_breaking:
            weights = np.sum(betaln(*self._sticks()) + np.log(alpha), axis=-1)
        else:
            total = alpha * counts.shape[-1]
            weights = np.sum(gammaln(alpha + counts) - gammaln(alpha), axis=-1)
            weights += gammaln(total) - gammaln(total + counts.sum(axis=-1))
        return components.sum(axis=-1) + weights

    def predictive(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """`whiten`, `power` and `offset`: the density adds exp(offset) (1 + |whiten (x - mean)|²)^-power."""
        n_axes, power = self.means.shape[-1], (self._nu(self.counts) + 1) / 2
        narrowing = (1 + self.counts) / (2 + self.counts)
        offset = gammaln(power) - gammaln(power - n_axes / 2) + (self.log_det + n_axes * np.log(narrowing / np.pi)) / 2
        return self.whiten * np.sqrt(narrowing)[..., None, None], power, offset + self._log_weights(np.log)

    def _nu(self, counts: np.ndarray) -> np.ndarray:
        return self.means.shape[-1] + 1 + self.prior.strength + counts

    def _halves(self, counts: np.ndarray) -> np.ndarray:
        return (self._nu(counts)[..., None] - np.arange(self.means.shape[-1])) / 2

    def _sticks(self) -> tuple[np.ndarray, np.ndarray]:
        later = np.cumsum(self.counts[..., :0:-1], axis=-1)[..., ::-1]
        return 1 + self.counts[..., :-1], self.prior.concentration + later

    def _log_weights(self, log: np.ufunc) -> np.ndarray:
        """With `digamma` the expected log of the weights, and with `np.log` the log of their expectation."""
        if not self.prior.stick_breaking:
            alpha = self.prior.concentration + self.counts
            return log(alpha) - log(alpha.sum(axis=-1, keepdims=True))
        taken, left = self._sticks()
        weights = np.zeros_like(self.counts)
        weights[..., :-1] = log(taken) - log(taken + left)
        weights[..., 1:] += np.cumsum(log(left) - log(taken + left), axis=-1)
        return weights


def fit(
    sets: Sequence[np.ndarray],
    weights: Sequence[np.ndarray],
    starts: Sequence[np.ndarray],
    prior: Prior,
    tolerance: float = 1e-3,
    most_steps: int = 100,
) -> tuple[np.ndarray, np.ndarray]:
    """Per set of (row, axis) values: the products for `Posterior.of`, and the lower bound.

    `starts` are (component, row) responsibilities. A set stops when its bound gains under `tolerance`.
    """
    side = sets[0].shape[1] + 1
    first, second = np.triu_indices(side)
    square = np.empty((side, side), dtype=int)
    square[first, second] = square[second, first] = np.arange(len(first))
    twice = np.where(first == second, 1, 2)
    monomials = [_monomials(X) for X in sets]
    sums = np.array([(r * w) @ terms.T for r, w, terms in zip(starts, weights, monomials, strict=True)])
    entropy, bound, active = np.zeros(len(sets)), np.full(len(sets), -np.inf), np.arange(len(sets))
    for step in range(most_steps + 1):
        posterior = Posterior.of(sums[active][..., square], prior)
        before, bound[active] = bound[active], posterior.bound() + entropy[active]
        moving = np.abs(bound[active] - before) >= tolerance
        if step == most_steps or len(starts[0]) == 1 or not moving.any():
            break
        active = active[moving]
        for number, form in zip(active, posterior.forms()[..., first, second][moving] * twice, strict=True):
            logs = form @ monomials[number]
            logs -= logs.max(axis=0)
            shares = np.exp(np.maximum(logs, -80, out=logs))
            totals = shares.sum(axis=0)
            shares *= weights[number] / totals
            entropy[number] = weights[number] @ np.log(totals) - np.vdot(shares, logs)
            sums[number] = shares @ monomials[number].T
    return sums[..., square], bound


def clustered(X: np.ndarray, weights: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """(component, row) memberships from k-means++ and a few of Lloyd's steps, the largest cluster first.

    `draws` holds a uniform random number for each component.
    """
    squares, nearest, centres = np.einsum("ij,ij->i", X, X), np.full(len(X), np.inf), []
    odds = weights
    for draw in draws:
        edges = np.cumsum(odds)
        centres.append(X[np.searchsorted(edges, draw * edges[-1])])
        nearest = np.minimum(nearest, np.abs(squares - 2 * X @ centres[-1] + centres[-1] @ centres[-1]))
        odds = weights * nearest
    means = np.array(centres)
    for _ in range(_LLOYD_STEPS):
        members = np.argmax(X @ means.T - np.sum(means**2, axis=1) / 2, axis=1) == np.arange(len(draws))[:, None]
        sizes = members @ weights
        means = (members * weights) @ X / np.maximum(sizes, 1e-300)[:, None]
    return members[np.argsort(-sizes, kind="stable")].astype(float)


def _monomials(X: np.ndarray) -> np.ndarray:
    """(term, row), in the order of the upper triangle of (1, x)'(1, x)."""
    lifted = with_ones(X)
    return np.vstack([lifted[i] * lifted[i:] for i in range(len(lifted))])
