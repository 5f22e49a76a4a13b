"""Random convolution kernels that compete in groups of four (after Hydra: Dempster, Schmidt and Webb 2023).

At each sample the kernel with the largest output wins. As in MiniRocket, outputs are also compared with levels, but
these are drawn at random or follow the series' own outputs, so nothing is fitted.
"""

from typing import Any

import numpy as np
from numba import njit, uint64

from unfool.jit import compiled

GROUP_SIZE, N_TAPS = 4, 9
_LANES = 32  # The compiler unrolls its vectors, and leaves any rest to scalar code.
# Where a series is flat, only rounding error would tell the kernels apart.
_DRAW = 1e-5
_helper: Any = njit(inline="always")


def random_kernels(rng: np.random.RandomState, n_groups: int) -> np.ndarray:
    """(group, kernel, tap) weights of length 1 that sum to 0."""
    # Differenced noise makes up for the low frequencies that dominate most series.
    weights = np.diff(rng.standard_normal((n_groups, GROUP_SIZE, N_TAPS + 1)))
    weights -= weights.mean(axis=-1, keepdims=True)
    return (weights / np.linalg.norm(weights, axis=-1, keepdims=True)).astype(np.float32)


def random_levels(rng: np.random.RandomState, n_groups: int) -> np.ndarray:
    """(group, kind, kernel): a fixed level, and one in units of the root mean square of a series' outputs."""
    levels = rng.standard_normal((n_groups, 2, GROUP_SIZE))
    # A smooth series has far smaller outputs than a rough one.
    levels[:, 0] *= 10 ** rng.uniform(-1.3, 0, (n_groups, GROUP_SIZE))
    return levels.astype(np.float32)


def shares(
    X: np.ndarray, kernels: np.ndarray, channels: np.ndarray, dilation: int, levels: np.ndarray, n_kinds: int = 3
) -> np.ndarray:
    """The share of samples that each kernel wins, then where it exceeds its two levels: (row, group, kind, kernel).

    `X` is (row, channel, sample), of about unit size, and zero beyond its ends. Each of a group's taps
    reads the channel that `channels`, (group, tap), names.
    """
    n, margin = X.shape[2], N_TAPS // 2 * dilation
    padded = np.zeros((*X.shape[:2], n + 2 * margin + _LANES), dtype=np.float32)
    padded[..., margin : margin + n] = X
    starts = (channels * padded.shape[2] + np.arange(N_TAPS) * dilation).astype(np.uint64)
    counts = np.empty((len(X), len(kernels), n_kinds, GROUP_SIZE), dtype=np.int32)
    _count(padded.reshape(len(X), -1), n, kernels, starts, levels, counts)
    return counts / max(n, 1)


@compiled(fastmath={"contract", "reassoc"}, error_model="numpy")
def _count(
    padded: np.ndarray, n: int, kernels: np.ndarray, starts: np.ndarray, levels: np.ndarray, counts: np.ndarray
) -> None:
    """Whole vectors and unsigned indices leave the compiler no scalar work. Storing outputs would."""
    whole, zero = uint64((n + _LANES - 1) // _LANES * _LANES), np.float32(0)
    for row in range(len(padded)):
        for group in range(len(kernels)):
            wins = (np.int32(0), np.int32(0), np.int32(0), np.int32(0))
            fixed = own = wins
            squares_a = squares_b = squares_c = squares_d = zero
            for t in range(whole):
                a, b, c, d = _outputs(padded, row, kernels, starts, group, t)
                inside, best = np.int32(t) < np.int32(n), max(max(a, b), max(c, d))
                counted = inside & (best - min(min(a, b), min(c, d)) > np.float32(_DRAW))
                wins = _added(wins, counted, a == best, b == best, c == best, d == best)
                a, b, c, d = (a, b, c, d) if inside else (zero, zero, zero, zero)
                squares_a, squares_b = squares_a + a * a, squares_b + b * b
                squares_c, squares_d = squares_c + c * c, squares_d + d * d
            e, f, g, h = levels[group, 0, 0], levels[group, 0, 1], levels[group, 0, 2], levels[group, 0, 3]
            i, j = _level(levels[group, 1, 0], squares_a, n), _level(levels[group, 1, 1], squares_b, n)
            k, m = _level(levels[group, 1, 2], squares_c, n), _level(levels[group, 1, 3], squares_d, n)
            for t in range(whole if counts.shape[2] > 1 else uint64(0)):
                a, b, c, d = _outputs(padded, row, kernels, starts, group, t)
                inside = np.int32(t) < np.int32(n)
                fixed = _added(fixed, inside, a > e, b > f, c > g, d > h)
                own = _added(own, inside, a > i, b > j, c > k, d > m)
            for kind in range(counts.shape[2]):
                for kernel in range(GROUP_SIZE):
                    counts[row, group, kind, kernel] = (wins, fixed, own)[kind][kernel]


@_helper
def _outputs(padded: np.ndarray, row: int, kernels: np.ndarray, starts: np.ndarray, group: int, t: int) -> Any:
    a = b = c = d = np.float32(0)
    for tap in range(N_TAPS):
        x = padded[row, starts[group, tap] + t]
        a += kernels[group, 0, tap] * x
        b += kernels[group, 1, tap] * x
        c += kernels[group, 2, tap] * x
        d += kernels[group, 3, tap] * x
    return a, b, c, d


@_helper
def _added(counts: Any, counted: bool, a: bool, b: bool, c: bool, d: bool) -> Any:
    return (
        np.int32(counts[0] + (counted & a)),
        np.int32(counts[1] + (counted & b)),
        np.int32(counts[2] + (counted & c)),
        np.int32(counts[3] + (counted & d)),
    )


@_helper
def _level(factor: float, squares: float, n: int) -> Any:
    return factor * np.sqrt(squares / np.float32(max(n, 1))) + np.float32(_DRAW)
