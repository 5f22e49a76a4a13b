"""How often change points are false, and how often true ones are found, on simulated series.

Run with a number of repeats as its argument for more precise rates.
"""

import itertools
import sys
from functools import partial

import harness

import numpy as np

from unfool.data import simulate
from unfool.features import change_points, epsilon_complexity, segment

REPEATS = int(sys.argv[1]) if sys.argv[1:] else 30
RNG = np.random.default_rng(0)
PROCESSES = {
    f"{name} {number}": partial(process, **group, **({"start": None} if name == "logistic" else {}), seed=RNG)
    for name, (process, *groups) in simulate.PROCESSES.items()
    for number, group in enumerate(groups, 1)
}


def autoregressive(n, phi):
    return simulate.arma(n, [phi], [], RNG)


def overlapping_slopes(n):
    return epsilon_complexity(RNG.standard_normal(10 * n + 90), window=100, step=10).slope


STATIONARY = {
    "white noise": RNG.standard_normal,
    "Student's t, 3 df": partial(RNG.standard_t, 3),
    **{f"AR(1) {phi}": partial(autoregressive, phi=phi) for phi in (0.5, 0.9, 0.99)},
    "AR(1) 0.95 in white noise": lambda n: autoregressive(n, 0.95) / 3 + RNG.standard_normal(n),
    "moving average of 20": lambda n: np.convolve(RNG.standard_normal(n + 19), np.ones(20), "valid"),
    "slopes of windows that overlap by 90%": overlapping_slopes,
    "long memory, d = 0.4": partial(simulate.farima, d=0.4, phi=[], theta=[], seed=RNG),
    "resonance that swells over 200 samples": lambda n: (
        simulate.arma(n, [1.7464, -0.99], [], RNG) + RNG.standard_normal(n)
    ),
    "Mackey-Glass with noise": partial(simulate.mackey_glass, noise=0.1, seed=RNG),
    **PROCESSES,
}


def false_alarms():
    lines, lengths = [], (100, 500, 1000, 5000)
    for name, draw in STATIONARY.items():
        plain = [np.mean([len(change_points(draw(n))) > 0 for _ in range(REPEATS)]) for n in lengths]
        split = [np.mean([len(segment(draw(n)).change_points) > 0 for _ in range(REPEATS)]) for n in lengths[2:]]
        lines.append([name, *(100 * share for share in plain + split)])
    lines.append(["all", *np.mean([line[1:] for line in lines], axis=0)])
    headings = [*(f"change_points, {n}" for n in lengths), *(f"segment, {n}" for n in lengths[2:])]
    harness.table([f"False alarms in {REPEATS} series, %", *headings], lines)


def separation(first, second, window):
    """The larger difference between two processes' mean slopes or heights, in standard deviations of a window's."""
    tracks = []
    for draw in (first, second):
        fit = epsilon_complexity([draw(2500) for _ in range(8)], window=window)
        tracks.append(np.array([np.log(fit.errors).mean(axis=-1).ravel(), fit.slope.ravel()]))
    gap = np.abs(tracks[0].mean(axis=1) - tracks[1].mean(axis=1))
    return np.max(gap / np.sqrt((tracks[0].var(axis=1) + tracks[1].var(axis=1)) / 2))


def detections():
    outcomes = []
    for first, second in itertools.permutations(PROCESSES.values(), 2):
        apart = separation(first, second, 125)
        for _ in range(max(1, REPEATS // 8)):
            truth = int(RNG.integers(1500, 3500))
            # Equal spread and no jump, so that only the complexity tells the parts apart.
            left, right = (part / part.std() for part in (first(truth), second(5000 - truth)))
            split = segment(np.append(left - left[-20:].mean(), right - right[:20].mean()))
            hit = bool(np.any(np.abs(split.change_points - truth) <= split.window))
            outcomes.append((apart, hit, len(split.change_points) > 1))
    apart, hit, extra = np.array(outcomes).T
    lines = []
    for name, low, high in (
        ("under 1", 0, 1),
        ("1 to 2", 1, 2),
        ("2 to 3", 2, 3),
        ("3 or more", 3, np.inf),
        ("clear: 2 or more", 2, np.inf),
    ):
        chosen = (low <= apart) & (apart < high)
        lines.append([name, int(chosen.sum()), 100 * hit[chosen].mean(), 100 * extra[chosen].mean()])
    harness.table(["Processes apart, in sd", "Series", "Found within a window, %", "With a second change, %"], lines)


def level_shifts():
    means, lines = np.repeat([0, 1.5, 0.5, -1.5], [120, 110, 150, 120]), []
    for name, phi in (("white noise", 0.0), ("AR(1) 0.3", 0.3)):
        found = [change_points(means + autoregressive(500, phi)) for _ in range(5 * REPEATS)]
        exact = [len(points) == 3 and np.abs(points - [120, 230, 380]).max() <= 10 for points in found]
        lines.append([name, 100 * np.mean(exact)])
    harness.table(["Shifts of 1.5, 1 and 2 in 500 values", "Exactly these, each within 10, %"], lines)


if __name__ == "__main__":
    false_alarms()
    detections()
    level_shifts()
