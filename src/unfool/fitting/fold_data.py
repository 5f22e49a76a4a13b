"""What a model is handed: some rows, and whatever it asks to have computed from them.

Work that depends on a row, a pair or a cell alone is done once and shared between folds. All
else is computed from the training rows of one fold, and shared between the models in that fold.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np
from scipy import sparse

from unfool.core.linear.moments import Moments, moments, pooled

T = TypeVar("T")
_CHUNK_VALUES = 1 << 18


class Metric(Protocol):
    """A hashable function of pairs of rows, with nothing fitted. `B=None` means A against itself."""

    def __call__(self, A: np.ndarray, B: np.ndarray | None = None) -> np.ndarray: ...


class Memo:
    """Remembers results by key. Threads that ask for the same key wait for one computation."""

    def once(self, key: object, compute: Callable[[], T]) -> T:
        lock, result = vars(self).setdefault("_memo", {}).setdefault(key, (threading.Lock(), []))
        with lock:
            if not result:
                result.append(compute())
        return result[0]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_memo"}


@dataclass(eq=False)
class FeatureMatrix(Memo):
    """Every row of one feature set: (rows, features), or series as `Measurements` holds signals."""

    X: np.ndarray

    @property
    def has_missing(self) -> bool:
        return self.once("missing", lambda: self.X.ndim == 2 and bool(np.isnan(self.X.sum())))

    def means(self, index: np.ndarray | slice) -> np.ndarray:
        """Per column, the mean of the values present in the chosen rows; 0 where there are none."""
        rows, sums, counts = np.arange(len(self.X))[index], np.zeros(self.X.shape[1]), 0
        for some in np.array_split(rows, 1 + len(rows) * self.X.shape[1] // _CHUNK_VALUES):
            X = self.X[some]
            present = ~np.isnan(X) if self.has_missing else np.ones((len(X), 1), dtype=bool)
            sums += (np.where(present, X, 0) if self.has_missing else X).sum(axis=0)
            counts += present.sum(axis=0)
        return sums / np.maximum(counts, 1)

    def filled(self, values: np.ndarray) -> "FeatureMatrix":
        return FeatureMatrix(np.where(np.isnan(self.X), values, self.X)) if self.has_missing else self


@dataclass(eq=False)
class RowGroups(Memo):
    """How all the rows are weighted and grouped. It names the classes, but gives no row's label.

    A cell's rows share a label. A cell, and a part, is never split between training and test.
    """

    classes: np.ndarray
    weights: np.ndarray
    cell: np.ndarray
    subjects: np.ndarray
    part: np.ndarray | None = None


class Rows(Memo):
    """Rows to predict, and the base of rows to learn from."""

    def __init__(self, matrix: FeatureMatrix, index: np.ndarray | None = None) -> None:
        self._matrix = matrix
        self._index = np.arange(len(matrix.X)) if index is None else index
        self._whole = index is None

    def __len__(self) -> int:
        return len(self._index)

    @property
    def X(self) -> np.ndarray:
        """The values. Other models share them, so they must not be changed in place."""
        return self._matrix.X if self._whole else self.once("X", lambda: self._matrix.X.take(self._index, axis=0))

    @property
    def n_features(self) -> int:
        return self._matrix.X.shape[1]

    def pairwise(self, other: "Rows", metric: Metric) -> np.ndarray:
        """(self, other) values of `metric`, cut from one matrix if both come from one pool."""
        if other._matrix is not self._matrix:
            return self.once((metric, other), lambda: metric(self.X, other.X))
        return self._matrix.once(metric, lambda: metric(self._matrix.X))[np.ix_(self._index, other._index)]


class FoldData(Rows):
    """Rows to learn from. Their labels come separately, as `labellings`: (labelling, cell) class codes."""

    def __init__(self, matrix: FeatureMatrix, groups: RowGroups, index: np.ndarray | None = None) -> None:
        super().__init__(matrix, index)
        self._groups = groups
        self.classes = groups.classes
        self.weights = groups.weights[self._index]
        self.subjects = groups.subjects[self._index]
        cells = groups.cell[self._index]
        present = np.bincount(cells) > 0
        self.cells = np.flatnonzero(present)  # the layout's numbers of the cells here
        self.cell = (np.cumsum(present) - 1)[cells]  # each row's column in `labellings`
        self.cell_weights = np.bincount(self.cell, self.weights)

    def labels(self, labellings: np.ndarray) -> np.ndarray:
        """Class codes per row: (labelling, row)."""
        return labellings[..., self.cell]

    def membership(self, labellings: np.ndarray) -> np.ndarray:
        """1 where a cell has a class: (labelling, class, cell)."""
        return (labellings[:, None] == np.arange(len(self.classes))[:, None]).astype(float)

    def balanced_weights(self, labelling: np.ndarray) -> np.ndarray:
        """Row weights, averaging 1, under which every class of one labelling weighs the same."""
        labels = self.labels(labelling)
        weights = self.weights / np.bincount(labels, self.weights)[labels]
        return weights / weights.mean()

    def cell_sums(self, values: np.ndarray) -> np.ndarray:
        """Weighted sums of (row, k) values in each cell: (cell, k)."""
        return _summing(self.cell, self.weights) @ values

    def cell_means(self) -> np.ndarray:
        """(cell, feature), shared between folds."""
        groups, X = self._groups, self._matrix.X
        sums = groups.once((self._matrix, "cells"), lambda: _summing(groups.cell, groups.weights) @ X)
        return sums[self.cells] / self.cell_weights[:, None]

    def moments(self) -> Moments:
        """The weighted mean and cross-products, added up from parts that folds share."""
        groups, X = self._groups, self._matrix.X
        if (part := groups.part) is None:
            return self.once("moments", lambda: moments(X, self._index, self.weights))

        def of_part(number: int) -> Moments:
            rows = np.flatnonzero(part == number)
            return moments(X, rows, groups.weights[rows])

        numbers = np.flatnonzero(np.bincount(part[self._index]))
        shared = [groups.once((self._matrix, number), partial(of_part, number)) for number in numbers.tolist()]
        return self.once("moments", lambda: pooled(shared))

    def with_values(self, X: np.ndarray) -> "FoldData":
        """The same rows, described by other values."""
        return FoldData(FeatureMatrix(X), RowGroups(self.classes, self.weights, self.cell, self.subjects))


def _summing(cell: np.ndarray, weights: np.ndarray) -> sparse.csc_array:
    return sparse.csc_array((weights, cell, np.arange(len(cell) + 1)), shape=(cell.max() + 1, len(cell)))
