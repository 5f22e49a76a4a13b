"""The shape of the median pulse of a photoplethysmogram (PPG)."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from unfool.features.cycles import VARIATION, Cycles
from unfool.features.measures import ChannelMeasures
from unfool.stored import stored

_BEFORE_S, _AFTER_S = 0.5, 1.3
_STEP_MS = 2
_SMOOTHING_MS = 15  # of the derivatives
_HEIGHTS_PCT = (25, 50, 75)
_PHASES_PCT = range(10, 100, 10)


@stored("pulse")
@dataclass(frozen=True)
class Pulse(ChannelMeasures):
    """Per PPG channel, the median pulse's rise, widths, areas and second wave, and how the pulses vary around it.

    The pulse runs from foot to foot, is turned upright and has height 1. Only `ln_amplitude` depends on the unit.
    """

    name = "pulse"
    sorts = ("ppg",)
    measures = (
        *("pulse_bpm", "trusted_pct", "rise_ms", "area", "rising_area_pct"),
        *(f"width_{height}_ms" for height in _HEIGHTS_PCT),
        *("b_a", "e_a", "notch_height", "notch_ms", "reflection_index"),
        *VARIATION,
        *(f"pulse at {phase}%" for phase in _PHASES_PCT),
    )

    def of_channel(self, x: np.ndarray, rate: float) -> dict[str, float]:
        if (cycles := Cycles.of(x, rate, "ppg", _BEFORE_S, _AFTER_S)) is None:
            return {}
        period = float(np.median(cycles.intervals))
        pulse = _foot_to_foot(cycles, period)
        return {
            "pulse_bpm": 60 / cycles.intervals.mean(),
            "trusted_pct": 100 * cycles.intervals.sum() * rate / len(x),
            **cycles.variation(-0.3 * period, 0.5 * period),
            **(_outline(pulse) | _waves(pulse) if 0 < pulse.argmax() < len(pulse) - 1 else {}),
        }


def _foot_to_foot(cycles: Cycles, period: float) -> np.ndarray:
    step = _STEP_MS / 1000
    lags = np.arange(-period / 2, period / 2, step)
    wave = cycles.shape(lags)
    # Sensors differ in whether more blood reads higher or lower.
    sign = np.sign(wave[len(wave) // 2] - wave.mean())
    foot = lags[(sign * wave[: len(wave) // 2]).argmin()]
    pulse = sign * cycles.shape(foot + np.arange(0, period, step))
    pulse -= np.linspace(pulse[0], pulse[-1], len(pulse))
    return pulse / pulse.max()


def _outline(pulse: np.ndarray) -> dict[str, float]:
    """The rise is from 10% to 90% of the height, since the foot of a slow pulse is too flat to time."""
    rising = pulse[: pulse.argmax()]
    return {
        "rise_ms": _STEP_MS * np.sum((rising >= 0.1) & (rising < 0.9)),
        "area": pulse.mean(),
        "rising_area_pct": 100 * rising.sum() / pulse.sum(),
        **{f"width_{height}_ms": _STEP_MS * np.sum(pulse >= height / 100) for height in _HEIGHTS_PCT},
        **{f"pulse at {phase}%": pulse[len(pulse) * phase // 100] for phase in _PHASES_PCT},
    }


def _waves(pulse: np.ndarray) -> dict[str, float]:
    """From the second derivative's waves a, b and e. The last marks the notch, even where the pulse shows no dip."""
    slope, bend = (gaussian_filter1d(pulse, _SMOOTHING_MS / _STEP_MS, order=n, mode="wrap") for n in (1, 2))
    peak = int(pulse.argmax())
    a, b = bend[:peak].max(), bend[: peak + 1].min()
    # The first part of the fall holds the waves c and d, and the last bends towards the next pulse.
    start, end = peak + (len(pulse) - peak) // 6, peak + 1 + (len(pulse) - peak) * 2 // 3
    notch = start + int(bend[start:end].argmax())
    # The reflected wave is at its own peak, or failing one where the fall is slowest.
    flattest = notch + int(slope[notch:end].argmax())
    return {
        "b_a": b / a,
        "e_a": bend[notch] / a,
        "notch_height": pulse[notch],
        "notch_ms": _STEP_MS * (notch - peak),
        "reflection_index": pulse[flattest:].max(),
    }
