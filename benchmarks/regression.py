"""A nested PLS search for a number, against ikpls.

Its fast cross-validation chooses the components inside each outer fold, and scores each permutation.
"""

from harness import in_peer, table, timed

import numpy as np

COMPONENTS, PERMUTATIONS, TIMED_PERMUTATIONS = 30, 199, 4


def ikpls_search(X, y, fold, labellings, test_fold):
    import contextlib
    import io

    from ikpls.fast_cross_validation.numpy import PLS as FastPLS
    from ikpls.numpy import PLS

    def squares(algorithm, X, y, fold):
        """Per count of components."""
        with contextlib.redirect_stdout(io.StringIO()):
            found = FastPLS(algorithm).cross_validate(
                X, y, COMPONENTS, fold, lambda y, fitted: np.sum((y - fitted) ** 2, axis=(1, 2)), n_jobs=1, verbose=0
            )
        return sum(found.values())

    def nested(algorithm):
        predicted = np.empty(len(y))
        for k in range(fold.max() + 1):
            train = fold != k
            count = int(squares(algorithm, X[train], y[train], fold[train]).argmin()) + 1
            model = PLS(algorithm)
            model.fit(X[train], y[train], count)
            predicted[~train] = model.predict(X[~train], count).ravel()
        return predicted

    runs = {one: timed(lambda one=one: nested(one), 2) for one in (1, 2)}
    best = min(runs, key=lambda one: runs[one][0])
    test, null = timed(lambda: [1 - squares(best, X, y, test_fold).min() / y.var() / len(y) for y in labellings], 1)
    return *runs[best], test / len(labellings), null


def times():
    import unfool
    from unfool.evaluation.design import Design
    from unfool.evaluation.nested import Plan, nested
    from unfool.evaluation.parallel.workers import Workers
    from unfool.evaluation.permutation import folds_to_test, labellings_to_test
    from unfool.evaluation.questions import Question

    lines = []
    for n_subjects, rows, width in ((80, 3, 700), (100, 10, 200), (200, 50, 500)):
        rng, subjects = np.random.default_rng(0), np.repeat(np.arange(n_subjects), rows)
        causes = rng.standard_normal((len(subjects), 20)) + rng.standard_normal((n_subjects, 20))[subjects]
        X = causes @ rng.standard_normal((20, width)) + rng.standard_normal((len(subjects), width))
        data = unfool.Dataset(X, causes[:, :3].sum(axis=1) + rng.standard_normal(len(X)), subjects=subjects)
        (alone, _), (tested, result) = (
            timed(lambda n=n, data=data: unfool.evaluate(data, "pls", permutations=n, n_jobs=1, repeats=1), 3)
            for n in (0, PERMUTATIONS)
        )
        question = Question.of(data, Design.of_data(data))
        bare = timed(lambda data=data, asked=question: nested(data, asked, Plan("pls", repeats=1), Workers()), 3)[0]
        labellings = labellings_to_test(result, TIMED_PERMUTATIONS)[1:, result.design.lot]
        asked = X, data.labels, result.fold, labellings, folds_to_test(result, 1)[0]
        search, predicted, each, null = in_peer("main", ikpls_search, *asked)
        assert np.allclose(predicted, result.predicted, atol=1e-6)
        assert np.allclose(null, result.permutation.null[:TIMED_PERMUTATIONS], atol=1e-6)
        whole = search + each * (PERMUTATIONS + 1)
        lines.append(
            [f"{len(X):,} x {width}", search, bare, search / bare, alone, search / alone, whole, tested, whole / tested]
        )
    untested = ["ikpls, s", "unfool's search alone, s", "Ratio", "With the audit, s", "Ratio"]
    table(
        ["Nested PLS, 30 counts", *untested, f"With {PERMUTATIONS} permutations: ikpls, s", "unfool, s", "Ratio"], lines
    )


if __name__ == "__main__":
    times()
