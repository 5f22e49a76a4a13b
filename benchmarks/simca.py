"""Fitting SIMCA and validating every component count, against scikit-learn and the ddsimca package."""

import tracemalloc

from harness import in_peer, table, timed

import numpy as np

FOLDS, MOST = 10, 10
# Rows, variables, classes, and the folds that the peers are timed on.
JOBS = [(60, 1500, 1, 10), (60, 1500, 3, 10), (5000, 500, 1, 2), (5000, 500, 3, 2)]


def simulated(n, p, n_classes):
    rng = np.random.default_rng(0)
    labels = np.arange(n) % n_classes
    signal = rng.standard_normal((n, 12)) * 0.75 ** np.arange(12) @ rng.standard_normal((12, p))
    return signal + rng.standard_normal((n_classes, p))[labels] + 0.02 * rng.standard_normal((n, p)), labels


def splits(X, labels, n_folds):
    for k in np.unique(labels):
        members = X[labels == k]
        fold = np.arange(len(members)) % FOLDS
        yield from ((members[fold != f], members[fold == f]) for f in range(n_folds))


def ours(X, labels):
    """All of `fit`: the final models and their limits, and the validation that chooses among the counts."""
    from unfool.core.simca.calibration import Calibrator, Recipe
    from unfool.core.simca.subspace import Scaling

    found = []
    for k in np.unique(labels):
        members = X[labels == k]
        calibrator = Calibrator(members, np.arange(len(members)), MOST, Recipe(Scaling(False), n_folds=FOLDS))
        for count in (None, *range(1, MOST + 1)):
            calibrator.calibrate(count)
        found += [calibrator.held_out.q[1:, calibrator.fold == f] for f in range(FOLDS)]
    return found


def refitting(X, labels, n_folds):
    from sklearn.decomposition import PCA

    found = []
    for train, test in splits(X, labels, n_folds):
        models = [PCA(count, random_state=0).fit(train) for count in range(1, MOST + 1)]
        found.append([np.sum((test - pca.inverse_transform(pca.transform(test))) ** 2, axis=1) for pca in models])
    return found


def with_ddsimca(n, p, n_classes, n_folds):
    import ddsimca
    import pandas as pd

    def framed(X):
        return pd.concat([pd.DataFrame({"class": ["a"] * len(X)}), pd.DataFrame(X)], axis=1)

    frames = [(framed(train), framed(test)) for train, test in splits(*simulated(n, p, n_classes), n_folds)]
    return timed(lambda: [ddsimca.ddsimca(train, MOST).predict(test).Q.T for train, test in frames], 2)


def agree(found, theirs, n_folds, tolerance):
    shared = [q for i, q in enumerate(found) if i % FOLDS < n_folds]
    for mine, other in zip(shared, theirs, strict=True):
        np.testing.assert_allclose(mine, other, rtol=tolerance)


def main():
    from unfool.models import SIMCA

    lines = []
    for n, p, n_classes, n_folds in JOBS:
        X, labels = simulated(n, p, n_classes)
        seconds, found = timed(lambda: ours(X, labels))  # noqa: B023
        default, _ = timed(lambda: SIMCA().fit(X, labels), 2)  # noqa: B023
        refit, refitted = timed(lambda: refitting(X, labels, n_folds), 1)  # noqa: B023
        package, packaged = in_peer("main", with_ddsimca, n, p, n_classes, n_folds)
        agree(found, refitted, n_folds, 1e-3)  # scikit-learn's default solver is randomised.
        agree(found, packaged, n_folds, 1e-7)
        refit, package = (peer * FOLDS / n_folds for peer in (refit, package))
        lines.append([f"{n} x {p}", n_classes, seconds, refit, refit / seconds, package, package / seconds, default])
    print(f"CPU seconds to validate 1 to {MOST} components over {FOLDS} folds, on simulated rows. Only unfool's time")
    print("includes the final fit. At 5000 rows the peers are timed on 2 folds, and scaled. The held-out residuals")
    print("agree. The last column is SIMCA().fit, which autoscales and validates up to 20 components.\n")
    headings = ["Data", "Classes", "unfool", "scikit-learn", "Ratio", "ddsimca", "Ratio"]
    table([*headings, "Default fit"], lines)

    lines = []
    for p in (1500, 15_000, 150_000):
        X, labels = simulated(60, p, 1)
        tracemalloc.start()
        SIMCA().fit(X, labels)
        lines.append([f"60 x {p}", X.nbytes / 1e6, tracemalloc.get_traced_memory()[1] / 1e6])
        tracemalloc.stop()
    table(["Data", "Its size, MB", "Peak memory of a fit, MB"], lines)


if __name__ == "__main__":
    main()
