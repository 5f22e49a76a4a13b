"""Selective naive Bayes on quantile bins. Counts are linear in the labelling, so many cost little more than one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unfool.core.learners import bins
from unfool.core.linear.discriminant import log_priors
from unfool.core.sampling import chunks
from unfool.fitting.estimator import PathClassifier, Search, Setting, Shape, class_priors
from unfool.fitting.fold_data import FoldData, Rows
from unfool.fitting.parameters import completed, whole
from unfool.fitting.path import Path
from unfool.stored import stored

_TINY = 1e-12


@stored("naive-bayes")
@dataclass(frozen=True, eq=False)
class BinnedPath(Path):
    kept: np.ndarray  # (labelling, rank): features, the most telling first
    knots: np.ndarray  # (labelling, rank, bin)
    log_ratios: np.ndarray  # (labelling, rank, bin, class)
    log_priors: np.ndarray  # (labelling, class)
    last: np.ndarray  # (setting,): the last rank that each uses

    def scores(self, test: Rows) -> np.ndarray:
        knots, n = self.knots.reshape(self.kept.size, -1), len(test)
        shares = bins.shares(test.X[:, self.kept.ravel()], knots, np.arange(n), np.ones(n))
        terms = np.moveaxis(shares.reshape(n, *self.knots.shape), 0, 2) @ self.log_ratios
        return terms.cumsum(axis=1)[:, self.last] + self.log_priors[:, None, None]


class NaiveBayes(PathClassifier):
    """Naive Bayes on the few features whose quantile bins tell the classes apart best, by Pearson's statistic.

    It finds a skewed marker among many, or one that is too high in some patients and too low in others. A value
    between the centres of two bins is shared between them.

    Parameters
    ----------
    n_features : int
        How many are kept.
    n_bins : int
        For each feature. They hold equal shares of the training rows.
    priors : {"uniform", "proportional"}
        Whether classes count equally, or by their size.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    """

    def __init__(self, n_features: int = 4, n_bins: int = 5, priors: str = "uniform") -> None:
        self.n_features = n_features
        self.n_bins = n_bins
        self.priors = priors

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> BinnedPath:
        wanted = [whole(setting, "n_features") for setting in completed(self, settings, ["n_features"])]
        last, n_bins = np.minimum(wanted, train.n_features) - 1, whole(vars(self), "n_bins", 2)
        knots, cell_counts = train.once(("bins", n_bins), lambda: _binned(train, n_bins))
        shares = cell_counts.sum(axis=0).reshape(knots.shape) / train.weights.sum() + _TINY
        members = train.membership(labellings)
        sizes = members @ train.cell_weights

        def best(some: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            counts = (members[some] @ cell_counts).reshape(len(some), -1, *knots.shape)
            pearson = np.einsum("lcfb,lc->lf", counts**2 / shares, 1 / (sizes[some] + _TINY)) / train.weights.sum()
            kept = np.argsort(-pearson.round(9), axis=1, kind="stable")[:, : last.max() + 1]
            return kept, np.take_along_axis(counts, kept[:, None, :, None], axis=2)

        parts = map(best, chunks(np.arange(len(labellings)), sizes.shape[1] * knots.size))
        kept, counts = map(np.concatenate, zip(*parts, strict=True))
        # Every class is lent a row for each bin, spread as all rows are.
        ratios = (counts / shares[kept][:, None] + n_bins) / (sizes[..., None, None] + n_bins)
        priors = log_priors(class_priors(sizes, self.priors))
        return BinnedPath(kept, knots[kept], np.moveaxis(np.log(ratios), 1, -1), priors, last)


def _binned(train: FoldData, n_bins: int) -> tuple[np.ndarray, np.ndarray]:
    """The bins' (feature, bin) centres, and each cell's weight in every bin of every feature."""
    knots = bins.centres(np.ascontiguousarray(train.X.T), train.weights, n_bins)
    return knots, bins.shares(train.X, knots, train.cell, train.weights).reshape(len(train.cells), -1)


def naive_bayes_search(shape: Shape) -> Search:
    return Search(NaiveBayes(), {"n_features": [n for n in (2, 1, 4, 8) if n < 2 * shape.n_features]})
