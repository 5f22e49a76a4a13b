"""Some rows of each class, as they were read."""

import numpy as np
from matplotlib.axes import Axes

from unfool.data.dataset import Dataset
from unfool.plots.style import axes
from unfool.plots.variables import key, levels, some, variable_axis, with_gaps

_MOST_LINES, _MOST_SAMPLES = 40, 500


def traces(data: Dataset, ax: Axes | None = None) -> Axes:
    """Some rows of each class: spectra as they are, or a table's columns in standard deviations."""
    ax = axes(ax)
    x, classes, step = variable_axis(ax, data.columns), levels(data.labels), 1 + len(data.columns) // _MOST_SAMPLES
    X = data.X
    if data.kind == "table":
        values = np.ma.masked_invalid(X)
        X = ((values - values.mean(axis=0)) / values.std(axis=0)).filled(np.nan)
        ax.set_ylabel("Standard deviations from the mean")
    for name, colour, rows in classes[:_MOST_LINES]:
        shown = X[rows[some(len(rows), max(1, _MOST_LINES // len(classes)))], ::step]
        ax.plot(*with_gaps(x[::step], shown.T), color=colour, linewidth=0.7, alpha=0.6)[0].set_label(name)
    key(ax, len(classes))
    return ax
