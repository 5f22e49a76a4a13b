"""What the label is, and all that follows from it: the score, chance, the interval, the loss and calibration."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax, stdtrit

from unfool.errors import InputError, listing
from unfool.evaluation import metrics
from unfool.evaluation.design import Design
from unfool.evaluation.temperature import UNCALIBRATED, Calibration, TemperatureScaling, Unchanged, fit_temperatures

METRICS = {"balanced": "balanced accuracy", "accuracy": "accuracy", "auc": "AUC", "r2": "R²"}
# Either row of a pair can spoil it, which makes 4 as in DeLong's method. Ranking within folds adds the rest.
_AUC_VARIANCE = 6


@dataclass(frozen=True, eq=False)
class Outcome:
    """The labels, and the metric that scores them. The engine learns of labels only through this.

    A model's `outputs` for a row are its class probabilities, or the one number that it predicts.
    """

    design: Design
    metric: str

    kind: ClassVar[str]
    known_metrics: ClassVar[tuple[str, ...]]  # the first is the one that folds add up, in `shares` and `totals`
    uncalibrated: ClassVar[Calibration]
    precision: ClassVar[type]  # that the choice among candidates needs

    def __post_init__(self) -> None:
        if self.metric not in self.known_metrics:
            what = {"class": "classes", "number": "a number"}[self.kind]
            raise InputError(
                f"There is no metric {self.metric!r} for {what}. Choose from {listing(self.known_metrics)}."
            )

    @staticmethod
    def of(design: Design, metric: str | None = None) -> "Outcome":
        kind = Classes if design.values is None else Numbers
        return kind(design, metric or kind.known_metrics[0])

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, design=self.design.take(rows))

    @property
    def summed(self) -> "Outcome":
        """With the metric that folds add up."""
        return replace(self, metric=self.known_metrics[0])

    @property
    def chance(self) -> float:
        """The most that a model can score that ignores the features."""
        raise NotImplementedError

    @property
    def block_weights(self) -> np.ndarray:
        """Each block's weight in the score. They add up to 1."""
        return metrics.balanced_weights(self.design)

    @property
    def weights(self) -> np.ndarray:
        """Each row's weight in the score."""
        return self.design.weights * self.block_weights[self.design.block]

    def decide(self, outputs: np.ndarray) -> np.ndarray:
        """The class codes or the numbers that (..., row, output) scores or outputs predict."""
        raise NotImplementedError

    def predict(self, path: Any, test: Any) -> np.ndarray:
        """A fitted path's (labelling, setting, row) decisions."""
        return self.decide(path.scores(test))

    def outputs(self, scores: np.ndarray) -> np.ndarray:
        """From a model's own scores, taken at face value."""
        return scores

    def merits(self, predicted: np.ndarray, outputs: np.ndarray, fold: np.ndarray) -> np.ndarray:
        """Per block, how all rows' predictions did. The score and its interval follow from these."""
        raise NotImplementedError

    def gains(self, outputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """How good each of these rows' outputs is, on a smooth scale."""
        raise NotImplementedError

    def score(self, merits: np.ndarray) -> float:
        raise NotImplementedError

    def interval(self, merits: np.ndarray, growth: float = 1) -> tuple[float, float]:
        """At 95%; with `growth`, as it would be with so many times the subjects."""
        raise NotImplementedError

    def difference(self, gaps: np.ndarray) -> tuple[float, tuple[float, float]]:
        """From two models' differences in merit on the same subjects: that in score, and its 95% interval."""
        raise NotImplementedError

    def priors(self, rows: np.ndarray) -> np.ndarray | None:
        """The class shares that decisions assume, learned from these rows; None for equal ones."""
        return None

    def worth(self, labellings: np.ndarray, tested: np.ndarray | None = None) -> np.ndarray:
        """What `shares` needs to know of each labelling on the whole. `tested` masks the rows that folds test."""
        raise NotImplementedError

    def shares(self, predicted: np.ndarray, rows: np.ndarray, labellings: np.ndarray, worth: np.ndarray) -> np.ndarray:
        """What (labelling, setting, row) predictions of some rows add to the score: (labelling, setting)."""
        raise NotImplementedError

    def totals(self, predicted: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Sums over some rows of (setting, row) predictions, from which any set of rows is scored: (setting, sum)."""
        raise NotImplementedError

    def total_weights(self, rows: np.ndarray, least: float = 0) -> np.ndarray:
        """What turns these rows' `totals` into their own score. Classes with under `least` blocks get no say."""
        raise NotImplementedError

    def calibrate(
        self, scores: np.ndarray, rows: np.ndarray, say: np.ndarray, fitted: bool = False
    ) -> tuple[list[Any], np.ndarray]:
        """Per setting of held-out (setting, row, output) scores: what makes them outputs, and its log loss.

        Each class has its `say` in the loss. If `fitted`, those are also the shares that the scores assume.
        """
        raise NotImplementedError

    def _lot_weights(self, tested: np.ndarray | None) -> np.ndarray:
        return np.bincount(self.design.lot, self.design.weights * (1 if tested is None else tested))


class Classes(Outcome):
    kind, known_metrics, uncalibrated, precision = "class", ("balanced", "accuracy", "auc"), UNCALIBRATED, np.float32

    @property
    def chance(self) -> float:
        if self.metric == "accuracy":
            return float(np.bincount(self.design.labels).max() / len(self.design.block))
        return 0.5 if self.metric == "auc" else metrics.chance(self.design)

    @property
    def block_weights(self) -> np.ndarray:
        design = self.design
        return design.block_sizes / len(design.block) if self.metric == "accuracy" else metrics.balanced_weights(design)

    def decide(self, outputs: np.ndarray) -> np.ndarray:
        return outputs.argmax(axis=-1)

    def predict(self, path: Any, test: Any) -> np.ndarray:
        return path.predict(test)

    def outputs(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores, axis=-1)

    def merits(self, predicted: np.ndarray, outputs: np.ndarray, fold: np.ndarray) -> np.ndarray:
        if self.metric == "auc":
            return metrics.block_placements(self.design, outputs, fold)
        return metrics.block_recalls(self.design, predicted)

    def gains(self, outputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return outputs[np.arange(len(rows)), self.design.labels[rows]]

    def score(self, merits: np.ndarray) -> float:
        if self.metric == "accuracy":
            return float(merits @ self.design.block_sizes / len(self.design.block))
        return metrics.score(self.design, merits)

    def interval(self, merits: np.ndarray, growth: float = 1) -> tuple[float, float]:
        return metrics.limits(self.score(merits), self.chance, self._spread(merits).with_more(growth))

    def difference(self, gaps: np.ndarray) -> tuple[float, tuple[float, float]]:
        spread, gap, design = self._spread(gaps), self.score(gaps), self.design
        m = spread.n_effective
        t = stdtrit(max(1, m - (np.count_nonzero(design.class_sizes) if design.one_label else 1)), 0.975)
        reach = float(t**2 * (2 * spread.variance + 0.5 * spread.pseudo / (m + 1) ** 2) + spread.between_levels) ** 0.5
        return gap, (max(-1.0, gap - reach), min(1.0, gap + reach))

    def priors(self, rows: np.ndarray) -> np.ndarray | None:
        if self.metric != "accuracy":
            return None
        counts = np.bincount(self.design.labels[np.unique(rows)], minlength=len(self.design.classes)) + 0.5
        return counts / counts.sum()

    def worth(self, labellings: np.ndarray, tested: np.ndarray | None = None) -> np.ndarray:
        """(labelling, level x class): a block's weight in the score. Units of unequal size change it as they swap."""
        n_classes, first = len(self.design.classes), self._first_of_level
        weights, size = None if tested is None else self._lot_weights(tested), first.max() + n_classes
        sizes = np.array([np.bincount(first + one, weights, size) for one in labellings]).reshape(
            len(labellings), -1, n_classes
        )
        n_levels = np.count_nonzero(sizes, axis=1, keepdims=True)
        shares = sizes * n_levels * np.count_nonzero(n_levels, axis=2, keepdims=True)
        return 1 / np.where(sizes > 0, shares, 1).reshape(len(labellings), -1)

    def shares(self, predicted: np.ndarray, rows: np.ndarray, labellings: np.ndarray, worth: np.ndarray) -> np.ndarray:
        truth = labellings[:, block := self.design.block[rows]]
        credit = np.take_along_axis(worth, self._first_of_level[block] + truth, axis=1) * self.design.weights[rows]
        return ((predicted == truth[:, None]) @ credit[..., None])[..., 0]

    def totals(self, predicted: np.ndarray, rows: np.ndarray) -> np.ndarray:
        labels, weights = self.design.labels[rows], self.design.score_weights[rows, None]
        return (predicted == labels) @ (np.eye(len(self.design.classes))[labels] * weights)

    def total_weights(self, rows: np.ndarray, least: float = 0) -> np.ndarray:
        design = self.design
        n_blocks, sizes = (
            np.bincount(design.labels[rows], weights[rows], len(design.classes))
            for weights in (design.weights, design.score_weights)
        )
        counted = (sizes > 0) & (n_blocks > least - 1e-6)
        return counted / np.where(counted, sizes, 1) / max(1, counted.sum())

    def calibrate(
        self, scores: np.ndarray, rows: np.ndarray, say: np.ndarray, fitted: bool = False
    ) -> tuple[list[Any], np.ndarray]:
        labels, weights = self.design.labels[rows], self.design.weights[rows]
        weights = weights * say[labels] / np.bincount(labels, weights)[labels]
        smoothing = 1 / (len(np.unique(self.design.block[rows])) + 2)
        inverses, losses = fit_temperatures(scores, labels, weights / weights.sum(), smoothing)
        # A class that had no say may yet have been learned.
        shares = tuple((np.maximum(say, 1) / np.maximum(say, 1).sum()).tolist()) if fitted else None
        return [TemperatureScaling(inverse, smoothing, shares) for inverse in inverses.tolist()], losses

    @property
    def _first_of_level(self) -> np.ndarray:
        """Per block, where its level's classes begin in `worth`."""
        design = self.design
        return (
            np.broadcast_to(0, len(design.block_label))
            if design.block_level is None
            else design.block_level * len(design.classes)
        )

    def _spread(self, merits: np.ndarray) -> metrics.Spread:
        spread = metrics.spread(self.design, merits, self.block_weights)
        return replace(spread, variance=spread.variance * _AUC_VARIANCE) if self.metric == "auc" else spread


class Numbers(Outcome):
    """Scored by R². A block's merit is its mean squared error."""

    kind, known_metrics, uncalibrated, precision = "number", ("r2",), Unchanged(), np.float64

    @property
    def chance(self) -> float:
        return 0.0

    @cached_property
    def variance(self) -> float:
        return float(self.block_weights @ self._squares) or np.nan

    def decide(self, outputs: np.ndarray) -> np.ndarray:
        return outputs[..., 0]

    def merits(self, predicted: np.ndarray, outputs: np.ndarray, fold: np.ndarray) -> np.ndarray:
        return self.design.block_means((predicted - self.design.truth) ** 2)

    def gains(self, outputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return -((outputs[:, 0] - self.design.truth[rows]) ** 2) / self.variance

    def score(self, merits: np.ndarray) -> float:
        return 1 - float(self.block_weights @ merits) / self.variance

    def interval(self, merits: np.ndarray, growth: float = 1) -> tuple[float, float]:
        unexplained = max(1 - self.score(merits), 1e-300)
        influence = (merits / unexplained - self._squares) / self.variance
        spread = metrics.spread(self.design, influence, self.block_weights).with_more(growth)
        return metrics.r2_limits(unexplained, spread, self._n_independent * growth, metrics.unlearned(self.design))

    def difference(self, gaps: np.ndarray) -> tuple[float, tuple[float, float]]:
        gap = self.score(gaps) - 1
        spread = metrics.spread(self.design, (gaps + gap * self._squares) / self.variance, self.block_weights)
        t = stdtrit(max(1, spread.n_effective - 1), 0.975)
        reach = float(2 * t**2 * spread.variance + spread.between_levels) ** 0.5
        return gap, (gap - reach, gap + reach)

    def worth(self, labellings: np.ndarray, tested: np.ndarray | None = None) -> np.ndarray:
        """(labelling, 2), as `total_weights`."""
        return _inverse_sums(labellings, self._lot_weights(tested))

    def shares(self, predicted: np.ndarray, rows: np.ndarray, labellings: np.ndarray, worth: np.ndarray) -> np.ndarray:
        sums = _error_sums(predicted - labellings[:, None, self.design.lot[rows]], self.design.weights[rows])
        return (sums @ worth[..., None])[..., 0]

    def totals(self, predicted: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return _error_sums(predicted - self.design.truth[rows], self.design.score_weights[rows])

    def total_weights(self, rows: np.ndarray, least: float = 0) -> np.ndarray:
        return _inverse_sums(self.design.truth[rows], self.design.score_weights[rows])

    def calibrate(
        self, scores: np.ndarray, rows: np.ndarray, say: np.ndarray, fitted: bool = False
    ) -> tuple[list[Any], np.ndarray]:
        """The log loss is that of normal errors."""
        squares = np.average((scores[..., 0] - self.design.truth[rows]) ** 2, 1, self.design.score_weights[rows])
        return [self.uncalibrated] * len(scores), np.log(squares + 1e-300) / 2

    @cached_property
    def _squares(self) -> np.ndarray:
        values = self.design.truth
        return self.design.block_means((values - self.weights @ values) ** 2) * (np.ptp(values) > 0)

    @cached_property
    def _n_independent(self) -> float:
        return metrics.n_independent(self.design, self.design.truth, self.weights)

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached, so that equal outcomes hash and travel alike."""
        return {"design": self.design, "metric": self.metric}


def _error_sums(errors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Along the last axis: minus the weighted squares, and the weight."""
    squares = np.square(errors, out=errors) @ weights
    return np.stack([-squares, np.full_like(squares, weights.sum())], axis=-1)


def _inverse_sums(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """What turns `_error_sums` into R². Where nothing varies, it still ranks the errors."""
    squares = (values - np.average(values, -1, weights, keepdims=True)) ** 2 @ weights
    varies = squares > 1e-24 * (values**2 @ weights)
    return 1 / np.stack([np.where(varies, squares, 1), np.full_like(squares, weights.sum())], axis=-1)


def with_priors(probabilities: np.ndarray, priors: np.ndarray | None) -> np.ndarray:
    """Probabilities for equally common classes, as they are for these class shares."""
    if priors is None:
        return probabilities
    weighted = probabilities * priors
    totals = weighted.sum(axis=-1, keepdims=True)
    return weighted / np.where(totals > 0, totals, 1)  # A row that was only learned from has none.
