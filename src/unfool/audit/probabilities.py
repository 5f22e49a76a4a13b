"""What the held-out probabilities say: AUC, sensitivity and specificity, and whether they can be believed.

Rows are weighted as in the score: every class counts the same, and within a class every subject.
"""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unfool.errors import InputError, listing
from unfool.evaluation import metrics
from unfool.evaluation.design import Design
from unfool.evaluation.scored import Scored

_NEGATIVE = re.compile(
    r"(absent|baseline|benign|controls?|hc|healthy|neg|negative|no[nt]?|normal|rest|resting|well)(\b|_)", re.IGNORECASE
)


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float]

    def __str__(self) -> str:
        return f"{self.value:z.2f} (95% interval {self.interval[0]:z.2f} to {self.interval[1]:z.2f})"


@dataclass(frozen=True)
class TwoClass:
    positive: str
    negative: str
    auc: Estimate | None  # None for predictions without probabilities
    sensitivity: Estimate
    specificity: Estimate


@dataclass(frozen=True, eq=False)
class Reliability:
    """Rows in bins of stated probability: of the `positive` class, or of the predicted one if that is None."""

    positive: str | None
    stated: np.ndarray  # (bin,)
    observed: np.ndarray  # (bin,): how often it came true
    share: np.ndarray  # (bin,) of the weight
    confidence: float  # the mean probability of the predicted class; it should be near `right`
    right: float  # the share of the predictions that were
    brier: float  # the squared error, summed over the classes


def present_classes(result: Scored) -> np.ndarray:
    return np.flatnonzero(result.answers.design.class_sizes * (not result.is_number))


def has_probabilities(result: Scored) -> bool:
    return not result.is_number and not np.isnan(result.probabilities).any()


def two_class(result: Scored, positive: Any = None) -> TwoClass:
    """AUC, sensitivity and specificity, each with a 95% interval.

    Parameters
    ----------
    result : Result or Scored
        From `evaluate` or `score_predictions`, or a separate test.
    positive : label, optional
        By default the class that sorts last, unless it has a name such as "control" or "healthy".
    """
    result, (no, yes) = result.answers, _sides(result, positive)
    names, auc = result.design.classes.astype(str).tolist(), None
    if has_probabilities(result):
        ranked = Scored(result.data, replace(result.outcome, metric="auc"), result.held_out, result.folds, "row")
        auc = Estimate(ranked.score, ranked.interval)
    return TwoClass(names[yes], names[no], auc, *class_rates(result)[names[yes]])


def class_rates(result: Scored) -> dict[str, tuple[Estimate, Estimate]]:
    """Each class's sensitivity, and its specificity against the others."""
    result, rates = result.answers, {}
    design, weights = result.design, metrics.balanced_weights(result.design)
    for code in present_classes(result) if len(present_classes(result)) > 1 else ():
        called = np.bincount(design.block, np.mean(result.decisions == code, axis=0)) / design.block_sizes
        own = design.block_label == code
        rates[str(design.classes[code])] = (
            _rate(design, called, weights * own),
            _rate(design, 1 - called, weights * ~own),
        )
    return rates


def roc_points(result: Scored, positive: Any = None) -> tuple[np.ndarray, np.ndarray]:
    """The false and the true positive rate at each threshold, from (0, 0) to (1, 1)."""
    result, yes = result.answers, _sides(result, positive)[1]
    rank, labels = np.unique(_probabilities(result)[:, yes], return_inverse=True)[1], result.design.labels
    masses = np.array([np.bincount(rank, result.design.weights * ((labels == yes) == side)) for side in (False, True)])
    false_rate, true_rate = np.pad(masses[:, ::-1].cumsum(axis=1), ((0, 0), (1, 0))) / masses.sum(axis=1, keepdims=True)
    return false_rate, true_rate


def reliability(result: Scored, positive: Any = None, n_bins: int = 8) -> Reliability:
    """Stated probabilities against what came true, in bins of about equal weight.

    Parameters
    ----------
    result : Result or Scored
        From `evaluate` or `score_predictions`, or a separate test.
    positive : label, optional
        By default the class that sorts last, unless it has a name such as "control" or "healthy".
    n_bins : int
        The most bins.
    """
    result = result.answers
    design, probabilities, rows = result.design, _probabilities(result), np.arange(result.n_rows)
    weights = result.outcome.weights
    yes = _sides(result, positive)[1] if len(present_classes(result)) == 2 else None
    about = result.predicted if yes is None else yes
    stated, came_true = probabilities[rows, about], design.labels == about
    level = np.unique(stated, return_inverse=True)[1]
    mass = np.bincount(level, weights)
    bins = np.unique(((mass.cumsum() - mass / 2) * n_bins).astype(int), return_inverse=True)[1][level]
    share = np.bincount(bins, weights)
    errors = np.sum(probabilities**2, axis=1) - 2 * probabilities[rows, design.labels] + 1
    return Reliability(
        positive=None if yes is None else str(design.classes[yes]),
        stated=np.bincount(bins, weights * stated) / share,
        observed=np.bincount(bins, weights * came_true) / share,
        share=share,
        confidence=float(weights @ probabilities[rows, result.predicted]),
        right=float(result.answers.outcome.block_weights @ result.recalls),
        brier=float(weights @ errors),
    )


def _probabilities(result: Scored) -> np.ndarray:
    result.require("class", "Probabilities")
    if not has_probabilities(result):
        raise InputError("These predictions have no probabilities. Add a column p_LABEL for each label.")
    return result.probabilities


def _sides(result: Scored, positive: Any) -> tuple[int, int]:
    """The codes of the negative and the positive class."""
    result.require("class", "AUC, sensitivity and specificity")
    codes = present_classes(result).tolist()
    names = [str(result.design.classes[code]) for code in codes]
    if len(codes) != 2:
        raise InputError(f"AUC, sensitivity and specificity need two classes, and there are {len(codes)}.")
    if positive is not None and str(positive) not in names:
        raise InputError(f"There is no class {str(positive)!r}. Choose the positive one from {listing(names)}.")
    swap = _NEGATIVE.match(names[1]) if positive is None else str(positive) == names[0]
    return (codes[1], codes[0]) if swap else (codes[0], codes[1])


def _rate(design: Design, values: np.ndarray, weights: np.ndarray) -> Estimate:
    weights = weights / weights.sum()
    rate, spread = float(np.clip(weights @ values, 0, 1)), replace(metrics.spread(design, values, weights), pseudo=1)
    # A model can favour one class, so no rate is safely above chance: take each to be at it.
    return Estimate(rate, metrics.limits(rate, rate, spread))
