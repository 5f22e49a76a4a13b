"""The score at each site, session or period that was held out."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from unfool.audit.record import OtherQuestion, Record
from unfool.errors import InputError
from unfool.plots.style import FAINT, HONEST, INK, axes, chance_line, legend, lowest_score, plains

MOST_LINES = 30


def level_scores(result: Record | OtherQuestion, ax: Axes | None = None) -> Axes:
    """Each held-out level's score and interval, under that of all levels.

    Parameters
    ----------
    result : Result
        From `evaluate` with `new` or `later`, or one of its `other_questions`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    """
    if (table := result.by_level if isinstance(result, Record) else pd.DataFrame(result.levels)).empty:
        raise InputError("This plot needs up to 100 levels that were held out. Evaluate with --new or --later.")
    ax, table = axes(ax), table[:MOST_LINES]
    place = np.arange(1, len(table) + 1)
    ax.hlines(place, table["low"], table["high"], color=FAINT, linewidth=4)
    ax.plot(table["score"], place, "o", color=INK, markersize=5)
    ax.hlines(0, *result.interval, color=HONEST, alpha=0.35, linewidth=4)
    ax.plot(result.score, 0, "o", color=HONEST, markersize=7)
    chance_line(ax, result.chance, vertical=True)
    ax.set_yticks([0, *place], ["All", *plains(table["column"] + " " + table["level"], 44)])
    ax.get_yticklabels()[0].set(color=HONEST, fontweight="bold")
    lowest = lowest_score([result.interval[0], *table["low"]], result.chance == 0)
    ax.set(xlim=(lowest, 1.01), ylim=(len(table) + 0.6, -0.6), xlabel="Held-out score, with 95% interval")
    legend(ax)
    return ax
