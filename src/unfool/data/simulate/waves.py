"""Simulated ECG and pulse waves with known beats, as sums of Gaussian bumps."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

Bumps = Sequence[tuple[float, float, float]]  # (centre in s from the beat, standard deviation in s, height)

_P = (-0.17, 0.022, 0.12)
_QRS = ((-0.028, 0.008, -0.1), (0.0, 0.01, 1.0), (0.028, 0.009, -0.22))
# By PhysioBank's beat code: the waves up to the end of the QRS complex, and the T wave.
_BEATS: dict[str, tuple[Bumps, tuple[float, float, float]]] = {
    "N": ((_P, *_QRS), (0.27, 0.045, 0.3)),
    "A": (((-0.13, 0.02, -0.08), *_QRS), (0.26, 0.045, 0.3)),
    "J": (_QRS, (0.27, 0.045, 0.3)),
    "L": ((_P, (-0.045, 0.017, 0.65), (0.0, 0.018, 0.9)), (0.29, 0.055, -0.35)),
    "R": ((_P, (-0.07, 0.009, 0.45), (-0.04, 0.011, -0.4), (0.0, 0.017, 0.9)), (0.26, 0.05, -0.25)),
    "V": (((-0.05, 0.018, 0.2), (0.0, 0.028, -1.3)), (0.27, 0.06, 0.5)),
    "/": (((-0.07, 0.002, 0.8), (0.0, 0.03, -1.1)), (0.3, 0.06, 0.45)),
}


def ecg_wave(
    beat_times_s: ArrayLike,
    seconds: float,
    rate: float,
    codes: Sequence[str] | None = None,
    heights: ArrayLike = 1.0,
    t_wave: float = 1.0,
    width: float = 1.0,
    noise: float = 0.01,
    seed: int = 0,
) -> np.ndarray:
    """An ECG in mV, of shape (seconds * rate,), with each beat's main deflection at its time.

    `codes` gives each beat's shape: N normal, A atrial premature, J without a P wave, L and R bundle
    branch block, V ventricular, / paced. `heights` scales each beat and `t_wave` the T waves. `width`
    stretches every wave: 1 for people, about 0.15 for mice. `noise` is white noise's standard deviation.

    >>> int(ecg_wave([0.5], seconds=1, rate=200, noise=0).argmax())
    100
    """
    times = np.asarray(beat_times_s, dtype=float)
    beats = []
    for code, shrink in zip("N" * len(times) if codes is None else codes, _systole(times / width), strict=True):
        waves, (centre, spread, height) = _BEATS[code]
        beats.append((*waves, (centre * shrink, spread * shrink, height * t_wave)))
    return _drawn(times, beats, heights, width, seconds, rate, noise, seed)


def ppg_wave(
    beat_times_s: ArrayLike,
    seconds: float,
    rate: float,
    heights: ArrayLike = 1.0,
    dicrotic: float = 0.35,
    width: float = 1.0,
    noise: float = 0.01,
    seed: int = 0,
) -> np.ndarray:
    """A photoplethysmogram of shape (seconds * rate,), with each systolic peak close to its beat's time.

    `dicrotic` is the height of the second wave. The other arguments are those of `ecg_wave`.

    >>> int(ppg_wave([0.5], seconds=2, rate=50, noise=0).argmax())
    25
    """
    times = np.asarray(beat_times_s, dtype=float)
    beats = [
        (
            (-0.015 * s, 0.055 * s, 0.8),
            (0.1 * s, 0.08 * s, 0.4),
            (0.32 * s, 0.09 * s, dicrotic),
            (0.5 * s, 0.15 * s, 0.1),
        )
        for s in _systole(times / width)
    ]
    return _drawn(times, beats, heights, width, seconds, rate, noise, seed)


def _systole(times: np.ndarray) -> np.ndarray:
    """Systole shortens with the square root of the usual interval (Bazett's rule)."""
    if len(times) < 2:
        return np.ones(len(times))
    intervals = np.diff(times)
    return np.sqrt(np.minimum([np.mean(intervals[max(i - 8, 0) : i + 2]) for i in range(len(times))], 1.3))


def _drawn(
    times: np.ndarray,
    beats: Sequence[Bumps],
    heights: ArrayLike,
    width: float,
    seconds: float,
    rate: float,
    noise: float,
    seed: int,
) -> np.ndarray:
    x = np.random.default_rng(seed).normal(0, noise, round(seconds * rate))
    for time, bumps, scale in zip(times, beats, np.broadcast_to(heights, times.shape), strict=True):
        near = np.arange(max(int((time - 0.5 * width) * rate), 0), min(int((time + 1.3 * width) * rate), len(x)))
        centre, spread, height = np.transpose(bumps)
        x[near] += scale * np.exp(-0.5 * (((near[:, None] / rate - time) / width - centre) / spread) ** 2) @ height
    return x
