"""Epsilon-complexity against a plain loop over scipy's CubicSpline, and its growth with the length of a series."""

import tracemalloc
from functools import partial

from harness import table, timed

import numpy as np
from scipy.interpolate import CubicSpline

from unfool.features import epsilon_complexity

RNG = np.random.default_rng(0)


def plain_loop(x):
    x, at = (x - x.min()) / np.ptp(x), np.arange(len(x))
    errors = [np.mean([np.abs(CubicSpline(at[j::k], x[j::k])(at) - x).mean() for j in range(k)]) for k in range(2, 7)]
    return np.polyfit(-np.log(np.arange(2, 7)), np.log(errors), 1)


def batches():
    X = RNG.standard_normal((2000, 1000)).cumsum(axis=1)
    loop, theirs = timed(lambda: [plain_loop(x) for x in X[:200]])
    ours = epsilon_complexity(X[:200])
    # scipy's splines end not-a-knot and ours as Forsythe's do, so a few samples at the ends differ.
    assert np.abs(np.column_stack([ours.slope, ours.intercept]) - theirs).mean() < 0.02
    loop *= 1e6 / 200
    cubic, lift, bspline = (
        timed(partial(epsilon_complexity, X, method), 5)[0] * 1e6 / len(X) for method in ("cspline", "lift", "bspline")
    )
    table(
        ["1000-sample series", "µs a series", "Ratio"],
        [
            ["scipy's CubicSpline in a loop (200 of the 2000)", loop, ""],
            ["cspline", cubic, f"{loop / cubic:.0f}x faster than the loop"],
            ["lift", lift, f"{lift / cubic:.2f}x cspline's time"],
            ["bspline", bspline, f"{bspline / cubic:.1f}x cspline's time"],
        ],
    )


def growth():
    lines = []
    for method in ("cspline", "lift", "bspline"):
        for n in (10**5, 10**6, 10**7):
            x = RNG.standard_normal(n).cumsum()
            seconds, _ = timed(partial(epsilon_complexity, x, method), 3 if n < 10**6 else 1)
            lines.append([method, f"{n:,}", seconds, 1e9 * seconds / n])
    table(["One series", "Samples", "Seconds", "ns a sample"], lines)


def memory():
    lines = []
    for method, lengths in (("cspline", (5, 6, 7)), ("lift", (5, 6, 7)), ("bspline", (5, 6))):
        for n in (10**power for power in lengths):
            x = RNG.standard_normal(n).cumsum()
            tracemalloc.start()
            epsilon_complexity(x, method)
            lines.append([method, f"{n:,}", tracemalloc.get_traced_memory()[1] / n])
            tracemalloc.stop()
    table(["Peak memory", "Samples", "Bytes a sample"], lines)


if __name__ == "__main__":
    batches()
    growth()
    memory()
