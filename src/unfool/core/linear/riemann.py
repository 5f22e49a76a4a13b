"""Symmetric positive definite matrices, stacked on any leading axes, and their tangent spaces."""

from math import isqrt

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

_ROUNDING, _TOLERANCE, _MOST_STEPS = 1e-15, 3e-3, 50


def logm(matrices: np.ndarray, floor: float = _ROUNDING) -> np.ndarray:
    """Matrix logarithms. An eigenvalue below `floor` times their mean is first raised to that."""
    return _composed(*_log_spectrum(matrices, floor))


def expm(matrices: np.ndarray) -> np.ndarray:
    """Matrix exponentials, of any symmetric matrices."""
    values, vectors = np.linalg.eigh(matrices)
    return _composed(np.exp(values), vectors)


def inverse_root(matrices: np.ndarray) -> np.ndarray:
    return expm(logm(matrices) / -2)


def inverse_root_of_mean(matrices: np.ndarray, start: np.ndarray) -> np.ndarray:
    """M^-½ for the Riemannian (Karcher) mean M of (matrix, n, n), from the logarithm of a guess at it.

    By Newton's method. A step leaves about a hundredth of the error's square, so the last one leaves some 1e-7.
    """
    whitener, least, damping = expm(start / -2), np.inf, 1.0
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
    halves = np.maximum(np.abs(logs[:, None] - logs[..., None]) / 2, 1e-8).astype(np.float32)
    # The gradient alone decides where the steps end, so single precision is enough for the curvature.
    curvature, vectors, turned = halves / np.tanh(halves), vectors.astype("f"), vectors.mT.astype("f", order="C")

    def hessian(direction: np.ndarray) -> np.ndarray:
        along = turned @ direction.reshape(gradient.shape).astype("f") @ vectors
        return (vectors @ (curvature * along) @ turned).mean(axis=0, dtype=float).ravel()

    size = float(np.linalg.norm(gradient))
    operator, enough = LinearOperator((gradient.size,) * 2, hessian, dtype=float), size * min(size / 300, 0.1)
    return cg(operator, gradient.ravel(), atol=max(enough, 1e-7), maxiter=20)[0].reshape(gradient.shape)


def _log_spectrum(matrices: np.ndarray, floor: float = _ROUNDING) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = np.linalg.eigh(matrices)
    return np.log(np.maximum(values, floor * values.mean(axis=-1, keepdims=True))), vectors


def _composed(values: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (vectors * values[..., None, :]) @ vectors.mT
