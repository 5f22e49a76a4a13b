"""Figures that reviewers ask for."""

from typing import Any

from matplotlib.axes import Axes

from unfool.audit import probabilities
from unfool.audit.record import Record
from unfool.evaluation.explanations import LearningCurve
from unfool.evaluation.scored import Scored
from unfool.plots.style import HONEST, INK, MUTED, axes, chance_line, legend, lowest_score, plain

_SQUARE = (4.0, 4.0)
_UNIT = (-0.02, 1.02)


def learning_curve(result: Record | LearningCurve, ax: Axes | None = None) -> Axes:
    """The score on held-out subjects against the number of subjects trained on.

    Parameters
    ----------
    result : Result
        From `evaluate`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    """
    curve = result.learning_curve if isinstance(result, Record) else result
    ax = axes(ax)
    ax.fill_between(curve.subjects, curve.low, curve.high, color=HONEST, alpha=0.12, linewidth=0, label="95% interval")
    ax.plot(curve.subjects, curve.score, "o-", color=HONEST, markersize=5, label="score")
    chance_line(ax, curve.chance)
    ax.locator_params(axis="x", integer=True)
    ax.set_xlim(left=0)
    ax.set(
        ylim=(lowest_score([0, *curve.low], curve.chance == 0) - 0.02, _UNIT[1]),
        xlabel=f"{curve.unit.capitalize()}s trained on",
        ylabel="Score",
    )
    legend(ax)
    return ax


def calibration(result: Scored, ax: Axes | None = None, positive: Any = None) -> Axes:
    """Stated probabilities against how often they came true, at the study's class shares.

    Parameters
    ----------
    result : Result or Scored
        From `evaluate` or `score_predictions`, or a separate test.
    ax : Axes, optional
        Where to draw; by default a new figure.
    positive : label, optional
        By default the class that sorts last, unless it has a name such as "control" or "healthy".
    """
    bins = probabilities.reliability(result, positive)
    ax = axes(ax, _SQUARE)
    ax.plot((0, 1), (0, 1), color=MUTED, linestyle="--", linewidth=1, label="ideal")
    ax.plot(bins.stated, bins.observed, "o-", color=HONEST, markersize=5, label="held out")
    about = "the predicted class" if bins.positive is None else plain(bins.positive, 20)
    ax.set(xlim=_UNIT, ylim=_UNIT, xlabel=f"Stated probability of {about}", ylabel="Share that came true")
    legend(ax)
    return ax


def roc_curve(result: Scored, ax: Axes | None = None, positive: Any = None) -> Axes:
    """Sensitivity against 1 - specificity at every threshold, with the model's own marked.

    Parameters
    ----------
    result : Result or Scored
        From `evaluate` or `score_predictions`, or a separate test.
    ax : Axes, optional
        Where to draw; by default a new figure.
    positive : label, optional
        By default the class that sorts last, unless it has a name such as "control" or "healthy".
    """
    # An older saved run has its figures, but not all the splits that they came from.
    recorded = getattr(result, "two_class", None) if positive is None else None
    points, two = probabilities.roc_points(result, positive), recorded or probabilities.two_class(result, positive)
    ax = axes(ax, _SQUARE)
    ax.plot((0, 1), (0, 1), color=MUTED, linestyle="--", linewidth=1)
    ax.plot(*points, color=HONEST, label=two.auc and f"AUC {two.auc.value:.2f}")
    ax.plot(1 - two.specificity.value, two.sensitivity.value, "o", color=INK, markersize=6, label="as predicted")
    ax.set(xlim=_UNIT, ylim=_UNIT, xlabel="1 - specificity", ylabel=f"Sensitivity for {plain(two.positive, 20)}")
    legend(ax)
    return ax
