"""Training and test error against the number of components."""

import warnings
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from unfool.audit.lockbox.keeping import unlocked
from unfool.data.dataset import Dataset, groups
from unfool.errors import InputError, Notice
from unfool.evaluation.candidates import ModelSpec, feature_sets, is_auto
from unfool.evaluation.cross_validate import FittedFold, FoldContext, FoldTask, cross_validate
from unfool.evaluation.design import Design
from unfool.evaluation.explanations import ErrorCurve
from unfool.evaluation.measuring import measure
from unfool.evaluation.outcomes import Outcome
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.questions import Question, numbered_folds
from unfool.evaluation.splits import Partition
from unfool.fitting.estimator import PathClassifier, Search


def error_curve(
    model: PathClassifier,
    data: Dataset,
    folds: Any = None,
    features: Any = "auto",
    seed: int = 0,
    n_jobs: int = 1,
) -> ErrorCurve:
    """Training and test error against the number of components, from one fit a fold. Rows count equally.

    Parameters
    ----------
    model : PLSLDA, PCRLDA, CPPLSLDA or PLSDA
        It is tried with 1 to `n_components`.
    data : Dataset
        Labelled rows from subjects. Those in a lockbox are left out, with a warning.
    folds : int, "subject" or array, optional
        As for `evaluate`, except that each row's fold is taken as given.
    features : str or FeatureSet
        One feature set, prepared and scaled as in `evaluate`; by default the first that it tries.
    seed, n_jobs : int
        For the folds; the number of threads.

    Returns
    -------
    ErrorCurve
        With `n_components`, `train_error` and `test_error`.

    Examples
    --------
    >>> data = unfool.simulate.heart_study(n_subjects=6, repeats=1)
    >>> unfool.error_curve(unfool.models.PLSLDA(3), data).n_components
    array([1, 2, 3])
    """
    if not isinstance(model, PathClassifier) or not isinstance(getattr(model, "n_components", None), Integral):
        raise InputError("An error curve needs an unfool model with components, such as PLSLDA(n_components=20).")
    free, notes = unlocked(data, name="the error curve")
    if notes:
        warnings.warn(notes[0], Notice, stacklevel=2)
        data, folds = data.take(free), np.asarray(folds)[free] if np.shape(folds) == free.shape else folds
    chosen, *others = feature_sets(data, features)
    if others and not is_auto(features):
        raise InputError(
            f"An error curve is of one feature set, and {len(others) + 1} are named. Make a curve for each, or join "
            "them with a plus."
        )
    design, folds = Design.of(data.labels, data.subjects), data.aligned(folds, "folds")
    if np.shape(folds) != (len(data),):
        fold = Question.of(data, design).outer_folds(folds, 1, np.random.default_rng(seed))[0]
    elif groups(design.subject, fold := numbered_folds(folds)).max() >= len(design.subjects):
        warnings.warn("These folds divide subjects, so the test error will be too low.", stacklevel=2)
    by_row = replace(design, block=np.arange(len(data)), block_subject=design.subject, block_label=design.labels)
    counts, workers = np.arange(1, model.n_components + 1), Workers(n_jobs)
    spec = ModelSpec.of(
        type(model).__name__, chosen, Search(model, {"n_components": counts.tolist()}), data.outcome, seed
    )
    context = FoldContext(Outcome.of(by_row), [spec], measure(data, [chosen], workers))
    tasks = [FoldTask(split) for split in Partition.of(fold).folds(fold)]
    errors = cross_validate(context, tasks, _count_errors, workers, "Error curve")
    train, test = np.sum([of_fold[0] for of_fold in errors], axis=0)
    return ErrorCurve(counts, train / (len(data) * fold.max()), test / len(data))


def _count_errors(fold: FittedFold) -> dict[int, Any]:
    """Among the training and the test rows: (2, setting)."""
    labels = fold.context.outcome.design.labels.astype(np.int16)

    def n_wrong(predicted: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return (predicted[0] != labels[rows]).sum(axis=1, dtype=np.int32)

    return {0: np.array([fold.total(rows, n_wrong)[0] for rows in (fold.split.train, *fold.split.tests)])}
