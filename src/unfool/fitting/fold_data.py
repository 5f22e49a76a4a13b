"""What a model is handed: some rows, and whatever it asks to have computed from them.

Work that depends on a row, a pair or a cell alone is done once and shared between folds. All
else is computed from the training rows of one fold, and shared between the models in that fold.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, Self

import numpy as np
from scipy import sparse

from unfool.core.linear.moments import Moments, moments, pooled
from unfool.core.memo import Memo
from unfool.core.sampling import sampled
from unfool.features.pipeline import FeatureMatrix

_FEW_PARTS, _ROWS_PER_PART, _SMALL_VALUES = 12, 50, 1 << 25


class Metric(Protocol):
    """A hashable function of pairs of rows, with nothing fitted. `B=None` means A against itself."""

    def __call__(self, A: np.ndarray, B: np.ndarray | None = None) -> np.ndarray: ...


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

    def head(self, n: int) -> "Rows":
        return Rows(self._matrix, self._index[:n])

    def with_gaps(self, columns: np.ndarray) -> np.ndarray:
        """A copy of a table's values, with those that were missing in the masked `columns` missing again."""
        if (unfilled := self._matrix.unfilled) is None or not columns.any():
            return self.X.copy()
        return np.where(columns, unfilled.X.take(self._index, axis=0), self.X)

    @property
    def n_all(self) -> int:
        """The rows of the matrix that these are taken from."""
        return len(self._matrix.X)

    @property
    def n_features(self) -> int:
        return self._matrix.X.shape[1]

    @property
    def row_size(self) -> int:
        """The values in a row, or in the first series."""
        return self._matrix.X[0].size

    @property
    def row_shape(self) -> tuple[int, ...]:
        """Of a row, or of the first series."""
        return self._matrix.X[0].shape

    def mapped(self, function: Callable[..., np.ndarray], *arguments: Any) -> Self:
        """The same rows of `FeatureMatrix.mapped`."""
        other = self.once((function, *arguments), lambda: copy(self))  # A copy forgets what was computed before.
        other._matrix = self._matrix.mapped(function, *arguments)
        return other

    def pairwise(self, other: "Rows", metric: Metric) -> np.ndarray:
        """(self, other) values of `metric`, cut from all pairs if both come from one feature matrix."""
        if other._matrix is not self._matrix:
            return self.once((metric, other), lambda: metric(self.X, other.X))
        return self._matrix.once(metric, lambda: metric(self._matrix.X))[np.ix_(self._index, other._index)]


class FoldData(Rows):
    """Rows to learn from. Their labels come separately, as `labellings`: (labelling, cell) codes or numbers."""

    def __init__(self, matrix: FeatureMatrix, groups: RowGroups, index: np.ndarray | None = None) -> None:
        super().__init__(matrix, index)
        self._groups = groups
        self.classes = groups.classes
        self.weights = groups.weights[self._index]
        self.subjects = groups.subjects[self._index]
        cells = groups.cell[self._index]
        present = np.bincount(cells) > 0
        self.cells = np.flatnonzero(present)  # the numbers that `groups` gives the cells here
        self.cell = (np.cumsum(present) - 1)[cells]  # each row's column in `labellings`
        self.cell_weights = np.bincount(self.cell, self.weights)

    def labels(self, labellings: np.ndarray) -> np.ndarray:
        """Class codes or numbers per row: (labelling, row)."""
        return labellings[..., self.cell]

    def membership(self, labellings: np.ndarray) -> np.ndarray:
        """1 where a cell has a class: (labelling, class, cell)."""
        return (labellings[:, None] == np.arange(len(self.classes))[:, None]).astype(float)

    def centred(self, labellings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of numbers: their (labelling, 1) means, and (labelling, 1, cell) departures from those."""
        means = np.average(labellings, 1, self.cell_weights, keepdims=True)
        return means, (labellings - means)[:, None]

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
        return self._every_cell_sum()[self.cells] / self.cell_weights[:, None]

    def products(self, responses: np.ndarray) -> np.ndarray:
        """Weighted products of (..., cell) responses with the features, without a copy of the rows."""
        sums = self._every_cell_sum()
        padded = np.zeros((responses.size // len(self.cells), len(sums)))
        padded[:, self.cells] = responses.reshape(len(padded), -1)
        return (padded @ sums).reshape(*responses.shape[:-1], -1)

    def moments(self) -> Moments:
        """The weighted mean and cross-products, added up from parts that folds share."""
        return self.once("moments", self._moments)

    def _every_cell_sum(self) -> np.ndarray:
        groups, X = self._groups, self._matrix.X
        return groups.once((self._matrix, "cells"), lambda: _summing(groups.cell, groups.weights) @ X)

    def _moments(self) -> Moments:
        groups, X = self._groups, self._matrix.X
        if (part := groups.part) is None or not _worth_sharing(int(part.max()) + 1, X):
            return moments(X, self._index, self.weights)

        def of_part(number: int) -> Moments:
            rows = np.flatnonzero(part == number)
            return moments(X, rows, groups.weights[rows])

        numbers = np.flatnonzero(np.bincount(part[self._index]))
        return pooled([groups.once((self._matrix, number), partial(of_part, number)) for number in numbers.tolist()])

    def sample(self, most: int, strata: np.ndarray) -> "FoldData":
        """So many rows, weighted to stand for all. A rare stratum keeps its rows. The `cells` are columns of ours."""
        mass = np.bincount(strata, self.weights)[strata]
        rows, weights = sampled(self.weights / mass, most)
        weights *= mass[rows]
        groups = RowGroups(self.classes, weights / weights.mean(), self.cell[rows], self.subjects[rows])
        return FoldData(FeatureMatrix(self._matrix.X[self._index[rows]]), groups)

    def with_values(self, X: np.ndarray) -> "FoldData":
        """The same rows, described by other values."""
        return FoldData(FeatureMatrix(X), RowGroups(self.classes, self.weights, self.cell, self.subjects))


def _worth_sharing(n_parts: int, X: np.ndarray) -> bool:
    """Adding up a part's cross-products costs as much as computing those of some tens of rows, and takes memory."""
    fits = n_parts * X.shape[1] ** 2 <= max(_SMALL_VALUES, 4 * X.size)
    return n_parts <= _FEW_PARTS or (len(X) >= _ROWS_PER_PART * n_parts and fits)


def _summing(cell: np.ndarray, weights: np.ndarray) -> sparse.csc_array:
    return sparse.csc_array((weights, cell, np.arange(len(cell) + 1)), shape=(cell.max() + 1, len(cell)))
