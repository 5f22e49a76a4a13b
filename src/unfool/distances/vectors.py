"""Distances between rows whose values line up: Minkowski, weighted, and Mahalanobis."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from unfool.core.learners.neighbours import nearest_within, no_neighbours, smallest
from unfool.distances.finder import Apart, Finder, barred
from unfool.errors import InputError
from unfool.stored import stored

# A tree beats a scan only with few features and many rows.
_TREE_FEATURES, _TREE_ROWS = 8, 2000
_SINGULAR = 1e-12


@stored("minkowski")
@dataclass(frozen=True)
class Minkowski:
    """(sum |x - y|^p)^(1/p): Manhattan distance for p = 1, Euclidean for 2, the largest difference for infinity."""

    p: float = 2.0

    def __post_init__(self) -> None:
        if not self.p >= 1:
            raise InputError(f"p must be at least 1, not {self.p}. Use 1 for Manhattan or 2 for Euclidean distance.")

    def __call__(self, A: np.ndarray, B: np.ndarray | None = None) -> np.ndarray:
        B = A if B is None else B
        if self.p in (1, 2, np.inf):
            return cdist(A, B, {1: "cityblock", 2: "euclidean", np.inf: "chebyshev"}[self.p])
        # High powers would overflow or vanish, so each pair is measured in units of its largest difference.
        distances = cdist(A, B, "chebyshev")
        for a, largest in zip(A, distances, strict=True):
            largest *= np.linalg.norm((B - a) / np.where(largest > 0, largest, 1)[:, None], self.p, axis=1)
        return distances

    def finder(self, references: np.ndarray) -> Finder:
        return _VectorFinder(self, references)


class _VectorFinder(Finder):
    def __call__(self, queries: np.ndarray, k: int, apart: Apart = None) -> np.ndarray:
        n_rows, n_features = self.references.shape
        if apart or n_features > _TREE_FEATURES or n_rows < _TREE_ROWS or self.metric.p not in (1, 2, np.inf):
            return super().__call__(queries, k, apart)
        distances, found = self._tree.query(queries, k + 1, p=self.metric.p)
        found = np.take_along_axis(found, np.lexsort((found, distances)), axis=1)[:, :k].copy()
        # The tree picks any of the rows that tie for the last place.
        tied = distances[:, -1] == distances[:, -2]
        found[tied] = super().__call__(queries[tied], k)
        return found

    def among(self, queries: np.ndarray, k: int, apart: Apart) -> np.ndarray:
        if self.metric.p != 2:
            return super().among(queries, k, apart)
        # A matrix product shortlists; its rounding would reorder close rows, so it does not decide.
        centre, terms = self._expansion
        centred = np.column_stack([queries - centre, np.ones(len(queries))])
        rough = barred(centred @ terms.T, apart)
        last = smallest(rough, k)[1][:, -1]
        size = 8 * np.square(centred[:, :-1]).sum(axis=1) + 4 * np.abs(last)
        index, least = no_neighbours(len(queries), k)
        limit = last + 4 * terms.shape[1] * np.finfo(float).eps * size
        nearest_within(np.ascontiguousarray(queries), self.references, rough, limit, index, least)
        return index

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.references)

    @cached_property
    def _expansion(self) -> tuple[np.ndarray, np.ndarray]:
        """A centre, and per reference b the terms of |a - b|^2 - |a|^2 that multiply (a, 1)."""
        centre = self.references.mean(axis=0)
        centred = self.references - centre
        return centre, np.column_stack([-2 * centred, np.square(centred).sum(axis=1)])


def weight_factors(weights: Any, n_features: int, p: float) -> np.ndarray:
    """What to multiply each feature by, so that its weight multiplies |x - y|^p."""
    weights = np.asarray(weights, dtype=float)
    if weights.shape != (n_features,):
        raise InputError(f"There are {weights.size} weights for {n_features} features. Give one for each.")
    if not np.all((weights >= 0) & (weights < np.inf)):
        raise InputError("Some weights are negative or missing. Give each feature a weight of 0 or more.")
    return np.where(weights > 0, weights ** (1 / p), 0.0)


def whitening(covariance: np.ndarray, shrinkage: float = 0.0) -> np.ndarray:
    """A matrix W such that Euclidean distances between rows of X @ W are Mahalanobis distances.

    `shrinkage` moves every correlation that share of the way to 0. Constant features are ignored.
    """
    if not 0 <= shrinkage <= 1:
        raise InputError(f"shrinkage must lie between 0 and 1, not {shrinkage}.")
    spread = np.sqrt(covariance.diagonal())
    inverse = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
    correlation = (1 - shrinkage) * covariance * np.outer(inverse, inverse)
    np.fill_diagonal(correlation, 1)
    variances, axes = np.linalg.eigh(correlation)
    if variances[0] <= _SINGULAR * variances[-1]:
        raise InputError(
            "The covariance has no inverse: some features are combinations of others, or there are too few rows "
            "for so many features. Give shrinkage=0.1, or drop features."
        )
    return inverse[:, None] * axes / np.sqrt(variances)


def covariance_of(X: np.ndarray, groups: np.ndarray | None = None, weights: np.ndarray | None = None) -> np.ndarray:
    """The covariance of the rows, pooled within `groups` if there are any."""
    weights = np.ones(len(X)) if weights is None else weights
    groups = np.zeros(len(X)) if groups is None else groups
    residuals, names = np.empty_like(X), np.unique(groups)
    for name in names:
        rows = groups == name
        shifted = X[rows] - X[rows.argmax()]  # so that a constant feature leaves exactly 0
        residuals[rows] = shifted - np.average(shifted, axis=0, weights=weights[rows])
    return (residuals.T * weights) @ residuals / (weights.mean() * max(len(X) - len(names), 1))
