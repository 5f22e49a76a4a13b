"""Nested runs of the tangent space, CSP and xDAWN against pyRiemann with scikit-learn, on simulated EEG."""

from functools import cache

from harness import table, timed

import numpy as np
from pyriemann.estimation import Covariances
from pyriemann.spatialfilters import CSP, Xdawn
from pyriemann.tangentspace import TangentSpace
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import unfool
from unfool.evaluation.design import Design
from unfool.evaluation.nested import Plan, nested
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.questions import Question

SUBJECTS, ROWS, SAMPLES, FOLDS = 10, 60, 256, 5
SHRINKAGES = (0.5, 0.9, 0.1)


def simulated(n_channels):
    """Mixed sources whose strength varies by subject and row. In one class the first has more power and a wave."""
    rng = np.random.default_rng(0)
    subjects, labels = np.repeat(np.arange(SUBJECTS), ROWS), np.arange(SUBJECTS * ROWS) % 2
    levels = 0.3 * (rng.standard_normal((SUBJECTS, n_channels))[subjects] + rng.normal(size=(len(labels), n_channels)))
    levels[:, 0] += 0.6 * labels
    sources = np.exp(levels)[..., None] * rng.standard_normal((len(labels), n_channels, SAMPLES))
    sources[labels == 1, 0] += 0.4 * np.sin(np.linspace(0, 2 * np.pi, SAMPLES))
    mixing = np.eye(n_channels) + 0.3 * rng.standard_normal((n_channels, n_channels)) / np.sqrt(n_channels)
    return unfool.Dataset(mixing @ sources, labels, subjects=subjects, kind="signal", rate=128)


def tangent(X, y):
    return TangentSpace().fit(X).transform


def csp(X, y):
    return CSP(4).fit(X, y).transform


def xdawn(X, y):
    filters = Xdawn(2).fit(X, y).filters_
    filters /= np.hstack(filters @ X).std(axis=1, keepdims=True)
    return lambda rows: (filters @ rows).reshape(len(rows), -1, SAMPLES // 32).mean(axis=2)


def peer(data, fold, method, share):
    """Covariances are computed once, and the transform once for all shrinkages.

    With `share`, the fit without two folds serves both of them, as in unfool.
    """
    X, y = data.X if method is xdawn else Covariances().transform(data.X), data.labels

    def predictions(without, shrinkages):
        train = ~np.isin(fold, without)
        values = method(X[train], y[train])(X)
        models = (LinearDiscriminantAnalysis("lsqr", shrinkage) for shrinkage in shrinkages)
        return np.array([model.fit(values[train], y[train]).predict(values) for model in models])

    fitted, predicted = cache(predictions), np.empty_like(y)
    for k in range(FOLDS):
        pairs = {j: tuple(sorted((k, j))) if share else (k, j) for j in range(FOLDS) if j != k}
        right = sum((fitted(pair, SHRINKAGES) == y)[:, fold == j].sum(axis=1) for j, pair in pairs.items())
        predicted[fold == k] = predictions(k, [SHRINKAGES[right.argmax()]])[0, fold == k]
    return predicted


def ours(data, fold, model, features):
    """From the series to the held-out predictions."""
    plan = Plan({"model": unfool.models.Search(model, {"shrinkage": SHRINKAGES})}, features, fold)
    return nested(data, Question.of(data, Design.of_data(data)), plan, Workers()).result.predicted


def compared(n_channels, name, method, model, features):
    data = simulated(n_channels)
    fold = data.subjects % FOLDS
    seconds, predicted = timed(lambda: ours(data, fold, model, features), 2)
    plain, theirs = timed(lambda: peer(data, fold, method, share=False), 1)
    shared, _ = timed(lambda: peer(data, fold, method, share=True), 1)
    agreement = np.mean(predicted == theirs)
    assert agreement > 0.98, agreement
    ratios = (f"{other:.2f} ({other / seconds:.1f}x)" for other in (plain, shared))
    return [name, n_channels, seconds, *ratios, f"{agreement:.1%}", np.mean(predicted == data.labels)]


if __name__ == "__main__":
    methods = [
        ("Tangent space", tangent, unfool.models.LDA(scale=False), "tangent:bands=broad"),
        ("CSP", csp, unfool.models.CSP(4), "covariance:bands=broad"),
        ("xDAWN", xdawn, unfool.models.Xdawn(2), "auto"),
    ]
    table(
        ["With LDA", "Channels", "unfool, s", "pyRiemann, s", "With shared inner fits, s", "Same prediction", "Right"],
        (compared(n_channels, *method) for method in methods for n_channels in (8, 32)),
    )
