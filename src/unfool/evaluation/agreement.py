"""How far predicted numbers lie from the measured ones, in the label's own units."""

from dataclasses import dataclass

import numpy as np

from unfool.evaluation import metrics
from unfool.evaluation.outcomes import Outcome

COVERAGE = 0.9


@dataclass(frozen=True)
class Agreement:
    """Rows are weighted as in the score. An error is the prediction minus the label."""

    rmse: float
    mae: float
    bias: float
    limits: tuple[float, float]  # of agreement (Bland and Altman): the bias, and 1.96 standard deviations either way
    between_share: float  # of the label's variance, that lies between subjects
    r2_between: float  # of the subjects' means; NaN where next to nothing varies there
    r2_within: float  # of the rows' departures from their subject's mean; likewise

    @classmethod
    def of(cls, outcome: Outcome, predicted: np.ndarray) -> "Agreement":
        """From (repeat, row) predictions."""
        values, weights, subject = outcome.design.truth, outcome.weights, outcome.design.subject
        errors = predicted - values

        def squares(deviations: np.ndarray) -> np.ndarray:
            means = (np.bincount(subject, weights * deviations) / np.bincount(subject, weights))[subject]
            return np.array([means, deviations - means]) ** 2 @ weights

        varied, missed = squares(values - weights @ values), np.mean([*map(squares, errors)], axis=0)
        between, within = (1 - missed / np.where(varied > 1e-3 * varied.sum(), varied, np.nan)).tolist()
        bias, mae = (float(np.mean(part @ weights)) for part in (errors, np.abs(errors)))
        reach, share = 1.96 * float(max(0, missed.sum() - bias**2)) ** 0.5, varied[0] / (varied.sum() or np.nan)
        return cls(float(missed.sum() ** 0.5), mae, bias, (bias - reach, bias + reach), float(share), between, within)


def margin(outcome: Outcome, predicted: np.ndarray) -> float:
    """How far from a prediction nine labels in ten lie, going by (repeat, row) held-out predictions.

    As in conformal prediction, the share is raised for the one new case among so many independent ones.
    """
    errors = predicted - outcome.design.truth
    n = metrics.n_independent(outcome.design, errors[0], outcome.weights)
    weights = np.broadcast_to(outcome.weights, errors.shape)
    return float(np.quantile(np.abs(errors), min(1, COVERAGE * (1 + 0.5 / n)), weights=weights, method="inverted_cdf"))
