"""TQuEST (Assfalg et al. 2006): series compared by the intervals on which they exceed a threshold."""

import numpy as np

from unfool.jit import compiled


def intervals_above(
    X: np.ndarray, lengths: np.ndarray, threshold: float, interpolate: bool
) -> tuple[np.ndarray, np.ndarray]:
    """(interval, 2) starts and ends for padded (series, sample) values, and where each series' intervals begin.

    They are the first and last samples above the threshold or, with `interpolate`, the crossings of it.
    """
    above = (threshold < X) & (np.arange(X.shape[1]) < lengths[:, None])
    owner, edge = np.nonzero(np.diff(above, prepend=False, append=False))
    series, inside = owner.reshape(-1, 2), edge.reshape(-1, 2) - np.arange(2)
    times = inside.astype(float)
    if interpolate:
        outside = np.clip(inside + np.array([-1, 1]), 0, lengths[series] - 1).astype(np.intp)
        high, low = X[series, inside], X[series, outside]
        share = np.divide(high - threshold, high - low, out=np.zeros_like(times), where=outside != inside)
        times += share * (outside - inside)
    return times, np.searchsorted(series[:, 0], np.arange(len(X) + 1))


@compiled()
def add_mean_gaps(
    A: np.ndarray, a_begins: np.ndarray, rows: np.ndarray, B: np.ndarray, b_begins: np.ndarray, totals: np.ndarray
) -> None:
    """Add to `totals[a, b]` the mean distance from each of a's intervals to the nearest of b's."""
    for a in rows:
        for b in range(len(b_begins) - 1):
            first, end = b_begins[b], b_begins[b + 1]
            later, total = first, 0.0
            for i in range(a_begins[a], a_begins[a + 1]):
                # Starts rise, so the search spreads out from this one and stops when they alone are too far.
                while later < end and B[later, 0] < A[i, 0]:
                    later += 1
                best = np.inf
                for j, stop, step in ((later, end, 1), (later - 1, first - 1, -1)):
                    while j != stop and (B[j, 0] - A[i, 0]) ** 2 < best:
                        best = min(best, (B[j, 0] - A[i, 0]) ** 2 + (B[j, 1] - A[i, 1]) ** 2)
                        j += step
                total += np.sqrt(best)
            totals[a, b] += total / max(1, a_begins[a + 1] - a_begins[a])
