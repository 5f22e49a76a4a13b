"""A whole evaluation: folds, nested estimate, permutation test, final model and separate test."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from unfool.data import beats
from unfool.data.dataset import Dataset
from unfool.data.spelling import identity
from unfool.errors import InputError, count, listing
from unfool.evaluation.candidates import Candidates, assemble
from unfool.evaluation.cross_validate import FoldContext
from unfool.evaluation.design import Design, evaluable
from unfool.evaluation.folds import kept_folds, outer_folds
from unfool.evaluation.model import Model, fit_model
from unfool.evaluation.nested import nested
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.permutation import permutation_test
from unfool.evaluation.results import Evaluation, Scored
from unfool.features.catalogue import describe


def run(
    data: Dataset,
    *,
    models: Any = "auto",
    features: Any = "auto",
    folds: Any = None,
    permutations: int = 199,
    test: Dataset | None = None,
    together: np.ndarray | None = None,
    seed: int = 0,
    workers: Workers | None = None,
) -> Evaluation:
    """`together` gives each row a unit; subjects of one unit stay on one side of every split."""
    for name, value in (("permutations", permutations), ("seed", seed)):
        if not isinstance(value, Integral) or value < 0:
            raise InputError(f"{name} must be a whole number, 0 or more, not {value!r}.")
    if test is not None:
        _require_new_subjects(data, test)
    workers = workers or Workers()
    keep, dropped = evaluable(data, together)
    if dropped:
        folds = kept_folds(folds, keep)
        data, together = data.take(keep), None if together is None else together[keep]
    design = Design.of(data.labels, data.subjects, together)
    fold = outer_folds(design, folds, np.random.default_rng(seed))
    candidates = assemble(data, design, models, features, seed, workers)
    notes = (*data.notes, *_notes(data, candidates))
    estimate = nested(candidates, design, fold, seed, workers)
    permutation = permutation_test(candidates, design, permutations, seed, workers) if permutations else None
    final = (FoldContext.of(candidates, design), data, estimate.outer.members, fold >= 0)
    [model] = workers.here().map("Fitting the final model", _fit_final, final, [None])
    return Evaluation(
        data=data,
        design=design,
        probabilities=estimate.probabilities,
        candidates=candidates,
        nested=estimate,
        permutation=permutation,
        model=model,
        test=None if test is None else score_once(model, test, dropped),
        dropped=tuple(dropped),
        notes=notes,
        seed=seed,
    )


def score_once(model: Model, test: Dataset, dropped: list[str] | tuple[str, ...] = ()) -> Scored:
    """Score a fitted model on new subjects, leaving out the classes that were dropped from training."""
    names = pd.Series(test.labels).astype(str)
    codes = pd.Index(model.classes_.astype(str)).get_indexer(names)
    if len(unknown := names[(codes < 0) & ~names.isin(dropped)].unique()) or codes.max() < 0:
        raise InputError(
            f"The test data have labels that the model was not trained on: {listing(list(unknown) or dropped)}. "
            f"It knows {listing(model.classes_)}. Correct them, or leave those rows out."
        )
    test = test.changed(labels=model.classes_[codes]).take(codes >= 0)
    if model.window is not None and test.window is None:
        test = test.windows(model.window)
    return Scored(test, Design.of(test.labels, test.subjects, classes=model.classes_), model.test_probabilities(test))


def _fit_final(arguments: tuple[Any, ...], _: None) -> Model:
    return fit_model(*arguments)


def _require_new_subjects(data: Dataset, test: Dataset) -> None:
    if data.independent or test.independent:
        return
    known = {identity(str(name)) for name in pd.unique(data.subjects)}
    if shared := [name for name in pd.unique(test.subjects) if identity(str(name)) in known]:
        raise InputError(
            f"These subjects are in both the training and the test data: {listing(shared)}. The test would "
            "reward recognising them. Keep each on one side, or rename them if they are different people."
        )


def _notes(data: Dataset, candidates: Candidates) -> list[str]:
    notes = [beats.summary(data.X)] if data.kind == "rr" else []
    if candidates.left_out:
        notes.append(f"Left out as too slow for data of this size: {listing(candidates.left_out)}.")
    for features, pool in candidates.matrices.items():
        if not pool.has_missing:
            continue
        missing = np.isnan(pool.X)
        if missing.all():
            raise InputError(
                f"No row gives any {describe(features)} features: the recordings are too short, or hold no usable "
                "values. Check --kind, --rate and --window, or choose other --features."
            )
        notes.append(
            f"{count(int(missing.sum()), 'missing value')} in {count(int(missing.any(axis=1).sum()), 'row')} of the "
            f"{describe(features)} features took the mean of each fold's training rows."
        )
    return notes
