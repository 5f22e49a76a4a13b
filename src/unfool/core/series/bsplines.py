"""Least-squares splines with a knot at every k-th sample. The arguments and errors are as in `complexity`."""

from functools import lru_cache

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import cholesky_banded

from unfool.jit import compiled

_SETTLED = 100  # knots from either end, beyond which the B-splines' Cholesky factor no longer changes
_LANES = 64
_WIDTH = 6  # B-splines that overlap at the highest degree; lower ones are padded, so that loops unroll


def bspline_errors(X: np.ndarray, k: int, norm: int, max_degree: int = 5) -> np.ndarray:
    """Splines with knots at the kept samples, fitted to all samples: the best degree in each phase."""
    n = X.shape[1]
    # The middle of a long series repeats one knot interval, so a short design stands in for it.
    repeats = max(0, n // k - 2 * _SETTLED)
    errors = np.full((k, len(X)), np.inf)
    for start in range(0, len(X), _LANES):
        lanes = np.ascontiguousarray(X[start : start + _LANES].T)
        for phase, best in enumerate(errors[:, start : start + _LANES]):
            for degree in range(1, max_degree + 1):
                design = _design(n - repeats * k, k, phase, degree)
                np.minimum(best, _projected(lanes, *design, repeats, k, phase, degree, norm), out=best)
    return errors.T / n


@lru_cache(maxsize=512)
def _design(n: int, k: int, phase: int, degree: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each knot interval's first sample, each sample's B-spline values, and their banded Cholesky factor."""
    inside = np.arange(phase or k, n - 1, k)
    knots = np.concatenate([np.zeros(degree + 1), inside, np.full(degree + 1, n - 1)])
    basis = BSpline.design_matrix(np.arange(n), knots, degree)
    gram = basis.T @ basis
    bands = [np.pad(gram.diagonal(lag), (0, lag)) for lag in range(degree + 1)]
    factor = cholesky_banded(np.array(bands), lower=True).T
    values, factor = (
        np.pad(np.ascontiguousarray(a), ((0, 0), (0, _WIDTH - 1 - degree))) for a in (basis.data.reshape(n, -1), factor)
    )
    return np.concatenate([[0], inside, [n]]), values, factor


@compiled(fastmath=True)
def _projected(
    X: np.ndarray,
    starts: np.ndarray,
    basis: np.ndarray,
    factor: np.ndarray,
    repeats: int,
    k: int,
    phase: int,
    degree: int,
    norm: int,
) -> np.ndarray:
    """The size of the least-squares residuals at the dropped samples. `X` is (sample, series)."""
    lanes, n_intervals, n_splines = X.shape[1], len(starts) - 1 + repeats, len(factor) + repeats
    coef, solved, total = np.zeros((n_splines + _WIDTH, lanes)), np.empty(lanes), np.zeros(lanes)
    for i in range(n_splines):
        skipped = min(max(i - _SETTLED, 0), repeats)
        j = i - skipped
        for t in range(starts[j], starts[j + 1]) if i < n_intervals else range(0):
            for lag in range(degree + 1):
                weight = basis[t, lag]
                for lane in range(lanes):
                    coef[i + lag, lane] += weight * X[t + skipped * k, lane]
        inverse = 1 / factor[j, 0]
        for lane in range(lanes):
            solved[lane] = coef[i, lane] * inverse
        for lane in range(lanes):
            coef[i, lane] = solved[lane]
        for lag in range(1, degree + 1):
            weight = factor[j, lag]
            for lane in range(lanes):
                coef[i + lag, lane] -= weight * solved[lane]
    for i in range(n_splines - 1, -1, -1):
        skipped = min(max(i - _SETTLED, 0), repeats)
        j = i - skipped
        inverse = 1 / factor[j, 0]
        for lane in range(lanes):
            value = coef[i, lane]
            for lag in range(1, _WIDTH):
                value -= factor[j, lag] * coef[i + lag, lane]
            solved[lane] = value * inverse
        for lane in range(lanes):
            coef[i, lane] = solved[lane]
        for t in range(starts[j], starts[j + 1]) if i < n_intervals else range(0):
            for lane in range(lanes if t % k != phase else 0):
                error = X[t + skipped * k, lane]
                for lag in range(_WIDTH):
                    error -= basis[t, lag] * coef[i + lag, lane]
                size = error * error if norm == 1 else abs(error)
                total[lane] = max(total[lane], size) if norm == 2 else total[lane] + size
    return total
