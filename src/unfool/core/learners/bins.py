"""Quantile bins with soft edges: a value between the centres of two bins is shared between them."""

import numpy as np

from unfool.jit import compiled

_TINY = 1e-12


def centres(columns: np.ndarray, weights: np.ndarray, n_bins: int) -> np.ndarray:
    """(feature, bin), of (feature, row) values. Each is the mean of two quantiles, since one is a row's own value."""
    wanted = (np.arange(2 * n_bins) + 0.5) / (2 * n_bins) * weights.sum() * (1 - _TINY)
    quantiles = np.empty((len(columns), len(wanted)))
    _quantiles(columns, np.argsort(columns, axis=1), weights, wanted, quantiles)
    return (quantiles[:, ::2] + quantiles[:, 1::2]) / 2


def shares(X: np.ndarray, centres: np.ndarray, group: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(group, feature, bin): the weight of each numbered group's rows in every bin."""
    found = np.zeros((group.max() + 1, *centres.shape))
    _share_out(np.ascontiguousarray(X), np.ascontiguousarray(centres), group, weights, found)
    return found


@compiled()
def _quantiles(columns, order, weights, wanted, out):  # type: ignore[no-untyped-def]
    for feature in range(len(columns)):
        place, reached = 0, weights[order[feature, 0]]
        for k in range(len(wanted)):
            while reached < wanted[k] and place + 1 < len(weights):
                place += 1
                reached += weights[order[feature, place]]
            out[feature, k] = columns[feature, order[feature, place]]


@compiled(error_model="numpy")
def _share_out(X, centres, group, weights, out):  # type: ignore[no-untyped-def]
    n_bins = centres.shape[1]
    for row in range(len(X)):
        own, weight = out[group[row]], weights[row]
        for feature in range(len(centres)):
            before = 0.5
            for k in range(n_bins - 1):
                low, high = centres[feature, k], centres[feature, k + 1]
                beyond = X[row, feature] - (low + high) / 2
                passed = min(0.5, max(-0.5, beyond / (high - low) if high > low else np.sign(beyond)))
                own[feature, k] += weight * (before - passed)
                before = passed
            own[feature, n_bins - 1] += weight * (before + 0.5)
