"""Symmetric positive definite matrices, stacked on any leading axes, and their tangent spaces."""

from math import isqrt

import numpy as np


def logm(matrices: np.ndarray, floor: float = 1e-15) -> np.ndarray:
    """Matrix logarithms. An eigenvalue below `floor` times their mean is first raised to that."""
    values, vectors = np.linalg.eigh(matrices)
    return _composed(np.log(np.maximum(values, floor * values.mean(axis=-1, keepdims=True))), vectors)


def packed(matrices: np.ndarray) -> np.ndarray:
    """Upper triangles, line by line. Entries off the diagonal are multiplied by √2, which keeps the norm."""
    i, j = np.triu_indices(matrices.shape[-1])
    return matrices[..., i, j] * np.where(i == j, 1, np.sqrt(2))


def unpacked(triangles: np.ndarray) -> np.ndarray:
    n = isqrt(2 * triangles.shape[-1])
    i, j = np.triu_indices(n)
    place = np.empty((n, n), dtype=int)
    place[i, j] = place[j, i] = np.arange(len(i))
    return (triangles / np.where(i == j, 1, np.sqrt(2))).take(place, axis=-1)


def _composed(values: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (vectors * values[..., None, :]) @ vectors.mT
