"""Where in a series its values lie: quantiles of intervals (after QUANT: Dempster, Schmidt and Webb 2024)."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from unfool.data.dataset import Measurements
from unfool.data.kinds import SERIES_KINDS
from unfool.errors import InputError
from unfool.features.base import FeatureSet
from unfool.features.channels import as_signals, channel_names, per_channel
from unfool.stored import stored

_VIEWS = ("values", "slopes", "bends", "spectrum")
_DEEPEST = 6

Interval = tuple[float, float, np.ndarray]  # its start and end, as shares of the length, and its quantiles' levels


@stored("quantiles")
@dataclass(frozen=True)
class Quantiles(FeatureSet):
    """Per channel, quantiles of the values, their first and second differences and their amplitude spectrum.

    Each is taken whole, then in overlapping halves, quarters and so on (after QUANT: Dempster, Schmidt and
    Webb 2024). Every other quantile is measured from its interval's mean.

    Parameters
    ----------
    depth : int
        How many sizes of interval, up to 10. With 0 that is six for one channel, and one fewer for each doubling of the
        channels.
    """

    name = "quantiles"
    kinds = SERIES_KINDS

    depth: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.depth <= 10:
            raise InputError(f"Quantiles need a depth from 0 to 10, not {self.depth}.")

    def measure(self, data: Measurements) -> np.ndarray:
        intervals = self._intervals(data)
        width = len(_VIEWS) * sum(len(levels) for *_, levels in intervals)
        return per_channel(as_signals(data).X, partial(_measure, intervals), width).reshape(len(data), -1)

    def names(self, data: Measurements) -> list[str]:
        measures = [
            f"{view} {100 * start:.4g}-{100 * end:.4g}% q{100 * level:.3g}" + " - mean" * (number % 2)
            for view in _VIEWS
            for start, end, levels in self._intervals(data)
            for number, level in enumerate(levels)
        ]
        return channel_names(data, measures)

    def _intervals(self, data: Measurements) -> list[Interval]:
        depth = self.depth or max(1, _DEEPEST - (len(data.columns) - 1).bit_length())
        intervals = []
        for halvings in range(depth):
            size, n_levels = 0.5**halvings, max(2, max(8, 2 ** (depth - 1)) >> halvings)
            levels = (np.arange(n_levels) + 0.5) / n_levels
            intervals += [(step * size / 2, step * size / 2 + size, levels) for step in range(2 ** (halvings + 1) - 1)]
        return intervals


def _measure(intervals: list[Interval], series: np.ndarray) -> np.ndarray:
    """(series, value) of (series, sample)."""
    centred = series - series[:, :1]
    centred -= centred.mean(axis=1, keepdims=True)
    extended = np.pad(series, ((0, 0), (0, max(0, 3 - series.shape[1]))), mode="edge")
    slopes = uniform_filter1d(np.diff(extended), 5, mode="nearest")
    columns = []
    for view in (series, slopes, np.diff(extended, 2), np.abs(fft.rfft(centred, norm="ortho"))):
        n = view.shape[1]
        for start, end, levels in intervals:
            ordered = np.sort(view[:, int(start * n) : max(int(end * n), int(start * n) + 1)])
            quantiles = ordered[:, (levels * ordered.shape[1]).astype(int)]
            quantiles[:, 1::2] -= ordered.mean(axis=1, keepdims=True)
            columns.append(quantiles)
    return np.hstack(columns)
