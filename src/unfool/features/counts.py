"""How often a sensor changes and peaks."""

from dataclasses import dataclass

import numpy as np

from unfool.data.dataset import Measurements
from unfool.data.kinds import SERIES_KINDS
from unfool.errors import InputError
from unfool.features.base import FeatureSet
from unfool.features.channels import as_signals, channel_names, per_channel
from unfool.jit import compiled
from unfool.stored import stored

MEASURES = ("changes", "peaks", "mean")


@stored("counts")
@dataclass(frozen=True)
class Counts(FeatureSet):
    """Per channel, the number of value changes, the number of peaks, and the mean.

    A change is a step between neighbouring samples that exceeds the tolerance. A peak is a rise and
    then a fall, each exceeding it.

    Parameters
    ----------
    tolerance, relative : float
        The tolerance is the larger of `tolerance`, in the channel's own units, and `relative` times the channel's
        standard deviation in that row.
    """

    name = "counts"
    kinds = SERIES_KINDS

    tolerance: float = 0.0
    relative: float = 0.1

    def __post_init__(self) -> None:
        if not (0 <= self.tolerance < np.inf and 0 <= self.relative < np.inf):
            raise InputError(f"Counts need tolerance >= 0 and relative >= 0, not {self.tolerance} and {self.relative}.")

    def measure(self, data: Measurements) -> np.ndarray:
        return per_channel(as_signals(data).X, self._measure, len(MEASURES)).reshape(len(data), -1)

    def names(self, data: Measurements) -> list[str]:
        return channel_names(data, MEASURES)

    def _measure(self, series: np.ndarray) -> np.ndarray:
        return _count(np.ascontiguousarray(series), float(self.tolerance), float(self.relative))


@compiled(fastmath=True)
def _count(series: np.ndarray, least: float, relative: float) -> np.ndarray:
    found = np.empty((len(series), 3))
    for row in range(len(series)):
        x, later, total, squares = series[row], series[row, 1:], 0.0, 0.0
        for t in range(len(x)):
            total += x[t]
        mean = total / len(x)
        for t in range(len(x)):
            squares += (x[t] - mean) ** 2
        # The margin keeps out a step of exactly the tolerance, however it was rounded.
        tolerance = max(least, relative * np.sqrt(squares / len(x))) * (1 + 1e-9)
        changes = peaks = 0
        for t in range(len(later)):
            changes += abs(later[t] - x[t]) > tolerance
        # A follower with as much slack as the tolerance turns from rising to falling once per peak.
        follower, rising = x[0], False
        for t in range(len(later)):
            low, high = later[t] - tolerance, later[t]
            up, down = low > follower, high < follower
            peaks += rising & down
            rising = up | (rising & ~down)
            follower = min(max(follower, low), high)
        found[row, 0], found[row, 1], found[row, 2] = changes, peaks, mean
    return found
