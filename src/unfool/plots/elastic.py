"""How DTW lines two series up."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from unfool.distances.elastic import WarpingPath
from unfool.errors import InputError, count
from unfool.plots.style import MUTED, axes, class_colours, legend, plains

_MOST_LINKS = 150


def warping_path(
    path: WarpingPath, ax: Axes | None = None, *, channel: int = 0, names: tuple[str, str] = ("x", "y")
) -> Axes:
    """One channel of each series, one above the other, with lines between the samples that were matched.

    Parameters
    ----------
    path : WarpingPath
        From `unfool.distances.warping_path`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    channel : int
        Counted from 0.
    names : pair of str
        For the legend.
    """
    if not 0 <= channel < len(path.x):
        raise InputError(f"The series have {count(len(path.x), 'channel')}, counted from 0, so none is {channel}.")
    ax = axes(ax)
    x, y = path.x[channel], path.y[channel]
    lifted = x - x.min() + y.max() + (0.25 * max(np.ptp(x), np.ptp(y)) or 1)
    i, j = path.steps[np.linspace(0, len(path.steps) - 1, min(len(path.steps), _MOST_LINKS)).round().astype(int)].T
    links = np.column_stack([i, lifted[i], j, y[j]]).reshape(-1, 2, 2)
    ax.add_collection(LineCollection(list(links), colors=MUTED, linewidths=0.5, alpha=0.6))
    for values, name, colour in zip((lifted, y), plains(names), class_colours(2), strict=True):
        ax.plot(values, color=colour, linewidth=1.6, label=name)
    ax.set(xlabel="Sample", yticks=[])
    ax.spines["left"].set_visible(False)
    ax.set_title(f"DTW distance {path.distance:.4g}", loc="right", fontsize=9)
    legend(ax)
    return ax
