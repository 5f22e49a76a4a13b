"""Fitted nearest neighbours: where they are looked for, and how their votes become scores."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unfool.core.learners.neighbours import smallest, vote_shares
from unfool.core.memo import Memo
from unfool.data.arrays import stack
from unfool.distances.finder import Apart, barred
from unfool.fitting.fold_data import FoldData, Rows
from unfool.fitting.path import Path
from unfool.stored import stored

# Beyond this many training series a shared matrix takes too much memory, and each fold searches by itself.
_MOST_SHARED = 5000


def stretched(X: np.ndarray, factor: np.ndarray | None) -> np.ndarray:
    """Rows times a factor per feature or channel, or times a matrix."""
    if factor is None:
        return np.ascontiguousarray(X)
    if X.ndim != 2:
        return stack([series * factor[:, None] for series in X])
    return np.ascontiguousarray(X * factor if factor.ndim == 1 else X @ factor)


@dataclass(frozen=True, eq=False)
class NeighbourIndex(Memo):
    """The training rows that may be neighbours, and how nearness to them is measured."""

    train: FoldData
    metric: Any
    factor: np.ndarray | None
    kept: np.ndarray
    key: Hashable = None  # equal for equal indexes; None where labels shaped it

    def references(self) -> np.ndarray:
        X = self.train.X
        return stretched(X if len(self.kept) == len(X) else X[self.kept], self.factor)

    def nearest(self, test: Rows, k: int, apart: Apart = None) -> np.ndarray:
        """(row, k) positions among the training rows, nearest first; -1 where there are too few."""
        k = min(k, len(self.kept))
        if self.train.X.ndim != 2 and self.factor is None and len(self.train) <= _MOST_SHARED:
            found = smallest(barred(test.pairwise(self.train, self.metric).take(self.kept, axis=1), apart), k)[0]
        else:
            finder = self.once("finder", lambda: self.metric.finder(self.references()))
            found = finder(stretched(test.X, self.factor), k, apart)
        return np.where(found < 0, -1, self.kept[found])


@dataclass(frozen=True, eq=False)
class NeighbourLabels:
    """The training rows' classes and weights, under each labelling."""

    labels: np.ndarray  # (labelling, row)
    votes: np.ndarray  # (labelling, row)
    present: np.ndarray  # (labelling, class)

    def shares(self, neighbours: np.ndarray, ks: np.ndarray, labellings: slice) -> np.ndarray:
        return vote_shares(neighbours, ks, self.labels[labellings], self.votes[labellings], self.present[labellings])

    def rule(self, index: NeighbourIndex, k: int) -> Path:
        own = self.labels[0, index.kept], self.votes[0, index.kept], self.present.shape[1]
        return NeighbourRule(index.metric, index.factor, index.references().copy(), *own, k)


@dataclass(frozen=True, eq=False)
class NeighbourValues:
    """The training rows' numbers under each labelling, and their weights."""

    values: np.ndarray  # (labelling, row)
    weights: np.ndarray

    def shares(self, neighbours: np.ndarray, ks: np.ndarray, labellings: slice) -> np.ndarray:
        """The means of the first k: (labelling, k, row, 1)."""
        weights, last = self.weights[neighbours.T], np.minimum(ks, neighbours.shape[1]) - 1
        sums = np.cumsum(self.values[labellings][:, neighbours.T] * weights, axis=1)
        return (sums[:, last] / weights.cumsum(axis=0)[last])[..., None]

    def rule(self, index: NeighbourIndex, k: int) -> Path:
        return NeighbourMeans(index.metric, index.factor, index.references().copy(), self.values[0], self.weights, k)


@dataclass(frozen=True, eq=False)
class NeighbourQuery:
    """Settings that differ only in k. One index serves every labelling, unless labels shaped it."""

    settings: list[int]
    ks: np.ndarray
    indexes: list[NeighbourIndex]
    neighbour_labels: NeighbourLabels | NeighbourValues

    def shares(self, test: Rows) -> np.ndarray:
        k, first = int(self.ks.max()), self.indexes[0]
        if first.key is not None:
            neighbours = test.once((first.train, first.key, k), lambda: first.nearest(test, k))
            return self.neighbour_labels.shares(neighbours, self.ks, slice(None))
        # A copy of each index is searched, so that many labellings' prepared rows are never held at once.
        return np.concatenate(
            [
                self.neighbour_labels.shares(replace(index).nearest(test, k), self.ks, slice(i, i + 1))
                for i, index in enumerate(self.indexes)
            ]
        )


@dataclass(frozen=True, eq=False)
class NeighbourPath(Path):
    """For classes, scores are shares of the vote: a class's odds are taken to grow exponentially with its share."""

    queries: list[NeighbourQuery]

    def scores(self, test: Rows) -> np.ndarray:
        order = np.argsort(np.concatenate([query.settings for query in self.queries]))
        return np.concatenate([query.shares(test) for query in self.queries], axis=1)[:, order]

    def rule(self) -> Path:
        query = self.queries[0]
        return query.neighbour_labels.rule(query.indexes[0], int(min(query.ks[0], len(query.indexes[0].kept))))


@dataclass(frozen=True, eq=False)
class _References(Path, Memo):
    metric: Any
    factor: np.ndarray | None
    references: np.ndarray  # already stretched

    def nearest(self, test: Rows, k: int) -> np.ndarray:
        finder = self.once("finder", lambda: self.metric.finder(self.references))
        return finder(stretched(test.X, self.factor), k)


@stored("neighbours")
@dataclass(frozen=True, eq=False)
class NeighbourRule(_References):
    labels: np.ndarray  # (reference,)
    votes: np.ndarray  # (reference,)
    n_classes: int
    k: int

    def scores(self, test: Rows) -> np.ndarray:
        present = np.bincount(self.labels, minlength=self.n_classes) > 0
        neighbours = self.nearest(test, self.k)
        return vote_shares(neighbours, np.array([self.k]), self.labels[None], self.votes[None], present[None])


@stored("neighbour-means")
@dataclass(frozen=True, eq=False)
class NeighbourMeans(_References):
    values: np.ndarray  # (reference,)
    weights: np.ndarray  # (reference,)
    k: int

    def scores(self, test: Rows) -> np.ndarray:
        labelled = NeighbourValues(self.values[None], self.weights)
        return labelled.shares(self.nearest(test, self.k), np.array([self.k]), slice(None))
