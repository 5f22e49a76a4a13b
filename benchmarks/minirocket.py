"""MiniRocket's transform and its compile time, against aeon's, on one thread."""

import os
import tempfile

import harness

import numpy as np

# Simulated random walks, as (rows, channels, samples). Time does not depend on the values.
SHAPES = [(1000, 1, 24), (442, 1, 427), (40, 1, 5000), (100, 6, 500)]


def walks(shape):
    X = np.random.default_rng(0).standard_normal(shape).cumsum(axis=-1)
    return (X - X.mean()) / X.std()


def measure(make):
    """The first call's seconds, and per shape the warm transform's seconds and the features' quartiles."""
    first = harness.timed(lambda: make().fit_transform(walks((4, 1, 50))), repeats=1)[0]
    compiling = first - harness.timed(lambda: make().fit_transform(walks((4, 1, 50))))[0]
    runs = []
    for shape in SHAPES:
        X = walks(shape)
        fitted = make().fit(X)
        fitted.transform(X[:2])
        seconds, features = harness.timed(lambda fitted=fitted, X=X: fitted.transform(X))
        runs.append((seconds, features.shape, np.quantile(features, [0.25, 0.5, 0.75]).tolist()))
    return compiling, runs


def with_aeon():
    from aeon.transformations.collection.convolution_based import MiniRocket

    return measure(lambda: MiniRocket(random_state=0, n_jobs=1))


def main():
    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["NUMBA_CACHE_DIR"] = empty_cache
        from unfool.features import MiniRocket

        our_compiling, ours = measure(lambda: MiniRocket(random_state=0))
        their_compiling, theirs = harness.in_peer("aeon", with_aeon)
    lines = []
    for shape, (mine, size, quartiles), (peer, peer_size, peer_quartiles) in zip(SHAPES, ours, theirs, strict=True):
        # The two draw different examples for their biases, so their features agree only in distribution.
        assert size == peer_size and np.allclose(quartiles, peer_quartiles, atol=0.05), (quartiles, peer_quartiles)
        lines.append(["transform, {} x {} x {}".format(*shape), mine, peer, peer / mine])
    lines.append(["compiling, from an empty cache", our_compiling, their_compiling, their_compiling / our_compiling])
    harness.table(["MiniRocket", "unfool, s", "aeon, s", "ratio"], lines)


if __name__ == "__main__":
    main()
