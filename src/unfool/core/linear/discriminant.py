"""Linear class scores from class sums, for every labelling and setting at once.

Throughout, `sums` is (labelling, class, axis): each class's weighted sum of centred rows.
`sizes` and `priors` are (labelling, class). A class without training rows scores `ABSENT`.
"""

import numpy as np

from unfool.jit import compiled

ABSENT = -1e30
_SINGULAR = 1e-9
_BLOCK = 1024


def nested_lda(sums: np.ndarray, sizes: np.ndarray, priors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """LDA on the first k of some orthonormal scores, for every k, from one Cholesky factor.

    Returns `whiten` (labelling, k, k), and `centres` and `offsets` (labelling, k, class). With
    z = whiten @ scores, the log posterior at k is cumsum(z * centres)[k] + offsets[k].
    """
    spread = sums * _inverse(np.sqrt(sizes))[..., None]
    # Scores that separate the classes exactly leave no within-class variance; lend them a trace.
    separation = np.linalg.eigvalsh(spread @ spread.mT)[:, -1]
    total = np.maximum(1, separation + _SINGULAR)[:, None, None] * np.eye(sums.shape[2])
    whiten = np.linalg.inv(np.linalg.cholesky(total - spread.mT @ spread))
    whiten *= np.sqrt(_degrees_of_freedom(sizes))[:, None, None]
    centres = whiten @ (sums * _inverse(sizes)[..., None]).mT
    return whiten, centres, log_priors(priors)[:, None] - np.cumsum(centres**2, axis=1) / 2


def shrinkage_lda(
    energy: np.ndarray,
    sums: np.ndarray,
    sizes: np.ndarray,
    priors: np.ndarray,
    shrinkages: np.ndarray,
    n_features: int,
) -> tuple[np.ndarray, np.ndarray]:
    """LDA with covariance (1 - s) W + s mean(diag W) I, in axes where total scatter is `energy`.

    Returns coefficients (labelling, shrinkage, class, axis) and intercepts. Within-class scatter is
    the total less a term of low rank, so Woodbury's identity leaves only class-sized systems.
    """
    inverse_root = _inverse(np.sqrt(sizes))[:, None, :, None]
    spread = sums[:, None] * inverse_root
    s = shrinkages[:, None, None]
    within = energy.sum() - np.sum(spread**2, axis=(2, 3), keepdims=True)
    diagonal = (1 - s) * energy * (1 + _SINGULAR) + s * np.maximum(within, _SINGULAR * energy.sum()) / n_features
    solved = spread / diagonal
    coupling = np.linalg.inv(np.eye(sums.shape[1]) - (1 - s) * (solved @ spread.mT))
    coef = (coupling * inverse_root * _degrees_of_freedom(sizes)[:, None, None, None]) @ solved
    means = sums * _inverse(sizes)[..., None]
    return coef, log_priors(priors)[:, None] - np.einsum("lsca,lca->lsc", coef, means) / 2


def ridge(
    energy: np.ndarray, sums: np.ndarray, sizes: np.ndarray, priors: np.ndarray, alphas: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Ridge regression on class indicators, in axes where total scatter is `energy`.

    With priors proportional to the class sizes this is the ordinary fit. Other priors replace the
    class shares in it, so that a large class does not win by size. Shapes as for `shrinkage_lda`.
    """
    means = sums * _inverse(sizes)[..., None]
    centre = priors[:, None] @ means
    covariances = (means - centre) * (priors * sizes.sum(axis=1, keepdims=True))[..., None]
    coef = covariances[:, None] / (energy + alphas[:, None, None])
    return coef, np.where(sizes > 0, priors, ABSENT)[:, None] - np.einsum("lsca,la->lsc", coef, centre[:, 0])


def log_priors(priors: np.ndarray) -> np.ndarray:
    return np.log(priors, out=np.full_like(priors, ABSENT), where=priors > 0)


def best_classes(z: np.ndarray, slopes: np.ndarray, offsets: np.ndarray, running: bool) -> np.ndarray:
    """The best class, (labelling, setting, row), without ever holding all the scores; the first wins a tie.

    `z` is (labelling, setting, term, row), with one term or one per class. A class's score is
    z * slopes + offsets, where z * slopes is summed over the settings so far if `running`.
    """
    best = np.empty((len(slopes), z.shape[1], z.shape[3]), dtype=np.int16)
    z, slopes, offsets = map(np.ascontiguousarray, (z, slopes, offsets))
    _best_classes(z, slopes, offsets, float(running), best)
    return best


@compiled(fastmath=True)
def _best_classes(z: np.ndarray, slopes: np.ndarray, offsets: np.ndarray, keep: float, out: np.ndarray) -> None:
    n_labellings, n_settings, n_classes = slopes.shape
    totals = np.zeros((n_classes, _BLOCK))
    top, winner = np.empty(_BLOCK), np.empty(_BLOCK, dtype=np.int64)
    for labelling in range(n_labellings):
        for start in range(0, z.shape[3], _BLOCK):
            n = min(_BLOCK, z.shape[3] - start)
            for k in range(n_settings):
                carry = keep if k else 0.0
                for i in range(n):
                    top[i], winner[i] = 2 * ABSENT, 0
                for c in range(n_classes):
                    term = c % z.shape[2]
                    slope, offset = slopes[labelling, k, c], offsets[labelling, k, c]
                    # Unsigned indices spare the check for negative ones, which would stop vectorisation.
                    for i in range(n):
                        total = carry * totals[c, i] + slope * z[labelling, k, term, np.uint64(start + i)]
                        totals[c, i] = total
                        winner[i] = c if total + offset > top[i] else winner[i]
                        top[i] = max(total + offset, top[i])
                for i in range(n):
                    out[labelling, k, np.uint64(start + i)] = winner[i]


def _degrees_of_freedom(sizes: np.ndarray) -> np.ndarray:
    return np.maximum(sizes.sum(axis=1) - np.sum(sizes > 0, axis=1), 1)


def _inverse(values: np.ndarray) -> np.ndarray:
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)
