"""The shape of the median beat of an ECG."""

from dataclasses import dataclass

import numpy as np

from unfool.features.cycles import VARIATION, Cycles
from unfool.features.measures import ChannelMeasures
from unfool.stored import stored

# Times are in ms from the R peak. The waveform is sampled closely only where it changes fast.
_MS = np.arange(-250, 501)
_WAVEFORM_MS = (*range(-240, -60, 30), *range(-60, 60, 10), *range(60, 451, 30))
_QRS_REACH_MS, _ST_MS, _T_START_MS = 120, 80, 140
_STEEP = 0.15  # of the steepest slope: above that of P and T waves, below that of Q and S


@stored("heartbeat")
@dataclass(frozen=True)
class Heartbeat(ChannelMeasures):
    """Per ECG lead, the median beat's waveform, QRS width and T wave, and how the beats vary around it.

    Heights are shares of the QRS complex's range and keep their sign. Only `ln_amplitude` depends on the unit.
    """

    name = "heartbeat"
    sorts = ("ecg",)
    measures = (
        *("qrs_width_ms", "qrs_area_ms", "st_level", "t_height", "t_peak_ms", "t_peak_corrected_ms", "t_area_ms"),
        *VARIATION,
        *(f"beat at {ms} ms" for ms in _WAVEFORM_MS),
    )

    def of_channel(self, x: np.ndarray, rate: float) -> dict[str, float]:
        if (cycles := Cycles.of(x, rate, "ecg", -_MS[0] / 1000, _MS[-1] / 1000)) is None:
            return {}
        beat, qrs = cycles.shape(_MS / 1000), np.abs(_MS) <= _QRS_REACH_MS
        beat /= np.ptp(beat[qrs])
        slope = np.abs(np.gradient(beat[qrs]))
        steep = np.flatnonzero(slope >= _STEEP * slope.max())
        return {
            "qrs_width_ms": steep[-1] - steep[0],
            "qrs_area_ms": beat[qrs][steep[0] : steep[-1] + 1].sum(),
            "st_level": beat[_ST_MS - _MS[0]],
            **_t_wave(beat, float(np.median(cycles.intervals))),
            **cycles.variation(-_QRS_REACH_MS / 1000, _QRS_REACH_MS / 1000),
            **{f"beat at {ms} ms": beat[ms - _MS[0]] for ms in _WAVEFORM_MS},
        }


def _t_wave(beat: np.ndarray, interval_s: float) -> dict[str, float]:
    """The search ends at 60% of the interval, ahead of the next P wave. The correction for rate is Bazett's."""
    wave = beat[_T_START_MS - _MS[0] : max(round(600 * interval_s), _T_START_MS + 1) - _MS[0]]
    peak = np.abs(wave).argmax()
    return {
        "t_height": wave[peak],
        "t_peak_ms": float(_T_START_MS + peak),
        "t_peak_corrected_ms": (_T_START_MS + peak) / np.sqrt(interval_s),
        "t_area_ms": wave.sum(),
    }
