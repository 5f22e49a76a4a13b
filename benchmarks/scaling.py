"""The default run as the data grow, and on one core against two. Each case is a fresh process."""

import json
import resource
import subprocess
import sys
import tempfile
import time

from harness import table

import numpy as np


def simulated(n_rows, n_features, n_subjects):
    """Three classes in every subject. Filled in place, so that the peak memory is the evaluation's."""
    rng = np.random.default_rng(0)
    subjects, labels = np.arange(n_rows) * n_subjects // n_rows, np.arange(n_rows) % 3
    X = rng.standard_normal((n_rows, n_features))
    centres = rng.standard_normal((3, n_features)) * 1.5 / np.sqrt(n_features)
    offsets = rng.standard_normal((n_subjects, n_features)) / 2
    for rows in np.array_split(np.arange(n_rows), 200):
        X[rows] += centres[labels[rows]] + offsets[subjects[rows]]
    return X, labels, subjects


def one_case(n_rows, n_features, n_subjects, n_jobs):
    import unfool

    X, labels, subjects = simulated(90, 5, 10)
    unfool.evaluate(unfool.Dataset(X, labels, subjects=subjects), permutations=1)
    X, labels, subjects = simulated(n_rows, n_features, n_subjects)
    start = time.perf_counter()
    result = unfool.evaluate(unfool.Dataset(X, labels, subjects=subjects), n_jobs=n_jobs)
    evaluated = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        result.save(folder)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    figures = evaluated - start, time.perf_counter() - evaluated, peak / 1e9, X.nbytes / 1e9
    print(json.dumps([*figures, ", ".join(result.candidates.left_out), result.score]))


def measured(*case):
    return json.loads(
        subprocess.run([sys.executable, __file__, *map(str, case)], check=True, capture_output=True).stdout
    )


def main():
    sizes = [(1_000, 128, 50), (10_000, 128, 100), (100_000, 128, 1000), (1_000_000, 128, 1000), (500, 20_000, 50)]
    two = {size: measured(*size, 2) for size in sizes}
    table(
        ["Rows x features", "Subjects", "evaluate, s", "save, s", "Peak GB", "Data GB", "Left out"],
        [[f"{n:,} x {p:,}", subjects, *two[n, p, subjects][:5]] for n, p, subjects in sizes],
    )
    lines = []
    for size in sizes[:3]:
        one = measured(*size, 1)
        assert one[-1] == two[size][-1]
        lines.append([f"{size[0]:,} x {size[1]}", one[0], two[size][0], one[0] / two[size][0]])
    table(["Rows x features", "One core, s", "Two cores, s", "Ratio"], lines)


if __name__ == "__main__":
    one_case(*map(int, sys.argv[1:])) if sys.argv[1:] else main()
