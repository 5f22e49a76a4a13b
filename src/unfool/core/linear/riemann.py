"""Symmetric positive definite matrices, stacked on any leading axes, and their tangent spaces."""

from math import isqrt

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

_ROUNDING, _TOLERANCE, _MOST_STEPS = 1e-15, 1e-4, 50


def logm(matrices: np.ndarray, floor: float = _ROUNDING) -> np.ndarray:
    """Matrix logarithms. An eigenvalue below `floor` times their mean is first raised to that."""
    return _composed(*_log_spectrum(matrices, floor))


def expm(matrices: np.ndarray) -> np.ndarray:
    """Matrix exponentials, of any symmetric matrices."""
    values, vectors = np.linalg.eigh(matrices)
    return _composed(np.exp(values), vectors)


def inverse_root(matrices: np.ndarray) -> np.ndarray:
    return expm(logm(matrices) / -2)


def inverse_root_of_mean(logarithms: np.ndarray) -> np.ndarray:
    """M^-½ for the Riemannian (Karcher) mean M of matrices, from their (matrix, n, n) logarithms.

    Newton's method from the log-Euclidean mean. Each step about squares the error, so the one
    taken at the tolerance leaves 1e-8.
    """
    matrices, whitener = expm(logarithms), expm(logarithms.mean(axis=0) / -2)
    least, damping = np.inf, 1.0
    for _ in range(_MOST_STEPS):
        logs, vectors = _log_spectrum(whitener @ matrices @ whitener.T)
        gradient = _composed(logs, vectors).mean(axis=0)
        size = float(np.linalg.norm(gradient))
        least, damping = (size, 1.0) if size < least else (least, damping / 2)
        whitener = expm(_newton_step(logs, vectors, gradient) * damping / -2) @ whitener
        if size < _TOLERANCE:
            break
    # Any rotation of it whitens as well. This is the symmetric one.
    _, values, axes = np.linalg.svd(whitener)
    return _composed(values, axes.T)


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


def _newton_step(logs: np.ndarray, vectors: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """In a matrix's own axes, its squared distance curves by x coth x, for x half a difference of log eigenvalues."""
    halves = np.maximum(np.abs(logs[:, None] - logs[..., None]) / 2, 1e-8)
    curvature, turned = halves / np.tanh(halves), np.ascontiguousarray(vectors.mT)

    def hessian(direction: np.ndarray) -> np.ndarray:
        along = turned @ direction.reshape(gradient.shape) @ vectors
        return (vectors @ (curvature * along) @ turned).mean(axis=0).ravel()

    # Far from the mean, a rough step is as good as an exact one.
    precision = np.clip(np.linalg.norm(gradient) / 100, _TOLERANCE, 0.01)
    step, _ = cg(
        LinearOperator((gradient.size,) * 2, hessian, dtype=float), gradient.ravel(), rtol=precision, maxiter=20
    )
    return step.reshape(gradient.shape)


def _log_spectrum(matrices: np.ndarray, floor: float = _ROUNDING) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = np.linalg.eigh(matrices)
    return np.log(np.maximum(values, floor * values.mean(axis=-1, keepdims=True))), vectors


def _composed(values: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (vectors * values[..., None, :]) @ vectors.mT
