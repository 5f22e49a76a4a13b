"""Label-free steps that are fitted inside the fold, ahead of a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from unfool.fitting.estimator import PathClassifier, Setting
from unfool.fitting.fold_data import FeatureMatrix, FoldData, Rows
from unfool.fitting.path import Path
from unfool.stored import stored


class Transform(Protocol):
    """A fitted step: a `@stored` dataclass that maps each row by itself."""

    def __call__(self, X: np.ndarray) -> np.ndarray: ...


class Step(Protocol):
    """A hashable recipe. Models in one fold with equal steps share one fit."""

    def fit(self, X: np.ndarray) -> Transform: ...


@stored("piped")
@dataclass(frozen=True, eq=False)
class PipedPath(Path):
    transform: Transform
    path: Path

    def scores(self, test: Rows) -> np.ndarray:
        return self.path.scores(self._transformed(test))

    def predict(self, test: Rows) -> np.ndarray:
        return self.path.predict(self._transformed(test))

    def rule(self) -> "PipedPath":
        return PipedPath(self.transform, self.path.rule())

    def _transformed(self, test: Rows) -> Rows:
        return test.once(self.transform, lambda: Rows(FeatureMatrix(self.transform(test.X))))


class Piped(PathClassifier):
    """A step, then a model. Settings are the model's."""

    def __init__(self, step: Step, model: PathClassifier) -> None:
        self.step = step
        self.model = model

    @property
    def takes(self) -> str:  # type: ignore[override]
        return getattr(self.step, "takes", self.model.takes)

    @property
    def batched(self) -> bool:  # type: ignore[override]
        return self.model.batched

    @property
    def weighted(self) -> bool:  # type: ignore[override]
        return self.model.weighted

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> PipedPath:
        def fit() -> tuple[Any, FoldData]:
            transform = self.step.fit(train.X)
            return transform, train.with_values(transform(train.X))

        transform, transformed = train.once(self.step, fit)
        return PipedPath(transform, self.model.fit_path(transformed, labellings, settings))


def bare(model: PathClassifier) -> PathClassifier:
    """The model without the step ahead of it."""
    return model.model if isinstance(model, Piped) else model
