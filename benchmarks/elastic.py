"""DTW and ERP against wildboar, aeon, dtaidistance and tslearn: matrices, one pair, 1-NN and the window search."""

import os
import time
import warnings
from functools import partial

from harness import data_folder, in_peer, table, timed

import numpy as np

ENVIRONMENTS = {"wildboar": "wildboar", "aeon": "aeon", "dtaidistance": "main", "tslearn": "main"}
# The published record, UltraFastWWSearch, halved, as shares of wildboar's time for one unbanded matrix.
SEARCHED = ("OSULeaf", "Fish", "SwedishLeaf")
ENOUGH_SECONDS = 0.1


def read(name, part):
    values = np.loadtxt(data_folder() / "ucr" / name / f"{name}_{part}.tsv")
    return values[:, 1:].copy(), values[:, 0].astype(int)


def walks(n, seed):
    X = np.random.default_rng(seed).normal(size=(n, 5000)).cumsum(axis=1)
    return (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)


def jobs():
    """(job, metric, radius, queries, references, labels)."""
    sets = [
        (2, read("ItalyPowerDemand", "TEST")[0], *read("ItalyPowerDemand", "TRAIN")),
        (43, read("OSULeaf", "TEST")[0], *read("OSULeaf", "TRAIN")),
        (50, walks(8, 0), walks(16, 1), np.arange(16)),
    ]
    kinds = [("matrix", "dtw"), ("matrix", "erp"), ("pair", "dtw"), ("pair", "erp"), ("1-NN", "dtw")]
    return [
        (job, metric, radius, X, Y if job == "1-NN" or Y.shape[1] < 5000 else Y[:8], labels)
        for job, metric in kinds
        for narrow, X, Y, labels in sets
        for radius in (narrow, None)
    ]


# Each library gives, for a metric, band and length: a matrix function, a pair function and a 1-NN classifier.


def unfool(metric, radius, length):
    from unfool import distances, models

    matrix = partial(distances.pairwise, metric=metric, radius=radius, n_jobs=1)
    return matrix, partial(getattr(distances, metric), radius=radius), models.KNN(metric=metric, radius=radius)


def wildboar(metric, radius, length):
    from wildboar.distance import KNeighborsClassifier, dtw, pairwise_distance

    band = {"r": 1.0 if radius is None else (radius + 1.5) / length}
    matrix = partial(pairwise_distance, metric=metric, metric_params=band, dim="mean")
    pair = partial(dtw.dtw_distance, **band) if metric == "dtw" else matrix
    return matrix, pair, KNeighborsClassifier(1, metric=metric, metric_params=band)


def aeon(metric, radius, length):
    from aeon import distances
    from aeon.classification.distance_based import KNeighborsTimeSeriesClassifier

    band = {"window": None if radius is None else (radius + 0.5) / length}
    matrix, pair = (partial(getattr(distances, f"{metric}_{n}"), **band) for n in ("pairwise_distance", "distance"))
    return matrix, pair, KNeighborsTimeSeriesClassifier(distance=metric, distance_params=band)


def dtaidistance(metric, radius, length):
    from dtaidistance import dtw

    band = {"window": None if radius is None else radius + 1}

    def matrix(X, Y):
        block = ((0, len(X)), (len(X), len(X) + len(Y)))
        return dtw.distance_matrix_fast(np.vstack([X, Y]), block=block, compact=True, parallel=False, **band)

    def nearest(x, Y):
        """Early abandoning, which is faster here than the library's own subsequence_search."""
        best, index = None, 0
        for i, y in enumerate(Y):
            distance = dtw.distance_fast(x, y, max_dist=best, use_pruning=False, **band)
            if best is None or distance < best:
                best, index = distance, i
        return index

    class Nearest:
        def fit(self, Y, labels):
            self.predict = lambda X: [labels[nearest(x, Y)] for x in X]
            return self

    return matrix, partial(dtw.distance_fast, **band), Nearest()


def tslearn(metric, radius, length):
    from tslearn.metrics import cdist_dtw, dtw
    from tslearn.neighbors import KNeighborsTimeSeriesClassifier

    band = {} if radius is None else {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": radius}
    return partial(cdist_dtw, **band), partial(dtw, **band), KNeighborsTimeSeriesClassifier(1, metric_params=band)


def work(library, job, metric, radius, Y, labels):
    """A function of some queries."""
    matrix, pair, classifier = library(metric, radius, Y.shape[1])
    if job == "matrix":
        return lambda X: matrix(X, Y)
    return classifier.fit(Y, labels).predict if job == "1-NN" else lambda X: [pair(x, Y[0]) for x in X]


def measure(name):
    """Per job, the seconds for all queries and the first answers. A peer does as many as fill a moment."""
    warnings.simplefilter("ignore")
    library, results = globals()[name], []
    for job, metric, radius, X, Y, labels in jobs():
        if metric == "erp" and name in ("dtaidistance", "tslearn"):
            results.append(None)
            continue
        work(library, job, metric, radius and 2, Y[:4, :24].copy(), labels[:4])(X[:2, :24].copy())
        # These two fill a whole table for every pair, so their time is in proportion to the pairs.
        n_references = 2 if name in ("aeon", "tslearn") and job == "matrix" and Y.shape[1] == 5000 else len(Y)
        run, n = work(library, job, metric, radius, Y[:n_references], labels), len(X) if name == "unfool" else 1
        while True:
            seconds, answer = timed(partial(run, X[:n]), repeats=1)
            if n == len(X) or seconds > ENOUGH_SECONDS:
                break
            n = min(len(X), 4 * n)
        if seconds < ENOUGH_SECONDS:
            seconds = timed(partial(run, X[:n]))[0]
        answer = np.reshape(answer, (n, -1)) ** (0.5 if name == "aeon" and metric == "dtw" and job != "1-NN" else 1)
        results.append((seconds * len(X) / n * len(Y) / n_references, answer))
    return results


def against_peers():
    ours = measure("unfool")
    theirs = {name: in_peer(environment, measure, name) for name, environment in ENVIRONMENTS.items()}
    lines = []
    for number, (job, metric, radius, X, Y, _) in enumerate(jobs()):
        seconds, answer = ours[number]
        peers = {name: results[number] for name, results in theirs.items() if results[number]}
        for name, (_, other) in peers.items():
            if metric == "dtw":
                np.testing.assert_allclose(
                    answer[: len(other), : other.shape[1]], other, rtol=1e-9, err_msg=f"{name}, {job}"
                )
        size = "1 x 1" if job == "pair" else f"{len(X)} x {len(Y)}"
        unit = 1e3 / (len(X) if job == "pair" else 1)
        times = [unit * peers[name][0] if name in peers else "" for name in ENVIRONMENTS]
        ratio = min(peer[0] for peer in peers.values()) / seconds
        title = f"{metric.upper()} {job}, {size}"
        lines.append([title, X.shape[1], radius or "none", unit * seconds, *times, ratio])
    print("CPU milliseconds. Peers are timed on part of each job, and scaled. Series of length 5000 are simulated.")
    print("All DTW answers agree. The peers' ERP is another quantity at the table's borders, so is not compared.\n")
    table(["Job", "Length", "Radius", "unfool", *ENVIRONMENTS, "Speed-up"], lines)


def unbanded_matrices():
    seconds = []
    for name in SEARCHED:
        X = read(name, "TRAIN")[0]
        n = 20_000 // X.shape[1]
        part = timed(partial(wildboar("dtw", None, 0)[0], X[:n]), repeats=1)[0]
        seconds.append(part * len(X) * (len(X) - 1) / (n * (n - 1)))
    return seconds


def window_search():
    from unfool.distances import search_window

    lines = []
    for name, matrix in zip(SEARCHED, in_peer("wildboar", unbanded_matrices), strict=True):
        seconds, found = timed(partial(search_window, *read(name, "TRAIN"), n_jobs=1), repeats=2)
        lines.append([name, found.percent, seconds, matrix, seconds / matrix])
    table(["Window search", "Percent", "unfool, s", "wildboar's matrix, s (scaled)", "Share"], lines)


def two_threads():
    from unfool.distances import pairwise

    lines = []
    for metric in ("dtw", "erp"):
        for X in (read("ItalyPowerDemand", "TEST")[0], read("OSULeaf", "TRAIN")[0][:100], walks(8, 0)):
            matrices = [partial(pairwise, X, X, metric, n_jobs=n_jobs) for n_jobs in (1, 2)]
            one, two = (timed(matrix, clock=time.perf_counter)[0] for matrix in matrices)
            lines.append([f"{metric.upper()}, {len(X)} x {len(X)}", X.shape[1], one, two, one / two])
    table([f"Wall seconds, {os.cpu_count()} cores", "Length", "One thread", "Two", "Speed-up"], lines)


if __name__ == "__main__":
    against_peers()
    window_search()
    two_threads()
