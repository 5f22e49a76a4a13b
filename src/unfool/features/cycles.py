"""What the shapes of ECG beats and of PPG pulses have in common: a stack of cycles, and how they vary."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.signal import welch

from unfool.data.beats import FEWEST_BEATS, end_times
from unfool.features.rhythm import PREMATURE
from unfool.signal.detection import beat_intervals

VARIATION = ("ln_amplitude", "amplitude_cv", "breathing_depth", "breathing_hz", "unlike_pct")
_ALIKE = 0.8  # correlation with the median cycle
_BREATHING_HZ, _SLOW_RATE, _FEWEST_S = (0.1, 0.5), 4, 15


@dataclass(frozen=True, eq=False)
class Cycles:
    """The trusted beats of one channel."""

    values: np.ndarray  # (beat, sample), each less its own median
    lags: np.ndarray  # (sample,) in s from the beat
    times: np.ndarray  # (beat,) in s
    median: np.ndarray  # (sample,) of the beats that came on time
    intervals: np.ndarray  # in s, between trusted neighbours

    @classmethod
    def of(cls, x: np.ndarray, rate: float, sort: str, before: float, after: float) -> "Cycles | None":
        """From `before` to `after` s around each beat. None if too few are trusted and complete."""
        rr_ms = beat_intervals(x, rate, sort)
        beats = np.round(end_times(rr_ms)[:-1] * rate / 1000).astype(int).clip(max=len(x) - 1)
        steps = np.where(rr_ms > 0, rr_ms, np.nan)
        # In bigeminy half the beats are of another shape, and a median of all would be neither.
        on_time = ~(steps[:-1] < PREMATURE * (steps[:-1] + steps[1:]) / 2)
        lags = np.arange(-np.ceil(before * rate), np.ceil(after * rate) + 1).astype(int)
        values = np.pad(x, (-lags[0], lags[-1]), constant_values=np.nan)[beats[:, None] + lags - lags[0]]
        kept = ~np.isnan(values).any(axis=1)
        if np.sum(kept & on_time) < FEWEST_BEATS:
            return None
        values = values[kept] - np.median(values[kept], axis=1, keepdims=True)
        median = np.median(values[on_time[kept]], axis=0)
        return cls(values, lags / rate, beats[kept] / rate, median, rr_ms[rr_ms > 0] / 1000)

    def shape(self, lags: np.ndarray) -> np.ndarray:
        """The median cycle at these times in s, so that no measure is tied to the sampling rate."""
        return CubicSpline(self.lags, self.median)(lags.clip(self.lags[0], self.lags[-1]))

    def variation(self, start: float, end: float) -> dict[str, float]:
        """The measures in `VARIATION`, of the part of each cycle between two times in s."""
        part = (self.lags >= start) & (self.lags <= end)
        values, median = self.values[:, part], self.median[part] - self.median[part].mean()
        # A fit to the whole part varies less with noise and sampling than one peak does.
        gains = values @ median / (median @ median)
        alike = gains * median.std() > _ALIKE * values.std(axis=1)
        found = {"ln_amplitude": np.log(np.ptp(median)), "unlike_pct": 100 * np.mean(~alike)}
        if alike.sum() < FEWEST_BEATS:
            return found
        gains = gains[alike] / gains[alike].mean()
        return found | {"amplitude_cv": gains.std(ddof=1)} | _breathing(self.times[alike], gains)


def _breathing(times: np.ndarray, gains: np.ndarray) -> dict[str, float]:
    """The standard deviation of the amplitudes at the rates of breathing, and the strongest of those rates."""
    if times[-1] - times[0] < _FEWEST_S:
        return {}
    even = np.interp(np.arange(times[0], times[-1], 1 / _SLOW_RATE), times, gains)
    hz, density = welch(even, _SLOW_RATE, nperseg=min(len(even), 128), nfft=256)
    band = (hz >= _BREATHING_HZ[0]) & (hz <= _BREATHING_HZ[1])
    return {"breathing_depth": np.sqrt(density[band].sum() * hz[1]), "breathing_hz": hz[band][density[band].argmax()]}
