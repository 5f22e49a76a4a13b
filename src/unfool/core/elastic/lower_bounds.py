"""Exact nearest neighbours under DTW and ERP, without computing most of the distances."""

import numpy as np

from unfool.core.elastic.kernels import CEILING, NO_CEILING, TOTAL, cost, interleave, sample_line, warp, workspace
from unfool.core.learners.neighbours import admit
from unfool.core.simd import WIDTH, load, most, spread, store, where_within
from unfool.jit import compiled

# Bounds are added up in another order than totals, and rounding must not lift one above the other.
_SAFE = 1 - 1e-9


@compiled()
def keogh_bounds(
    lower: np.ndarray, upper: np.ndarray, Y: np.ndarray, y_lengths: np.ndarray, gap: float | None, bounds: np.ndarray
) -> None:
    """Fill (query, series) `bounds` with the cost of each sample's distance from the query's envelope.

    That never exceeds the total (Keogh & Ratanamahatana 2005). Envelopes are (query, sample x channel).
    """
    work, chosen, zero = workspace(Y), np.empty(WIDTH, np.intp), spread(0.0)
    first = sample_line(Y, 1)
    for start in range(0, len(Y), WIDTH):
        n_chosen = min(WIDTH, len(Y) - start)
        for lane in range(n_chosen):
            chosen[lane] = start + lane
        interleave(work, Y, y_lengths, chosen[:n_chosen])
        for line in range(first, len(work)):
            # NaN fails every comparison, so it adds nothing past a series' end.
            y = load(work, line)
            store(work, line, where_within(y, spread(NO_CEILING), y, spread(np.nan)))
        for x in range(len(lower)):
            total, low, high = zero, lower[x], upper[x]
            for j in range(len(work) - first):
                y = load(work, first + j)
                total = total + cost(most(most(y - spread(high[j]), spread(low[j]) - y), zero), gap)
            store(work, TOTAL, total)
            for lane in range(n_chosen):
                bounds[x, start + lane] = work[TOTAL, lane] * _SAFE


@compiled()
def settle(
    X: np.ndarray,
    x_lengths: np.ndarray,
    rows: np.ndarray,
    Y: np.ndarray,
    y_lengths: np.ndarray,
    radius: int,
    gap: float | None,
    bounds: np.ndarray,
    seeds: np.ndarray,
    ceilings: np.ndarray,
    abandon: bool,
    index: np.ndarray,
    least: np.ndarray,
) -> None:
    """Fill the `rows` of (query, k) `index` and `least` with the nearest series and their totals.

    `bounds` are lower bounds, and NaN where a series is not allowed. Each query's `seeds` are tried first, then
    every series whose bound does not rule it out. Totals replace the bounds of those tried, as infinity if they
    are above the query's ceiling or, with `abandon`, above the k-th nearest so far.
    """
    work, chosen, tried_by = workspace(Y), np.empty(WIDTH, np.intp), np.empty(len(Y), np.intp)
    for y in range(len(Y)):
        tried_by[y] = -1
    for x in rows:
        found, totals = index[x], least[x]
        position, worst = -seeds.shape[1], ceilings[x]
        while position < len(Y):
            n_chosen = 0
            while position < len(Y) and n_chosen < WIDTH:
                y = position if position >= 0 else seeds[x, seeds.shape[1] + position]
                position += 1
                if y >= 0 and bounds[x, y] <= worst and tried_by[y] != x:
                    chosen[n_chosen], tried_by[y] = y, x
                    n_chosen += 1
            if n_chosen:
                interleave(work, Y, y_lengths, chosen[:n_chosen])
                store(work, CEILING, spread(min(worst if abandon else ceilings[x], NO_CEILING)))
                warp(work, X, x, x_lengths[x], Y, radius, gap)
                for lane in range(n_chosen):
                    bounds[x, chosen[lane]] = work[TOTAL, lane]
                    admit(found, totals, chosen[lane], work[TOTAL, lane])
                worst = min(worst, totals[-1])
