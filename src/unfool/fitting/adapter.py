"""Any scikit-learn estimator, made to follow the engine's contract by cloning and looping."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor

from unfool.core.linear.discriminant import ABSENT
from unfool.errors import listing
from unfool.fitting.estimator import PathClassifier, PathModel, PathRegressor, Setting
from unfool.fitting.fold_data import FoldData, Rows
from unfool.fitting.outside.forms import Form, forms
from unfool.fitting.outside.groups import fit_with_groups, takes_weights
from unfool.fitting.path import Path
from unfool.stored import stored


@stored("adapter")
@dataclass(frozen=True, eq=False)
class OutsideRule(Path):
    """One fitted estimator."""

    estimator: Any
    form: Form
    classes: np.ndarray | None  # None for a number
    output: str  # scikit-learn's `transform_output` in training

    def scores(self, test: Rows) -> np.ndarray:
        if self.classes is None:
            return np.asarray(self._call("predict", test), dtype=float).reshape(1, 1, len(test), 1)
        scores = np.full((len(test), len(self.classes)), ABSENT)
        known = np.searchsorted(self.classes, getattr(self.estimator, "classes_", self.classes))
        if hasattr(self.estimator, "predict_proba"):
            scores[:, known] = np.log(np.maximum(self._call("predict_proba", test), 1e-6))
        elif hasattr(self.estimator, "decision_function"):
            margins = self._call("decision_function", test)
            scores[:, known] = np.outer(margins, [-0.5, 0.5]) if np.ndim(margins) == 1 else margins
        else:
            scores[:, known] = 0.0
        # The estimator's own `predict` has the last word, also on ties.
        top = scores.max(axis=1)
        scores[np.arange(len(test)), self.predict(test)[0, 0]] = top + 1e-6 * (1 + np.abs(top))
        return scores[None, None]

    def predict(self, test: Rows) -> np.ndarray:
        assert self.classes is not None
        return np.searchsorted(self.classes, self._call("predict", test))[None, None]

    def _call(self, method: str, test: Rows) -> np.ndarray:
        with config_context(transform_output=self.output, enable_metadata_routing=False):
            return np.asarray(getattr(self.estimator, method)(self.form(test)))


@dataclass(frozen=True, eq=False)
class RefitPath(Path):
    rules: list[list[OutsideRule]]  # [labelling][setting]

    def scores(self, test: Rows) -> np.ndarray:
        return np.array([[rule.scores(test)[0, 0] for rule in line] for line in self.rules])

    def predict(self, test: Rows) -> np.ndarray:
        return np.array([[rule.predict(test)[0, 0] for rule in line] for line in self.rules])

    def rule(self) -> OutsideRule:
        return self.rules[0][0]


class Outside(PathModel):
    """Fits a clone per labelling and setting, with the names, gaps, subjects and weights that it takes.

    scikit-learn's configuration belongs to one thread, so the user's `transform_output` is carried as `output`.
    """

    batched = False

    def __init__(self, estimator: Any, columns: Sequence[str] = (), output: str = "default") -> None:
        self.estimator = estimator
        self.columns = columns
        self.output = output

    @property
    def weighted(self) -> bool:  # type: ignore[override]
        return takes_weights(self.estimator)

    def _path(
        self,
        train: FoldData,
        targets: Sequence[tuple[np.ndarray, np.ndarray]],
        settings: Sequence[Setting],
        classes: np.ndarray | None,
    ) -> RefitPath:
        """`targets` has each labelling's labels and weights. A dummy stands in where the label has one value."""
        dummy = DummyRegressor() if classes is None else DummyClassifier()
        estimators = [clone(self.estimator).set_params(**one) for one in settings]
        offers = [(estimator, forms(estimator, self.columns, train)) for estimator in estimators]
        return RefitPath(
            [
                [
                    self._rule(dummy if np.all(y == y[0]) else one, some, train, y, weights, classes)
                    for one, some in offers
                ]
                for y, weights in targets
            ]
        )

    def _rule(
        self,
        estimator: Any,
        offered: list[Form],
        train: FoldData,
        y: np.ndarray,
        weights: np.ndarray,
        classes: np.ndarray | None,
    ) -> OutsideRule:
        """Fitted in the first form that works. If none does, the error is that of the likelier."""
        errors = []
        for form in offered:
            rule = OutsideRule(clone(estimator), form, classes, self.output)
            try:
                with config_context(transform_output=self.output):
                    fit_with_groups(rule.estimator, form(train), y.copy(), weights, train.subjects)
                if form.columns is not None or form.ragged:  # Code for arrays may get through `fit` all the same.
                    rule._call("predict", train.head(2))
            except Exception as error:
                errors.append(error)
            else:
                return rule
        if offered[0].ragged:
            Form(offered[0].gaps)(train)  # Raises, with the remedy for unequal lengths.
        if self.columns:
            errors[0].add_note(f"unfool offered it the columns {listing(self.columns, 20)}.")
        raise errors[0]


class Refit(Outside, PathClassifier):
    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> RefitPath:
        targets = [(train.classes[train.labels(one)], train.balanced_weights(one)) for one in labellings]
        return self._path(train, targets, settings, train.classes)


class RefitRegressor(Outside, PathRegressor):
    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> RefitPath:
        weights = train.weights / train.weights.mean()
        return self._path(train, [(y, weights) for y in train.labels(labellings)], settings, None)
