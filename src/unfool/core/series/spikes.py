"""Finding cosmic rays in (row, wavelength) spectra.

A band rises gradually however narrow it is, since the optics blur it. A ray strikes the detector itself, so the points
beside it are no higher than those further out. Height alone cannot tell the two apart.
"""

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

_BLOCK = 32  # points that share an estimate of the noise
_SHOULDER = 0.4  # of a spike's height, at most, over its number of points
_LEAST_HEIGHT = 0.005  # of the row's interdecile range. In a smooth spectrum, any ripple is far above the noise.


def spikes(X: np.ndarray, width: int, threshold: float) -> np.ndarray:
    """A mask of the runs of up to `width` points that stand `threshold` noise sds above both sides, and abruptly."""
    n, noise = X.shape[1], noise_sd(X)
    least = np.maximum(threshold * noise, _LEAST_HEIGHT * np.ptp(np.quantile(X, [0.1, 0.9], axis=1), axis=0)[:, None])
    reach = max(2, width - 1)
    margin = width + reach + 1
    padded, found = np.pad(X, [(0, 0), (margin, margin)], "reflect"), np.zeros(X.shape, dtype=bool)
    for k in range(1, width + 1):
        # Entry i is about the run of k points that begins at i.
        before, after, far_before, far_after = (
            padded[:, margin + shift :][:, :n] for shift in (-1, k, -1 - reach, k + reach)
        )
        top, bottom = (
            extreme(padded, k, origin=-(k // 2))[:, margin:-margin] for extreme in (maximum_filter1d, minimum_filter1d)
        )
        height, shoulder = top - np.maximum(before, after), (before + after - far_before - far_after) / 2
        starts = (height > least) & (bottom > np.maximum(before, after) + 2 * noise)
        # Noise could hide the shoulders of a weak band, and the doubt goes to the band.
        starts &= shoulder + (noise if k > 1 else 0) < _SHOULDER / k * height
        for j in range(min(k, n)):
            found[:, j:] |= starts[:, : n - j]
    return found


def noise_sd(X: np.ndarray) -> np.ndarray:
    """Around each point, from second differences. It is at least the row's smallest step, for counts and zeros."""
    n = X.shape[1]
    rough = np.abs(np.diff(np.pad(X, [(0, 0), (1, 1)], "reflect"), 2)) / (0.6745 * 6**0.5)
    blocks = np.array_split(np.arange(n), max(1, n // _BLOCK))
    medians = maximum_filter1d(np.column_stack([np.median(rough[:, block], axis=1) for block in blocks]), 3)
    jumps = np.abs(np.diff(X))
    smallest = jumps.min(axis=1, where=jumps > 0, initial=np.inf, keepdims=True)
    return np.repeat(np.maximum(medians, smallest), [*map(len, blocks)], axis=1)
