"""Feature sets that are a list of named measures, of which a poor row may give only some."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from unfool.data.dataset import Measurements
from unfool.features.channels import channel_names
from unfool.features.signals import SignalFeatures


def in_order(found: Mapping[str, float], names: Sequence[str]) -> np.ndarray:
    """The named values, with NaN for any that is absent or infinite."""
    values = np.array([found.get(name, np.nan) for name in names], dtype=float)
    return np.where(np.isfinite(values), values, np.nan)


class ChannelMeasures(SignalFeatures):
    """The same `measures` of each channel by itself."""

    measures: ClassVar[tuple[str, ...]]

    def of_channels(self, data: Measurements, rate: float) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            values = [in_order(self.of_channel(x, rate), self.measures) for row in data.X for x in row]
        return np.reshape(values, (len(data), -1))

    def named(self, data: Measurements, rate: float) -> list[str]:
        return channel_names(data, self.measures)

    def of_channel(self, x: np.ndarray, rate: float) -> dict[str, float]:
        """Those of the measures that (samples,) are good enough for."""
        raise NotImplementedError
