"""The preliminary look at the data."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy.cluster import hierarchy

from unfool.data.beats import end_times
from unfool.data.dataset import Dataset
from unfool.evaluation.overview import Overview, row_names
from unfool.plots.style import INK, MUTED, WRONG, axes, plain
from unfool.plots.variables import key, levels, profiles, some

_MOST_SAMPLES, _MOST_NAMES = 500, 8


def recordings(data: Dataset, ax: Axes | None = None, channel: int = 0) -> Axes:
    """The start of one recording of each class, in one channel."""
    ax, classes = axes(ax), levels(data.labels)[:8]
    for name, colour, rows in classes:
        series = np.atleast_2d(data.X[rows[0]])[channel, :_MOST_SAMPLES]
        if data.kind == "rr":
            times, series = end_times(series) / 1000, np.where(series < 0, np.nan, series)
        else:
            times = np.arange(len(series)) / (data.rate or 1)
        ax.plot(times, series, color=colour, linewidth=0.8, label=name)
    ax.set_xlabel("Seconds" if data.rate or data.kind == "rr" else "Sample")
    ax.set_ylabel("Interval (ms)" if data.kind == "rr" else plain(data.columns[channel]))
    key(ax, len(classes))
    return ax


def pca_scores(look: Overview, ax: Axes | None = None, by: str = "labels") -> Axes:
    """Rows on the first two components, coloured by `"labels"` or `"subjects"`."""
    ax, shown = axes(ax, (5, 4.4)), some(len(look.sample))
    groups = levels(getattr(look.data, by), look.sample[shown])
    has_two = len(look.explained) > 1
    x, y = look.scores[shown, 0], look.scores[shown, 1] if has_two else look.sample[shown] + 1
    for name, colour, rows in groups:
        ax.plot(x[rows], y[rows], "o", color=colour, markersize=4, alpha=0.75, markeredgewidth=0, label=name)
    ax.set(xlabel=_component(look, 0), ylabel=_component(look, 1) if has_two else "Row")
    ax.locator_params(nbins=5)
    key(ax, len(groups))
    return ax


def pca_loadings(look: Overview, ax: Axes | None = None) -> Axes:
    """How the first three components weigh each variable."""
    ax, loadings = axes(ax), look.subspace.loadings[:3]
    profiles(ax, look.columns, loadings, [_component(look, k) for k in range(len(loadings))])
    ax.set_ylabel("Loading")
    return ax


def outlier_distances(look: Overview, ax: Axes | None = None) -> Axes:
    """Each row's distance to the PCA model, in the order of the file. The farthest outliers are named."""
    ax, shown = axes(ax), some(len(look.reduced_distance))
    shown[look.outliers[:100]] = True
    numbers, reduced, names = np.flatnonzero(shown), np.maximum(look.reduced_distance, 1e-4), row_names(look.data)
    classes = levels(look.data.labels, numbers)
    for name, colour, rows in classes:
        ax.plot(
            numbers[rows] + 1, reduced[numbers[rows]], "o", color=colour, markersize=3.5, markeredgewidth=0, label=name
        )
    # The names hang, so that those of neighbouring rows stay apart.
    hanging: dict[str, Any] = {"rotation": 90, "ha": "center", "va": "top", "color": INK, "size": 8}
    for row in look.outliers[:_MOST_NAMES]:
        ax.annotate(plain(names[row], 20), (row + 1, reduced[row]), (0, -5), textcoords="offset points", **hanging)
    ax.axhline(1, color=WRONG, linewidth=1, linestyle="--", label="outlier limit")
    ax.set(xlabel="Row", ylabel="Distance / outlier limit", yscale="log")
    key(ax, len(classes))
    return ax


def dendrogram(look: Overview, ax: Axes | None = None) -> Axes:
    """Ward's tree, over strips that colour each row by its label and its subject."""
    ax, data, n = axes(ax), look.data, len(look.sample)
    order, top = hierarchy.leaves_list(look.tree), look.tree[-1, 2]
    x, y = np.append(np.argsort(order), np.zeros(n - 1)), np.append(np.zeros(n), look.tree[:, 2])
    forks = []
    for node, (left, right) in enumerate(look.tree[:, :2].astype(int), start=n):
        x[node] = (x[left] + x[right]) / 2
        forks.append([(x[left], y[left]), (x[left], y[node]), (x[right], y[node]), (x[right], y[right])])
    ax.add_collection(LineCollection(forks[-200:], colors=MUTED, linewidths=0.8))
    strips = {"label": data.labels} | ({} if data.independent else {"subject": data.subjects})
    heights, shown = -top * 0.08 * (np.arange(len(strips)) + 0.8), np.flatnonzero(some(n))
    for height, (title, names) in zip(heights, strips.items(), strict=True):
        for name, colour, rows in levels(names, look.sample[order[shown]]):
            label, width = name if title == "label" else None, min(8, 560 / len(shown))
            ax.plot(shown[rows], np.full(len(rows), height), "|", color=colour, ms=11, mew=width, label=label)
    ax.set(xlim=(-1, n), ylim=(heights[-1] - top * 0.06, top * 1.03), xticks=[])
    ax.set_yticks(heights, list(strips))
    ax.spines[:].set_visible(False)
    key(ax, len(levels(data.labels)))
    return ax


def _component(look: Overview, k: int) -> str:
    return f"Component {k + 1} ({look.explained[k]:.1%})"
