"""How often a sensor changes and peaks."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from unfool.data.dataset import SERIES_KINDS, Measurements
from unfool.errors import InputError
from unfool.features.base import FeatureSet
from unfool.features.channels import as_signals, channel_names, per_channel
from unfool.stored import stored

MEASURES = ("changes", "peaks", "mean")


@stored("counts")
@dataclass(frozen=True)
class Counts(FeatureSet):
    """Per channel, the number of value changes, the number of peaks, and the mean.

    A change is a step between neighbouring samples that exceeds the tolerance. A peak is a rise and
    then a fall, each exceeding it. The tolerance is the larger of `tolerance`, in the channel's own
    units, and `relative` times the channel's standard deviation in that row.
    """

    name = "counts"
    kinds = SERIES_KINDS

    tolerance: float = 0.0
    relative: float = 0.1

    def __post_init__(self) -> None:
        if not (0 <= self.tolerance < np.inf and 0 <= self.relative < np.inf):
            raise InputError(f"Counts need tolerance >= 0 and relative >= 0, not {self.tolerance} and {self.relative}.")

    def __call__(self, data: Measurements) -> np.ndarray:
        return per_channel(as_signals(data).X, self._measure, len(MEASURES)).reshape(len(data), -1)

    def names(self, data: Measurements) -> list[str]:
        return channel_names(data, MEASURES)

    def _measure(self, series: np.ndarray) -> np.ndarray:
        # The margin keeps out a step of exactly the tolerance, however it was rounded.
        tolerances = np.maximum(self.tolerance, self.relative * series.std(axis=1)) * (1 + 1e-9)
        return np.column_stack([_count(np.ascontiguousarray(series), tolerances), series.mean(axis=1)])


@njit(cache=True, nogil=True)
def _count(series: np.ndarray, tolerances: np.ndarray) -> np.ndarray:
    counts = np.empty((len(series), 2))
    for row in range(len(series)):
        x, tolerance = series[row], tolerances[row]
        changes = turns = 0
        # `direction` is +1 on the way up and -1 on the way down; `furthest` is the best of direction * x so far.
        direction, furthest = -1.0, -x[0]
        for t in range(1, len(x)):
            changes += abs(x[t] - x[t - 1]) > tolerance
            height = direction * x[t]
            turned = furthest - height > tolerance
            turns += turned
            direction = -direction if turned else direction
            furthest = -height if turned else max(furthest, height)
        counts[row, 0], counts[row, 1] = changes, turns // 2
    return counts
