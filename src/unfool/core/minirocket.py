"""MiniRocket's convolutions (Dempster, Schmidt and Webb 2021, KDD, p. 248).

A kernel has nine taps, `dilation` samples apart: three weigh 2 and the others -1. Series are zero
beyond their ends. A filter is one kernel at one dilation, on the sum of some channels.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numba import njit, uint64

HEAVY_TAPS = np.array(list(combinations(range(9), 3)))
N_KERNELS = len(HEAVY_TAPS)
WEIGHTS = 3 * np.eye(9, dtype=np.float32)[HEAVY_TAPS].sum(axis=1) - 1  # (kernel, tap)
_LANES = 32
# Outputs that equal a bias but for rounding must not count, or a change of units would change the features.
_ROUNDING = 2e-5


def spread_dilations(length: int, per_kernel: int, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Dilations, even in their logarithm up to the one that spans `length`, and each one's biases per kernel."""
    steps = min(per_kernel, most)
    spread = np.geomspace(1, max(1, (length - 1) / 8), steps) + 1e-9
    dilations, repeats = np.unique(spread.astype(np.int64), return_counts=True)
    n_biases = repeats * per_kernel // steps
    n_biases[: per_kernel - n_biases.sum()] += 1
    return dilations, n_biases


def evenly_spread(n: int) -> np.ndarray:
    """Numbers in (0, 1), any run of which covers the interval evenly: multiples of the golden ratio."""
    return np.arange(1, n + 1) * (3 - np.sqrt(5)) / 2 % 1


def output_quantiles(examples: np.ndarray, lengths: np.ndarray, dilation: int, levels: np.ndarray) -> np.ndarray:
    """Quantiles, at (kernel, bias) `levels`, of each kernel's output on its own row of zero-filled `examples`."""
    n = examples.shape[1]
    padded = np.pad(examples, ((0, 0), (4 * dilation, 4 * dilation)))
    outputs = sum(WEIGHTS[:, tap, None] * padded[:, tap * dilation :][:, :n] for tap in range(9))
    ordered = np.sort(np.where(np.arange(n) < lengths[:, None], outputs, np.inf), axis=1)
    place = levels * (lengths[:, None] - 1)
    below, above = (np.take_along_axis(ordered, end(place).astype(int), axis=1) for end in (np.floor, np.ceil))
    return (below + place % 1 * (above - below) + _ROUNDING).astype(np.float32)


def positive_shares(
    series: Sequence[np.ndarray], dilations: np.ndarray, n_biases: np.ndarray, channels: np.ndarray, biases: np.ndarray
) -> np.ndarray:
    """The share of each filter's outputs above each of its biases: (row, bias).

    `series` are (channel, sample) and `channels` is a (dilation, kernel, channel) mask. Every other filter
    skips the outputs that reach beyond the ends, unless the series is too short to have any others.
    """
    shares = np.empty((len(series), len(biases)))
    margin, longest = 4 * int(dilations.max()), max(one.shape[1] for one in series)
    padded = np.zeros((channels.shape[2], longest + 2 * margin + _LANES), dtype=np.float32)
    totals, outputs = np.empty_like(padded), np.empty_like(padded[0])
    filters, members = np.nonzero(channels.reshape(-1, len(padded)))
    starts, members = np.searchsorted(filters, np.arange(len(dilations) * N_KERNELS + 1)), members.copy()
    for one, out in zip(series, shares, strict=True):
        n = one.shape[1]
        padded[:, margin : margin + n], padded[:, margin + n :] = one, 0
        _count(padded, margin, n, dilations, n_biases, starts, members, HEAVY_TAPS, biases, totals, outputs, out)
    return shares


@njit(cache=True, nogil=True, error_model="numpy")
def _count(
    padded: np.ndarray,
    margin: int,
    n: int,
    dilations: np.ndarray,
    n_biases: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
    heavy: np.ndarray,
    biases: np.ndarray,
    totals: np.ndarray,
    outputs: np.ndarray,
    shares: np.ndarray,
) -> None:
    # Unsigned indices and loops of whole vectors let the compiler vectorise without a scalar tail.
    feature = 0
    for level in range(len(dilations)):
        d = dilations[level]
        first = margin - 4 * d
        for channel in range(len(padded)):
            for t in range(uint64(n + _LANES)):
                total = np.float32(0)
                for tap in range(9):
                    total += padded[channel, uint64(first + tap * d) + t]
                totals[channel, t] = total
        for kernel in range(N_KERNELS):
            skip = 4 * d if (level + kernel) % 2 and n > 8 * d else 0
            size = n - 2 * skip
            whole = uint64((size + _LANES - 1) // _LANES * _LANES)
            a = uint64(first + skip + heavy[kernel, 0] * d)
            b = uint64(first + skip + heavy[kernel, 1] * d)
            c = uint64(first + skip + heavy[kernel, 2] * d)
            for t in range(whole):
                outputs[t] = 0
            for member in range(starts[level * N_KERNELS + kernel], starts[level * N_KERNELS + kernel + 1]):
                channel = members[member]
                for t in range(whole):
                    three = padded[channel, a + t] + padded[channel, b + t] + padded[channel, c + t]
                    outputs[t] += np.float32(3) * three - totals[channel, uint64(skip) + t]
            for t in range(uint64(size), whole):
                outputs[t] = -np.inf
            for _ in range(n_biases[level]):
                bias, above = biases[feature], np.int32(0)
                for t in range(whole):
                    above = np.int32(above + (outputs[t] > bias))
                shares[feature] = above / size
                feature += 1
