"""Heart beats in an ECG or a photoplethysmogram (PPG), and the intervals that can be trusted."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from unfool.errors import InputError
from unfool.signal.beat_quality import Train
from unfool.signal.pulses import find_pulses
from unfool.signal.qrs import find_qrs


class _Detector(NamedTuple):
    find: Callable[[np.ndarray, float], Train]
    lowest_rate: float
    lowest_slowed_rate: float


_DETECTORS = {"ecg": _Detector(find_qrs, 100, 50), "ppg": _Detector(find_pulses, 25, 25)}
# How many times to slow a recording down, if it has more than this many beats a second.
_PACES = ((4, 5.0), (2, 3.5))
_PROBES, _PROBE_S = 4, 3.0


def detect_beats(x: ArrayLike, rate: float, kind: str = "ecg") -> np.ndarray:
    """Find the heart beats in one channel, of a person or an animal.

    Parameters
    ----------
    x : array of shape (n_samples,)
        Raw or band-passed, in any unit and polarity. NaN marks missing samples.
    rate : float
        Samples per second: at least 100 for ECG and 25 for PPG.
    kind : {"ecg", "ppg"}
        What was recorded.

    Returns
    -------
    ndarray of int
        The sample of each QRS complex's main deflection, or of each systolic peak, in order.
        Noisy stretches get the best guess; `beat_intervals` leaves them out.

    Examples
    --------
    >>> from unfool.data.simulate.waves import ecg_wave
    >>> x = ecg_wave([0.6, 1.4, 2.4, 3.2], seconds=4, rate=250)
    >>> unfool.signal.detect_beats(x, 250)
    array([150, 350, 600, 800])
    """
    return _train(x, rate, kind).samples


def beat_intervals(x: ArrayLike, rate: float, kind: str = "ecg") -> np.ndarray:
    """The intervals between beats, with gaps where the signal is noisy, flat, clipped or missing.

    Only the signal is judged: ectopic beats and irregular rhythms stay.

    Parameters
    ----------
    x, rate, kind
        As in `detect_beats`.

    Returns
    -------
    ndarray
        Intervals in ms, timed between samples. An entry -g stands for g ms without trusted beats.
        The first and last entries are such gaps, and the absolute values add up to the duration of `x`.

    Examples
    --------
    >>> from unfool.data.simulate.waves import ecg_wave
    >>> x = ecg_wave([0.6, 1.4, 2.4, 3.2], seconds=4, rate=250)
    >>> unfool.signal.beat_intervals(x, 250).round()
    array([-600.,  800., 1000.,  800., -800.])
    """
    train, n_samples = _train(x, rate, kind), np.size(x)
    if not train.good.any():
        return np.array([-1000 * n_samples / rate] if n_samples else [])
    kept = _trusted(train)
    # A beat on the very first sample still needs a gap before it, to keep the sign.
    edges = np.r_[0, np.maximum(train.times[kept], 1e-6), n_samples]
    good = np.r_[False, np.r_[train.good, False][kept]]
    return np.diff(edges) * np.where(good, 1000, -1000) / rate


def trusted_beats(x: ArrayLike, rate: float, kind: str = "ecg") -> tuple[np.ndarray, np.ndarray]:
    """The samples of `detect_beats`, and a mask of those that begin or end an interval of `beat_intervals`."""
    train = _train(x, rate, kind)
    return train.samples, _trusted(train)


def _trusted(train: Train) -> np.ndarray:
    return (np.r_[train.good, False] | np.r_[False, train.good])[: len(train.samples)]


def _train(x: ArrayLike, rate: float, kind: str) -> Train:
    if kind not in _DETECTORS:
        raise InputError(f"Beats can be found in kind 'ecg' or 'ppg', not {kind!r}.")
    detector = _DETECTORS[kind]
    if not detector.lowest_rate <= rate < np.inf:
        raise InputError(
            f"The rate is {rate:g} Hz, but finding beats in {kind.upper()} needs at least {detector.lowest_rate:g} Hz. "
            "Check the rate, or use the recording as it was before it was downsampled."
        )
    x = np.asarray(x)
    if x.ndim != 1 or x.dtype.kind not in "fiu":
        raise InputError(f"Beats are found in one channel of numbers, not {x.dtype} of shape {x.shape}. Pick one.")
    if len(x) < rate / 2:
        return Train.empty()
    x = np.ascontiguousarray(x, dtype=np.float32 if x.dtype == np.float32 else float)
    train = detector.find(x, rate)
    # A small animal's beats come out untrusted, or as fast as a person's can be.
    intervals = train.intervals
    if intervals.sum() > len(x) / 2 and intervals.mean() > 0.45 * rate:
        return train
    pace = _pace(x, rate, detector)
    return train if pace == 1 else detector.find(x, rate / pace)


def _pace(x: np.ndarray, rate: float, detector: _Detector) -> int:
    """How many times to slow `x` down to make its heart like a person's.

    A few stretches are tried at each pace. They must show trusted beats, faster than a person's
    and of even height: a person's P, QRS and T waves come as fast, but are not even.
    """
    length = round(_PROBE_S * rate)
    if len(x) > _PROBES * length:
        starts = [(len(x) - length) * (2 * k + 1) // (2 * _PROBES) for k in range(_PROBES)]
        x = np.concatenate([x[start : start + length] for start in starts])
    for pace, fewest_per_s in _PACES:
        if rate / pace < detector.lowest_slowed_rate:
            continue
        train = detector.find(x, rate / pace)
        intervals_s = train.intervals / rate
        if intervals_s.sum() > 0.6 * len(x) / rate and intervals_s.mean() < 1 / fewest_per_s:
            low, high = np.percentile(train.heights[1:][train.good], [50, 90])
            if low > 0.5 * high:
                return pace
    return 1
