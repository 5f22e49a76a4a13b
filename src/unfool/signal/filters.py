"""Zero-phase FIR filters, designed as MNE's defaults are, and resampling. Each reaches a known, finite time."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

import numpy as np

Band = tuple[float, float]  # in Hz; 0 and infinity leave a side open
RATE_TOLERANCE = 0.02  # Clocks, and the rates worked out from them, are never exact.
_HAMMING_CYCLES = 3.3  # a filter's length, in periods of its transition's width
_NOTCH_HZ = 1.0  # the width of a notch, and of the transition on each side
_MOST_PHASES = 1000


@lru_cache(maxsize=32)
def kernel(rate: float, band: Band, notches: tuple[float, ...] = ()) -> np.ndarray:
    """The taps of a band-pass with notches. The band's edges are passed in full."""
    low, high = band
    passed = [_low_pass(rate, high, min(max(high / 4, 2), rate / 2 - high)) if high < rate / 2 else np.ones(1)]
    if low > 0:
        width = min(max(low / 4, 2), low)
        passed.append(-_low_pass(rate, low - width, width))
    notched = [np.ones(1)]
    for centre in notches:
        notched += [
            _low_pass(rate, centre - 1.5 * _NOTCH_HZ, _NOTCH_HZ),
            -_low_pass(rate, centre + _NOTCH_HZ / 2, _NOTCH_HZ),
        ]
    return np.convolve(_centred_sum(passed), _centred_sum(notched))


def harmonics(mains: Sequence[float], top: float, rate: float) -> tuple[float, ...]:
    """The multiples of the mains frequencies that a low-pass at `top` lets through, and that the rate can hold."""
    last = min(1.25 * top, rate / 2 - 2 * _NOTCH_HZ)
    return tuple(sorted({hz * k for hz in mains for k in range(1, int(last / hz) + 1)}))


def filtered(x: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Along the last axis, with the ends mirrored."""
    from scipy.signal import oaconvolve

    if len(taps) == 1:
        return x
    # A Hamming window lets a thousandth of an offset through, and an amplifier's offset can dwarf the signal.
    centre = x.mean(axis=-1, keepdims=True)
    padded = np.pad(x - centre, [(0, 0)] * (x.ndim - 1) + [(len(taps) // 2,) * 2], mode="reflect")
    passed = oaconvolve(padded, taps.reshape((1,) * (x.ndim - 1) + (-1,)), mode="valid", axes=-1)
    return passed + centre if taps.sum() > 0.5 else passed


def same_rate(one: float, other: float) -> bool:
    return abs(one / other - 1) <= RATE_TOLERANCE


def rate_ratio(rate: float, wanted: float) -> Fraction:
    return Fraction(1) if same_rate(rate, wanted) else Fraction(wanted / rate).limit_denominator(_MOST_PHASES)


def resampled(x: np.ndarray, ratio: Fraction) -> np.ndarray:
    """Along the last axis, by a polyphase filter that also prevents aliasing."""
    from scipy.signal import resample_poly

    if ratio == 1:
        return x
    centre = x.mean(axis=-1, keepdims=True)
    return resample_poly(x - centre, ratio.numerator, ratio.denominator, axis=-1, padtype="edge") + centre


def _low_pass(rate: float, edge: float, width: float) -> np.ndarray:
    """It passes up to `edge`, and stops from `width` beyond."""
    from scipy.signal import firwin

    return firwin(round(_HAMMING_CYCLES * rate / width) | 1, edge + width / 2, fs=rate)


def _centred_sum(parts: Sequence[np.ndarray]) -> np.ndarray:
    length = max(map(len, parts))
    return np.sum([np.pad(taps, (length - len(taps)) // 2) for taps in parts], axis=0)
