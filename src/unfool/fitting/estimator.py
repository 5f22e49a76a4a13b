"""The contract between the engine and a model, and the scikit-learn estimator that follows from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from unfool.data.frames import check_column_order
from unfool.errors import InputError
from unfool.features.pipeline import FeatureMatrix
from unfool.fitting.fold_data import FoldData, RowGroups, Rows
from unfool.fitting.path import Path

Setting = Mapping[str, Any]


class PathModel(BaseEstimator):
    """A model that fits many labellings and settings in one go. `fit` is the case of one each."""

    takes: ClassVar[str] = "table"  # or "series", each row as (channels, samples); or "covariances", that table
    batched: ClassVar[bool] = True  # further labellings cost little, so it joins the permutation test
    weighted: ClassVar[bool] = True  # it honours row weights, so large cells do not dominate

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> Path:
        """Fit to each labelling, (labelling, cell) class codes or numbers, under each setting of the parameters."""
        raise NotImplementedError

    def values(self, name: str, settings: Sequence[Setting]) -> list[Any]:
        """A parameter's value under each setting."""
        return [setting.get(name, getattr(self, name)) for setting in settings]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        train, labellings = self._training(X, y, sample_weight)
        self.rule_ = self.fit_path(train, labellings, [{}]).rule()
        return self

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.rule_.scores(Rows(FeatureMatrix(self._validated(X, reset=False))))[0, 0]

    def _validated(self, X: Any, y: Any = "no_validation", reset: bool = True) -> Any:
        """X, or X and y. Models that take series override this."""
        check_column_order(self, X, reset)
        return validate_data(self, X, y, reset=reset, dtype=np.float64, order="C")

    def _training(self, X: Any, y: Any, sample_weight: Any) -> tuple[FoldData, np.ndarray]:
        raise NotImplementedError


class PathClassifier(ClassifierMixin, PathModel):
    def predict(self, X: Any) -> np.ndarray:
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> np.ndarray:
        return softmax(self._scores(X), axis=1)

    def decision_function(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def _training(self, X: Any, y: Any, sample_weight: Any) -> tuple[FoldData, np.ndarray]:
        X, y = self._validated(X, y)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        train = plain_fold_data(X, codes, self.classes_, sample_weight)
        return train, train.cells[None]


class PathRegressor(RegressorMixin, PathModel):
    """Its paths have one score for each row: the prediction."""

    def predict(self, X: Any) -> np.ndarray:
        return self._scores(X)[:, 0]

    def _training(self, X: Any, y: Any, sample_weight: Any) -> tuple[FoldData, np.ndarray]:
        X, y = self._validated(X, y)
        values, codes = np.unique(y.astype(float), return_inverse=True)
        train = plain_fold_data(X, codes, np.zeros(1), sample_weight)
        return train, values[train.cells][None]


def plain_fold_data(X: np.ndarray, cell: np.ndarray, classes: np.ndarray, sample_weight: Any) -> FoldData:
    """Rows outside the engine: each its own subject, and those of weight 0 left out."""
    weights = _check_sample_weight(sample_weight, np.empty(len(X)), dtype=np.float64, ensure_non_negative=True)
    if not weights.any():
        raise InputError("Every sample weight is zero. Give at least one row a positive weight.")
    groups = RowGroups(classes, weights, cell, np.arange(len(X)))
    return FoldData(FeatureMatrix(X), groups, None if weights.all() else np.flatnonzero(weights))


def class_priors(sizes: np.ndarray, priors: str) -> np.ndarray:
    """(labelling, class) priors from the classes' weights: `"uniform"` or `"proportional"`."""
    if priors not in ("uniform", "proportional"):
        raise InputError(f"priors must be 'uniform' or 'proportional', not {priors!r}.")
    shares = sizes if priors == "proportional" else (sizes > 0).astype(float)
    return shares / shares.sum(axis=-1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Search:
    """An estimator, and the settings to choose among inside the folds.

    Parameters
    ----------
    estimator : estimator
        An unfool or scikit-learn classifier or regressor.
    grid : dict or list of dict
        Parameters and their values, to try in every combination; or whole settings. The first wins a tie.

    Examples
    --------
    >>> unfool.models.Search(unfool.models.LDA(), {"shrinkage": [0.1, 0.5]}).settings
    [{'shrinkage': 0.1}, {'shrinkage': 0.5}]
    """

    estimator: Any
    grid: Mapping[str, Iterable[Any]] | Sequence[Setting] = ({},)

    @property
    def settings(self) -> list[Setting]:
        if isinstance(self.grid, Mapping):
            return [dict(zip(self.grid, values, strict=True)) for values in product(*self.grid.values())]
        return list(self.grid)


@dataclass(frozen=True)
class Shape:
    """What a named model may know when it lays out its settings. No label is among it."""

    n_rows: int
    n_features: int  # for series: channels
    n_classes: int
    n_subjects: int
    kind: str
    length: int = 0  # for series: the samples in the longest
    of_number: bool = False
