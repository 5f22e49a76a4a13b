"""MiniRocket's convolutions (Dempster, Schmidt and Webb 2021, KDD, p. 248).

A kernel has nine taps, `dilation` samples apart: three weigh 2 and the others -1. Series are zero
beyond their ends. A filter is one kernel at one dilation, on the sum of some channels.
"""

from itertools import combinations
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types, uint64
from numba.extending import intrinsic

from unfool.jit import compiled

HEAVY_TAPS = np.array(list(combinations(range(9), 3)))
N_KERNELS = len(HEAVY_TAPS)
WEIGHTS = 3 * np.eye(9, dtype=np.float32)[HEAVY_TAPS].sum(axis=1) - 1  # (kernel, tap)
_LANES = 16
_BLOCK = 512  # samples at a time, so that a channel's nine taps stay in the fastest cache
_STRIDE = _BLOCK + _LANES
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
    samples: np.ndarray,
    lengths: np.ndarray,
    dilations: np.ndarray,
    n_biases: np.ndarray,
    channels: np.ndarray,
    biases: np.ndarray,
) -> np.ndarray:
    """The share of each filter's outputs above each of its biases: (row, bias), in float32.

    `samples` is (channel, sample), one series after another, and `channels` a (dilation, kernel, channel)
    mask. Every other filter skips the outputs that reach beyond the ends, unless a series has no others.
    """
    filters, members = np.nonzero(channels.reshape(-1, len(samples)))
    starts = np.searchsorted(filters, np.arange(len(dilations) * N_KERNELS + 1))
    heavy = (9 * members[:, None] + HEAVY_TAPS[filters % N_KERNELS]).astype(np.uint64)
    padded = np.zeros((len(samples), lengths.max() + 8 * dilations.max() + _LANES), dtype=np.float32)
    # Loads that straddle two cache lines take twice as long.
    room = np.zeros((9 * len(samples) + 2) * _STRIDE + _LANES, dtype=np.float32)
    taps = room[-room.ctypes.data // 4 % _LANES :][: len(room) - _LANES].reshape(-1, _STRIDE)
    shares = np.zeros((len(lengths), len(biases)), dtype=np.float32)
    _transform(samples, lengths, dilations, n_biases, starts, heavy, biases, padded, taps, shares)
    return shares


@compiled(error_model="numpy")
def _transform(
    samples: np.ndarray,
    lengths: np.ndarray,
    dilations: np.ndarray,
    n_biases: np.ndarray,
    starts: np.ndarray,
    heavy: np.ndarray,
    biases: np.ndarray,
    padded: np.ndarray,
    taps: np.ndarray,
    shares: np.ndarray,
) -> None:
    """Filter f sums the rows `heavy[starts[f] : starts[f + 1]]` of `taps`. Unsigned indices need no check for sign."""
    margin, offset = (padded.shape[1] - _LANES - lengths.max()) // 2, 0
    for row, n in enumerate(lengths):
        for channel in range(len(samples)):
            for t in range(n + margin):
                padded[channel, margin + t] = samples[channel, offset + t] if t < n else 0
        offset += n
        out, first = shares[row], 0
        for level, dilation in enumerate(dilations):
            width = n_biases[level]
            for parity in range(2):
                skip = 4 * dilation if (level + parity) % 2 and n > 8 * dilation else 0
                for begin in range(skip, n - skip, _BLOCK):
                    size = _lay_out(padded, margin + begin, min(_BLOCK, n - skip - begin), dilation, taps)
                    for kernel in range(parity, N_KERNELS, 2):
                        f = level * N_KERNELS + kernel
                        a, b, c = _three_rows(taps, size, heavy, starts[f], starts[f + 1])
                        _count(taps, size, a, b, c, biases, first + kernel * width, width, out)
                for start in range(first + parity * width, first + N_KERNELS * width, 2 * width):
                    for j in range(uint64(start), uint64(start + width)):
                        out[j] /= np.float32(n - 2 * skip)
            first += N_KERNELS * width


@njit(inline="always")
def _lay_out(padded: np.ndarray, begin: int, size: int, dilation: int, taps: np.ndarray) -> Any:
    """Fill `taps` so that a kernel's output is the sum of its heavy taps' rows. -inf completes the last vector."""
    whole, spare = uint64((size + _LANES - 1) // _LANES * _LANES), len(taps) - 1
    for channel in range(len(padded)):
        for t in range(whole):
            total = np.float32(0)
            for tap in range(9):
                total += padded[channel, uint64(begin + (tap - 4) * dilation) + t]
            taps[spare, t] = total / np.float32(3) if t < uint64(size) else np.float32(np.inf)
        for tap in range(9):
            shift = uint64(begin + (tap - 4) * dilation)
            for t in range(whole):
                taps[9 * channel + tap, t] = np.float32(3) * padded[channel, shift + t] - taps[spare, t]
    return whole


@njit(inline="always")
def _three_rows(taps: np.ndarray, size: int, heavy: np.ndarray, start: int, stop: int) -> tuple[int, int, int]:
    """Three rows whose sum is a filter's output. Its further channels are added up in the two spare rows."""
    a = heavy[start, 0]
    for member in range(start + 1, stop):
        spare, b, c, d = uint64(len(taps) - 1 - member % 2), heavy[member, 0], heavy[member, 1], heavy[member, 2]
        for t in range(size):
            taps[spare, t] = taps[a, t] + taps[b, t] + taps[c, t] + taps[d, t]
        a = spare
    return a, heavy[start, 1], heavy[start, 2]


@njit(inline="always")
def _count(
    taps: np.ndarray, size: int, a: int, b: int, c: int, biases: np.ndarray, first: int, width: int, out: np.ndarray
) -> None:
    """Add to `out` how often the sum of three rows exceeds each bias, four biases to a pass."""
    last = uint64(first + width - 1)
    for i in range(uint64(first), last + uint64(1), uint64(4)):
        j, k, m = min(i + uint64(1), last), min(i + uint64(2), last), min(i + uint64(3), last)
        above_i = above_j = above_k = above_m = 0
        for t in range(uint64(0), size, uint64(_LANES)):
            above_i += _above(taps, a, b, c, t, biases[i])
            above_j += _above(taps, a, b, c, t, biases[j])
            above_k += _above(taps, a, b, c, t, biases[k])
            above_m += _above(taps, a, b, c, t, biases[m])
        out[i], out[j], out[k], out[m] = (
            out[i] + np.float32(above_i),
            out[j] + np.float32(above_j),
            out[k] + np.float32(above_k),
            out[m] + np.float32(above_m),
        )


def _vector_comparison(typing: Any, taps: Any, a: Any, b: Any, c: Any, t: Any, bias: Any) -> Any:
    """`sum(taps[[a, b, c], t : t + _LANES].sum(axis=0) > bias)`, as one comparison and a count of its bits.

    Left to itself, the compiler keeps a counter per lane, and adding those up costs as much as the rest.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, *rows, start, level = arguments
        vector = ir.VectorType(ir.FloatType(), _LANES)
        data = context.make_array(signature.args[0])(context, builder, array).data
        places = [builder.gep(data, [builder.add(builder.mul(row, row.type(_STRIDE)), start)]) for row in rows]
        x, y, z = (builder.load(builder.bitcast(place, vector.as_pointer()), align=4) for place in places)
        lane = builder.insert_element(vector(None), level, ir.IntType(32)(0))
        levels = builder.shuffle_vector(lane, lane, ir.VectorType(ir.IntType(32), _LANES)(None))
        mask = builder.fcmp_ordered(">", builder.fadd(builder.fadd(x, y), z), levels)
        return builder.ctpop(builder.zext(builder.bitcast(mask, ir.IntType(_LANES)), ir.IntType(64)))

    return types.int64(taps, uint64, uint64, uint64, uint64, types.float32), generate


_above: Any = intrinsic(_vector_comparison)
