"""The forest, SVM, mixture, network and subset search against scikit-learn, on simulated tables."""

import warnings
from functools import partial

from harness import table, timed

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.mixture import BayesianGaussianMixture
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from unfool.features.pipeline import FeatureMatrix
from unfool.fitting.estimator import plain_fold_data
from unfool.fitting.fold_data import Rows
from unfool.fitting.validation import subject_folds
from unfool.models import SVM, EvidenceMLP, Forest, MixtureClassifier, Search, SubsetSearch


def simulate(n_subjects, n_classes, repeats, n_features, effect=1.0):
    """X, labels and subjects. Each subject has an offset, and each class two modes."""
    rng = np.random.default_rng(0)
    subjects, y, repeat = np.indices((n_subjects, n_classes, repeats)).reshape(3, -1)
    modes = effect * (rng.normal(size=(n_classes, 1, n_features)) + rng.normal(size=(n_classes, 2, n_features)) / 2)
    offsets = rng.normal(size=(n_subjects, n_features)) / 2
    return modes[y, repeat % 2] + offsets[subjects] + rng.normal(size=(len(y), n_features)), y, subjects


def our_search(search, X, y, fold):
    """Each setting's accuracy over the folds, fitted as the engine fits it."""
    right = []
    for k in np.unique(fold):
        train = plain_fold_data(X[fold != k], y[fold != k], np.unique(y), None)
        path = search.estimator.fit_path(train, train.cells[None], search.settings)
        right.append(path.predict(Rows(FeatureMatrix(X[fold == k])))[0] == y[fold == k])
    return np.hstack(right).mean(axis=1)


def their_search(model, grid, X, y, fold):
    grid = {f"{type(model).__name__.lower()}__{name}": values for name, values in grid.items()}
    search = GridSearchCV(make_pipeline(StandardScaler(), model), grid, cv=PredefinedSplit(fold), refit=False)
    return search.fit(X, y).cv_results_["mean_test_score"]


def svm(*shape):
    X, y, subjects = simulate(*shape)
    costs, gammas, fold = [0.1, 1.0, 10.0, 100.0], np.array([0.1, 0.3, 1, 3]), subjects % 5
    ours, a = timed(partial(our_search, Search(SVM(), {"C": costs, "gamma": gammas}), X, y, fold), 2)
    theirs, b = timed(partial(their_search, SVC(), {"C": costs, "gamma": gammas / X.shape[1]}, X, y, fold), 1)
    assert np.abs(a - b).max() < 0.02
    return f"SVM, 16 settings x 5 folds, {_size(X, y)}", "GridSearchCV", theirs, ours, b.max(), a.max()


def network(*shape):
    X, y, subjects = simulate(*shape)
    sizes, fold = range(1, 21), subjects % 2
    grid = {"hidden_layer_sizes": [(n,) for n in sizes], "alpha": [1e-3, 1e-2, 0.1, 1, 10]}
    ours, a = timed(partial(our_search, Search(EvidenceMLP(n_starts=1), {"n_hidden": sizes}), X, y, fold), 1)
    peer = MLPClassifier(activation="tanh", solver="lbfgs", random_state=0)
    theirs, b = timed(partial(their_search, peer, grid, X, y, fold), 1)
    assert a.max() > b.max() - 0.03
    return (
        f"Network, 1-20 units x 2 folds, {_size(X, y)}",
        "MLPClassifier, 5 penalties",
        theirs,
        ours,
        b.max(),
        a.max(),
    )


def mixture(*shape):
    X, y, subjects = simulate(*shape)
    seen, model = subjects > 0, MixtureClassifier(3, "stick-breaking", n_starts=1)

    def peer():
        each = [BayesianGaussianMixture(n_components=3, random_state=0).fit(X[seen & (y == c)]) for c in np.unique(y)]
        return np.argmax([one.score_samples(X[~seen]) for one in each], axis=0)

    ours, a = timed(lambda: model.fit(X[seen], y[seen]).predict(X[~seen]), 5)
    theirs, b = timed(peer)
    a, b = np.mean(a == y[~seen]), np.mean(b == y[~seen])
    assert a > b - 0.03
    return f"Mixture, 3 components, {_size(X, y)}", "BayesianGaussianMixture", theirs, ours, b, a


def forward(*shape):
    X, y, subjects = simulate(*shape)
    train = plain_fold_data(X, y, np.unique(y), None)
    train.subjects = subjects
    folds, model = PredefinedSplit(subject_folds(train, train.cells)), SubsetSearch("forward", "linear", 8, 8)
    peer = SequentialFeatureSelector(LinearDiscriminantAnalysis(), n_features_to_select=8, cv=folds)
    ours, a = timed(lambda: model.fit(X, y, subjects=subjects).subset_)
    theirs, b = timed(lambda: peer.fit(X, y).get_support(indices=True), 1)
    scores = [their_search(LinearDiscriminantAnalysis(), {}, X[:, kept], y, folds.test_fold)[0] for kept in (b, a)]
    assert abs(scores[0] - scores[1]) < 0.01
    work = f"Forward selection of 8 with LDA ({len(set(a) & set(b))} the same), {_size(X, y)}"
    return work, "SequentialFeatureSelector", theirs, ours, *scores


def forest(*shape):
    X, y, subjects = simulate(*shape)
    seen = subjects % 5 > 0

    def accuracy(model):
        return model.fit(X[seen], y[seen]).score(X[~seen], y[~seen])

    ours, a = timed(partial(accuracy, Forest()))
    theirs, b = timed(partial(accuracy, ExtraTreesClassifier(random_state=0)), 2)
    assert a > b - 0.05
    return f"Forest, 100 trees, {_size(X, y)}", "ExtraTreesClassifier", theirs, ours, b, a


def _size(X, y):
    return f"{len(X):,} x {X.shape[1]}, {y.max() + 1} classes"


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # scikit-learn's, about convergence
    sensors = (5, 11, 10, 15)
    lines = [
        svm(*sensors),
        svm(10, 2, 50, 100, 0.2),
        network(10, 11, 8, 15),
        mixture(*sensors),
        mixture(10, 4, 150, 10),
        forward(10, 3, 20, 30, 0.4),
        forest(*sensors),
        forest(10, 5, 100, 100, 0.3),
    ]
    headings = ["Work", "Peer", "Peer, s", "unfool, s", "Ratio", "Peer's accuracy", "unfool's accuracy"]
    table(headings, [(work, peer, t, o, t / o, *rest) for work, peer, t, o, *rest in lines])
