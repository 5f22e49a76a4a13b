"""The default run as simulated data grow in each direction. Each case is a fresh process on two cores.

With `eeg`, the whole command on 100 subjects x 64 channels x 5 minutes at 250 Hz, from EDF files.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import table, timed

import numpy as np

# Rows, features or channels, subjects, classes, and the samples in a row of a signal.
CASES = {
    "Rows of a table": [(n, 128, 100, 3, 0) for n in (1_000, 3_000, 10_000, 20_000, 20_100, 100_000, 1_000_000)],
    "Features": [(500, p, 50, 3, 0) for p in (200, 2_000, 20_000)],
    "Classes": [(3_000, 32, 25, k, 0) for k in (2, 10, 30)],
    "Windows of a signal": [(n, 3, 20, 3, 200) for n in (750, 1_500, 3_000, 3_100, 6_000, 12_000)],
    "Subjects": [(200, 8, n, 2, 500) for n in (10, 20, 50, 100)],
    "Channels": [(1_000, p, 20, 2, 200) for p in (4, 16, 64)],
}


def simulated(n_rows, n_features, n_subjects, n_classes, length):
    """Every subject has every class. Filled in place, so that the peak memory is the evaluation's."""
    import unfool

    rng = np.random.default_rng(0)
    subjects, labels = np.arange(n_rows) * n_subjects // n_rows, np.arange(n_rows) % n_classes
    X = rng.standard_normal((n_rows, n_features, length) if length else (n_rows, n_features))
    centres = rng.standard_normal((n_classes, n_features)) * 1.5 / np.sqrt(n_features)
    offsets = rng.standard_normal((n_subjects, n_features)) / 2
    for rows in np.array_split(np.arange(n_rows), 200):
        shift = centres[labels[rows]] + offsets[subjects[rows]]
        X[rows] = X[rows] * np.exp(shift / 8)[..., None] if length else X[rows] + shift
    return unfool.Dataset(X, labels, subjects=subjects, **({"kind": "signal", "rate": 100} if length else {}))


def one_case(*size):
    import unfool

    unfool.evaluate(simulated(60, 2, 10, 2, 50 * bool(size[-1])), permutations=1, repeats=1)
    data, start = simulated(*size), time.perf_counter()
    result = unfool.evaluate(data, n_jobs=2)
    with tempfile.TemporaryDirectory() as folder:
        result.save(folder)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(json.dumps([result.n_repeats, time.perf_counter() - start, peak / 1e9, result.score]))


def growth(names):
    for name in names:
        runs = (subprocess.check_output([sys.executable, __file__, *map(str, size)]) for size in CASES[name])
        lines = ([*size[:4], *json.loads(found)] for size, found in zip(CASES[name], runs, strict=True))
        print(name)
        table(["Rows", "Columns", "Subjects", "Classes", "Repeats", "Seconds", "Peak GB", "Score"], lines)


def large_eeg(n_subjects=100, n_channels=64, seconds=300, rate=250):
    from edfio import Edf, EdfSignal
    from scipy.signal import lfilter

    rng, t = np.random.default_rng(0), np.arange(seconds * rate) / rate
    with tempfile.TemporaryDirectory() as scratch:
        manifest, lines = Path(scratch) / "manifest.csv", ["file,subject,label"]
        for subject in range(n_subjects):
            mixing = np.eye(n_channels) + 0.05 * rng.standard_normal((n_channels, n_channels))
            X = mixing @ lfilter([5], [1, -0.95], rng.standard_normal((n_channels, len(t))))
            X[:16] += np.sin(2 * np.pi * rng.uniform(9, 11) * t) * rng.lognormal(1.5 + subject % 2 / 2, 0.4)
            signals = [EdfSignal(x, rate, label=f"EEG E{i}", physical_dimension="uV") for i, x in enumerate(X)]
            Edf(signals).write(manifest.with_name(f"{subject}.edf"))
            lines.append(f"{subject}.edf,{subject},{'ab'[subject % 2]}")
        manifest.write_text("\n".join(lines))
        words = ["evaluate", manifest, "--kind", "eeg", "--window", "4", "--jobs", "2", "--out", f"{scratch}/out"]
        spent, _ = timed(lambda: subprocess.check_call([sys.executable, "-m", "unfool.cli", *words]), 1, time.monotonic)
    print(f"{spent:.0f} s, with a peak of {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6:.1f} GB")


if __name__ == "__main__":
    if sys.argv[1:] == ["eeg"]:
        large_eeg()
    elif sys.argv[1:] and sys.argv[1].isdecimal():
        one_case(*map(int, sys.argv[1:]))
    else:
        growth(sys.argv[1:] or CASES)
