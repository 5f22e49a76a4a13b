"""The base of the feature sets that are for one sort of signal."""

from typing import ClassVar

import numpy as np

from unfool.data.dataset import Measurements
from unfool.data.kinds import SIGNAL_KINDS
from unfool.errors import InputError
from unfool.features.base import FeatureSet


class SignalFeatures(FeatureSet):
    """Features of the channels of some `sorts`, at those channels' own rate. Where none is of such a sort, of all."""

    kinds: ClassVar[tuple[str, ...]] = SIGNAL_KINDS
    sorts: ClassVar[tuple[str, ...]]

    def measure(self, data: Measurements) -> np.ndarray:
        return self.of_channels(*self._own(data))

    def names(self, data: Measurements) -> list[str]:
        return self.named(*self._own(data.example))

    def of_channels(self, data: Measurements, rate: float) -> np.ndarray:
        """(row, feature). Rows may differ in length, and NaN marks a gap or a dead channel."""
        raise NotImplementedError

    def named(self, data: Measurements, rate: float) -> list[str]:
        """Each as "CHANNEL measure" or "CHANNEL & CHANNEL measure", where it belongs to channels."""
        raise NotImplementedError

    def _own(self, data: Measurements) -> tuple[Measurements, float]:
        if (own := data.of_sorts(self.sorts)).rate is None:
            raise InputError(f"The features {self.name!r} need the sampling rate. Give it with --rate HZ.")
        return own, own.rate
