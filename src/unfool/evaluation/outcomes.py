"""What the label is, and all that follows from it: the score, chance, the interval, the loss and calibration."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import stdtrit

from unfool.errors import InputError, listing
from unfool.evaluation import metrics
from unfool.evaluation.design import Design
from unfool.evaluation.temperature import TemperatureScaling, fit_temperatures

METRICS = {"balanced": "balanced accuracy", "accuracy": "accuracy", "auc": "AUC"}
# Either row of a pair can spoil it, which makes 4 as in DeLong's method. Ranking within folds adds the rest.
_AUC_VARIANCE = 6


@dataclass(frozen=True, eq=False)
class Outcome:
    """Classes, and the metric that scores them. The engine learns of labels only through this.

    The sums that folds add up, `shares` and `totals`, are always those of balanced accuracy.
    """

    design: Design
    metric: str = "balanced"

    def __post_init__(self) -> None:
        if self.metric not in METRICS:
            raise InputError(f"There is no metric {self.metric!r}. Choose from {listing(METRICS)}.")

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, design=self.design.take(rows))

    @property
    def chance(self) -> float:
        """The most that a model can score that ignores the features."""
        if self.metric == "accuracy":
            return float(np.bincount(self.design.labels).max() / len(self.design.block))
        return 0.5 if self.metric == "auc" else metrics.chance(self.design)

    @property
    def block_weights(self) -> np.ndarray:
        """Each block's weight in the score. They add up to 1."""
        design = self.design
        return design.block_sizes / len(design.block) if self.metric == "accuracy" else metrics.balanced_weights(design)

    @property
    def weights(self) -> np.ndarray:
        """Each row's weight in the score."""
        return self.design.weights * self.block_weights[self.design.block]

    def merits(self, predicted: np.ndarray, probabilities: np.ndarray, fold: np.ndarray) -> np.ndarray:
        """Per block, how well all rows' predictions did. The score and its interval follow from these."""
        if self.metric == "auc":
            return metrics.block_placements(self.design, probabilities, fold)
        return metrics.block_recalls(self.design, predicted)

    def score(self, merits: np.ndarray) -> float:
        if self.metric == "accuracy":
            return float(merits @ self.design.block_sizes / len(self.design.block))
        return metrics.score(self.design, merits)

    def spread(self, merits: np.ndarray) -> metrics.Spread:
        spread = metrics.spread(self.design, merits, self.block_weights)
        return replace(spread, variance=spread.variance * _AUC_VARIANCE) if self.metric == "auc" else spread

    def interval(self, merits: np.ndarray) -> tuple[float, float]:
        return metrics.limits(self.score(merits), self.chance, self.spread(merits))

    def difference(self, gaps: np.ndarray) -> tuple[float, tuple[float, float]]:
        """From two models' differences in merit on the same subjects: that in score, and its 95% interval."""
        spread, gap, design = self.spread(gaps), self.score(gaps), self.design
        m, one_label = spread.n_effective, len(design.block_label) == len(design.subjects)
        freedom = max(1, m - (np.count_nonzero(design.class_sizes) if one_label else 1))
        reach = float(stdtrit(freedom, 0.975) * np.sqrt(2 * spread.variance + 0.5 * spread.pseudo / (m + 1) ** 2))
        return gap, (max(-1.0, gap - reach), min(1.0, gap + reach))

    def priors(self, rows: np.ndarray) -> np.ndarray | None:
        """The class shares that decisions assume, learned from these rows; None for equal ones."""
        if self.metric != "accuracy":
            return None
        counts = np.bincount(self.design.labels[rows], minlength=len(self.design.classes)) + 0.5
        return counts / counts.sum()

    def worth(self, labellings: np.ndarray) -> np.ndarray:
        """(labelling, class): one block's weight in the score. Units of unequal size change it when they swap."""
        sizes = np.array([np.bincount(one, minlength=len(self.design.classes)) for one in labellings])
        return 1 / (np.maximum(sizes, 1) * np.count_nonzero(sizes, axis=1, keepdims=True))

    def shares(self, predicted: np.ndarray, rows: np.ndarray, labellings: np.ndarray, worth: np.ndarray) -> np.ndarray:
        """What (labelling, setting, row) predictions of some rows add to the score: (labelling, setting)."""
        truth = labellings[:, self.design.block[rows]]
        credit = np.take_along_axis(worth, truth, axis=1) * self.design.weights[rows]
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


def with_priors(probabilities: np.ndarray, priors: np.ndarray | None) -> np.ndarray:
    """Probabilities for equally common classes, as they are for these class shares."""
    if priors is None:
        return probabilities
    weighted = probabilities * priors
    return weighted / weighted.sum(axis=-1, keepdims=True)
