"""Ridge regression in a kernel's space, by Cholesky's method, for many labellings at once."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve

from unfool.core.linear.discriminant import ABSENT
from unfool.fitting.estimator import class_priors
from unfool.fitting.fold_data import FoldData

_LEAST_SPREAD = 1e-6  # of the mean square about 0. Among identical rows, centring leaves only rounding error.


@dataclass(frozen=True, eq=False)
class Targets:
    """What is fitted. At the mean of the rows by the weights `centre`, the fit gives `base`."""

    centred: np.ndarray  # (labelling, output, cell), with weighted sums of 0
    centre: np.ndarray  # (labelling or 1, cell)
    base: np.ndarray  # (labelling, output)

    @classmethod
    def of_classes(cls, train: FoldData, labellings: np.ndarray, priors: str) -> "Targets":
        """As in `core.linear.discriminant.ridge`, the priors take the place of the class shares."""
        members = train.membership(labellings)
        sizes = members @ train.cell_weights
        wanted = class_priors(sizes, priors)
        shares = members * (wanted / np.where(sizes > 0, sizes, 1))[..., None]
        centre = shares.sum(axis=1)
        centred = (shares - wanted[..., None] * centre[:, None]) * train.weights.sum()
        return cls(centred, centre, np.where(sizes > 0, wanted, ABSENT))

    @classmethod
    def of_numbers(cls, train: FoldData, labellings: np.ndarray) -> "Targets":
        means, centred = train.centred(labellings)
        return cls(centred, np.full((1, len(train.cells)), 1 / train.weights.sum()), means)


@dataclass(frozen=True, eq=False)
class System:
    """One kernel's label-free part: (gram + alpha metric) coef = the targets' sums of kernel values."""

    gram: np.ndarray  # (point, point)
    metric: np.ndarray  # (point, point), or its diagonal
    sums: np.ndarray  # (cell, point): weighted sums of the rows' kernel values
    spread: float  # a row's mean square about the mean, in the kernel's space
    per_row: bool = False  # each row is a point, and has its own target

    @classmethod
    def on_rows(cls, kernel: np.ndarray, train: FoldData) -> "System":
        """From the (row, row) kernel, which is overwritten."""
        sums, weights = train.cell_sums(kernel), train.weights
        mean, square = sums.sum(axis=0) / weights.sum(), np.average(kernel.diagonal(), weights=weights)
        overall = np.average(mean, weights=weights)
        kernel -= mean
        kernel -= (mean - overall)[:, None]
        return cls(kernel, 1 / weights, sums, max(square - overall, _LEAST_SPREAD * square) or 1.0, per_row=True)

    @classmethod
    def on_points(cls, kernel: np.ndarray, among: np.ndarray, train: FoldData, shares: np.ndarray | None) -> "System":
        """From a Gaussian (row, point) kernel, which is overwritten, and that `among` points with these `shares`."""
        sums = train.cell_sums(kernel)
        mean = sums.sum(axis=0) / train.weights.sum()
        kernel -= mean
        kernel *= np.sqrt(train.weights)[:, None]
        gram = kernel.T @ kernel
        gram[np.diag_indices(len(mean))] += 1e-13 * gram.trace()
        return cls(
            gram, among + 1e-8 * np.eye(len(mean)), sums, max(1 - np.average(mean, weights=shares), _LEAST_SPREAD)
        )

    @classmethod
    def on_features(cls, train: FoldData) -> "System":
        """For the plain product of rows, where they outnumber the features, which are then the points."""
        found = train.moments()
        spread = found.products.trace() / found.weight
        least = _LEAST_SPREAD * (spread + found.mean @ found.mean)
        sums = train.cell_means() * train.cell_weights[:, None]
        return cls(found.products, np.ones(train.n_features), sums, max(spread, least) or 1.0)

    def fit(self, targets: Targets, penalty: float, cell: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(labelling, output, point) coefficients, and (labelling, output) intercepts. `cell` is each row's."""
        alpha = penalty * self.spread
        if self.metric.ndim == 1:
            matrix = self.gram.copy()
            matrix[np.diag_indices(len(matrix))] += alpha * self.metric
        else:
            matrix = alpha * self.metric
            matrix += self.gram
        factor = np.linalg.cholesky(matrix.T).T, False  # scipy's holds the interpreter's lock
        flat = targets.centred.reshape(targets.base.size, -1)
        by_cell = len(flat) > flat.shape[1]
        wanted = np.eye(flat.shape[1]) if by_cell else flat
        solved = cho_solve(factor, (wanted[:, cell] if self.per_row else wanted @ self.sums).T, check_finite=False).T
        coef = (flat @ solved if by_cell else solved).reshape(*targets.base.shape, -1)
        return coef, targets.base - (coef @ (targets.centre @ self.sums)[..., None])[..., 0]
