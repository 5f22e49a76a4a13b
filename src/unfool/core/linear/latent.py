"""PCR, PLS2 and canonical PLS, in the principal axes of the centred rows.

There X'X is the diagonal `energy`, so one eigendecomposition serves every method and labelling.
Whitening by it makes scores plain unit vectors, and deflation an orthogonal projection.
PLS: Dayal & MacGregor 1997, J. Chemom. 11:73. Canonical PLS: Indahl, Liland & Naes 2009,
J. Chemom. 23:495.
"""

from dataclasses import dataclass

import numpy as np

from unfool.jit import compiled

_kernel = compiled(fastmath=True, error_model="numpy")


@dataclass(frozen=True, eq=False)
class Components:
    """Axes are (labelling, component, coordinate). Components past the rank are all zero."""

    weights: np.ndarray  # unit vectors that apply to the deflated rows
    directions: np.ndarray  # apply to the centred rows, giving orthonormal scores
    norms: np.ndarray  # (labelling, component): the length of the scores that `weights` give


def principal_components(energy: np.ndarray, n_components: int) -> Components:
    """The leading axes. One labelling stands for all, since labels play no part."""
    weights = np.eye(n_components, len(energy))[None]
    return Components(weights, weights / np.sqrt(energy), weights @ np.sqrt(energy))


def partial_least_squares(
    energy: np.ndarray, covariances: np.ndarray, n_components: int, canonical: bool = False
) -> Components:
    """`covariances` is Y'X, (labelling, response, axis). If `canonical`, Y must be whitened."""
    root = np.sqrt(energy)
    responses = covariances / root
    if canonical:
        # Rotating white responses changes nothing, and lets the redundant ones become exact zeros.
        sizes, rotation = np.linalg.eigh(responses @ responses.mT)
        responses = (rotation * (sizes > 1e-13 * sizes[:, -1:])[:, None]).mT[:, ::-1] @ responses
    weights, scores = np.zeros((2, len(responses), n_components, len(energy)))
    norms = np.zeros((len(responses), n_components))
    _extract(root, np.ascontiguousarray(responses), canonical, weights, scores, norms)
    return Components(weights, scores / root, norms)


def krylov(matrix: np.ndarray, start: np.ndarray, n: int) -> np.ndarray:
    """Up to `n` orthonormal rows that span start, matrix @ start, and so on. PLS of one response never leaves them."""
    units, vector = np.zeros((n, len(start))), start
    for a in range(n):
        before, known = vector @ vector, units[:a]
        for _ in range(2):
            vector = vector - known @ vector @ known
        if (left := vector @ vector) <= 1e-24 * before:
            return units[: max(a, 1)]
        units[a] = vector / left**0.5
        vector = matrix @ units[a]
    return units


@_kernel
def _extract(
    root: np.ndarray,
    responses: np.ndarray,
    canonical: bool,
    weights: np.ndarray,
    scores: np.ndarray,
    norms: np.ndarray,
) -> None:
    n_labellings, n_responses, rank = responses.shape
    candidates = np.empty((n_responses, rank))
    gram = np.empty((n_responses, n_responses))
    w, t = np.empty(rank), np.empty(rank)
    total = _dot(root, root)
    for labelling in range(n_labellings):
        Y, T = responses[labelling], scores[labelling]
        start = 0.0
        for a in range(min(rank, T.shape[0])):
            left = 0.0
            for g in range(n_responses):
                left += _dot(Y[g], Y[g])
                for j in range(rank):
                    candidates[g, j] = Y[g, j] * root[j] * root[j]
            start = max(start, left)
            if left <= 1e-24 * start:
                break
            if canonical:
                for g in range(n_responses):
                    _reject(candidates[g], T, a)
                mix = canonical_mix(candidates, Y)[0]
            else:
                for g in range(n_responses):
                    for h in range(g + 1):
                        gram[g, h] = gram[h, g] = _dot(candidates[g], Y[h])
                mix = _leading_vector(gram)
            for j in range(rank):
                w[j] = 0.0
            for g in range(n_responses):
                _add(w, mix[g], Y[g])
            for j in range(rank):
                w[j] *= root[j]
                t[j] = w[j] * root[j]
            # Twice, because the first pass may cancel nearly all of t.
            _reject(t, T, a)
            _reject(t, T, a)
            w_norm, t_norm = np.sqrt(_dot(w, w)), np.sqrt(_dot(t, t))
            if t_norm**2 <= 1e-13 * total * w_norm**2:
                break
            _add(weights[labelling, a], 1 / w_norm, w)
            _add(T[a], 1 / t_norm, t)
            norms[labelling, a] = t_norm / w_norm
            for g in range(n_responses):
                _add(Y[g], -_dot(Y[g], T[a]), T[a])


@_kernel
def canonical_mix(candidates: np.ndarray, responses: np.ndarray) -> tuple[np.ndarray, float]:
    """The mix of `candidates` most correlated with white `responses`, and that correlation squared.

    Both hold vectors in rows. `candidates` is overwritten by an orthonormal basis of its span.
    """
    n = len(candidates)
    recipe = np.zeros((n, n))
    overlap = np.empty((n, len(responses)))
    gram = np.empty((n, n))
    for g in range(n):
        z = candidates[g]
        before = _dot(z, z)
        recipe[g, g] = 1.0
        for h in range(g):
            shared = _dot(z, candidates[h])
            _add(z, -shared, candidates[h])
            _add(recipe[g], -shared, recipe[h])
        after = _dot(z, z)
        factor = 1 / np.sqrt(after) if after > 1e-18 * before else 0.0
        for j in range(len(z)):
            z[j] *= factor
        for h in range(n):
            recipe[g, h] *= factor
        for h in range(len(responses)):
            overlap[g, h] = _dot(z, responses[h])
        for h in range(g + 1):
            gram[g, h] = gram[h, g] = _dot(overlap[g], overlap[h])
    best = _leading_vector(gram)
    mix = np.zeros(n)
    squared = 0.0
    for g in range(n):
        _add(mix, best[g], recipe[g])
        squared += best[g] * _dot(gram[g], best)
    return mix, squared


@_kernel
def _leading_vector(gram: np.ndarray) -> np.ndarray:
    """The first unit eigenvector, by repeated squaring: at this size LAPACK is mostly overhead."""
    n = len(gram)
    power, spare = np.empty((n, n)), np.empty((n, n))
    vector = np.zeros(n)
    trace = 0.0
    for g in range(n):
        trace += gram[g, g]
    if trace <= 0:
        return vector
    for g in range(n):
        for h in range(n):
            power[g, h] = gram[g, h] / trace
    trace = 1.0
    for _ in range(48):
        factor, trace = 1 / trace**2, 0.0
        for g in range(n):
            for h in range(g + 1):
                product = 0.0
                for k in range(n):
                    product += power[g, k] * power[h, k]
                spare[g, h] = spare[h, g] = product * factor
            trace += spare[g, g]
        power, spare = spare, power
        if trace > 1 - 1e-4:
            break
    # The other eigenvalues are now below 1e-8, and one more product squares that.
    largest = 0
    for g in range(n):
        if power[g, g] > power[largest, largest]:
            largest = g
    for g in range(n):
        vector[g] = _dot(power[g], power[largest])
    length = np.sqrt(_dot(vector, vector))
    for g in range(n):
        vector[g] /= length
    return vector


@_kernel
def _reject(vector: np.ndarray, units: np.ndarray, n_units: int) -> None:
    for i in range(n_units):
        _add(vector, -_dot(vector, units[i]), units[i])


@_kernel
def _dot(x: np.ndarray, y: np.ndarray) -> float:
    total = 0.0
    for j in range(len(x)):
        total += x[j] * y[j]
    return total


@_kernel
def _add(x: np.ndarray, factor: float, y: np.ndarray) -> None:
    for j in range(len(x)):
        x[j] += factor * y[j]
