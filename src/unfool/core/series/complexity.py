"""How well a series can be reconstructed from every k-th sample.

Each method takes (series, sample) and a level k, and returns (series, phase): the error when the
samples `phase`, `phase + k`, ... are the ones kept. `norm` is a position in `NORMS`.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from unfool.jit import compiled

NORMS = ("mae", "mse", "max")
# Per level: the factors of its subdivision steps, and how many samples at each end are not scored.
SUBDIVISIONS = {2: ((2,), 5), 3: ((3,), 8), 4: ((2, 2), 10), 5: ((5,), 15), 6: ((2, 3), 20)}
_BLOCK, _OVERLAP = 2048, 40  # knots


def cubic_errors(X: np.ndarray, k: int, norm: int) -> np.ndarray:
    """The interpolating cubic spline with the ends of Forsythe, Malcolm and Moler (1977)."""
    return _in_blocks(lambda part, *span: _cubic(part, k, norm, *span), X, k, norm) / X.shape[1]


def subdivision_errors(X: np.ndarray, k: int, norm: int, max_degree: int = 5) -> np.ndarray:
    """Interpolating subdivision (Sweldens and Schröder 1996): the best of degrees 1, 3 and 5 in each phase."""
    return subdivision_errors_by_degree(X, k, norm)[..., : (max_degree + 1) // 2].min(axis=2)


def subdivision_errors_by_degree(X: np.ndarray, k: int, norm: int) -> np.ndarray:
    """(series, phase, degree)."""
    margin = SUBDIVISIONS[k][1]
    sizes = _in_blocks(lambda part, *span: _subdivided(part, _filters(k), margin, norm, *span), X, k, norm)
    return sizes / (X.shape[1] - 2 * margin + 1 - np.arange(k))[:, None]


def _in_blocks(kernel: Callable[[np.ndarray, int, int], np.ndarray], X: np.ndarray, k: int, norm: int) -> np.ndarray:
    """Keep long series in the cache. `kernel` scores a span of knot intervals; the overlap hides the cuts."""
    starts, sizes = range(0, max(1, X.shape[1] // k - _BLOCK), _BLOCK), []
    for start in starts:
        before, length = min(start, _OVERLAP), X.shape[1] if start == starts[-1] else _BLOCK
        part = X[:, (start - before) * k : (start + length + _OVERLAP) * k]
        sizes.append(kernel(np.ascontiguousarray(part), before, before + length))
    return np.max(sizes, axis=0) if NORMS[norm] == "max" else np.sum(sizes, axis=0)


@compiled(fastmath=True)
def _size(errors: np.ndarray, norm: int) -> float:
    total = 0.0
    if norm == 0:
        for i in range(len(errors)):
            total += abs(errors[i])
    elif norm == 1:
        for i in range(len(errors)):
            total += errors[i] * errors[i]
    else:
        for i in range(len(errors)):
            total = max(total, abs(errors[i]))
    return total


@compiled(fastmath=True)
def _deinterleave(x: np.ndarray, phases: np.ndarray) -> None:
    """Copy each phase into a row of its own, so that loops over it are contiguous."""
    k = len(phases)
    for phase in range(k):
        source, target = x[phase::k], phases[phase]
        for i in range(len(source)):
            target[i] = source[i]


@compiled(fastmath=True)
def _cubic(X: np.ndarray, k: int, norm: int, start: int, stop: int) -> np.ndarray:
    n = X.shape[1]
    found = np.empty((len(X), k))
    phases, errors = np.empty((k, n // k + 1)), np.empty(n)
    curves, spare = np.empty(n // k + 64), np.empty(n // k + 64)
    for row in range(len(X)):
        _deinterleave(X[row], phases)
        for phase in range(k):
            last = (n - 1 - phase) // k
            y = phases[phase, : last + 1]
            _curvatures(y, curves, spare)
            done = 0
            for offset in range(1, k):
                dropped, out = phases[(phase + offset) % k, (phase + offset) // k :], errors[done:]
                u = offset / k
                wanted, values, bends = dropped[start:], y[start:], curves[start:]
                for i in range(min(stop, last) - start):
                    out[i] = wanted[i] - _on_cubic(values, bends, i, u)
                done += min(stop, last) - start
                if start == 0 and offset <= phase:
                    errors[done] = X[row, phase - offset] - _on_cubic(y, curves, 0, -u)
                    done += 1
                if stop > last and phase + last * k + offset < n:
                    errors[done] = dropped[last] - _on_cubic(y, curves, last - 1, 1 + u)
                    done += 1
            found[row, phase] = _size(errors[:done], norm)
    return found


@compiled(fastmath=True)
def _on_cubic(y: np.ndarray, curves: np.ndarray, i: int, u: float) -> float:
    v = 1 - u
    return v * y[i] + u * y[i + 1] + (v * v * v - v) * curves[i] + (u * u * u - u) * curves[i + 1]


@compiled(fastmath=True)
def _curvatures(y: np.ndarray, m: np.ndarray, spare: np.ndarray) -> None:
    """Fill `m` with the spline's second derivatives over 6, for knots one apart.

    The inverse of m[i - 1] + 4 m[i] + m[i + 1] is, to rounding error, five filters that reach 1, 2,
    4, 8 and 16 knots; unlike a recursion, they run as vector code. Adding powers of their pole from
    each end keeps the solution, and sets the third derivative there.
    """
    pole, last = np.sqrt(3.0) - 2, len(y) - 1
    spare[:32] = spare[last + 31 : last + 63] = 0.0
    _three_taps(y, spare[32:], 1, -pole, 2 * pole)
    source, target, length = spare, m, last + 63
    for reach in (16, 8, 4, 2, 1):
        _three_taps(source[:length], target, reach, pole**reach, 1 + pole ** (2 * reach))
        source, target, length = target, source, length - 2 * reach
    head = ((y[3] - 3 * y[2] + 3 * y[1] - y[0]) / 6 - m[1] + m[0]) / (pole - 1)
    tail = ((y[last - 3] - 3 * y[last - 2] + 3 * y[last - 1] - y[last]) / 6 - m[last - 1] + m[last]) / (pole - 1)
    echo = pole ** (last - 1) if last < 30 else 0.0
    head, tail = (head + echo * tail) / (1 - echo * echo), (tail + echo * head) / (1 - echo * echo)
    for i in range(min(last + 1, 30)):
        m[i] += head
        m[last - i] += tail
        head, tail = head * pole, tail * pole


@compiled(fastmath=True)
def _three_taps(source: np.ndarray, target: np.ndarray, reach: int, side: float, centre: float) -> None:
    middle, right = source[reach:], source[2 * reach :]
    for i in range(len(right)):
        target[i] = centre * middle[i] + side * (source[i] + right[i])


@cache
def _filters(k: int) -> np.ndarray:
    """(offset, degree, tap): all the steps of a level in one, as weights of the kept samples -3 to 4."""
    filters = []
    for degree in (1, 3, 5):
        values, origin, nodes = np.eye(16), 7, np.arange(degree + 1) - degree // 2
        for factor in SUBDIVISIONS[k][0]:
            weights = np.vander(np.arange(factor) / factor, degree + 1) @ np.linalg.inv(np.vander(nodes))
            near = np.lib.stride_tricks.sliding_window_view(values, degree + 1, axis=0)
            values, origin = (weights @ near.mT).reshape(-1, 16), (origin - degree // 2) * factor
        filters.append(values[origin : origin + k, 4:12])
    return np.stack(filters, axis=1)


@compiled(fastmath=True)
def _subdivided(X: np.ndarray, filters: np.ndarray, margin: int, norm: int, start: int, end: int) -> np.ndarray:
    n, k = X.shape[1], len(filters)
    found = np.empty((len(X), k, 3))
    padded, errors = np.zeros((k, n // k + 7)), np.empty((3, n))
    for row in range(len(X)):
        _deinterleave(X[row], padded[:, 3:])
        for phase in range(k):
            # Using the nearest samples at an end is the same as continuing the polynomial through them.
            # Only that of degree 5 reaches inside the margins.
            y, last = padded[phase], 3 + (n - 1 - phase) // k
            for i, d in ((2, 1), (last + 1, -1), (last + 2, -1)):
                y[i] = (
                    6 * (y[i + d] + y[i + 5 * d])
                    - 15 * (y[i + 2 * d] + y[i + 4 * d])
                    + 20 * y[i + 3 * d]
                    - y[i + 6 * d]
                )
            done = 0
            for offset in range(1, k):
                first = max(start, (margin + k - 2 - offset) // k)
                stop = min(end, (n - margin - 1 - phase - offset) // k + 1)
                dropped = padded[(phase + offset) % k, 3 + first + (phase + offset) // k :]
                kept, w = y[first:], filters[offset]
                linear, cubic, quintic = errors[0, done:], errors[1, done:], errors[2, done:]
                for i in range(stop - first):
                    linear[i] = dropped[i] - w[0, 3] * kept[i + 3] - w[0, 4] * kept[i + 4]
                for i in range(stop - first):
                    error = dropped[i]
                    for tap in range(1, 7):
                        error -= w[1, tap] * kept[i + tap]
                    cubic[i] = error
                for i in range(stop - first):
                    error = dropped[i]
                    for tap in range(8):
                        error -= w[2, tap] * kept[i + tap]
                    quintic[i] = error
                done += stop - first
            for degree in range(3):
                found[row, phase, degree] = _size(errors[degree, :done], norm)
    return found
