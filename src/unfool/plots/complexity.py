"""Epsilon-complexity: how well its line fits, where recordings lie, and where one changes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from unfool.errors import InputError
from unfool.features.complexity import ComplexityFit
from unfool.features.segmentation import Segmentation
from unfool.plots.style import HONEST, MUTED, WRONG, axes, class_colours, legend, plain, plains

_MOST_LINES, MOST_CHANNELS, _MOST_POINTS = 12, 8, 1000
_SHOWN = {"signal": "", "intercept": "Intercept A", "slope": "Slope B"}


def complexity_fit(fit: ComplexityFit, ax: Axes | None = None, labels: Sequence[Any] | None = None) -> Axes:
    """The log error at each level, and the line fitted to it, for the first twelve series.

    Parameters
    ----------
    fit : ComplexityFit
        From `epsilon_complexity`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    labels : sequence, optional
        One per series, or one per recording for all its channels and windows.
    """
    ax = axes(ax)
    x, names = -np.log(fit.levels), _labels(fit, labels)
    errors = fit.errors.reshape(-1, len(x))[:_MOST_LINES]
    lines = zip(errors, np.ravel(fit.intercept), np.ravel(fit.slope), np.ravel(fit.r_squared), names, strict=False)
    for colour, (error, intercept, slope, r_squared, name) in zip(class_colours(len(errors)), lines, strict=False):
        ax.plot(x, np.log(np.where(error > 0, error, np.nan)), "o", color=colour, markersize=4)
        ax.plot(x, intercept + slope * x, color=colour, linewidth=1.2, label=f"{plain(name, 16)} R² {r_squared:.2f}")
    ax.set_xticks(x, [f"1/{level}" for level in fit.levels])
    ax.set(xlabel="Share of the samples kept (log scale)", ylabel="ln error")
    legend(ax, 2)
    return ax


def complexity_plane(fit: ComplexityFit, ax: Axes | None = None, labels: Sequence[Any] | None = None) -> Axes:
    """Each series at its intercept and slope, coloured by its label.

    Parameters
    ----------
    fit : ComplexityFit
        From `epsilon_complexity`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    labels : sequence, optional
        One per series, or one per recording for all its channels and windows.
    """
    ax = axes(ax, (4.8, 4.2))
    codes, names = pd.factorize(_labels(fit, labels), use_na_sentinel=False)
    for code, colour in enumerate(class_colours(len(names))):
        x, y = np.ravel(fit.intercept)[codes == code], np.ravel(fit.slope)[codes == code]
        ax.plot(x, y, "os^D"[code % 4], color=colour, markersize=3.5, alpha=0.75, label=plain(names[code], 16))
    ax.set(xlabel=_SHOWN["intercept"], ylabel=_SHOWN["slope"])
    if labels is not None:
        legend(ax, 3)
    return ax


def segments(
    split: Segmentation,
    ax: Axes | None = None,
    show: str = "signal",
    times: np.ndarray | None = None,
    channels: Sequence[str] = (),
) -> Axes:
    """The first eight channels of a recording, and its change points.

    Parameters
    ----------
    split : Segmentation
        From `segment`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    show : {"signal", "intercept", "slope"}
        The samples, or a coefficient of their windows' complexity.
    times : ndarray, optional
        Each sample's time in seconds.
    channels : sequence of str
        Their names.
    """
    if show not in _SHOWN:
        raise InputError(f"Segments cannot show {show!r}. Choose 'signal', 'intercept' or 'slope'.")
    ax = axes(ax, (9.6, 3.0))
    ax.set_xlabel("Sample" if times is None else "Seconds")
    times = np.arange(split.signal.shape[1]) if times is None else times
    if show == "signal":
        _draw_signal(ax, split.signal[:MOST_CHANNELS], times, channels)
    else:
        _draw_tracks(ax, split, getattr(split.fit, show)[:MOST_CHANNELS], times)
    for point in split.change_points:
        ax.axvline(float(times[point]), color=WRONG, linewidth=1.2)
    ax.set(xlim=(times[0], times[-1]), ylabel=_SHOWN[show])
    return ax


def _draw_signal(ax: Axes, signal: np.ndarray, times: np.ndarray, channels: Sequence[str]) -> None:
    """One lane a channel. The least and greatest of each run of samples are drawn, so that no spike is lost."""
    starts = np.arange(0, len(times), -(-len(times) // _MOST_POINTS))
    for lane, (x, colour) in enumerate(zip(signal, _colours(len(signal)), strict=True)):
        extremes = np.column_stack([np.fmin.reduceat(x, starts), np.fmax.reduceat(x, starts)]).ravel()
        extremes -= np.fmin.reduce(extremes)
        heights = 0.9 * extremes / (np.fmax.reduce(extremes) or 1) - 0.45 - lane
        ax.plot(np.repeat(times[starts], 2), heights, color=colour, linewidth=0.6)
    ax.set_yticks(-np.arange(len(signal)), plains(channels[: len(signal)], 18) or [""] * len(signal))


def _draw_tracks(ax: Axes, split: Segmentation, tracks: np.ndarray, times: np.ndarray) -> None:
    shown = slice(None, None, -(-len(split.starts) // _MOST_POINTS))
    middles, edges = times[split.starts[shown] + split.window // 2], times[split.bounds - [0, 1]].T
    for track, means, colour in zip(tracks, split.means(tracks), _colours(len(tracks)), strict=True):
        ax.plot(middles, track[shown], color=MUTED if len(tracks) == 1 else colour, linewidth=0.7, alpha=0.5)
        ax.hlines(means, *edges, color=colour, linewidth=2)


def _colours(n: int) -> Sequence[str]:
    return [HONEST] if n == 1 else class_colours(n)


def _labels(fit: ComplexityFit, labels: Sequence[Any] | None) -> np.ndarray:
    """One per series. A recording's label serves all its channels and windows."""
    n = np.size(fit.slope)
    names = np.ravel(np.array([""] if labels is None else labels))
    if labels is not None and len(names) not in (n, len(np.atleast_1d(fit.slope))):
        raise InputError(f"There are {len(names)} labels for {n} series. Give one for each.")
    return np.repeat(names, n // len(names))
