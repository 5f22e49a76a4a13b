"""What the label is, and all that follows from it: the score, chance, the interval, the loss and calibration."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from unfool.evaluation import metrics
from unfool.evaluation.design import Design
from unfool.evaluation.temperature import TemperatureScaling, fit_temperatures


@dataclass(frozen=True, eq=False)
class Outcome:
    """Classes, scored by subject-weighted balanced accuracy. The engine learns of labels only through this."""

    design: Design

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, design=self.design.take(rows))

    @property
    def chance(self) -> float:
        """What a model scores that ignores the features."""
        return metrics.chance(self.design)

    @property
    def weights(self) -> np.ndarray:
        """Each row's weight in the score. They add up to 1."""
        return self.design.weights * self._worth()[self.design.labels]

    def merits(self, predicted: np.ndarray) -> np.ndarray:
        """Per block, how well all rows' predictions did. The score and its interval follow from these."""
        return metrics.block_recalls(self.design, predicted)

    def score(self, merits: np.ndarray) -> float:
        return metrics.score(self.design, merits)

    def interval(self, merits: np.ndarray) -> tuple[float, float]:
        return metrics.interval(self.design, merits)

    def shares(self, predicted: np.ndarray, rows: np.ndarray, labellings: np.ndarray) -> np.ndarray:
        """What (labelling, setting, row) predictions of some rows add to the score: (labelling, setting)."""
        truth = labellings[:, self.design.block[rows]]
        credit = self._worth()[truth] * self.design.weights[rows]
        return ((predicted == truth[:, None]) @ credit[..., None])[..., 0]

    def totals(self, predicted: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Sums over some rows of (setting, row) predictions, from which any set of rows is scored: (setting, class)."""
        labels = self.design.labels[rows]
        return (predicted == labels) @ (np.eye(len(self.design.classes))[labels] * self.design.weights[rows, None])

    def total_weights(self, rows: np.ndarray, least: float = 0) -> np.ndarray:
        """What turns these rows' `totals` into their own score. Classes with under `least` blocks get no say."""
        sizes = np.bincount(self.design.labels[rows], self.design.weights[rows], len(self.design.classes))
        counted = (sizes > 0) & (sizes > least - 1e-6)
        return counted / np.where(counted, sizes, 1) / max(1, counted.sum())

    def calibrate(
        self, scores: np.ndarray, rows: np.ndarray, counted: np.ndarray
    ) -> tuple[list[TemperatureScaling], np.ndarray]:
        """Per setting of held-out (setting, row, class) scores: what makes them probabilities, and its log loss."""
        labels, weights = self.design.labels[rows], self.design.weights[rows]
        weights = weights * counted[labels] / np.bincount(labels, weights)[labels]
        smoothing = 1 / (len(np.unique(self.design.block[rows])) + 2)
        inverses, losses = fit_temperatures(scores, labels, weights / weights.sum(), smoothing)
        return [TemperatureScaling(inverse, smoothing) for inverse in inverses.tolist()], losses

    def _worth(self) -> np.ndarray:
        """Per class, one block's weight in the score."""
        n_blocks = self.design.class_sizes
        return 1 / (np.maximum(n_blocks, 1) * np.count_nonzero(n_blocks))
