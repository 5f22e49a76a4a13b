"""The score at each site, session or period that was held out."""

import pandas as pd
from matplotlib.axes import Axes

from unfool.audit.record import OtherQuestion, Record
from unfool.errors import InputError
from unfool.plots.intervals import score_intervals
from unfool.plots.style import INK, axes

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
    score_intervals(ax, result, "All", table, table["column"] + " " + table["level"], INK)
    return ax
