"""Skin conductance (electrodermal activity, EDA): its slow level, and the responses on top."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from unfool.features.measures import ChannelMeasures
from unfool.signal.traces import runs
from unfool.stored import stored

_ENOUGH_HZ = 8
_FEWEST_S = 4
_SMOOTHING_S = 0.25
_TONIC_S = 20  # longer than a response lasts
_RISE_S = (0.5, 8)
# As shares of the level, so that they hold in any unit: at 4 microsiemens, a rise of 0.02 at 0.004 a second.
_LEAST_RISE, _LEAST_SLOPE = 0.005, 0.001


@stored("conductance")
@dataclass(frozen=True)
class Conductance(ChannelMeasures):
    """Per EDA channel, the tonic level and its slope, and the rate, amplitude, rise time and area of responses.

    A response is a rise within 0.5 to 8 s by 0.5% of the level, and by more than the noise. Amplitudes are from
    trough to peak, in the signal's unit, and 0 without a response. Smoothing adds about 0.4 s to a rise.
    """

    name = "conductance"
    sorts = ("eda",)
    measures = (
        *("level", "ln_level", "level_sd", "slope_per_min", "slope_pct_per_min", "area_per_min", "phasic_sd"),
        *("responses_per_min", "amplitude", "largest_amplitude", "amplitude_pct", "rise_s"),
    )

    def of_channel(self, x: np.ndarray, rate: float) -> dict[str, float]:
        step = max(1, int(rate / _ENOUGH_HZ))
        x, rate = x[: len(x) // step * step].reshape(-1, step).mean(axis=1), rate / step
        known = ~np.isnan(x)
        if known.sum() < max(_FEWEST_S * rate, 3) or np.ptp(x[known]) == 0:
            return {}
        bridged = np.interp(np.arange(len(x)), np.flatnonzero(known), x[known])
        smooth = ndimage.gaussian_filter1d(bridged, _SMOOTHING_S * rate, mode="nearest")
        # Of white noise, smoothing leaves about as much as it takes, or less. The median ignores the responses.
        noise = 1.48 * np.median(np.abs(x - smooth)[known])
        return _tonic(smooth, known, rate) | _responses(np.where(known, smooth, np.nan), noise, rate)


def _tonic(x: np.ndarray, known: np.ndarray, rate: float) -> dict[str, float]:
    """The level is what remains when every bump shorter than `_TONIC_S` is cut off."""
    width = int(_TONIC_S * rate) | 1
    tonic = ndimage.grey_opening(np.pad(x, width, mode="edge"), width)[width:-width][known]
    phasic, level = x[known] - tonic, tonic.mean()
    slope = np.polyfit(np.flatnonzero(known) / (60 * rate), tonic, 1)[0]
    return {
        "level": level,
        "ln_level": np.log(level),
        "level_sd": tonic.std(),
        "slope_per_min": slope,
        "slope_pct_per_min": 100 * slope / abs(level),
        "area_per_min": 60 * phasic.mean(),
        "phasic_sd": phasic.std(),
    }


def _responses(x: np.ndarray, noise: float, rate: float) -> dict[str, float]:
    level = abs(np.nanmean(x))
    rising = np.diff(x) * rate > _LEAST_SLOPE * level
    starts, peaks = runs(rising, 1).T
    rises, seconds = x[peaks] - x[starts], (peaks - starts) / rate
    counts = (rises > max(_LEAST_RISE * level, 6 * noise)) & (seconds >= _RISE_S[0]) & (seconds <= _RISE_S[1])
    amplitude = rises[counts].sum() / max(1, counts.sum())
    return {
        "responses_per_min": 60 * rate * counts.sum() / np.sum(~np.isnan(x)),
        "amplitude": amplitude,
        "largest_amplitude": rises[counts].max(initial=0),
        "amplitude_pct": 100 * amplitude / level,
        "rise_s": seconds[counts].sum() / counts.sum(),
    }
