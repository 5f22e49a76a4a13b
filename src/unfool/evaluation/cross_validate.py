"""The only loop that fits and predicts. Models get training rows, then test rows, and never a test label."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from unfool.core.sampling import chunks, representatives
from unfool.data.dataset import groups
from unfool.evaluation.candidates import ModelSpec
from unfool.evaluation.outcomes import Outcome
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.splits import Split
from unfool.features.base import FeatureSet, Raw
from unfool.features.pipeline import FeatureMatrix, FeaturePipeline, Transform
from unfool.fitting.estimator import Search, Setting
from unfool.fitting.fold_data import FoldData, RowGroups, Rows
from unfool.fitting.path import Path, checked

T = TypeVar("T")
_BATCH_VALUES, _SMALL_ROWS, _MANY_TASKS = 1 << 21, 500, 8


@dataclass(frozen=True, eq=False)
class FoldContext:
    """All that the folds of one cross-validation share."""

    outcome: Outcome
    specs: Sequence[ModelSpec]
    pipelines: Mapping[FeatureSet, FeaturePipeline]

    @classmethod
    def on_table(cls, X: np.ndarray, outcome: Outcome, *searches: Search) -> "FoldContext":
        specs = [ModelSpec.of(type(one.estimator).__name__, Raw(), one, outcome.kind) for one in searches]
        return cls(outcome, specs, {Raw(): FeaturePipeline(Raw(), FeatureMatrix(X))})

    def only(self, specs: Sequence[ModelSpec]) -> "FoldContext":
        return FoldContext(self.outcome, specs, {spec.features: self.pipelines[spec.features] for spec in specs})

    def take(self, rows: np.ndarray) -> "FoldContext":
        """Some of the rows, by rising index."""
        if len(rows) == len(self.outcome.design.block):
            return self
        pipelines = {features: pipeline.take(rows) for features, pipeline in self.pipelines.items()}
        return FoldContext(self.outcome.take(rows), self.specs, pipelines)


@dataclass(frozen=True, eq=False)
class FoldTask:
    split: Split
    settings: Mapping[int, int] | None = None  # for some specs, one setting each; by default all of every spec's
    labellings: np.ndarray | None = None  # (labelling, lot); by default the true one


@dataclass(frozen=True, eq=False)
class FittedFold:
    """What a reducer is handed: the specs on one feature set, fitted to one split's training rows."""

    number: int  # of the task
    split: Split
    context: FoldContext
    batch: slice  # of the task's labellings
    labellings: np.ndarray  # (labelling, lot)
    train: FoldData
    train_labellings: np.ndarray  # (labelling, cell)
    transform: Transform | None
    paths: dict[int, Path]  # by the spec's number
    n_scores: int  # for each row, under the spec with most settings
    rows: Callable[[np.ndarray], Rows]

    def scores(self, rows: np.ndarray, keep: Callable[[int, np.ndarray, np.ndarray], T]) -> dict[int, list[T]]:
        """Per spec, `keep(spec, (setting, row, output) scores, rows)` for a chunk of the rows at a time."""
        kept: dict[int, list[T]] = {spec: [] for spec in self.paths}
        for chunk in chunks(rows, self.n_scores + self.train.row_size):
            test = self.rows(chunk)
            for spec, path in self.paths.items():
                kept[spec].append(keep(spec, checked(path.scores(test)[0], self.context.specs[spec].title), chunk))
        return kept

    def total(self, rows: np.ndarray, add: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> dict[int, Any]:
        """Per spec, the sum of `add((labelling, setting, row) predictions, rows)` over chunks of the rows."""
        totals: dict[int, Any] = dict.fromkeys(self.paths, 0)
        for chunk in chunks(rows, self.n_scores // 3 + self.train.row_size):
            test = self.rows(chunk)
            for spec, path in self.paths.items():
                totals[spec] += add(self.context.outcome.predict(path, test), chunk)
        return totals


Reducer = Callable[[FittedFold], dict[int, T]]


def cross_validate(
    context: FoldContext, tasks: Sequence[FoldTask], reducer: Reducer[T], workers: Workers, stage: str
) -> list[dict[int, T]]:
    """Per task, what the `reducer` keeps of each spec. With several labellings it must keep an array along them."""
    # Handing out and storing a small study's fits one by one would cost as much as making them.
    bundled = len(context.outcome.design.block) <= _SMALL_ROWS and len(tasks) >= _MANY_TASKS
    pieces: list[tuple[int, tuple[FeatureSet, ...]]] = []
    for number, task in enumerate(tasks):
        sets = (*dict.fromkeys(context.specs[spec].features for spec in _specs(context, task)),)
        pieces += [(number, sets)] if bundled else [(number, (features,)) for features in sets]
    kept: list[dict[int, T]] = [{} for _ in tasks]
    for (number, _), answer in zip(pieces, workers.map(stage, _run, (context, tasks, reducer), pieces), strict=True):
        kept[number] |= answer
    return [dict(sorted(by_spec.items())) for by_spec in kept]


def _specs(context: FoldContext, task: FoldTask) -> Sequence[int]:
    return range(len(context.specs)) if task.settings is None else list(task.settings)


def _run(shared: tuple[FoldContext, Sequence[FoldTask], Reducer], piece: tuple[int, Sequence[FeatureSet]]) -> dict:
    return {spec: kept for features in piece[1] for spec, kept in _fit_and_reduce(shared, (piece[0], features)).items()}


def _fit_and_reduce(shared: tuple[FoldContext, Sequence[FoldTask], Reducer], piece: tuple[int, FeatureSet]) -> dict:
    (context, tasks, reducer), (number, features) = shared, piece
    task, design, pipeline = tasks[number], context.outcome.design, context.pipelines[features]
    row_groups, lot_of_cell = _row_groups(context.outcome, task)
    matrix, transform = pipeline.fit(train_rows := task.split.train)
    # Values that were fitted to this fold have no sums to share with another.
    train = FoldData(matrix, row_groups if matrix is pipeline.measured else replace(row_groups, part=None), train_rows)
    settings = {
        spec: own.settings if task.settings is None else [own.settings[task.settings[spec]]]
        for spec in _specs(context, task)
        if (own := context.specs[spec]).features == features
    }
    labellings = design.lot_truth[None] if task.labellings is None else task.labellings
    n_scores = max(map(len, settings.values())) * len(design.classes)
    per_labelling = max(n_scores * min(len(train), train.row_size), len(design.classes) * len(train.cells))
    step = min(len(labellings), max(1, _BATCH_VALUES // per_labelling))

    # Under permuted labels, a sample of the rows must not know the true ones.
    strata = design.labels[train_rows] if task.labellings is None else np.zeros(len(train), dtype=int)
    tested: dict[bytes, Rows] = {}

    def rows(index: np.ndarray) -> Rows:
        """Later batches of labellings reuse the label-free work on these rows."""
        fresh = Rows(matrix, index)
        return fresh if step == len(labellings) else tested.setdefault(index.tobytes(), fresh)

    def reduced(batch: slice) -> dict:
        own = labellings[batch, lot_of_cell[train.cells]]
        paths = {spec: _fit(context.specs[spec], train, own, some, strata) for spec, some in settings.items()}
        fitted = (train, own, transform, paths, step * n_scores, rows)
        return reducer(FittedFold(number, task.split, context, batch, labellings[batch], *fitted))

    first, *more = (reduced(slice(start, start + step)) for start in range(0, len(labellings), step))
    return {spec: np.concatenate([batch[spec] for batch in (first, *more)]) for spec in first} if more else first


def _fit(
    spec: ModelSpec, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting], strata: np.ndarray
) -> Path:
    if (most := spec.most_rows) is None or len(train) <= most:
        return spec.model.fit_path(train, labellings, settings)
    sample = train.once(("sample", most), lambda: train.sample(most, strata))
    return spec.model.fit_path(sample, labellings[:, sample.cells], settings)


def _row_groups(outcome: Outcome, task: FoldTask) -> tuple[RowGroups, np.ndarray]:
    """What models may know of the rows, and a lot of each cell. Splits of one partition share them."""
    design, part, relabelled = outcome.design, task.split.partition.part, task.labellings is not None

    def build() -> tuple[RowGroups, np.ndarray]:
        cell, unit = groups(part, design.lot if relabelled else design.truth), design.unit[design.subject]
        return RowGroups(design.classes, design.fit_weights, cell, unit, part), design.lot[representatives(cell)]

    return task.split.partition.once((design, relabelled), build)
