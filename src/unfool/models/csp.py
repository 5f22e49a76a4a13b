"""Common spatial patterns: the mixtures of channels whose power tells the classes apart."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isqrt
from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from unfool.core.linear.riemann import inverse_root, packed, unpacked
from unfool.core.linear.spatial import csp_filters
from unfool.data.dataset import Measurements
from unfool.data.frames import check_column_order
from unfool.errors import InputError
from unfool.features.covariance import Covariance, exponentials
from unfool.features.pipeline import FeatureMatrix
from unfool.fitting.estimator import Search, Shape
from unfool.fitting.filtered import FilteredClassifier, class_means, filter_counts
from unfool.fitting.fold_data import FoldData, Rows
from unfool.fitting.parameters import whole
from unfool.stored import stored


@stored("csp")
@dataclass(frozen=True, eq=False)
class LogVariances:
    weights: np.ndarray  # (filter, class, band, channel)

    def features(self, rows: Rows) -> np.ndarray:
        n_bands = self.weights.shape[2]
        covariances = rows.mapped(exponentials, n_bands).X.reshape(len(rows), n_bands, -1)
        # w'Cw is the inner product of C and ww', so one matrix product per band serves all rows and filters.
        outer = packed(self.weights[..., None] * self.weights[..., None, :]).reshape(-1, *covariances.shape[1:])
        variances = covariances.swapaxes(0, 1) @ outer.transpose(1, 2, 0)
        return np.log(np.maximum(variances, 1e-300)).transpose(1, 2, 0).reshape(len(rows), -1)


class CSP(FilteredClassifier):
    """Common spatial patterns in each band, the logarithms of their variances, and shrinkage LDA.

    With more than two classes, each gets filters against the rest. It takes (rows, channels, samples) as one band,
    or the table that `unfool.features.Covariance` gives.

    Parameters
    ----------
    n_filters : int
        For each band, and with more than two classes for each class. There are never more than channels.
    shrinkage, priors
        As for `LDA`.
    n_bands : int
        How many the table holds. `evaluate` sets it.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    filters_ : ndarray of shape (filters, classes, bands, channels)
        The best first. Two classes share one set.
    """

    takes = "covariances"

    def __init__(self, n_filters: int = 4, shrinkage: float = 0.1, priors: str = "uniform", n_bands: int = 1) -> None:
        self.n_filters = n_filters
        self.shrinkage = shrinkage
        self.priors = priors
        self.n_bands = n_bands

    def fit_filters(self, train: FoldData, members: np.ndarray, n_filters: int) -> Iterator[LogVariances]:
        n_bands, weight = whole(vars(self), "n_bands"), train.cell_weights.sum()
        if n_bands * (n := isqrt(2 * train.n_features // n_bands)) * (n + 1) != 2 * train.n_features:
            raise InputError(
                f"{train.n_features} columns cannot be the covariances of {n_bands} bands. Give CSP rows as (channels, "
                "samples), or the features 'covariance' and their n_bands."
            )
        table, members = train.mapped(exponentials, n_bands), members[:, -1:] if len(train.classes) == 2 else members
        whitener = inverse_root(unpacked(table.products(np.ones(len(train.cells)) / weight).reshape(n_bands, -1)))
        for means, shares in zip(class_means(table, members), members @ train.cell_weights / weight, strict=True):
            filters = csp_filters(whitener, unpacked(means.reshape(len(means), n_bands, -1)), shares[:, None, None])
            yield LogVariances(np.moveaxis(filters, 2, 0)[:n_filters].copy())

    def _validated(self, X: Any, y: Any = "no_validation", reset: bool = True) -> Any:
        check_column_order(self, X, reset)
        rows = Measurements(X, rate=1)
        table = FeatureMatrix(Covariance("broad").measure(rows) if rows.is_signal else rows.X)
        if reset:
            self.fill_ = table.means()
        elif table.X.shape[1] != len(self.fill_):
            raise InputError("These rows have other channels or bands than CSP was trained on. Give the same ones.")
        return validate_data(self, table.filled(self.fill_).X, y, reset=reset, dtype=np.float64, order="C")


def csp_search(shape: Shape) -> Search:
    return Search(CSP(), {"n_filters": filter_counts([4, 2, 8, 1], shape.n_classes), "shrinkage": [0.1, 0.5]})
