"""How held-out predictions of a number agree with what was measured."""

import numpy as np
from matplotlib.axes import Axes

from unfool.evaluation.scored import Scored
from unfool.plots.style import HONEST, INK, MUTED, WRONG, axes, legend
from unfool.plots.variables import some

_SQUARE, _MOST_POINTS = (4.4, 4.2), 800


def predicted_against_measured(result: Scored, ax: Axes | None = None) -> Axes:
    """Each held-out prediction against its label, and each subject's mean if they have several labels.

    Parameters
    ----------
    result : Result or Scored
        From `evaluate` or `score_predictions`, or a separate test.
    ax : Axes, optional
        Where to draw; by default a new figure.
    """
    ax, (measured, predicted) = axes(ax, _SQUARE), _pairs(result)
    ends = np.quantile([measured, predicted], [0, 1])
    ax.plot(ends, ends, color=MUTED, linestyle="--", linewidth=1, label="ideal")
    _points(ax, measured, predicted, "rows")
    if not result.answers.design.one_label:
        means = result.by_subject[some(len(result.by_subject))]
        ax.plot(means["label"], means["prediction"], "D", color=INK, markersize=3.5, label="subjects")
    ax.set(xlabel="Measured", ylabel="Predicted")
    legend(ax, handlelength=1, columnspacing=0.8)
    return ax


def residuals(result: Scored, ax: Axes | None = None) -> Axes:
    """The label minus its prediction, against the prediction. A bend or a funnel shows what the model misses.

    Parameters
    ----------
    result : Result or Scored
        From `evaluate` or `score_predictions`, or a separate test.
    ax : Axes, optional
        Where to draw; by default a new figure.
    """
    ax, (measured, predicted) = axes(ax, _SQUARE), _pairs(result)
    ax.axhline(0, color=MUTED, linestyle="--", linewidth=1, label="ideal")
    _points(ax, predicted, measured - predicted)
    ax.set(xlabel="Predicted", ylabel="Measured - predicted")
    legend(ax, handlelength=1)
    return ax


def bland_altman(result: Scored, ax: Axes | None = None) -> Axes:
    """The difference of prediction and label against their mean, with the bias and the 95% limits of agreement.

    Parameters
    ----------
    result : Result or Scored
        From `evaluate` or `score_predictions`, or a separate test.
    ax : Axes, optional
        Where to draw; by default a new figure.
    """
    ax, (measured, predicted) = axes(ax, _SQUARE), _pairs(result)
    _points(ax, (measured + predicted) / 2, predicted - measured)
    ax.axhline(result.bias, color=INK, linewidth=1, label="bias")
    for limit, name in zip(result.agreement.limits, ("95% limits", None), strict=True):
        ax.axhline(limit, color=WRONG, linestyle="--", linewidth=1, label=name)
    ax.set(xlabel="Mean of predicted and measured", ylabel="Predicted - measured")
    legend(ax, handlelength=1, columnspacing=0.8)
    return ax


def _pairs(result: Scored) -> tuple[np.ndarray, np.ndarray]:
    result.require("number", "These plots")
    shown = some(result.answers.n_rows, _MOST_POINTS)
    return result.answers.design.truth[shown], result.answers.predicted[shown]


def _points(ax: Axes, x: np.ndarray, y: np.ndarray, name: str | None = None) -> None:
    ax.plot(x, y, "o", color=HONEST, markersize=3.5, alpha=0.5, markeredgewidth=0, label=name)
    ax.locator_params(nbins=5)
