"""The principal subspace of one class, and rows' distances to it for every number of components.

For a row with scores t and residual e, the score distance is h = sum(t^2 / variance), Hotelling's T2,
and the orthogonal distance is q = e'e. Arrays of them are (count, row), for counts 0, 1, 2, ...
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from unfool.core.linear.moments import inverse_scale, moments, pooled
from unfool.stored import stored

TINY = 1e-100  # stands in for a distance of 0, so that ratios stay finite


@stored("subspace")
@dataclass(frozen=True, eq=False)
class Subspace:
    mean: np.ndarray  # (feature,)
    inverse_scale: np.ndarray  # (feature,)
    loadings: np.ndarray  # (component, feature); each one's largest entry is positive
    variances: np.ndarray  # (component,): of the training scores

    def __len__(self) -> int:
        return len(self.variances)

    def first(self, count: int) -> "Subspace":
        return Subspace(self.mean, self.inverse_scale, self.loadings[:count], self.variances[:count])

    def project(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Scores (row, component), and residuals (row, feature) in the scaled features. NaN counts as the mean."""
        residuals = X - self.mean
        if np.isnan(residuals.sum()):
            residuals[np.isnan(residuals)] = 0
        residuals *= self.inverse_scale
        scores = residuals @ self.loadings.T
        residuals -= scores @ self.loadings
        return scores, residuals

    def distances(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """h and q."""
        scores, residuals = self.project(X)
        squares = scores.T**2
        h = np.cumsum(np.vstack([np.zeros(len(X)), squares / self.variances[:, None]]), axis=0)
        # Added up from the last residual, since subtracting from the total would cancel a small one.
        q = np.cumsum(np.vstack([np.einsum("ij,ij->i", residuals, residuals) + TINY, squares[::-1]]), axis=0)
        return h, q[::-1]


@dataclass(frozen=True, eq=False)
class Scaling:
    """Autoscaling if `scale`. A feature that is constant in the rows at hand gets its `fallback` factor."""

    scale: bool
    fallback: np.ndarray | float = 1.0

    def __call__(self, n: float, mean: np.ndarray, squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The factors to fit with, 0 where nothing varies, and those to measure with."""
        factors = inverse_scale(n, mean, squares, self.scale)
        return factors, np.where(factors > 0, factors, self.fallback if self.scale else 1.0)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each row's distances to the subspace that was fitted without its fold."""

    h: np.ndarray
    q: np.ndarray
    loss: np.ndarray  # minus the log density of the row's direction, under probabilistic PCA


class Folded:
    """One class's rows in folds. Tall rows go through cross-products, and wide ones through their Gram matrix."""

    def __init__(self, X: np.ndarray, fold: np.ndarray, scaling: Scaling) -> None:
        self.X, self.fold, self.scaling = X, fold, scaling
        self._rows = [np.flatnonzero(fold == k) for k in range(fold.max() + 1)]
        tall = len(X) > 1.2 * X.shape[1]
        self._parts = [moments(X, rows, np.ones(len(rows))) for rows in self._rows] if tall else []

    def subspace(self, most: int, without: int = -1) -> tuple[Subspace, float]:
        """Up to `most` components, as the rank allows, and the total variance; perhaps `without` one fold."""
        if self._parts:
            rest = pooled([part for k, part in enumerate(self._parts) if k != without])
            n, mean = rest.weight, rest.mean
            factors, measure = self.scaling(n, mean, rest.products.diagonal())
            products = rest.products * factors
            products *= factors[:, None]
            energy, vectors, total = _leading(products, most)
            loadings = vectors.T
        else:
            standard = self.X[self.fold != without]
            n, mean = len(standard), standard.mean(axis=0)
            standard -= mean
            factors, measure = self.scaling(n, mean, np.einsum("ij,ij->j", standard, standard))
            standard *= factors
            energy, vectors, total = _leading(standard @ standard.T, most)
            loadings = (vectors / np.sqrt(energy)).T @ standard
        signs, dof = np.where(loadings.max(axis=1) >= -loadings.min(axis=1), 1.0, -1.0), max(n - 1, 1)
        return Subspace(mean, measure, np.ascontiguousarray(loadings * signs[:, None]), energy / dof), total / dof

    def held_out(self, most: int) -> HeldOut:
        """One decomposition per fold serves every count, up to `most` or the least rank among the folds."""
        found = np.empty((3, most + 1, len(self.X)))
        for k, rows in enumerate(self._rows):
            subspace, total = self.subspace(most, without=k)
            most, (h, q) = len(subspace), subspace.distances(self.X[rows])
            found[:, : most + 1, rows] = h, q, _direction_loss(subspace, total, len(self.X) - len(rows), h, q)
        return HeldOut(*found[:, : most + 1])


def units(subject: np.ndarray) -> np.ndarray:
    """What is held out together, numbered from 0: subjects, or the rows of a lone subject."""
    codes = np.unique(subject, return_inverse=True)[1]
    return codes if codes.any() else np.arange(len(codes))


def _direction_loss(subspace: Subspace, total: float, n: int, h: np.ndarray, q: np.ndarray) -> np.ndarray:
    """The angular Gaussian of Tyler 1987, Biometrika 74:579: a row's length, and so an outlier, has no say."""
    p, counts = len(subspace.mean), np.arange(len(subspace) + 1)
    left = np.maximum(total - np.append(0, subspace.variances.cumsum()), 1e-12 * total + TINY)
    noise = left / np.maximum(p - counts, 1) * max(n - 1, 1) / np.maximum(n - 1 - counts, 1)
    volume = np.append(0, np.log(subspace.variances).cumsum()) + (p - counts) * np.log(noise)
    return (volume[:, None] + p * np.log(h + q / noise[:, None])) / 2


def _leading(products: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray, float]:
    """The largest eigenvalues that are not rounding error, their vectors in columns, and the trace. May overwrite."""
    size, total = len(products), float(products.trace())
    if 0 < 4 * most < size:
        last = (size - most, size - 1)
        values, vectors = eigh(products.T, lower=False, overwrite_a=True, check_finite=False, subset_by_index=last)
    else:
        values, vectors = np.linalg.eigh(products)
    rank = min(most, int(np.sum(values > 1e-12 * total)))
    return values[::-1][:rank], vectors[:, ::-1][:, :rank], total
