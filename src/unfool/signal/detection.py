"""Heart beats in an ECG or a photoplethysmogram (PPG), and the intervals that can be trusted."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from unfool.errors import InputError

_LOWEST_RATE = {"ecg": 100, "ppg": 25}


def detect_beats(x: ArrayLike, rate: float, kind: str = "ecg") -> np.ndarray:
    """Find the heart beats in one channel.

    Parameters
    ----------
    x : array of shape (n_samples,)
        In any unit and polarity. NaN marks missing samples.
    rate : float
        Samples per second: at least 100 for ECG and 25 for PPG.
    kind : {"ecg", "ppg"}
        What was recorded.

    Returns
    -------
    ndarray of int
        The sample of each R peak or systolic peak.
    """
    return trusted_beats(x, rate, kind)[0]


def beat_intervals(x: ArrayLike, rate: float, kind: str = "ecg") -> np.ndarray:
    """The intervals between beats, with gaps where the signal is bad.

    Parameters
    ----------
    x, rate, kind
        As in `detect_beats`.

    Returns
    -------
    ndarray
        Intervals in ms. An entry -g stands for g ms without trusted beats.
    """
    beats, trusted = trusted_beats(x, rate, kind)
    edges = np.r_[0, beats, np.size(x)] * 1000 / rate
    good = np.r_[False, trusted, False]
    good = good[1:] & good[:-1]
    starts = np.flatnonzero(good | np.r_[True, good[:-1]])
    return np.diff(np.r_[edges[starts], edges[-1]]) * np.where(good[starts], 1, -1)


def trusted_beats(x: ArrayLike, rate: float, kind: str = "ecg") -> tuple[np.ndarray, np.ndarray]:
    """The samples of `detect_beats`, and a mask of the beats that lie in good signal."""
    if kind not in _LOWEST_RATE:
        raise InputError(f"Beats can be found in 'ecg' or 'ppg', not in {kind!r}.")
    if not rate >= _LOWEST_RATE[kind]:
        raise InputError(f"Finding beats in {kind.upper()} needs at least {_LOWEST_RATE[kind]} Hz, not {rate:g}.")
    x = np.asarray(x, dtype=float)
    known = np.flatnonzero(np.isfinite(x))
    if len(known) < rate:
        return np.zeros(0, int), np.zeros(0, bool)
    x = np.interp(np.arange(len(x)), known, x[known] - x[known[0]])
    fine, coarse, apart = (0.01, 0.025, 0.25) if kind == "ecg" else (0.025, 0.3, 0.35)
    wave = ndimage.gaussian_filter1d(x, fine * rate) - ndimage.gaussian_filter1d(x, coarse * rate)
    if kind == "ecg":
        strength = ndimage.gaussian_filter1d(np.abs(wave), 0.03 * rate)
    else:
        wave *= np.sign(np.sum(np.gradient(wave) ** 3))
        strength = np.maximum(np.gradient(wave), 0)
    peaks = np.flatnonzero((strength == ndimage.maximum_filter1d(strength, int(2 * apart * rate))) & (strength > 0))
    level = ndimage.median_filter(ndimage.maximum_filter1d(strength, int(2 * rate))[peaks], 15)
    peaks = peaks[strength[peaks] > 0.35 * level]
    around = np.clip(peaks[:, None] + np.arange(-int(0.2 * rate), int(0.2 * rate)), 0, len(x) - 1)
    shapes = wave[around]
    beats = around[np.arange(len(peaks)), (np.abs(shapes) if kind == "ecg" else shapes).argmax(axis=1)]
    if len(beats) < 3:
        return beats, np.zeros(len(beats), bool)
    if kind == "ecg":
        return beats, strength[peaks] > 3 * ndimage.percentile_filter(strength, 30, int(rate))[peaks]
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True)
    return beats, ndimage.median_filter(np.sum(shapes * np.roll(shapes, 1, axis=0), axis=1), 7) > 0.95
