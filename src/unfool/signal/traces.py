"""A channel as the beat detectors see it, and their few operations on long arrays."""

from dataclasses import dataclass

import numpy as np
from numba import uint64

from unfool.jit import compiled

_BRIDGED_S = 0.02  # Fewer missing samples than this cannot hide a beat.
_STILL_S, _FLAT_S = 0.08, 0.5
_STEP_S = 0.15  # how far the jump into a flat stretch rings after filtering
_TILE = 2048


@dataclass(frozen=True, eq=False)
class Trace:
    """`slope` is the change between means of `step` samples of `x`: small, and free of any offset.

    `rate` is that of `slope`. `dead` (missing or flat) and `clipped` hold (start, stop) rows, in its samples.
    `quantum` is the smallest change, if the channel is so coarse that it often stands still, and otherwise 0.
    """

    x: np.ndarray
    slope: np.ndarray
    step: int
    rate: float
    dead: np.ndarray
    clipped: np.ndarray
    quantum: float

    def samples(self, seconds: float) -> int:
        return max(round(seconds * self.rate), 1)

    def in_x(self, at: np.ndarray) -> np.ndarray:
        """The middle sample of `x` in each of these steps."""
        return at * self.step + self.step // 2


def trace_of(x: np.ndarray, rate: float, enough_hz: float, clipped_s: float) -> Trace:
    """Bridge the missing samples, and lower the rate as far towards `enough_hz` as whole steps go.

    A stay at the channel's least or greatest value counts as clipping from `clipped_s`, when it could hide a beat.
    """
    step = max(int(rate / enough_hz), 1)
    slope = coarse_slope(x, step)
    dead = np.zeros((0, 2), dtype=np.int64)
    if not (np.isfinite(slope).all() and np.isfinite(x[-step:]).all() and np.isfinite(x[:step]).all()):
        x, missing = _bridged(x)
        dead = missing[missing[:, 1] - missing[:, 0] > _BRIDGED_S * rate] // step + [0, 1]
        slope = coarse_slope(x, step)
    rate /= step
    clipped = still = runs(slope == 0, round(_STILL_S * rate))
    quantum = 0.0
    if len(still):
        changes = np.abs(x[1::7] - x[:-1:7])
        quantum = float(changes.min(where=changes > 0, initial=np.inf))
        lengths, ringing = still[:, 1] - still[:, 0], round(_STEP_S * rate)
        flat = still[lengths >= _FLAT_S * rate] + [-ringing, ringing]
        dead = np.concatenate([dead, np.maximum(flat, 0)])
        at_limit = np.isin(x[still[:, 0] * step], (x.min(), x.max()))
        clipped = still[at_limit & (lengths >= clipped_s * rate)]
    return Trace(x, slope, step, rate, dead, clipped, quantum)


def _bridged(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A copy with straight lines in place of the missing samples, and their (start, stop) rows."""
    unknown = ~np.isfinite(x)
    missing = runs(unknown, 1)
    ends = (missing - [1, 0]).ravel()
    ends = ends[(ends >= 0) & (ends < len(x))]
    x = x.copy()
    x[unknown] = np.interp(np.flatnonzero(unknown), ends, x[ends]) if len(ends) else 0
    return x, missing


def runs(mask: np.ndarray, shortest: int) -> np.ndarray:
    """(start, stop) of each run of at least `shortest` true values."""
    padded = np.concatenate([[False], mask, [False]])
    found = np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)
    return found[found[:, 1] - found[:, 0] >= shortest]


def touches(stretches: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Whether each span from a start to its stop meets any of the (start, stop) rows of `stretches`."""
    if not len(stretches):
        return np.zeros(len(starts), dtype=bool)
    begun, ended = np.sort(stretches, axis=0).T
    return np.searchsorted(begun, stops, "right") > np.searchsorted(ended, starts, "right")


def running_median(values: np.ndarray, reach: int) -> np.ndarray:
    """The median of each value and `reach` more on each side. Near an end, the window stays inside."""
    width = min(2 * reach + 1, len(values))
    windows = np.ndarray((len(values) - width + 1, width), values.dtype, values, strides=values.strides * 2)
    medians = np.sort(windows)[:, width // 2]
    return medians.take(np.arange(len(values)) - reach, mode="clip")


def gaussian(deviation: float, reach: int) -> np.ndarray:
    """Smoothing weights, with both arguments in samples."""
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / deviation) ** 2)
    return (weights / weights.sum()).astype(np.float32)


def vertex(before: np.ndarray, top: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Where the parabola through three equally spaced values turns, within half a step of the middle one."""
    bend = before - 2 * top + after
    return np.clip(0.5 * (before - after) / np.where(bend == 0, np.inf, bend), -0.5, 0.5)


@compiled()
def coarse_slope(x: np.ndarray, step: int) -> np.ndarray:
    """The sum of each `step` samples, less that of those before; 0 for the first."""
    slope = np.zeros(len(x) // step, dtype=np.float32)
    if step == 1:  # apart, so that it is vectorised
        for i in range(1, len(x)):
            slope[uint64(i)] = x[uint64(i)] - x[uint64(i - 1)]
        return slope
    previous = 0.0
    for i in range(len(slope)):
        total = 0.0
        for k in range(step):
            total += x[uint64(i * step + k)]
        slope[uint64(i)] = total - previous if i else 0.0
        previous = total
    return slope


@compiled(fastmath={"contract"})
def convolve(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Centred convolution with an odd number of weights, and zeros beyond the ends."""
    out = np.zeros_like(x)
    reach = len(weights) // 2
    for start in range(0, len(x), _TILE):  # A tile stays in the cache while every weight passes over it.
        for k in range(len(weights)):
            shift, weight = reach - k, weights[k]
            first, stop = max(start, -shift), min(start + _TILE, len(x), len(x) - shift)
            for i in range(stop - first):
                out[uint64(first + i)] += weight * x[uint64(first + shift + i)]
    return out


@compiled()
def summits(x: np.ndarray, near: np.ndarray, signs: np.ndarray, reach: int, blur: int) -> tuple[np.ndarray, np.ndarray]:
    """The highest sample of `signs * x` within `reach` of each position, after a moving sum over `blur` each way.

    Also gives that sum before, at and after the sample, of shape (3, positions).
    """
    samples, around = np.empty(len(near), dtype=np.int64), np.empty((3, len(near)))
    sums = np.empty(2 * reach + 3)
    for j in range(len(near)):
        first, top = near[j] - reach - 1, reach + 1
        for k in range(len(sums)):
            total = 0.0
            for i in range(first + k - blur, first + k + blur + 1):
                total += x[uint64(min(max(i, 0), len(x) - 1))]
            sums[k] = signs[j] * total
        for k in range(1, len(sums) - 1):
            top = k if sums[k] > sums[top] else top
        samples[j] = min(max(first + top, 0), len(x) - 1)
        for k in range(3):
            around[k, j] = sums[top - 1 + k]
    return samples, around
