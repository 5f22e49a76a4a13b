"""Linear class scores from class sums, for every labelling and setting at once.

Throughout, `sums` is (labelling, class, axis): each class's weighted sum of centred rows.
`sizes` and `priors` are (labelling, class). A class without training rows scores `ABSENT`.
"""

import numpy as np

from unfool.core.simd import WIDTH, aligned, load, load_from, most, spread, store, where_within
from unfool.jit import compiled

ABSENT = -1e30
_SINGULAR = 1e-9
_BLOCK = 2 * WIDTH


def nested_lda(sums: np.ndarray, sizes: np.ndarray, priors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """LDA on the first k of some orthonormal scores, for every k, from one Cholesky factor.

    Returns `whiten` (labelling, k, k), and `centres` and `offsets` (labelling, k, class). With
    z = whiten @ scores, the log posterior at k is cumsum(z * centres)[k] + offsets[k].
    """
    between = sums * _inverse(np.sqrt(sizes))[..., None]
    # Scores that separate the classes exactly leave no within-class variance; lend them a trace.
    separation = np.linalg.eigvalsh(between @ between.mT)[:, -1]
    total = np.maximum(1, separation + _SINGULAR)[:, None, None] * np.eye(sums.shape[2])
    whiten = np.linalg.inv(np.linalg.cholesky(total - between.mT @ between))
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
    between = sums[:, None] * inverse_root
    s = shrinkages[:, None, None]
    within = energy.sum() - np.sum(between**2, axis=(2, 3), keepdims=True)
    diagonal = (1 - s) * energy * (1 + _SINGULAR) + s * np.maximum(within, _SINGULAR * energy.sum()) / n_features
    solved = between / diagonal
    coupling = np.linalg.inv(np.eye(sums.shape[1]) - (1 - s) * (solved @ between.mT))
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
    n_rows = z.shape[3]
    z = np.pad(z, [(0, 0)] * 3 + [(0, _BLOCK - n_rows)]) if n_rows < _BLOCK else z
    best = np.empty((len(slopes), z.shape[1], z.shape[3]), dtype=np.int16)
    z, slopes, offsets = (np.ascontiguousarray(one, float) for one in (z, slopes, offsets))
    _best_classes(z, slopes, offsets, running, aligned(2 * slopes.shape[2]), aligned(2).ravel(), best)
    return best[..., :n_rows]


@compiled()
def _best_classes(z, slopes, offsets, running, totals, winners, out):  # type: ignore[no-untyped-def]
    """Two vectors of rows at a time, so that neither waits for its last comparison. The last block may overlap."""
    (n_labellings, n_settings, n_terms, n_rows), n_classes = z.shape, slopes.shape[2]
    term_step = n_rows * (n_terms > 1)
    for labelling in range(n_labellings):
        for block in range(0, n_rows, _BLOCK):
            start = min(block, n_rows - _BLOCK)
            totals[:] = 0.0
            for k in range(n_settings):
                place = (labelling * n_settings + k) * n_terms * n_rows + start
                top_a = top_b = spread(2 * ABSENT)
                winner_a = winner_b = code = spread(0.0)
                for c in range(n_classes):
                    slope, offset = spread(slopes[labelling, k, c]), spread(offsets[labelling, k, c])
                    a, b = slope * load_from(z, place), slope * load_from(z, place + WIDTH)
                    if running:
                        a, b = a + load(totals, 2 * c), b + load(totals, 2 * c + 1)
                        store(totals, 2 * c, a)
                        store(totals, 2 * c + 1, b)
                    a, b = a + offset, b + offset
                    winner_a, top_a = where_within(a, top_a, winner_a, code), most(a, top_a)
                    winner_b, top_b = where_within(b, top_b, winner_b, code), most(b, top_b)
                    place, code = place + term_step, code + spread(1.0)
                store(winners, 0, winner_a)
                store(winners, 1, winner_b)
                for i in range(_BLOCK):
                    out[labelling, k, np.uint64(start + i)] = np.int16(winners[i])


def _degrees_of_freedom(sizes: np.ndarray) -> np.ndarray:
    return np.maximum(sizes.sum(axis=1) - np.sum(sizes > 0, axis=1), 1)


def _inverse(values: np.ndarray) -> np.ndarray:
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)
