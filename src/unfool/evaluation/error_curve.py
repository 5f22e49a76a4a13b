"""Training and test error against the number of components."""

import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from unfool.data.dataset import Dataset, groups
from unfool.errors import InputError
from unfool.evaluation.candidates import feature_sets
from unfool.evaluation.cross_validate import chunks, training
from unfool.evaluation.design import Design
from unfool.evaluation.folds import outer_folds
from unfool.evaluation.parallel.workers import Workers
from unfool.fitting.estimator import PathClassifier
from unfool.fitting.fold_data import FeatureMatrix, RowGroups, Rows


@dataclass(frozen=True, eq=False)
class ErrorCurve:
    """The share of rows misclassified, pooled over the folds, at each number of components.

    The lowest test error was picked with the test rows, so it is too hopeful to report as a result.
    """

    n_components: np.ndarray
    train_error: np.ndarray
    test_error: np.ndarray


def error_curve(
    model: PathClassifier,
    data: Dataset,
    folds: Any = None,
    features: Any = "auto",
    seed: int = 0,
    n_jobs: int = 1,
) -> ErrorCurve:
    """The errors that refitting `model` with 1..`n_components` in each fold would give, from one fit a fold.

    `folds` is as for `evaluate`, except that each row's fold is taken as given. Rows count equally.
    """
    if not isinstance(model, PathClassifier) or not isinstance(getattr(model, "n_components", None), Integral):
        raise InputError("An error curve needs an unfool model with components, such as PLSLDA(n_components=20).")
    design = Design.of(data.labels, data.subjects)
    if np.shape(folds) == (len(data),):
        fold = np.unique(folds, return_inverse=True)[1]
        if fold.max() == 0:
            raise InputError("Every row is in one fold, so none is left to train on. Use at least two folds.")
        if groups(design.subject, fold).max() >= len(design.subjects):
            warnings.warn("These folds divide subjects, so the test error will be too low.", stacklevel=2)
    else:
        fold = outer_folds(design, folds, np.random.default_rng(seed))[design.subject]
    layout = RowGroups(design.classes, np.ones(len(data)), groups(fold, design.labels), design.subject, fold)
    counts = np.arange(1, model.n_components + 1)
    shared = (model, FeatureMatrix(feature_sets(data, features)[0](data)), layout, design.labels, counts)
    train, test = np.sum(Workers(n_jobs).map("Error curve", _count_errors, shared, range(fold.max() + 1)), axis=0)
    return ErrorCurve(counts, train / (len(data) * fold.max()), test / len(data))


def _count_errors(shared: tuple[Any, ...], k: int) -> np.ndarray:
    """Training and test errors of one fold: (2, setting)."""
    model, pool, layout, labels, counts = shared
    sides = np.flatnonzero(layout.part != k), np.flatnonzero(layout.part == k)
    train, pool = training(pool, layout, sides[0])
    labelling = np.empty((1, len(train.cells)), dtype=int)
    labelling[0, train.cell] = labels[sides[0]]
    path = model.fit_path(train, labelling, [{"n_components": count} for count in counts.tolist()])
    errors = np.zeros((2, len(counts)), dtype=int)
    for side, rows in enumerate(sides):
        for chunk in chunks(rows, 6 * len(counts)):
            wrong = path.predict(Rows(pool, chunk))[0] != labels[chunk].astype(np.int16)
            errors[side] += wrong.sum(axis=1, dtype=np.int32)
    return errors
