"""Where a model divides two features, and which features a subset search keeps."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from unfool.errors import InputError
from unfool.evaluation.results import Evaluation
from unfool.evaluation.subset_view import subset_choices, subset_entries
from unfool.features.base import FeatureSet
from unfool.plots.style import HONEST, INK, MUTED, axes, class_colours, legend, plain, plains

_GRID, _MOST_POINTS, _MOST_FEATURES = 120, 500, 15


def plane(result: Evaluation) -> FeatureSet | None:
    """The final model's feature set, if it has just one, of two features."""
    features, *others = {member.features for member in result.model.members}
    return features if not others and result.candidates.matrices[features].X.shape[1:] == (2,) else None


def decision_boundary(result: Evaluation, ax: Axes | None = None) -> Axes:
    """The final model's regions over two features. Rows that were wrong when held out are ringed."""
    if (features := plane(result)) is None:
        raise InputError("A decision boundary can be drawn only for two features. Evaluate with just two columns.")
    ax, X = axes(ax, (5.2, 4.6)), result.candidates.matrices[features].X
    x, y = (_span(values) for values in X.T)
    grid = np.column_stack([values.ravel() for values in np.meshgrid(x, y)])
    probabilities = np.sum([member.weight * member.probabilities(grid) for member in result.model.members], axis=0)
    # The first class wins a tie, as in prediction.
    logs = np.log(np.maximum(probabilities, 1e-300)) - 1e-12 * np.arange(probabilities.shape[1])
    shown = np.random.default_rng(0).random(len(X)) < _MOST_POINTS / len(X)
    for code, colour in enumerate(class_colours(len(result.design.classes))):
        lead = (logs[:, code] - np.delete(logs, code, axis=1).max(axis=1)).reshape(_GRID, _GRID)
        if lead.max() > 0:
            ax.contourf(x, y, lead, [0, lead.max() + 1], colors=[colour], alpha=0.16)
        if lead.max() > 0 > lead.min():
            ax.contour(x, y, lead, [0], colors=MUTED, linewidths=0.8)
        rows, name = X[shown & (result.design.labels == code)], plain(result.design.classes[code], 16)
        ax.plot(*rows.T, "o", color=colour, markersize=4, markeredgewidth=0, label=name)
    wrong = X[shown & (result.predicted != result.design.labels)]
    ax.plot(*wrong.T, "o", fillstyle="none", color=INK, markersize=6.5, markeredgewidth=0.7, label="wrong")
    xlabel, ylabel = plains(features.names(result.data), 40)
    ax.set(xlabel=xlabel, ylabel=ylabel, xlim=x[[0, -1]], ylim=y[[0, -1]])
    legend(ax, handlelength=0.8)
    return ax


def subset_frequency(result: Evaluation, ax: Axes | None = None, entry: int | None = None) -> Axes:
    """In how many folds each feature was kept, by the best subset search or that of a given `entry`."""
    if not (specs := subset_entries(result)):
        raise InputError("This plot needs a subset search. Evaluate with the model 'subset'.")
    counts = subset_choices(result, specs[0] if entry is None else entry).sum()
    counts = counts[counts > 0].sort_values(ascending=False, kind="stable")
    ax, top = axes(ax), counts.iloc[:_MOST_FEATURES]
    ax.barh(range(len(top)), top, color=HONEST, height=0.65)
    ax.set_yticks(range(len(top)), plains(top.index))
    more = f" ({len(counts) - len(top)} more features not shown)" if len(counts) > len(top) else ""
    ax.set(xlabel=f"Folds that kept it, of {result.n_folds}{more}", xlim=(0, result.n_folds))
    ax.set_ylim(max(len(top), 3) - 0.4, -0.6)
    ax.xaxis.set_major_locator(MaxNLocator(10, integer=True))
    return ax


def _span(values: np.ndarray) -> np.ndarray:
    values = values[~np.isnan(values)]
    low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
    margin = 0.05 * (high - low or abs(high) or 1)
    return np.linspace(low - margin, high + margin, _GRID)
