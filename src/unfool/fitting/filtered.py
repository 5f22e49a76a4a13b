"""What CSP and xDAWN share: spatial filters that are learned from the labels, then shrinkage LDA."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from unfool.core.linear.discriminant import shrinkage_lda
from unfool.core.linear.moments import moments, principal
from unfool.fitting.estimator import PathClassifier, Setting, class_priors
from unfool.fitting.fold_data import FoldData, Rows
from unfool.fitting.parameters import completed, share, whole
from unfool.fitting.path import Path
from unfool.stored import stored

_MOST_FILTERS = 16  # that a named model tries, over all classes


class Filters(Protocol):
    """A `@stored` dataclass."""

    @property
    def weights(self) -> np.ndarray:
        """(filter, class, ..., channel), the best first."""

    def features(self, rows: Rows) -> np.ndarray:
        """(row, feature), with those of the first filter first."""


@stored("filtered")
@dataclass(frozen=True, eq=False)
class FilteredPath(Path):
    filters: Sequence[Filters]  # by labelling
    coef: np.ndarray  # (labelling, setting, class, feature), with zeros for the filters that a setting goes without
    intercept: np.ndarray  # (labelling, setting, class)

    def scores(self, test: Rows) -> np.ndarray:
        scores = [own.features(test) @ coef.mT for own, coef in zip(self.filters, self.coef, strict=True)]
        return np.array(scores) + self.intercept[:, :, None]


class FilteredClassifier(PathClassifier):
    """The filters are fitted anew to each labelling. A setting with fewer of them takes the first few."""

    batched = False
    priors: str

    def fit_filters(self, train: FoldData, members: np.ndarray, n_filters: int) -> Iterator[Filters]:
        """For each labelling of the (labelling, class, cell) `members`."""
        raise NotImplementedError

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> FilteredPath:
        settings = completed(self, settings, ["n_filters", "shrinkage"])
        counts = np.array([whole(setting, "n_filters") for setting in settings])
        shrinkages = np.array([share(setting, "shrinkage") for setting in settings])
        members = train.membership(labellings)
        filters = list(self.fit_filters(train, members, counts.max()))
        fits = [self._lda(train, *pair, counts, shrinkages) for pair in zip(filters, members, strict=True)]
        return FilteredPath(filters, *map(np.array, zip(*fits, strict=True)))

    @property
    def filters_(self) -> np.ndarray:
        return self.rule_.filters[0].weights  # type: ignore[attr-defined]

    def _lda(
        self, train: FoldData, filters: Filters, members: np.ndarray, counts: np.ndarray, shrinkages: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of one labelling, from one matrix of cross-products for all settings."""
        X, n_filters = filters.features(train), len(filters.weights)
        total, sizes = moments(X, np.arange(len(X)), train.weights), members[None] @ train.cell_weights
        sums = members[None][..., train.cell] * train.weights @ (X - total.mean)
        priors, widths = class_priors(sizes, self.priors), np.minimum(counts, n_filters) * (X.shape[1] // n_filters)
        coef, intercept = np.zeros((len(counts), len(members), X.shape[1])), np.empty((len(counts), len(members)))
        for n in set(widths.tolist()):
            own, (energy, axes) = widths == n, principal(total.products[:n, :n])
            [turned], [intercept[own]] = shrinkage_lda(energy, sums[..., :n] @ axes, sizes, priors, shrinkages[own], n)
            coef[own, :, :n] = turned @ axes.T
        return coef, intercept - coef @ total.mean


def class_means(train: FoldData, members: np.ndarray) -> Iterator[np.ndarray]:
    """Per labelling, (class, feature) from the cells' sums that folds share. A class without rows gets zeros."""
    for some in np.array_split(members, -(-len(members) // 16)):
        yield from train.products(some / np.maximum(some @ train.cell_weights, 1e-300)[..., None])


def filter_counts(counts: Sequence[int], n_classes: int) -> list[int]:
    """Those that leave the LDA a bearable number of features."""
    return [count for count in counts if count == 1 or count * n_classes <= _MOST_FILTERS]
