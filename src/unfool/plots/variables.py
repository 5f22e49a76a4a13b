"""What plots of many variables and many classes share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from unfool.core.series.corrections import stretches
from unfool.io.axes import wavelengths
from unfool.plots.style import FAINT, class_colours, legend, plain, plains

MOST_NAMED, _MOST_POINTS, _MOST_KEYS = 40, 400, 12


def variable_axis(ax: Axes, columns: Sequence[str]) -> np.ndarray:
    """Label the x axis, and give each variable's place on it. Wavelengths run the way that the file has them."""
    if (axis := wavelengths(columns)) is not None and len(axis) > 1:
        ax.set(xlabel="Wavelength or wavenumber", xlim=axis[[0, -1]])
        return axis
    places = np.arange(len(columns))
    named = places[:: 1 if len(columns) <= MOST_NAMED else len(columns) // 12]
    ax.set_xticks(named, plains((columns[j] for j in named), 18), rotation=40, ha="right", rotation_mode="anchor")
    ax.set_xlim(-0.6, len(columns) - 0.4)
    return places


def profiles(ax: Axes, columns: Sequence[str], values: np.ndarray, names: Sequence[Any] = ()) -> None:
    """(profile, variable) values: lines along a spectrum or over many variables, and bars over a few."""
    x, n = variable_axis(ax, columns), len(values)
    ax.axhline(0, color=FAINT, linewidth=1, zorder=0)
    for k, (profile, colour) in enumerate(zip(values, class_colours(n), strict=True)):
        label = plain(names[k]) if len(names) else None
        if len(x) > MOST_NAMED or x.dtype.kind == "f" or n > 6:
            ax.plot(*with_gaps(x, profile), color=colour, linewidth=1, label=label)
        else:
            ax.bar(x + (k - (n - 1) / 2) * 0.8 / n, profile, 0.8 / n, color=colour, label=label)
    key(ax, len(names))


def with_gaps(x: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With NaN between the ranges of an axis, so that no line joins them. `values` is (point, ...)."""
    starts = [part.start for part in stretches(x)[1:]]
    return np.insert(x.astype(float), starts, np.nan), np.insert(values, starts, np.nan, axis=0)


def levels(names: np.ndarray, shown: np.ndarray | slice = slice(None)) -> list[tuple[str, str, np.ndarray]]:
    """For each distinct name, in order: its text, its colour, and its places among the `shown` rows."""
    codes, distinct = pd.factorize(names, sort=True)
    codes, colours = codes[shown], class_colours(len(distinct))
    return [(plain(distinct[k], 16), colours[k], np.flatnonzero(codes == k)) for k in np.unique(codes)]


def some(n: int, most: int = _MOST_POINTS) -> np.ndarray:
    """A mask of at most `most` among n rows, the same each time."""
    return np.random.default_rng(0).permutation(n) < most


def key(ax: Axes, n_entries: int) -> None:
    """A legend, unless it would crowd out the plot."""
    if 0 < n_entries <= _MOST_KEYS:
        legend(ax, 6 if ax.figure.bbox.width / ax.figure.dpi > 6 else 3, handlelength=1.2)
