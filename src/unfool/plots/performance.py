"""How well the held-out subjects were predicted."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from unfool.audit.record import Record
from unfool.errors import InputError
from unfool.evaluation.outcomes import METRICS, Numbers, Outcome
from unfool.evaluation.scored import Scored
from unfool.plots.intervals import score_intervals
from unfool.plots.style import HONEST, INK, MUTED, WRONG, axes, chance_line, legend, lowest_score, plains

_MOST_NAMED = 40
_MOST_DRAWN = 400


def subject_scores(result: Scored, ax: Axes | None = None) -> Axes:
    """Each subject's mean recall or RMSE, worst first, against the score and its interval.

    Parameters
    ----------
    result : Result or Scored
        From `evaluate` or `score_predictions`, or a separate test.
    ax : Axes, optional
        Where to draw; by default a new figure.
    """
    ax = axes(ax)
    if result.metric == "auc":  # The dots are shares of right predictions, and so must the line be.
        result = Scored(result.data, Outcome.of(result.design), result.held_out, result.folds, result.level)
    scores = result.by_subject["rmse" if result.is_number else "score"]
    scores = scores.sort_values(ascending=not result.is_number, kind="stable")
    place = np.unique(np.linspace(0, len(scores) - 1, _MOST_DRAWN).astype(int))
    if isinstance(outcome := result.answers.outcome, Numbers):
        ax.axhline(result.rmse, color=HONEST, linewidth=1.2, label="all subjects")
        chance_line(ax, spread := outcome.variance**0.5)
        ax.set(ylim=(0, 1.05 * max(scores.max(), spread)), ylabel="RMSE")
    else:
        ax.axhspan(*result.interval, color=HONEST, alpha=0.1, linewidth=0, label="95% interval")
        ax.axhline(result.score, color=HONEST, linewidth=1.2, label="score")
        chance_line(ax, result.chance)
        ax.set(ylim=(-0.04, 1.04), ylabel="Share predicted correctly")
    ax.plot(place, scores.iloc[place], "o", color=INK, markersize=5 if len(scores) <= _MOST_NAMED else 2.5)
    if len(scores) <= _MOST_NAMED:
        names = plains(scores.index, 14)
        room = 0.7 * ax.figure.bbox.width / ax.figure.dpi * 72 / len(names)  # points for each
        ax.set_xticks(place, names, rotation=90 * (6 * max(map(len, names)) > room), fontsize=8)
    ax.set_xlabel("Subjects, from worst to best")
    legend(ax)
    return ax


def class_outcomes(result: Scored, ax: Axes | None = None) -> Axes:
    """The right and wrong predictions of each class, as shares with the rows counted.

    Parameters
    ----------
    result : Result or Scored
        From `evaluate` or `score_predictions`, or a separate test.
    ax : Axes, optional
        Where to draw; by default a new figure.
    """
    ax = axes(ax)
    confusion = result.confusion[lambda table: table.sum(axis=1) > 0]
    total = confusion.sum(axis=1).to_numpy()
    right = np.array([confusion.at[label, label] for label in confusion.index])
    place = np.arange(len(total))
    for name, counts, left, colour in (
        ("right", right, 0, HONEST),
        ("wrong", total - right, right / total, WRONG),
    ):
        bars = ax.barh(place, counts / total, left=left, height=0.7, color=colour, label=name)
        shown = [f"{n:,}" if n > 0.012 * len(f"{n:,}") * 2 * of else "" for n, of in zip(counts, total, strict=True)]
        ax.bar_label(bars, shown, label_type="center", color="white", fontsize=8)
    ax.set_yticks(place, plains(confusion.index, 20))
    ax.set(xlim=(0, 1), ylim=(len(place) - 0.4, -0.6), xlabel="Share of the class's predictions")
    legend(ax)
    return ax


def confusion_matrix(result: Scored, ax: Axes | None = None) -> Axes:
    """Rows counted by true and predicted class, shaded by their share of the true class.

    Parameters
    ----------
    result : Result or Scored
        From `evaluate` or `score_predictions`, or a separate test.
    ax : Axes, optional
        Where to draw; by default a new figure.
    """
    ax = axes(ax, (4.8, 4.2))
    counts = result.confusion.to_numpy()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    shades = LinearSegmentedColormap.from_list("honest", ["#f6f8fa", HONEST])
    ax.imshow(shares, cmap=shades, vmin=0, vmax=1, aspect="auto", interpolation="none")
    size = 9 if len(counts) <= 8 else 7
    for row, column in np.argwhere(counts >= (len(counts) > 8)) if len(counts) <= 20 else ():
        colour = "white" if shares[row, column] > 0.55 else INK
        ax.text(column, row, f"{counts[row, column]:,}", ha="center", va="center", color=colour, fontsize=size)
    names = plains(result.design.classes, 16)
    slant: dict[str, Any] = (
        {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if len("".join(names)) > 28 else {}
    )
    ax.set_xticks(range(len(names)), names, fontsize=size, **slant)
    ax.set_yticks(range(len(names)), names, fontsize=size)
    ax.set(xlabel="Predicted", ylabel="True")
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    return ax


def model_comparison(result: Record, ax: Axes | None = None) -> Axes:
    """Each model's own nested score and interval, under that of the whole procedure.

    Parameters
    ----------
    result : Result
        From `evaluate`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    """
    ax = axes(ax)
    table = result.by_model.assign(title=[spec.title for spec in result.candidates.specs])
    table = table.sort_values("score", ascending=False, kind="stable")
    score_intervals(ax, result, "Chosen inside the folds", table, table["title"], MUTED)
    return ax


def permutation_null(result: Record, ax: Axes | None = None) -> Axes:
    """The best score under each shuffled labelling, against the best under the true one.

    Parameters
    ----------
    result : Result
        From `evaluate`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    """
    if result.permutation is None:
        raise InputError("This result has no permutation test. Evaluate with permutations above 0.")
    ax = axes(ax)
    test = result.permutation
    lowest, summed = lowest_score([test.observed, *test.null], result.is_number), result.at("row").outcome.summed
    counts, edges = np.histogram(test.null.clip(lowest, 1), np.linspace(lowest, 1, 61))
    ax.stairs(counts, edges, fill=True, color="#aab4bf", label="shuffled labels")
    ax.axvline(test.observed, color=HONEST, linewidth=2, label="true labels")
    chance_line(ax, summed.chance, vertical=True)
    ax.set(xlim=(lowest, 1.01), xlabel=f"Best {METRICS[summed.metric]} of any tested candidate", ylabel="Shuffles")
    legend(ax)
    return ax
