"""Weighted means and cross-products that can be added up from parts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_CHUNK_VALUES = 1 << 21


@dataclass(frozen=True, eq=False)
class Moments:
    weight: float
    mean: np.ndarray  # (features,)
    products: np.ndarray  # (features, features), about the mean


def moments(X: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> Moments:
    """Of `X[rows]`, with one weight per chosen row, copying only a chunk at a time."""
    step = max(X.shape[1], _CHUNK_VALUES // X.shape[1])
    parts = []
    for start in range(0, len(rows), step):
        chunk, w = X[rows[start : start + step]], weights[start : start + step]
        mean = w @ chunk / w.sum()
        chunk -= mean
        chunk *= np.sqrt(w)[:, None]
        parts.append(Moments(w.sum(), mean, chunk.T @ chunk))
    return pooled(parts)


def pooled(parts: Sequence[Moments]) -> Moments:
    """Add disjoint parts. Subtracting from a total would let a wild held-out row spoil the rest."""
    if len(parts) == 1:
        return parts[0]
    weights = np.array([part.weight for part in parts])
    means = np.array([part.mean for part in parts])
    mean = weights @ means / weights.sum()
    offsets = (means - mean) * np.sqrt(weights)[:, None]
    products = offsets.T @ offsets
    for part in parts:
        products += part.products
    return Moments(weights.sum(), mean, products)


def inverse_scale(weight: float, mean: np.ndarray, squares: np.ndarray, scale: bool) -> np.ndarray:
    """Per feature, 1 / sd (ddof 1) if `scale`, else 1. It is 0 where only rounding error varies."""
    varies = squares > weight * (1e-13 * mean) ** 2
    if not scale:
        return varies.astype(float)
    variance = squares / (weight - 1 if weight > 1 else weight)
    return np.divide(1, np.sqrt(variance), out=np.zeros_like(mean), where=varies)


def principal(products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues, falling, and eigenvectors, in columns, up to the numerical rank.

    A matrix of zeros keeps one null axis, so that models fall back on their priors.
    """
    values, vectors = np.linalg.eigh(products)
    rank = int(np.sum(values > 1e-12 * values.sum()))
    if rank == 0:
        return np.ones(1), np.zeros((len(products), 1))
    return values[::-1][:rank].copy(), vectors[:, ::-1][:, :rank].copy()


def with_ones(X: np.ndarray) -> np.ndarray:
    """(1 + feature, row): the intercept's ones, then the columns of X."""
    return np.vstack([np.ones(len(X)), X.T])
