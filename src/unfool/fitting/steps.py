"""A fitted transform ahead of a model."""

from dataclasses import dataclass

import numpy as np

from unfool.features.pipeline import FeatureMatrix, Transform
from unfool.fitting.fold_data import Rows
from unfool.fitting.path import Path
from unfool.stored import stored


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
