"""The fast path against refitting: error curves, and a nested search with a permutation test."""

from harness import in_peer, table, timed

import numpy as np

COMPONENTS = 128
SEARCHED = range(1, 31)
PERMUTATIONS, TIMED_PERMUTATIONS = 199, 3


def simulated(n_subjects, n_classes, rows, n_features, effect):
    """Correlated features, with subject and class effects."""
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(n_subjects), n_classes * rows)
    labels = np.tile(np.repeat(np.arange(n_classes), rows), n_subjects)
    X = rng.standard_normal((len(labels), n_features)) + 0.5 * rng.standard_normal((n_subjects, n_features))[subjects]
    X += effect * rng.standard_normal((n_classes, n_features))[labels]
    return X @ rng.standard_normal((n_features, n_features)), labels, subjects


def ikpls_curves(X, y, fold, solver):
    from ikpls.numpy import PLS
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    def curves():
        errors = np.zeros((2, COMPONENTS))
        for k in range(fold.max() + 1):
            train = fold != k
            pls = PLS(algorithm=2, scale_X=False, scale_Y=False)
            pls.fit(X[train], np.eye(y.max() + 1)[y[train]], COMPONENTS)
            scores = (X - X[train].mean(axis=0)) @ pls.R
            for a in range(COMPONENTS):
                lda = LinearDiscriminantAnalysis(solver=solver).fit(scores[train, : a + 1], y[train])
                wrong = lda.predict(scores[:, : a + 1]) != y
                errors[:, a] += wrong[train].sum(), wrong[~train].sum()
        return errors

    return timed(curves, 1)


def curves():
    import unfool
    from unfool.models import CPPLSLDA, PCRLDA, PLSLDA

    X, y, _ = (part[:6000] for part in simulated(43, 14, 10, 128, 0.15))
    data, fold = unfool.Dataset(X, y, subjects=None), np.arange(6000) % 10
    timings = {}
    for model in (PLSLDA, PCRLDA, CPPLSLDA):
        estimator = model(COMPONENTS, scale=False, priors="proportional")
        timings[model] = timed(lambda estimator=estimator: unfool.error_curve(estimator, data, folds=fold), 7)
    (ours, curve), lines = timings[PLSLDA], []
    for solver, name in (("svd", "default"), ("lsqr", "quickest")):
        peer, errors = in_peer("main", ikpls_curves, X, y, fold, solver)
        # A solver that divides the scatter by n, not n - classes, moves a row in 10,000 across a boundary.
        gap = np.abs([curve.train_error, curve.test_error] - errors / [[54_000], [6000]]).max()
        assert gap < 5e-4, gap
        against = f"ikpls + scikit-learn's LDA, its {name} solver ({solver})"
        lines.append(["PLS + LDA", ours, against, peer, f"{peer / ours:.0f}x faster"])
    table(
        ["Error curves, 6000 x 128", "unfool, s", "Against", "s", "Ratio"],
        [
            *lines,
            *(
                [name, timings[model][0], "unfool's PLS", ours, f"{timings[model][0] / ours:.2f} of it"]
                for name, model in (("PCR + LDA", PCRLDA), ("CPPLS + LDA", CPPLSLDA))
            ),
        ],
    )


def nested():
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.cross_decomposition import PLSRegression
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.model_selection import GridSearchCV, PredefinedSplit
    from sklearn.pipeline import Pipeline

    import unfool
    from unfool.evaluation.permutation import folds_to_test, labellings_to_test

    class Scores(TransformerMixin, BaseEstimator):
        def __init__(self, n_components=1):
            self.n_components = n_components

        def fit(self, X, y):
            self.pls_ = PLSRegression(self.n_components).fit(X, np.eye(3)[y])
            return self

        def transform(self, X):
            return self.pls_.transform(X)

    def search(rows, labels, fold):
        pipeline = Pipeline([("pls", Scores()), ("lda", LinearDiscriminantAnalysis())])
        return GridSearchCV(pipeline, {"pls__n_components": SEARCHED}, cv=PredefinedSplit(fold[rows])).fit(
            X[rows], labels[rows]
        )

    X, y, subjects = simulated(20, 3, 20, 64, 0.2)
    data = unfool.Dataset(X, y, subjects=subjects)
    ours, result = timed(lambda: unfool.evaluate(data, "pls-lda", permutations=PERMUTATIONS, n_jobs=1, repeats=1), 5)
    assert len(result.permutation.null) == PERMUTATIONS

    # Two outer folds and a few permutations are timed, and scaled up. Blocks are equal, so accuracy is the score.
    fold, design = result.fold, result.design
    estimate, predicted = timed(lambda: [search(fold != k, y, fold).predict(X[fold == k]) for k in (0, 1)], 1)
    agreement = np.mean(np.concatenate(predicted) == np.concatenate([result.predicted[fold == k] for k in (0, 1)]))
    folds, drawn = folds_to_test(result, 1), labellings_to_test(result, PERMUTATIONS)
    labellings = drawn[1 : 1 + TIMED_PERMUTATIONS, design.block]
    everyone = np.ones(len(X), dtype=bool)
    test, null = timed(lambda: [search(everyone, one, folds[0]).best_score_ for one in labellings], 1)
    gap = np.abs(null - result.permutation.null[:TIMED_PERMUTATIONS]).max()
    assert agreement > 0.98, agreement
    assert gap < 0.005, gap
    peer = estimate * result.n_folds / 2 + test * (PERMUTATIONS + 1) / TIMED_PERMUTATIONS
    table(
        ["Nested search, 1200 x 64", "unfool, s", "scikit-learn, s", "Ratio"],
        [["PLS + LDA, 30 counts, 199 permutations", ours, peer, f"{peer / ours:.0f}x"]],
    )
    print(f"Predictions that agree: {agreement:.1%}; largest difference in a permuted score: {gap:.1e}\n")


if __name__ == "__main__":
    curves()
    nested()
