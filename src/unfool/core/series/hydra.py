"""Random convolution kernels that compete in groups of four (after Hydra: Dempster, Schmidt and Webb 2023).

At each sample the kernel with the largest output wins. As in MiniRocket, outputs are also compared with levels, but
these are drawn at random or follow the series' own outputs, so nothing is fitted.
"""

import numpy as np
from numba import uint64

from unfool.jit import compiled

GROUP_SIZE, N_TAPS = 4, 9
_LANES = 16
# Where a series is flat, only rounding error would tell the kernels apart.
_DRAW = 1e-5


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


def shares(X: np.ndarray, kernels: np.ndarray, channels: np.ndarray, dilation: int, levels: np.ndarray) -> np.ndarray:
    """The share of samples that each kernel wins, then where it exceeds its two levels: (row, group, 3, kernel).

    `X` is (row, channel, sample), of about unit size, and zero beyond its ends. Each of a group's taps
    reads the channel that `channels`, (group, tap), names.
    """
    n, margin = X.shape[2], N_TAPS // 2 * dilation
    padded = np.zeros((*X.shape[:2], n + 2 * margin + _LANES), dtype=np.float32)
    padded[..., margin : margin + n] = X
    starts = (channels * padded.shape[2] + np.arange(N_TAPS) * dilation).astype(np.uint64)
    counts = np.empty((len(X), len(kernels), 3, GROUP_SIZE), dtype=np.int32)
    _count(padded.reshape(len(X), -1), n, kernels, starts, levels, counts)
    return counts / max(n, 1)


@compiled(fastmath={"contract", "reassoc"})
def _count(
    padded: np.ndarray, n: int, kernels: np.ndarray, starts: np.ndarray, levels: np.ndarray, counts: np.ndarray
) -> None:
    # Whole vectors and unsigned indices leave the compiler no scalar work.
    whole, zero = uint64((n + _LANES - 1) // _LANES * _LANES), np.float32(0)
    outputs = np.empty((GROUP_SIZE, whole), dtype=np.float32)
    for row in range(len(padded)):
        for group in range(len(kernels)):
            wins_a = wins_b = wins_c = wins_d = np.int32(0)
            for t in range(whole):
                a = b = c = d = zero
                for tap in range(N_TAPS):
                    x = padded[row, starts[group, tap] + t]
                    a += kernels[group, 0, tap] * x
                    b += kernels[group, 1, tap] * x
                    c += kernels[group, 2, tap] * x
                    d += kernels[group, 3, tap] * x
                outputs[0, t], outputs[1, t], outputs[2, t], outputs[3, t] = a, b, c, d
            for t in range(whole):
                a, b, c, d = outputs[0, t], outputs[1, t], outputs[2, t], outputs[3, t]
                best = max(max(a, b), max(c, d))
                counted = (best - min(min(a, b), min(c, d)) > np.float32(_DRAW)) & (np.int32(t) < np.int32(n))
                wins_a = np.int32(wins_a + (counted & (a == best)))
                wins_b = np.int32(wins_b + (counted & (b == best)))
                wins_c = np.int32(wins_c + (counted & (c == best)))
                wins_d = np.int32(wins_d + (counted & (d == best)))
            found = counts[row, group]
            found[0, 0], found[0, 1], found[0, 2], found[0, 3] = wins_a, wins_b, wins_c, wins_d
            for kernel in range(GROUP_SIZE):
                squares = zero
                for t in range(whole):
                    squares += outputs[kernel, t] * outputs[kernel, t] if np.int32(t) < np.int32(n) else zero
                fixed = levels[group, 0, kernel]
                own = levels[group, 1, kernel] * np.sqrt(squares / np.float32(max(n, 1))) + np.float32(_DRAW)
                above_fixed = above_own = np.int32(0)
                for t in range(whole):
                    inside = np.int32(t) < np.int32(n)
                    above_fixed = np.int32(above_fixed + (inside & (outputs[kernel, t] > fixed)))
                    above_own = np.int32(above_own + (inside & (outputs[kernel, t] > own)))
                found[1, kernel], found[2, kernel] = above_fixed, above_own
