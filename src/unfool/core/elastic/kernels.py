"""DTW and ERP between one series and eight others at once.

Series are held as (series, channel, sample), padded to one length, beside their true lengths. A `gap` of None
means DTW, whose totals are not rooted here; a number means ERP. Numba compiles only the one that is used.
"""

from typing import Any

import numpy as np
from numba import njit

from unfool.core.simd import WIDTH, any_within, least, load, spread, store, where_within
from unfool.jit import compiled

NO_CEILING = float(np.finfo(np.float64).max)
# A workspace's first lines. The table's latest row and then the eight series follow.
REACH, CEILING, LENGTH, TOTAL, _ROW = range(5)

# Only kernels call these, so no time is spent compiling wrappers for Python.
_UNWRAPPED: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
inner, helper = njit(forceinline=True, **_UNWRAPPED), njit(**_UNWRAPPED)


@helper
def lines(n_lines: int) -> np.ndarray:
    """(line, lane) memory, with each line in one cache line."""
    memory = np.empty((n_lines + 1) * WIDTH)
    start = -np.int64(memory.ctypes.data) // 8 % WIDTH
    return memory[start : start + n_lines * WIDTH].reshape(n_lines, WIDTH)


@inner
def workspace(Y: np.ndarray) -> np.ndarray:
    return lines(_ROW + (Y.shape[1] + 1) * (Y.shape[2] + 1))


@inner
def sample_line(Y: np.ndarray, j: int) -> int:
    """The workspace's line for the first channel of sample `j`, counted from 1."""
    return _ROW + Y.shape[2] + 1 + j * Y.shape[1]


@helper
def interleave(work: np.ndarray, Y: np.ndarray, lengths: np.ndarray, chosen: np.ndarray) -> None:
    """Put the chosen series, up to eight, into the lanes. Infinity lies before and after each."""
    n_channels, start = Y.shape[1], sample_line(Y, 1)
    shortest = Y.shape[2] if len(chosen) == WIDTH else 0
    store(work, LENGTH, spread(lengths[chosen[0]]))
    for lane in range(len(chosen)):
        work[LENGTH, lane], shortest = lengths[chosen[lane]], min(shortest, lengths[chosen[lane]])
    for line in range(start - n_channels, start):
        store(work, line, spread(np.inf))
    for line in range(start + shortest * n_channels, len(work)):
        store(work, line, spread(np.inf))
    for lane in range(len(chosen)):
        for channel in range(n_channels):
            series = Y[chosen[lane], channel]
            for j in range(lengths[chosen[lane]]):
                work[np.uint64(start + j * n_channels + channel), lane] = series[j]


@inner
def cost(difference: Any, gap: float | None) -> Any:
    return difference * difference if gap is None else abs(difference)


@inner
def cell(diagonal: Any, up: Any, left: Any, match: Any, skip_x: Any, skip_y: Any, gap: float | None) -> Any:
    """The recurrence. It is the same with x and y exchanged; pass as `up` the cell that is ready last."""
    if gap is None:
        return match + least(least(diagonal, left), up)
    return least(least(diagonal + match, left + skip_y), up + skip_x)


@inner
def _row(i: int, n: int) -> Any:
    """Rows past the end repeat the last. Unsigned indices spare numba its test for negative ones."""
    return np.uint64(min(i, n - 1))


@inner
def _skip(X: np.ndarray, x: int, i: int, gap: float | None) -> Any:
    total = 0.0
    if gap is not None:
        for channel in range(X.shape[1]):
            total += abs(X[x, channel, i] - gap)
    return spread(total)


@inner
def skip_cost(y: Any, gap: float | None) -> Any:
    return spread(0.0) if gap is None else abs(y - spread(gap))


@helper
def warp(work: np.ndarray, X: np.ndarray, x: int, n: int, Y: np.ndarray, radius: int, gap: float | None) -> None:
    """Fill `work[TOTAL]` with the totals between the first `n` samples of `X[x]` and the series in the lanes.

    A total above `work[CEILING]` comes out as infinity. Cells above the ceiling lead nowhere, so they are
    left out, and the work ends once a whole row is (Herrmann & Webb 2021). The table is swept four rows at
    a time, which keeps the processor busy while each cell waits for the one before it.
    """
    narrowest, widest, m = n + Y.shape[2], 0, 0
    for lane in range(WIDTH):
        length = int(work[LENGTH, lane])
        work[REACH, lane] = reach = max(min(radius, max(n, length)), abs(n - length))
        narrowest, widest, m = min(narrowest, reach), max(widest, reach), max(m, length)
    reaches, ceiling, infinity = load(work, REACH), load(work, CEILING), spread(np.inf)

    border = spread(0.0)
    store(work, _ROW, border)
    for j in range(1, m + 1):
        store(work, _ROW + j, infinity)
    first = last = 0  # the columns of the latest row between which some lane is still alive
    if gap is not None:
        last = min(m, widest)
        for j in range(1, last + 1):
            skip_y = spread(0.0)
            for channel in range(X.shape[1]):
                skip_y = skip_y + skip_cost(load(work, sample_line(Y, j) + channel), gap)
            border = border + skip_y
            store(work, _ROW + j, where_within(spread(j), reaches, border, infinity))

    for i in range(0, n, 4):
        ia, ib, ic, id = _row(i, n), _row(i + 1, n), _row(i + 2, n), _row(i + 3, n)
        xa, xb, xc, xd = spread(X[x, 0, ia]), spread(X[x, 0, ib]), spread(X[x, 0, ic]), spread(X[x, 0, id])
        sa, sb, sc, sd = _skip(X, x, ia, gap), _skip(X, x, ib, gap), _skip(X, x, ic, gap), _skip(X, x, id, gap)
        corner = a = b = c = d = infinity
        j, end = first, min(m, i + 4 + widest)
        while j <= end:
            line = sample_line(Y, j)
            y = load(work, line)
            ma, mb, mc, md = cost(xa - y, gap), cost(xb - y, gap), cost(xc - y, gap), cost(xd - y, gap)
            sy = skip_cost(y, gap)
            for channel in range(1, X.shape[1]):
                y = load(work, line + channel)
                ma, mb = ma + cost(spread(X[x, channel, ia]) - y, gap), mb + cost(spread(X[x, channel, ib]) - y, gap)
                mc, md = mc + cost(spread(X[x, channel, ic]) - y, gap), md + cost(spread(X[x, channel, id]) - y, gap)
                sy = sy + skip_cost(y, gap)
            up = load(work, _ROW + j)
            if i + 4 - narrowest <= j <= i + 1 + narrowest:
                new_a = cell(corner, up, a, ma, sa, sy, gap)
                new_b = cell(a, new_a, b, mb, sb, sy, gap)
                new_c = cell(b, new_b, c, mc, sc, sy, gap)
                d = cell(c, new_c, d, md, sd, sy, gap)
            else:
                off = spread(j - i)
                new_a = where_within(abs(off - spread(1)), reaches, cell(corner, up, a, ma, sa, sy, gap), infinity)
                new_b = where_within(abs(off - spread(2)), reaches, cell(a, new_a, b, mb, sb, sy, gap), infinity)
                new_c = where_within(abs(off - spread(3)), reaches, cell(b, new_b, c, mc, sc, sy, gap), infinity)
                d = where_within(abs(off - spread(4)), reaches, cell(c, new_c, d, md, sd, sy, gap), infinity)
            corner, a, b, c = up, new_a, new_b, new_c
            if n - i >= 4:
                store(work, _ROW + j, d)
            else:
                store(work, _ROW + j, a if n - i == 1 else b if n - i == 2 else c)
            if j > last and not any_within(least(least(a, b), least(c, d)), ceiling):
                break
            j += 1
        last = min(j, end)
        while first <= last and not any_within(load(work, _ROW + first), ceiling):
            first += 1
        if first > last:
            break
        while not any_within(load(work, _ROW + last), ceiling):
            last -= 1

    for lane in range(WIDTH):
        total = work[_ROW + int(work[LENGTH, lane]), lane]
        work[TOTAL, lane] = total if total <= work[CEILING, lane] else np.inf


@compiled()
def fill_matrix(
    X: np.ndarray,
    x_lengths: np.ndarray,
    rows: np.ndarray,
    Y: np.ndarray,
    y_lengths: np.ndarray,
    columns: np.ndarray,
    radius: int,
    gap: float | None,
    mirror: bool,
    totals: np.ndarray,
) -> None:
    """Fill the `rows` of `totals`. `columns` orders Y by length, so that series in the lanes are alike.

    With `mirror`, X is Y, `rows` are rising positions in `columns`, and each pair is computed once.
    """
    work = workspace(Y)
    store(work, CEILING, spread(NO_CEILING))
    for start in range(0, len(columns), WIDTH):
        chosen = columns[start : start + WIDTH]
        interleave(work, Y, y_lengths, chosen)
        for row in rows:
            x = columns[row] if mirror else row
            if mirror and row >= start + len(chosen) - 1:
                break
            warp(work, X, x, x_lengths[x], Y, radius, gap)
            for lane in range(len(chosen)):
                if not mirror:
                    totals[x, chosen[lane]] = work[TOTAL, lane]
                elif row < start + lane:
                    totals[x, chosen[lane]] = totals[chosen[lane], x] = work[TOTAL, lane]
