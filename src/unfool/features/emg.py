"""Features of the EMG."""

from dataclasses import dataclass

import numpy as np

from unfool.data.dataset import Measurements
from unfool.features.channels import channel_names, per_row
from unfool.features.signals import SignalFeatures
from unfool.signal.spectra import centred
from unfool.stored import stored

_MEASURES = ("ln_mean_absolute_value", "ln_waveform_length", "zero_crossings", "slope_sign_changes")


@stored("hudgins")
@dataclass(frozen=True)
class Hudgins(SignalFeatures):
    """Per channel: mean absolute value, waveform length, zero crossings and slope sign changes.

    These are the set of Hudgins, Parker and Scott (1993). All are per sample, and the first two are logarithms. Each
    channel's share of the row's amplitude follows, which tells the movement whatever its force.
    """

    name = "hudgins"
    sorts = ("emg",)

    def of_channels(self, data: Measurements, rate: float) -> np.ndarray:
        return per_row(data.X, _measure)

    def named(self, data: Measurements, rate: float) -> list[str]:
        return channel_names(data, [*_MEASURES, *["ln_share"] * (len(data.columns) > 1)])


def _measure(batch: np.ndarray) -> np.ndarray:
    x, known = centred(batch)
    steps, n = np.diff(x), x.shape[-1] * known[..., 0]
    size, length = (np.abs(one).sum(axis=-1) / n for one in (x, steps))
    size, length = (np.where(one > 0, one, np.nan) for one in (size, length))
    changes = [np.count_nonzero(one[..., 1:] * one[..., :-1] < 0, axis=-1) / n for one in (x, steps)]
    share = size / np.maximum(np.nansum(size, axis=1, keepdims=True), 1e-300)
    return np.stack([np.log(size), np.log(length), *changes, *[np.log(share)] * (x.shape[1] > 1)], axis=-1)
