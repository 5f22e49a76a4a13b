"""Canonical powered PLS: the power search, extra responses and truncation.

The power acts on each variable by itself, so this works on rows and not in the principal axes.
Indahl 2005, J. Chemom. 19:32; Indahl, Liland & Naes 2009, J. Chemom. 23:495.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import minimize_scalar

from unfool.core.linear.latent import Components, canonical_mix
from unfool.core.linear.moments import principal

Ranges = Sequence[tuple[float, float]]


@dataclass(frozen=True, eq=False)
class CPPLSComponents(Components):
    powers: np.ndarray  # (labelling, component)
    correlations: np.ndarray  # (labelling, component), canonical and squared


def cppls(
    X: np.ndarray,
    Y: np.ndarray,
    n_primary: int,
    n_components: int,
    ranges: Ranges,
    truncate: bool,
    emphasis: np.ndarray | None = None,
) -> CPPLSComponents:
    """For centred X and Y, whose columns after the first `n_primary` are the extra responses.

    Each component's power is the best one found in `ranges`. `emphasis` weights rows in the
    choice of direction alone, as the `weights` of R's pls package do.
    """
    X = X.copy()
    plain = all(low == high == 0.5 for low, high in ranges)
    omega = np.ones((len(X), 1)) if emphasis is None else emphasis[:, None]
    lever = omega if plain else np.sqrt(omega)
    primary = lever * Y[:, :n_primary]
    sizes, axes = principal(primary.T @ primary)
    white = np.ascontiguousarray((primary @ axes / np.sqrt(sizes)).T)
    Y_emphasised = Y if emphasis is None else omega * (Y - np.average(Y, axis=0, weights=emphasis))
    start, start_covariance = np.sum(X**2, axis=0), np.linalg.norm(X.T @ Y)

    def best_weight(candidates: np.ndarray) -> tuple[float, np.ndarray]:
        lengths = np.linalg.norm(candidates, axis=0)
        # An orthonormal basis of the candidates keeps large powers from squaring the condition number.
        basis, values, _ = np.linalg.svd(candidates / np.where(lengths > 0, lengths, 1), full_matrices=False)
        basis = basis[:, values > 1e-9 * values[0]]
        mix, squared = canonical_mix(np.ascontiguousarray((lever * (X @ basis)).T), white)
        return squared, basis @ mix

    def correlation(candidates_at: Callable[[float], np.ndarray], power: float) -> float:
        return best_weight(candidates_at(power))[0]

    weights, directions, loadings = np.zeros((3, n_components, X.shape[1]))
    norms, powers, correlations = np.zeros((3, n_components))
    for a in range(n_components):
        if np.linalg.norm(covariance := X.T @ Y) <= 1e-12 * start_covariance:
            break
        if plain:
            powers[a], (correlations[a], w) = 0.5, best_weight(covariance)
        else:
            candidates_at = _powered_candidates(omega * X, Y_emphasised, truncate)
            powers[a] = _search(partial(correlation, candidates_at), ranges)
            correlations[a], w = best_weight(candidates_at(powers[a]))
        t = X @ w
        if t @ t <= 1e-12 * start.sum() * (w @ w):
            break
        weights[a] = w / np.linalg.norm(w)
        norms[a] = np.linalg.norm(t) / np.linalg.norm(w)
        t /= np.linalg.norm(t)
        directions[a] = (weights[a] - loadings @ weights[a] @ directions) / norms[a]
        loadings[a] = t @ X
        X -= np.outer(t, loadings[a])
        X[:, np.sum(X**2, axis=0) < 1e-12 * start] = 0
    return CPPLSComponents(weights[None], directions[None], norms[None], powers[None], correlations[None])


def _powered_candidates(X: np.ndarray, Y: np.ndarray, truncate: bool) -> Callable[[float], np.ndarray]:
    """Candidate weights, (variable, response), as a function of the power."""
    spread = np.linalg.norm(X, axis=0)[:, None]
    scale = spread * np.linalg.norm(Y, axis=0)
    correlation = np.divide(X.T @ Y, scale, out=np.zeros_like(scale), where=scale > 0)
    correlation /= np.abs(correlation).max()
    spread /= spread.max()

    def at(power: float) -> np.ndarray:
        if power in (0, 1):
            merit = np.abs(correlation).max(axis=1, keepdims=True) if power else spread
            return (merit == merit.max()).astype(float)
        c, s, c_exponent, s_exponent = correlation, spread, power / (1 - power), (1 - power) / power
        if truncate and power < 0.5:
            s, s_exponent = _truncated(s, 1 - 2 * power), 1
        if truncate and power > 0.5:
            c, c_exponent = _truncated(c, 2 * power - 1), 1
        return np.sign(c) * np.abs(c) ** c_exponent * s**s_exponent

    return at


def _truncated(values: np.ndarray, cut: float) -> np.ndarray:
    distance = np.abs(values - np.median(values, axis=0))
    return np.where(distance < cut * distance.max(axis=0), 0, values)


def _search(correlation_at: Callable[[float], float], ranges: Ranges) -> float:
    """The best of each range's ends and its local optimum; the earliest wins a tie."""
    tried = []
    for low, high in ranges:
        tried.append(low)
        if low < high:
            found = minimize_scalar(lambda power: -correlation_at(power), bounds=(low, high), options={"xatol": 1e-4})
            tried += [found.x, high]
    return max(tried, key=correlation_at)
