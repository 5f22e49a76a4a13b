"""What the held-out probabilities say: AUC, sensitivity and specificity, and whether they can be believed.

Within a class every subject counts the same. In calibration and predictive values, each class counts by its share.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from unfool.errors import InputError, listing
from unfool.evaluation import metrics
from unfool.evaluation.design import Design
from unfool.evaluation.outcomes import with_priors
from unfool.evaluation.prevalence import class_shares
from unfool.evaluation.scored import Scored

_NEGATIVE = re.compile(
    r"(absent|baseline|benign|controls?|hc|healthy|neg|negative|no[nt]?|normal|rest|resting|well)(\b|_)", re.IGNORECASE
)
_FEWEST_IN_BIN = 20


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
    prevalence: float  # of the positive class, as the probabilities and the predictive values assume
    ppv: Estimate  # the share of positive predictions that are right
    npv: Estimate
    threshold: float | None  # the positive class is predicted above this probability; None if that is not known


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


def two_class(result: Scored, positive: Any = None, prevalence: float | None = None) -> TwoClass:
    """AUC, sensitivity and specificity, and the predictive values, each with a 95% interval.

    Parameters
    ----------
    result : Result or Scored
        From `evaluate` or `score_predictions`, or a separate test.
    positive : label, optional
        By default the class that sorts last, unless it has a name such as "control" or "healthy".
    prevalence : float, optional
        The share of the positive class where the model is used. By default the study's.
    """
    if prevalence is not None and not 0 < prevalence < 1:
        raise InputError(f"The prevalence must be a share between 0 and 1, not {prevalence!r}.")
    shares = assumed_shares(result)
    result, (no, yes) = result.answers, _sides(result, positive)
    names, auc = result.design.classes.astype(str).tolist(), None
    if has_probabilities(result):
        ranked = Scored(result.data, replace(result.outcome, metric="auc"), result.held_out, result.folds, "row")
        auc = Estimate(ranked.score, ranked.interval)
    own, rates = float(shares[yes] / (shares[yes] + shares[no])), class_rates(result)[names[yes]]
    share = prevalence or own
    threshold = share if result.prevalence is not None else None
    if result.metric == "accuracy":
        threshold = float(expit(logit(share) - logit(own)))
    values = predictive_value(*rates, share), predictive_value(*rates[::-1], 1 - share)
    return TwoClass(names[yes], names[no], auc, *rates, share, *values, threshold)


def assumed_shares(result: Scored) -> np.ndarray:
    """(class,): those that the probabilities are for. Predictions made elsewhere are taken to be for their own."""
    design = result.answers.design
    if result.metric == "accuracy":
        return np.bincount(design.labels, minlength=len(design.classes)) / len(design.labels)
    return class_shares(design) if result.prevalence is None else result.prevalence


def predictive_values(result: Scored) -> dict[str, dict[str, float]]:
    """Each class's `prevalence`, and how often a prediction of it is right there (`ppv`); NaN if none is made."""
    result, shares = result.answers, assumed_shares(result)
    design, weights = result.design, _weights(result)
    found = {}
    for code in present_classes(result) if len(present_classes(result)) > 1 else ():
        called = weights * np.mean(result.decisions == code, axis=0)
        ppv = called[design.labels == code].sum() / called.sum() if called.any() else np.nan
        found[str(design.classes[code])] = {"prevalence": float(shares[code]), "ppv": float(ppv)}
    return found


def predictive_value(sensitivity: Estimate, specificity: Estimate, prevalence: float) -> Estimate:
    """How often a prediction of a class is right, by Bayes' rule; NaN if it is never made.

    The interval adds the squared reaches of the two rates' own, on the scale of the log likelihood ratio.

    >>> round(predictive_value(Estimate(0.9, (0.8, 1)), Estimate(0.9, (0.8, 1)), 0.1).value, 2)
    0.5
    """
    true, false = (
        np.array([sensitivity.value, *sensitivity.interval]),
        1 - np.array([specificity.value, *specificity.interval]),
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        true, false = np.log(true.clip(0)), np.log(false.clip(0))
        odds = logit(prevalence) + true[0] - false[0]
        reach = np.hypot(true[1:] - true[0], false[1:] - false[0])
        # A rate of 0 has no reach on this scale, and then both limits are taken at once.
        limits = np.where(np.isfinite(odds), odds + [-1, 1] * reach, logit(prevalence) + true[1:] - false[1:])
    low, high = expit(limits).tolist()
    return Estimate(float(expit(odds)), (low, high))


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
    """The false and the true positive rate at each threshold, from (0, 0) to (1, 1).

    Subjects, sites and repeats of the split weigh as in `class_rates`, so that the decision made lies on the curve.
    """
    result, yes = result.answers, _sides(result, positive)[1]
    stated = _probabilities(result)[None]
    with suppress(InputError):  # An older saved run has only its first split.
        stated = with_priors(result.held_out, result.prevalence)
    rank = np.unique(stated[..., yes].ravel(), return_inverse=True)[1]
    weights, is_yes = (np.tile(one, len(stated)) for one in (result.design.score_weights, result.design.labels == yes))
    masses = np.array([np.bincount(rank, weights * (is_yes == side)) for side in (False, True)])
    false_rate, true_rate = np.pad(masses[:, ::-1].cumsum(axis=1), ((0, 0), (1, 0))) / masses.sum(axis=1, keepdims=True)
    return false_rate, true_rate


def reliability(result: Scored, positive: Any = None, n_bins: int = 8) -> Reliability:
    """Stated probabilities against what came true, in bins that are narrow where predictions are many.

    Bins of equal weight would hide the few confident predictions of a rare class among the rest, and bins of equal
    width would put nearly all rows into one. These are equal in the sum of weight and width.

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
    weights = _weights(result)
    yes = _sides(result, positive)[1] if len(present_classes(result)) == 2 else None
    about = result.predicted if yes is None else yes
    stated, came_true = probabilities[rows, about], design.labels == about
    bins = _bins(stated, weights, n_bins)
    share = np.bincount(bins, weights)
    errors = np.sum(probabilities**2, axis=1) - 2 * probabilities[rows, design.labels] + 1
    return Reliability(
        positive=None if yes is None else str(design.classes[yes]),
        stated=np.bincount(bins, weights * stated) / share,
        observed=np.bincount(bins, weights * came_true) / share,
        share=share,
        confidence=float(weights @ probabilities[rows, result.predicted]),
        right=float(np.bincount(design.block, weights) @ result.recalls),
        brier=float(weights @ errors),
    )


def _bins(stated: np.ndarray, weights: np.ndarray, n_bins: int) -> np.ndarray:
    """Each row's, numbered from 0. One with too few rows for a share joins its neighbour."""
    values, level = np.unique(stated, return_inverse=True)
    mass = np.bincount(level, weights)
    bins = ((mass.cumsum() - mass / 2 + values) / 2 * n_bins).astype(int).clip(max=n_bins - 1)[level]
    fewest, starts = max(1, min(_FEWEST_IN_BIN, len(stated) // n_bins)), [0]
    for edge in range(1, n_bins):
        if min(np.sum((starts[-1] <= bins) & (bins < edge)), np.sum(bins >= edge)) >= fewest:
            starts.append(edge)
    return np.searchsorted(starts, bins, side="right") - 1


def _weights(answers: Scored) -> np.ndarray:
    """Per row. Each class has the share that the probabilities assume."""
    labels, weights = answers.design.labels, answers.outcome.weights
    weights = weights * assumed_shares(answers)[labels] / np.bincount(labels, weights)[labels]
    return weights / weights.sum()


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
