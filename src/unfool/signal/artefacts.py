"""Stretches that hold no usable signal, judged in blocks of half a second and free of any unit."""

import numpy as np
from scipy.ndimage import binary_dilation, binary_opening

BLOCK_S = 0.5
WILD = 10  # times a channel's usual peak-to-peak amplitude
_LONGEST_BRIDGE = 4  # missing samples
# Of a block's samples. An R wave that touches the rail still tells when the heart beat.
_CLIPPED_SHARE, _CLIPPED_SHARE_OF_BEATS = 0.02, 0.2
_SMOOTH_STEPS = 12  # A parabola falls by up to 9 steps of the converter within one width of its level top.
_QUIET_BLOCKS = 4  # A heart's trace may rest for this many between beats.


def flat(x: np.ndarray, block: int, beating: bool) -> np.ndarray:
    """Per block of one channel: whether its value never changes."""
    still = peak_to_peak(x, block) == 0
    return binary_opening(still, np.ones(min(_QUIET_BLOCKS, len(still)))) if beating and still.any() else still


def clipped(x: np.ndarray, block: int, beating: bool) -> np.ndarray:
    """Per block of one channel: whether it dwells at the channel's highest or lowest value."""
    at_rail = np.flatnonzero((x == x.max()) | (x == x.min()))
    # Three in a row, since a smooth peak can fall evenly between two samples.
    stuck = at_rail[2:][(at_rail[2:] - at_rail[:-2] == 2) & (x[at_rail[2:]] == x[at_rail[:-2]])]
    if len(stuck):
        stuck = stuck[_is_cut_off(x, stuck)]
    n_blocks = len(_starts(len(x), block))
    counts = np.bincount(np.minimum(stuck // block, n_blocks - 1), minlength=n_blocks)
    return counts > block * (_CLIPPED_SHARE_OF_BEATS if beating else _CLIPPED_SHARE)


def _is_cut_off(x: np.ndarray, stuck: np.ndarray) -> np.ndarray:
    """Per sample at a rail, whether its run has steep sides. Rounding levels the top of a smooth peak too."""
    run = np.cumsum(np.diff(stuck, prepend=-2) > 1) - 1
    lengths = np.bincount(run) + 2
    lasts = stuck[np.cumsum(lengths - 2) - 1]
    sides = x.take([lasts - 2 * lengths + 1, lasts + lengths], mode="clip")
    steps = np.abs(np.diff(x))
    return (np.abs(sides - x[lasts]).mean(axis=0) > _SMOOTH_STEPS * steps.min(where=steps > 0, initial=np.inf))[run]


def wild(x: np.ndarray, block: int, beating: bool) -> np.ndarray:
    """Per block of one filtered channel, which may have gaps: whether it swings far more than the others usually do."""
    swing = peak_to_peak(x, block)
    if not (known := swing > 0).any():
        return known
    # Many blocks fall between two beats.
    return swing > WILD * np.quantile(swing[known], 0.75 if beating else 0.5)


def peak_to_peak(x: np.ndarray, block: int) -> np.ndarray:
    starts = _starts(x.shape[-1], block)
    return np.fmax.reduceat(x, starts, axis=-1) - np.fmin.reduceat(x, starts, axis=-1)


def per_sample(blocks: np.ndarray, block: int, n: int) -> np.ndarray:
    """The last block also holds what is left over."""
    return np.repeat(blocks, np.diff(_starts(n, block), append=n), axis=-1)


def long_gaps(missing: np.ndarray) -> np.ndarray:
    """The missing samples that are too many in a row to bridge."""
    return binary_opening(missing, np.ones(_LONGEST_BRIDGE + 1)) if missing.any() else missing


def bridged(x: np.ndarray, bad: np.ndarray) -> np.ndarray:
    """With a line across each bad stretch, so that a filter does not ring there."""
    if not bad.any() or bad.all():
        return np.zeros(len(x)) if bad.any() else x
    shores, x = np.flatnonzero(binary_dilation(bad) & ~bad), x.copy()
    x[bad] = np.interp(np.flatnonzero(bad), shores, x[shores])
    return x


def _starts(n: int, block: int) -> np.ndarray:
    return np.arange(max(1, n // block)) * block
