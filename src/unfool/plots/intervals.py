"""Scores with their intervals, one under the other."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from unfool.audit.record import OtherQuestion, Record
from unfool.plots.style import FAINT, HONEST, INK, chance_line, legend, lowest_score, plains


def score_intervals(
    ax: Axes, whole: Record | OtherQuestion, title: str, parts: pd.DataFrame, names: Iterable[str], colour: str
) -> None:
    """The `whole` score on top, and below it each part's `score`, from `low` to `high`."""
    place = np.arange(1, len(parts) + 1)
    ax.hlines(place, parts["low"], parts["high"], color=FAINT, linewidth=4)
    ax.plot(parts["score"], place, "o", color=colour, markersize=5)
    ax.hlines(0, *whole.interval, color=HONEST, alpha=0.35, linewidth=4)
    ax.plot(whole.score, 0, "o", color=HONEST, markersize=7)
    chance_line(ax, whole.chance, vertical=True)
    for row, score in enumerate([whole.score, *parts["score"]]):
        ax.text(
            1.02, row, f"{score:z.2f}" if score == score else "", va="center", fontsize=9, color=INK if row else HONEST
        )
    ax.set_yticks([0, *place], [title, *plains(names, 44)])
    ax.get_yticklabels()[0].set(color=HONEST, fontweight="bold")
    lowest = lowest_score([whole.interval[0], *parts["low"]], whole.chance == 0)
    ax.set(xlim=(lowest, 1.01), ylim=(len(parts) + 0.6, -0.6), xlabel="Held-out score, with 95% interval")
    legend(ax)
