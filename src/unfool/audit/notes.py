"""What a run did to the data that its reader should know."""

import numpy as np

from unfool.data import beats
from unfool.errors import count, listing
from unfool.evaluation.nested import Run
from unfool.features.catalogue import describe
from unfool.features.pipeline import FeatureMatrix
from unfool.fitting.adapter import Outside
from unfool.fitting.fold_data import Rows
from unfool.fitting.outside.forms import forms
from unfool.fitting.outside.groups import splitting_rows


def run_notes(run: Run) -> tuple[str, ...]:
    data = run.result.data
    notes = [*data.notes, *([beats.summary(data.judged_beats())] if data.kind == "rr" else [])]
    notes += filter(None, [run.result.candidates.sampling(len(data))])
    for features, gaps in _gaps(run).items():
        notes.append(
            f"{count(int(gaps.sum()), 'missing value')} in {count(int(gaps.any(axis=1).sum()), 'row')} of the "
            f"{features} features {_treatment(run, features, gaps)}."
        )
    design = run.result.design
    if len(design.block) > design.unit.max() + 1 and not run.result.question.personal:
        outside = {spec.name: spec.model for spec in run.context.specs if isinstance(spec.model, Outside)}
        notes += [
            f"In {name!r}, the folds of {listing(parts)} ignore subjects. The score is still that of unseen ones, but "
            "what those folds choose may suit known ones. Give it cv=GroupKFold(), which is handed the subjects."
            for name, model in outside.items()
            if (parts := splitting_rows(model.estimator))
        ]
    return tuple(notes)


def missing_shares(run: Run) -> dict[str, np.ndarray]:
    labels = run.result.design.labels
    return {name: np.bincount(labels, gaps.mean(axis=1)) / np.bincount(labels) for name, gaps in _gaps(run).items()}


def _treatment(run: Run, features: str, gaps: np.ndarray) -> str:
    specs = [spec for spec in run.context.specs if describe(spec.features) == features]
    kept = {
        spec.name: _left_open(spec.model, run.context.pipelines[spec.features].measured)[gaps.any(axis=0)]
        for spec in specs
        if isinstance(spec.model, Outside) and spec.features.step is None
    }
    filled = "took the mean of each fold's training rows"
    if not (takers := [name for name, columns in kept.items() if columns.any()]):
        return filled
    everywhere = len(takers) == len(specs) and all(columns.all() for columns in kept.values())
    return f"were left to {listing(takers)}" + f" where it takes them, and otherwise {filled}" * (not everywhere)


def _left_open(model: Outside, measured: FeatureMatrix) -> np.ndarray:
    """A form whose names the estimator does not know leaves open no more than the one that it takes."""
    offered = forms(model.estimator, model.columns, Rows(measured))
    return np.any([form.gaps for form in offered], axis=0)


def _gaps(run: Run) -> dict[str, np.ndarray]:
    matrices = {describe(features): pipeline.measured for features, pipeline in run.context.pipelines.items()}
    return {name: np.isnan(matrix.X) for name, matrix in matrices.items() if matrix.has_missing}
