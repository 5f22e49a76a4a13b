"""What the predictions rest on."""

import numpy as np
from matplotlib.axes import Axes

from unfool.audit.record import Record
from unfool.errors import InputError, listing
from unfool.evaluation.explanations import Importance
from unfool.plots.style import HONEST, INK, MUTED, axes, plains

MOST_BARS = 15


def importance(result: Record | Importance, ax: Axes | None = None, of: str | None = None) -> Axes:
    """The fifteen features or channels that matter most on held-out subjects, with standard errors.

    Parameters
    ----------
    result : Result
        From `evaluate`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    of : {"features", "channels"}, optional
        By default the finest that the result has.
    """
    views = (found := result if isinstance(result, Importance) else result.importance).views
    if (of := of or next(reversed(views), "features")) not in views:
        raise InputError(f"This result has no importance of {of!r}. It has: {listing(views) or 'none'}.")
    ax, table = axes(ax), found.readable(of)[:MOST_BARS]
    place = np.arange(len(table))
    ax.barh(place, table["importance"], height=0.7, color=HONEST, alpha=0.8)
    ax.hlines(place, table["importance"] - table["error"], table["importance"] + table["error"], INK, linewidth=1)
    ax.axvline(0, color=MUTED, linewidth=0.8)
    ax.set_yticks(place, plains(table.index, 30))
    ax.locator_params(axis="x", nbins=5)
    lost = "R² lost" if found.of_number else "Probability lost by the true class"
    ax.set(ylim=(len(table) - 0.4, -0.6), xlabel="Share of the added error" if found.in_shares(of) else lost)
    return ax
