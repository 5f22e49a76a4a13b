"""DTW and ERP matrices in narrow bands, where the general kernel's set-up would cost more than the cells."""

import numpy as np

from unfool.core.elastic.kernels import cell, cost, interleave, lines, sample_line, skip_cost, workspace
from unfool.core.simd import WIDTH, load, spread, store
from unfool.jit import compiled

_QUERIES = 4


@compiled()
def fill_narrow(
    X: np.ndarray,
    rows: np.ndarray,
    Y: np.ndarray,
    y_lengths: np.ndarray,
    radius: int,
    gap: float | None,
    mirror: bool,
    totals: np.ndarray,
) -> None:
    """As `fill_matrix`, for series of one channel and one length.

    Four queries advance together. Their rows are held by distance from the diagonal, so no cell needs a mask.
    """
    n, infinity = X.shape[2], spread(np.inf)
    work, band, chosen = workspace(Y), lines((2 * radius + 2) * _QUERIES), np.empty(WIDTH, np.intp)
    for start in range(0, len(Y), WIDTH):
        n_chosen = min(WIDTH, len(Y) - start)
        for lane in range(n_chosen):
            chosen[lane] = start + lane
        interleave(work, Y, y_lengths, chosen[:n_chosen])
        for first in range(0, len(rows), _QUERIES):
            if mirror and rows[first] >= start + n_chosen:
                break
            last = len(rows) - 1
            ra, rb = np.uint64(rows[first]), np.uint64(rows[min(first + 1, last)])
            rc, rd = np.uint64(rows[min(first + 2, last)]), np.uint64(rows[min(first + 3, last)])
            border = spread(0.0)
            for j in range(-radius, radius + 2):
                if 0 < j <= radius:
                    border = infinity if gap is None else border + skip_cost(load(work, sample_line(Y, j)), gap)
                for query in range(_QUERIES):
                    store(band, (j + radius) * _QUERIES + query, border if 0 <= j <= radius else infinity)
            for i in range(n):
                xa, xb, xc, xd = spread(X[ra, 0, i]), spread(X[rb, 0, i]), spread(X[rc, 0, i]), spread(X[rd, 0, i])
                sa, sb, sc, sd = skip_cost(xa, gap), skip_cost(xb, gap), skip_cost(xc, gap), skip_cost(xd, gap)
                a = b = c = d = infinity
                for j in range(max(0, i + 1 - radius), min(n, i + 1 + radius) + 1):
                    y, at = load(work, sample_line(Y, j)), (j - i - 1 + radius) * _QUERIES
                    sy = skip_cost(y, gap)
                    a = cell(load(band, at), a, load(band, at + 4), cost(xa - y, gap), sy, sa, gap)
                    b = cell(load(band, at + 1), b, load(band, at + 5), cost(xb - y, gap), sy, sb, gap)
                    c = cell(load(band, at + 2), c, load(band, at + 6), cost(xc - y, gap), sy, sc, gap)
                    d = cell(load(band, at + 3), d, load(band, at + 7), cost(xd - y, gap), sy, sd, gap)
                    store(band, at, a)
                    store(band, at + 1, b)
                    store(band, at + 2, c)
                    store(band, at + 3, d)
            for query in range(min(_QUERIES, len(rows) - first)):
                x = np.uint64(rows[first + query])
                for lane in range(n_chosen):
                    y_row = np.uint64(start + lane)
                    if not mirror:
                        totals[x, y_row] = band[radius * _QUERIES + query, lane]
                    elif x < y_row:
                        totals[x, y_row] = totals[y_row, x] = band[radius * _QUERIES + query, lane]
