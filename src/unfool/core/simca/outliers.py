"""Finding outliers that mask each other, and calibrating a class without them.

Several alike pull a PCA model towards themselves, so that none looks far from it. As in ROBPCA (Hubert, Rousseeuw and
Vanden Branden), the search starts from the rows that are least outlying in any projection. Concentration steps then
refit to all rows within the outlier limit, until those stay the same. Every distance is to a model that has not seen
the row's subject, so rows inside and outside the fit compare fairly. `benchmarks/outliers.py` measures the result.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from unfool.core.sampling import chunks
from unfool.core.simca.calibration import Calibrated, Calibrator, Recipe, calibrate, farthest
from unfool.core.simca.limits import outlier_level
from unfool.core.simca.subspace import TINY, Folded, Scaling

_MOST_SHARE = 0.28  # a quarter, and a little for chance. More rows than that are a second mode
_START = 0.65  # the share of rows that the search starts from
GROSS = 4  # times the limit for squared distances, so twice as far
_GAP = 1.5  # the ratio of squared distances that sets a group apart
_FEWEST_ROWS, _FEWEST_TO_TRIM, _MOST_ROWS, _MOST_COMPONENTS, _MOST_STEPS = 5, 8, 400, 10, 10
_RECIPE = Recipe(Scaling(False), n_folds=5)


@dataclass(frozen=True, eq=False)
class Screened:
    reduced_distance: np.ndarray  # (row,): from the bulk of its mode, as a multiple of the outlier limit
    apart: np.ndarray  # the rows that lie far from the bulk, but are too many to be outliers


def screen(X: np.ndarray, subject: np.ndarray, scale: bool, gamma: float) -> Screened:
    """Up to a quarter of the rows may be outliers. Of many rows, a fixed sample sets the model that judges them all."""
    n = len(X)
    if n < _FEWEST_ROWS:
        return Screened(np.zeros(n), np.arange(0))
    sample = np.sort(np.random.default_rng(0).permutation(n)[:_MOST_ROWS])
    Z = X[sample]
    centre = np.median(Z, axis=0)
    Z -= centre
    factors = _inverse_spread(Z, X) if scale else 1.0
    Z *= factors
    if len(Z) == n < Z.shape[1]:
        Z = np.transpose(np.linalg.qr(Z.T, mode="r"))  # The same distances, in fewer columns.
    level = outlier_level(gamma, n)
    fit, sampled, limit = _concentrate(Z, subject[sample], gamma, level)
    reduced = np.empty(n)
    reduced[sample] = sampled
    for rows in chunks(np.setdiff1d(np.arange(n), sample), X.shape[1]):
        reduced[rows] = fit.fence.reduced_distance(*fit.model.distances((X[rows] - centre) * factors), level)
    far = np.flatnonzero(reduced > limit)
    if len(far) <= _MOST_SHARE * n:
        return Screened(reduced / limit / _lumpiness(Z, sampled > limit, fit, level), np.arange(0))
    reduced /= limit
    reduced[far] = screen(X[far], subject[far], scale, gamma).reduced_distance if len(far) < n else 0
    return Screened(reduced, far)


def calibrate_screened(
    X: np.ndarray, subject: np.ndarray, counts: Sequence[int | None], recipe: Recipe, gamma: float, exclude: bool | None
) -> list[Calibrated]:
    """A model for each count. If `exclude` is False, the screen's outliers are only named.

    If it is None they are left out. But one or two mild ones may be the class's own tail, which the limit must cover,
    so they stay unless the model would then accept their like. If it is True all go, and then each that the model
    itself finds: the farthest first, or of many rows the farthest hundredth, until none is left or a quarter are gone.
    """

    def without(excluded: tuple[int, ...], counts: Sequence[int | None]) -> list[Calibrated]:
        rows, gone = np.setdiff1d(np.arange(len(X)), excluded), set(excluded)
        fits = calibrate(X[rows] if excluded else X, subject[rows], counts, recipe)
        suspects = tuple(row for row in outliers if row not in gone)
        return [replace(fit, rows=rows, excluded=excluded, suspects=suspects, apart=screened.apart) for fit in fits]

    screened = screen(X, subject, recipe.scaling.scale, gamma)
    outliers = tuple(farthest(screened.reduced_distance).tolist())
    excluded = () if exclude is False else outliers
    if exclude is None and len(outliers) <= 2:
        excluded = tuple(row for row in outliers if screened.reduced_distance[row] > GROSS)
    found, at_once = without(excluded, counts), max(1, len(X) // 100)
    for i, count in enumerate(counts):
        if exclude is None and _accepts_any(found[i], X[list(found[i].suspects)]):
            found[i] = without(outliers, [count])[0]
        while exclude and len(more := found[i].outliers(gamma)[:at_once]):
            if len(found[i].excluded) + at_once > len(X) / 4:
                break
            found[i] = without((*found[i].excluded, *more.tolist()), [count])[0]
    return found


def _accepts_any(fit: Calibrated, X: np.ndarray) -> bool:
    """Whether new rows just like these would pass, at the usual level."""
    return bool(np.any(fit.model.limit.reduced_distance(*fit.model.distances(X), 0.05) <= 1))


def _concentrate(
    Z: np.ndarray, subject: np.ndarray, gamma: float, level: float
) -> tuple[Calibrated, np.ndarray, float]:
    """The model of the bulk, each row's reduced distance to it at `level`, and the limit for those distances."""
    # With few subjects a component would fit one of them, and leave the next looking far.
    most = int(np.clip(len(np.unique(subject)) // 5, 1, _MOST_COMPONENTS))
    outlyingness = _outlyingness(Z)
    kept = outlyingness <= np.quantile(outlyingness, _START if len(Z) >= _FEWEST_TO_TRIM else 1)
    for _ in range(_MOST_STEPS):
        fit = Calibrator(Z[kept], subject[kept], most, _RECIPE).calibrate(None)
        h, q = fit.model.distances(Z)
        h[kept], q[kept] = fit.h, fit.q
        reduced = fit.fence.reduced_distance(h, q, level)
        limit = _group_limit(reduced, fit.fence.p_values(h, q), gamma)
        before, kept = kept, reduced <= limit
        if np.array_equal(before, kept) or kept.mean() < 0.5:
            break
    return fit, reduced, limit


def _group_limit(reduced: np.ndarray, p_values: np.ndarray, gamma: float) -> float:
    """1, or less if a group stands apart within that: k far rows are less likely than one.

    The k farthest are such a group if they pass Benjamini and Hochberg's test and a gap parts them from the rest.
    """
    order, n = np.argsort(-reduced), len(reduced)
    outer, inner = reduced[order[:-1]], reduced[order[1:]]
    groups = (p_values[order[:-1]] <= gamma * np.arange(1, n) / n) & (outer > _GAP * inner)
    groups[0] = False  # One row alone is held to the limit itself.
    return float(np.min(np.sqrt(outer * inner)[groups], initial=1))


def _lumpiness(Z: np.ndarray, far: np.ndarray, fit: Calibrated, level: float) -> float:
    """The factor that widens the limit if the bulk is itself made of groups like the far rows.

    Each of five modes, or of many sets of unnamed replicates, is far from all the others. So the bulk is cut into
    clusters of the far group's size. If those are outliers when held out, the group must lie twice as far as they do.
    """
    if not 1 < far.sum() < len(Z) / 2:
        return 1.0
    bulk = Z[~far]
    cluster = fcluster(linkage(bulk, "ward"), max(2, round(len(bulk) / far.sum())), "maxclust")
    held_out = Calibrator(bulk, cluster, len(fit.model.subspace), Recipe(Scaling(False))).held_out
    typical = float(np.median(fit.fence.reduced_distance(held_out.h[-1], held_out.q[-1], level)))
    return 4 * typical if typical > 1 else 1.0


def _outlyingness(Z: np.ndarray) -> np.ndarray:
    """Stahel and Donoho's: a row's largest robust z-score along any component, or any line from the centre to a row.

    Rows that mask each other do so by making a leading component, so only those are searched.
    """
    count = int(np.clip(len(Z) // 5, 1, _MOST_COMPONENTS))
    subspace, _ = Folded(Z, np.zeros(len(Z), dtype=int), Scaling(False)).subspace(count)
    scores = subspace.project(Z)[0]
    scores -= np.median(scores, axis=0)
    whitened = scores / np.sqrt(subspace.variances)
    projections = np.vstack([scores.T, scores @ scores.T, whitened @ whitened.T])
    deviations = np.abs(projections - np.median(projections, axis=1, keepdims=True))
    return np.max(deviations / (np.quantile(deviations, 0.6, axis=1, keepdims=True) + TINY), axis=0)


def _inverse_spread(deviations: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Per feature, 1 / a standard deviation that outliers cannot inflate; the plain one where most values are equal."""
    robust, plain = np.quantile(np.abs(deviations), 0.7, axis=0) / 1.036, X.std(axis=0)
    rounding = 1e-13 * np.abs(X[0])
    spread = np.where(robust > np.maximum(1e-9 * plain, rounding), robust, plain)
    return np.divide(1, spread, out=np.zeros_like(spread), where=plain > rounding)
