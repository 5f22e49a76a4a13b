"""Random convolution kernels that compete in groups of four (after Hydra: Dempster, Schmidt and Webb 2023).

At each sample the kernel with the largest output wins. No bias is needed, so nothing is fitted.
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


def win_shares(X: np.ndarray, kernels: np.ndarray, channels: np.ndarray, dilation: int) -> np.ndarray:
    """The share of samples that each kernel wins: (row, group, kernel).

    `X` is (row, channel, sample), of about unit size, and zero beyond its ends. Each of a group's taps
    reads the channel that `channels`, (group, tap), names.
    """
    n, margin = X.shape[2], N_TAPS // 2 * dilation
    padded = np.zeros((*X.shape[:2], n + 2 * margin + _LANES), dtype=np.float32)
    padded[..., margin : margin + n] = X
    starts = (channels * padded.shape[2] + np.arange(N_TAPS) * dilation).astype(np.uint64)
    wins = np.empty((len(X), *kernels.shape[:2]))
    _count_wins(padded.reshape(len(X), -1), n, kernels, starts, wins)
    return wins / max(n, 1)


@compiled(fastmath={"contract"})
def _count_wins(padded: np.ndarray, n: int, kernels: np.ndarray, starts: np.ndarray, wins: np.ndarray) -> None:
    for row in range(len(padded)):
        for group in range(len(kernels)):
            wins_a = wins_b = wins_c = wins_d = np.int32(0)
            # Whole vectors and unsigned indices leave the compiler no scalar work.
            for t in range(uint64((n + _LANES - 1) // _LANES * _LANES)):
                a = b = c = d = np.float32(0)
                for tap in range(N_TAPS):
                    x = padded[row, starts[group, tap] + t]
                    a += kernels[group, 0, tap] * x
                    b += kernels[group, 1, tap] * x
                    c += kernels[group, 2, tap] * x
                    d += kernels[group, 3, tap] * x
                best = max(max(a, b), max(c, d))
                counts = (best - min(min(a, b), min(c, d)) > np.float32(_DRAW)) & (np.int32(t) < np.int32(n))
                wins_a = np.int32(wins_a + (counts & (a == best)))
                wins_b = np.int32(wins_b + (counts & (b == best)))
                wins_c = np.int32(wins_c + (counts & (c == best)))
                wins_d = np.int32(wins_d + (counts & (d == best)))
            wins[row, group, 0], wins[row, group, 1] = wins_a, wins_b
            wins[row, group, 2], wins[row, group, 3] = wins_c, wins_d
