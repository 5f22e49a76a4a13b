"""The honest score beside the ones that would have lied."""

from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from unfool.audit.record import Record
from unfool.errors import InputError
from unfool.evaluation import metrics
from unfool.plots.style import FAINT, HONEST, INK, MUTED, WRONG, axes, chance_line, legend, lowest_score, plains


def ladder(result: Record, ax: Axes | None = None) -> Axes:
    """The score under each tempting protocol, above the honest one with its interval.

    Parameters
    ----------
    result : Result
        From `evaluate`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    """
    ax = axes(ax)
    rungs = result.ladder
    place, honest = np.arange(len(rungs)), (rungs["rung"] == "honest").to_numpy()
    for shown, colour, name in ((~honest, WRONG, "tempting"), (honest, HONEST, "honest")):
        ax.barh(place[shown], rungs["score"][shown], height=0.62, color=colour, label=name)
    honest_score, chance = rungs["score"].iloc[-1], result.at("row").outcome.summed.chance
    _, low, high = result.row_score
    reach = [[max(0, honest_score - low)], [max(0, high - honest_score)]]
    ax.errorbar(honest_score, place[-1], xerr=reach, color=INK, capsize=4, linewidth=1.2, label="95% interval")
    ax.axvline(honest_score, color=HONEST, linewidth=1, zorder=0)
    chance_line(ax, chance, vertical=True)
    for row, score in enumerate(rungs["score"]):
        gap = "" if honest[row] else f"  ({round(score, 2) - round(honest_score, 2):+.2f})"
        ax.text(1.02, row, f"{score:z.2f}{gap}", va="center", fontsize=9, color=HONEST if honest[row] else INK)
    ax.set_yticks(place, [fill(title, max(34, len(title) // 2 + 6)) for title in plains(rungs["title"], 100)])
    ax.get_yticklabels()[-1].set(color=HONEST, fontweight="bold")
    ax.set(
        xlim=(lowest_score([low, *rungs["score"]], result.is_number), 1.003),
        ylim=(len(rungs) - 0.4, -0.6),
        xlabel="R²" if result.is_number else "Score",
    )
    legend(ax)
    return ax


def three_sets(result: Record, ax: Axes | None = None) -> Axes:
    """Per set of rows and model: the score on the training rows, under a random split, and by subject.

    Parameters
    ----------
    result : Result
        From `evaluate`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    """
    if (table := result.three_sets) is None:
        raise InputError("This result has no windows to average. Evaluate recordings with --window.")
    ax = axes(ax)
    sets = table.groupby("set", sort=False)
    place = np.arange(len(table)) + sets.ngroup().to_numpy()
    scores = table[["training", "random", "by_subject"]]
    ax.vlines(place, scores.min(axis=1), scores.max(axis=1), color=FAINT, linewidth=3)
    ax.plot(place, table["training"], "o", color=MUTED, markerfacecolor="white", markersize=8, label="training rows")
    ax.plot(place, table["random"], "s", color=WRONG, markersize=6, label="random split")
    ax.plot(place, table["by_subject"], "o", color=HONEST, markersize=5, label="by subject")
    chance_line(ax, metrics.chance(result.design))
    ax.set_xticks(place, table["model"])
    below: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "ha": "center", "va": "top"}
    for name, lines in sets:
        title = f"\n\n{name} ({lines['rows'].iloc[0]:,} rows)"
        ax.text(place[lines.index].mean(), -0.01, title, fontsize=9, color=INK, **below)
    ax.set(xlim=(-1, place[-1] + 1), ylim=(0, 1.04), ylabel="Score")
    legend(ax)
    return ax
