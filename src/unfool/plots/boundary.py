"""Where a model divides two features, and which features a subset search keeps."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from unfool.audit.record import Record
from unfool.errors import InputError, listing
from unfool.plots.style import HONEST, INK, MUTED, axes, class_colours, legend, plain, plains

_MOST_FEATURES = 15


def decision_boundary(result: Record, ax: Axes | None = None) -> Axes:
    """The final model's regions over two features. Rows that were wrong when held out are ringed.

    Parameters
    ----------
    result : Result
        From `evaluate`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    """
    if (plane := result.boundary) is None:
        raise InputError("A decision boundary can be drawn only for two features. Evaluate with just two columns.")
    ax, x, y, labels = axes(ax, (5.2, 4.6)), plane.x, plane.y, result.design.labels[plane.rows]
    # The first class wins a tie, as in prediction.
    logs = np.log(np.maximum(plane.probabilities, 1e-300)) - 1e-12 * np.arange(len(result.design.classes))
    for code, colour in enumerate(class_colours(len(result.design.classes))):
        lead = logs[..., code] - np.delete(logs, code, axis=-1).max(axis=-1)
        if lead.max() > 0:
            ax.contourf(x, y, lead, [0, lead.max() + 1], colors=[colour], alpha=0.16)
        if lead.max() > 0 > lead.min():
            ax.contour(x, y, lead, [0], colors=MUTED, linewidths=0.8)
        rows, name = plane.points[labels == code], plain(result.design.classes[code], 16)
        ax.plot(*rows.T, "o", color=colour, markersize=4, markeredgewidth=0, label=name)
    wrong = plane.points[result.predicted[plane.rows] != labels]
    ax.plot(*wrong.T, "o", fillstyle="none", color=INK, markersize=6.5, markeredgewidth=0.7, label="wrong")
    xlabel, ylabel = plains(plane.columns, 40)
    ax.set(xlabel=xlabel, ylabel=ylabel, xlim=x[[0, -1]], ylim=y[[0, -1]])
    legend(ax, handlelength=0.8)
    return ax


def subset_frequency(result: Record, ax: Axes | None = None, model: str | None = None) -> Axes:
    """In how many folds a subset search kept each feature.

    Parameters
    ----------
    result : Result
        From `evaluate`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    model : str, optional
        A title such as "subset on raw"; by default the best search.
    """
    if (model := model or next(iter(result.subsets), "")) not in result.subsets:
        raise InputError(f"This plot needs a subset search. The result has {listing(result.subsets) or 'none'}.")
    counts = result.subsets[model].sum()
    counts = counts[counts > 0].sort_values(ascending=False, kind="stable")
    ax, top = axes(ax), counts.iloc[:_MOST_FEATURES]
    ax.barh(range(len(top)), top, color=HONEST, height=0.65)
    ax.set_yticks(range(len(top)), plains(top.index))
    more = f" ({len(counts) - len(top)} more features not shown)" if len(counts) > len(top) else ""
    ax.set(xlabel=f"Folds that kept it, of {result.n_folds}{more}", xlim=(0, result.n_folds))
    ax.set_ylim(max(len(top), 3) - 0.4, -0.6)
    ax.xaxis.set_major_locator(MaxNLocator(10, integer=True))
    return ax
