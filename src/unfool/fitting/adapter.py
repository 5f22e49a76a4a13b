"""Any scikit-learn estimator, made to follow the engine's contract by cloning and looping."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from unfool.core.linear.discriminant import ABSENT
from unfool.fitting.epochs import as_epochs
from unfool.fitting.estimator import PathClassifier, PathModel, PathRegressor, Setting
from unfool.fitting.fold_data import FoldData, Rows
from unfool.fitting.path import Path


@dataclass(frozen=True, eq=False)
class RefitPath(Path):
    fitted: list[list[Any]]  # [labelling][setting]
    classes: np.ndarray

    def scores(self, test: Rows) -> np.ndarray:
        return np.array([[self._scores(estimator, test.X) for estimator in row] for row in self.fitted])

    def predict(self, test: Rows) -> np.ndarray:
        return np.array([[self._codes(estimator, test.X) for estimator in row] for row in self.fitted])

    def _codes(self, estimator: Any, X: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.classes, estimator.predict(_own(X)))

    def _scores(self, estimator: Any, X: np.ndarray) -> np.ndarray:
        scores = np.full((len(X), len(self.classes)), ABSENT)
        known = np.searchsorted(self.classes, getattr(estimator, "classes_", self.classes))
        margins = 0.0
        if hasattr(estimator, "predict_proba"):
            scores[:, known] = np.log(np.maximum(estimator.predict_proba(_own(X)), 1e-6))
        elif hasattr(estimator, "decision_function"):
            margins = estimator.decision_function(_own(X))
            scores[:, known] = np.outer(margins, [-0.5, 0.5]) if np.ndim(margins) == 1 else margins
        else:
            scores[:, known] = margins
        # The estimator's own `predict` has the last word, also on ties.
        top = scores.max(axis=1)
        scores[np.arange(len(X)), self._codes(estimator, X)] = top + 1e-6 * (1 + np.abs(top))
        return scores


@dataclass(frozen=True, eq=False)
class RefitValues(Path):
    fitted: list[list[Any]]  # [labelling][setting]

    def scores(self, test: Rows) -> np.ndarray:
        values = [[np.ravel(estimator.predict(_own(test.X))) for estimator in row] for row in self.fitted]
        return np.array(values, dtype=float)[..., None]


class _Outside(PathModel):
    """Fits a clone per labelling and setting, with row weights if it takes them."""

    batched = False

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @property
    def weighted(self) -> bool:  # type: ignore[override]
        return _weight_parameter(self.estimator) is not None

    def _fitted(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray, settings: Sequence[Setting], dummy: Any
    ) -> list[Any]:
        """The `dummy` stands in where the label has one value."""
        estimators = [
            clone(dummy) if np.all(y == y[0]) else clone(self.estimator).set_params(**one) for one in settings
        ]
        for estimator in estimators:
            parameter = _weight_parameter(estimator)
            estimator.fit(_own(X), y.copy(), **({parameter: weights.copy()} if parameter else {}))
        return estimators


class Refit(_Outside, PathClassifier):
    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> RefitPath:
        fitted = [
            self._fitted(
                train.X, train.classes[train.labels(one)], train.balanced_weights(one), settings, DummyClassifier()
            )
            for one in labellings
        ]
        return RefitPath(fitted, train.classes)


class RefitRegressor(_Outside, PathRegressor):
    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> RefitValues:
        weights = train.weights / train.weights.mean()
        return RefitValues(
            [self._fitted(train.X, y, weights, settings, DummyRegressor()) for y in train.labels(labellings)]
        )


def _own(X: np.ndarray) -> np.ndarray:
    """A copy, since an estimator may work in place and other models share these rows. Series become one array."""
    return (X if X.ndim == 2 else as_epochs(X)).copy()


def _weight_parameter(estimator: Any) -> str | None:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return (inner := _weight_parameter(last)) and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None
