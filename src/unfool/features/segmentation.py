"""Where a recording changes: in its complexity, or in its level."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from unfool.core.series.change_points import ChangePointSearch
from unfool.errors import InputError, listing
from unfool.features.channels import as_series, per_channel
from unfool.features.complexity import Complexity, ComplexityFit, windows_of

CHANGES = ("both", "level", "complexity")
_DEFAULT_WINDOWS = (50, 250)
_SHORTEST_FOR_BOTH = 800
# The charges come from simulation: they keep false alarms near 1%. Levels wander further than coefficients do.
_IN_LEVEL = ChangePointSearch(shortest=5, charge=3, caution=3)
# The coefficients of a noiseless periodic signal creep with its phase, and that is no change.
_IN_COMPLEXITY = ChangePointSearch(shortest=3, charge=0, clarity=16, least_sd=0.02)
_FEWEST_WINDOWS = 2 * _IN_COMPLEXITY.shortest


@dataclass(frozen=True, eq=False)
class Segmentation:
    """A recording, its complexity in sliding windows, and the samples at which new segments start."""

    signal: np.ndarray  # (channel, sample)
    window: int
    starts: np.ndarray  # (window,) first samples
    fit: ComplexityFit  # (channel, window)
    change_points: np.ndarray

    @property
    def bounds(self) -> np.ndarray:
        """(segment, 2): each one's first sample, and the sample after its last."""
        return np.array(list(pairwise([0, *self.change_points, self.signal.shape[1]])))

    def means(self, values: np.ndarray) -> np.ndarray:
        """(channel, segment) means of (channel, window) values. A window belongs where its middle lies."""
        segment = np.searchsorted(self.change_points, self.starts + self.window // 2, side="right")
        return pd.DataFrame(values.T).groupby(segment).mean().reindex(range(len(self.bounds))).to_numpy().T


def segment(x: Any, window: int | None = None, step: int | None = None, method: str = "cspline") -> Segmentation:
    """Split a recording where the complexity of any channel changes.

    Parameters
    ----------
    x : array-like
        One recording, (samples,) or (channels, samples). NaN marks a gap.
    window : int, optional
        In samples: by default a fortieth of the recording, from 50 to 250. A segment holds three windows or more.
    step : int, optional
        How far apart windows start; by default a quarter of their length. Only those that do not overlap are evidence
        of a change; the others help to place it.
    method : str
        As for `epsilon_complexity`.

    Returns
    -------
    Segmentation
        With `change_points`, each segment's `bounds`, and the windows' complexity as `fit`.
    """
    signal, chosen = _channels(x), Complexity(method)
    window = int(np.clip(signal.shape[1] // 40, *_DEFAULT_WINDOWS)) if window is None else window
    if signal.shape[1] < _FEWEST_WINDOWS * window:
        raise InputError(
            f"Finding a change takes {_FEWEST_WINDOWS} windows of {window:,} samples, and the recording has "
            f"{signal.shape[1]:,} samples. Shorten the window (to {chosen.shortest} or more), or record for longer."
        )
    step = max(1, -(-window // 4)) if step is None else step
    views, starts = windows_of(signal, window, step, chosen.shortest)
    errors = per_channel(views.transpose(1, 0, 2), chosen.errors, chosen.max_level - 1).transpose(1, 0, 2)
    fit = ComplexityFit.of(errors, starts)
    # The line's height at its middle says what the intercept does, without repeating the slope's noise.
    tracks = np.vstack([fit.intercept - fit.slope * np.log(fit.levels).mean(), fit.slope])
    # A channel that goes flat or missing has no coefficients, which is a change too.
    dead = np.isnan(fit.slope)
    tracks = np.vstack([tracks, dead[dead.any(axis=1)]])
    stride = -(-window // step)
    found = _IN_COMPLEXITY(tracks[:, ::stride])
    first_windows = _placed(tracks, [stride * point for point in found], stride)
    return Segmentation(signal, window, starts, fit, starts[first_windows] + (window - step) // 2)


def change_points(x: Any, of: str = "both", window: int | None = None) -> np.ndarray:
    """Where a recording changes in its level (mean) or its complexity. Noise may be autocorrelated.

    Parameters
    ----------
    x : array-like
        One recording, (samples,) or (channels, samples). NaN marks a gap.
    of : {"both", "level", "complexity"}
        Under 800 samples say little about complexity, and then "both" searches only the level, unless given `window`.
    window : int, optional
        As for `segment`.

    Returns
    -------
    ndarray
        The indices at which a new regime starts.

    Examples
    --------
    >>> x = np.repeat([0, 10], 100) + np.random.default_rng(0).normal(size=200)
    >>> unfool.features.change_points(x)
    array([100])
    """
    if of not in CHANGES:
        raise InputError(f"Changes of {of!r} are unknown. Choose from {listing(CHANGES)}.")
    signal = _channels(x)
    n = signal.shape[1]
    if of == "level" or (of == "both" and window is None and n < _SHORTEST_FOR_BOTH):
        return np.array(_IN_LEVEL(signal), dtype=np.intp)
    split = segment(signal, window)
    points = split.change_points.tolist()
    for start, stop in split.bounds if of == "both" else ():
        # Within a window of a change in complexity, the samples may be from either side.
        start, stop = start + split.window * (start > 0), stop - split.window * (stop < n)
        points += [start + point for point in _IN_LEVEL(signal[:, start:stop], n)]
    return np.array(sorted(points), dtype=np.intp)


def _channels(x: Any) -> np.ndarray:
    signal = np.atleast_2d(as_series(x))
    if signal.dtype == object or signal.ndim > 2 or len(signal) > signal.shape[1]:
        raise InputError(f"Give one recording, as (samples,) or (channels, samples). This has shape {signal.shape}.")
    return signal


def _placed(tracks: np.ndarray, points: list[int], reach: int) -> list[int]:
    """Move each point, by up to `reach`, to where the windows turn from the segment before to the one after."""
    placed = []
    edges = [0, *points, tracks.shape[1]]
    for start, point, stop in zip(edges, edges[1:], edges[2:], strict=False):
        before, after = (pd.DataFrame(part.T) for part in (tracks[:, start:point], tracks[:, point:stop]))
        direction = (after.median() - before.median()) / (before.var() + after.var() + _IN_COMPLEXITY.least_sd**2)
        # Windows that start up to half a length before the change lie mostly after it.
        first = point - reach - reach // 2
        near = pd.DataFrame(tracks[:, first : first + 2 * reach].T) - (after.median() + before.median()) / 2
        placed.append(first + int(np.append(0, (near * direction).sum(axis=1).cumsum()).argmin()))
    return placed
