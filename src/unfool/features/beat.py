"""One heart beat, against the beats around it."""

from dataclasses import dataclass

import numpy as np

from unfool.data.dataset import Measurements
from unfool.errors import InputError
from unfool.features.signals import SignalFeatures
from unfool.signal.context import BEAT_MEASURES
from unfool.stored import stored


@stored("beat")
@dataclass(frozen=True)
class Beat(SignalFeatures):
    """For epochs around beats: the neighbouring intervals, and how unlike the usual beat the P, QRS and T waves are.

    All are logarithms, and but for the usual interval relative to the two minutes around the beat. They so carry over
    from one person and lead to another, as the waveform itself (`evoked`) does not.
    """

    name = "beat"
    sorts = ()

    def of_channels(self, data: Measurements, rate: float) -> np.ndarray:
        self.named(data, rate)
        return data.context

    def named(self, data: Measurements, rate: float) -> list[str]:
        if data.context is None or data.window:
            raise InputError("The features 'beat' need --kind ecg or ppg, and an --epoch. Choose other --features.")
        return list(BEAT_MEASURES)
