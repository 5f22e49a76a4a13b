"""What a run did to the data that its reader should know."""

import numpy as np

from unfool.data import beats
from unfool.errors import count, listing
from unfool.evaluation.nested import Run
from unfool.features.catalogue import describe


def run_notes(run: Run) -> tuple[str, ...]:
    data, left_out = run.result.data, run.result.candidates.left_out
    notes = [*data.notes, *([beats.summary(data.judged_beats())] if data.kind == "rr" else [])]
    if left_out:
        notes.append(f"Left out as too slow for data of this size: {listing(left_out)}.")
    for features, gaps in _gaps(run).items():
        notes.append(
            f"{count(int(gaps.sum()), 'missing value')} in {count(int(gaps.any(axis=1).sum()), 'row')} of the "
            f"{features} features took the mean of each fold's training rows."
        )
    return tuple(notes)


def missing_shares(run: Run) -> dict[str, np.ndarray]:
    labels = run.result.design.labels
    return {name: np.bincount(labels, gaps.mean(axis=1)) / np.bincount(labels) for name, gaps in _gaps(run).items()}


def _gaps(run: Run) -> dict[str, np.ndarray]:
    matrices = {describe(features): pipeline.measured for features, pipeline in run.context.pipelines.items()}
    return {name: np.isnan(matrix.X) for name, matrix in matrices.items() if matrix.has_missing}
