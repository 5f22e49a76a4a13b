"""The score against the number of subjects trained on."""

from dataclasses import replace

import numpy as np

from unfool.core.sampling import places, representatives
from unfool.evaluation.cross_validate import cross_validate
from unfool.evaluation.design import Design
from unfool.evaluation.explanations import LearningCurve
from unfool.evaluation.nested import Run, refit_task
from unfool.evaluation.reducers import row_scores
from unfool.evaluation.scored import Scored
from unfool.evaluation.selection import Selection
from unfool.evaluation.splits import Partition, in_row_order

_SIZES = 3  # below the full one
_MOST_ROWS = 1_500


def refit_with_fewer(run: Run) -> LearningCurve:
    """Refit each fold's selection to fewer of its training subjects, and test it on that fold."""
    result, rng = run.result, np.random.default_rng([run.result.seed, 1 << 21])
    if not result.question.by_subject:
        none = np.empty(0)
        return LearningCurve(none, none, none, none, result.chance, result.question.unit_name, False)
    rows = _rows(result.design)
    context, shown, subsampled = run.context.take(rows), result.take(rows), len(rows) < result.n_rows
    outcome = shown.outcome
    subject, fold = outcome.design.subject, result.fold[representatives(result.design.subject)]
    partition, queues = Partition.of(subject), [_queue(outcome.design, fold != k, rng) for k in range(result.n_folds)]
    full = len(fold) * (1 - 1 / result.n_folds)

    def refitted(trained: list[np.ndarray]) -> Scored:
        tasks = [
            refit_task(partition.split(train[subject], fold[subject] == k), result.selections[k].members)
            for k, train in enumerate(trained)
        ]
        scores = cross_validate(context, tasks, row_scores, run.workers, "Learning curve")
        parts = [*map(Selection.outputs, result.selections, scores)]
        return replace(shown, held_out=in_row_order([task.split for task in tasks], parts)[None], folds=shown.folds[:1])

    points: list[tuple[float, Scored]] = []
    for size in [*_sizes(outcome.design, full), *([len(fold)] if subsampled else [])]:
        trained = [queue < size for queue in queues]
        try:
            points.append((float(np.sum(trained)) / len(trained), refitted(trained)))
        except ValueError:
            continue  # Other people's estimators may refuse so few rows, as k neighbours do fewer than k.
    points += [] if subsampled else [(full, result)]
    figures = [(n, scored.score, *scored.interval) for n, scored in points]
    subjects, score, low, high = np.array(figures).reshape(-1, 4).T
    return LearningCurve(subjects, score, low, high, result.chance, result.question.unit_name, subsampled)


def _rows(design: Design) -> np.ndarray:
    """All rows, or where that saves most of the work, an even sample of each block."""
    sizes = design.block_sizes
    quota = np.minimum(sizes, max(10, _MOST_ROWS // len(sizes)))
    return design.even_rows(sizes if 4 * quota.sum() > sizes.sum() else quota)


def _kinds(design: Design) -> np.ndarray:
    """Each subject's rarest class. A sample that has every kind can learn every class."""
    return np.where(design.has_class, design.class_sizes, np.inf).argmin(axis=1)


def _sizes(design: Design, full: float) -> list[int]:
    """Numbers of training subjects, evenly spaced in the logarithm, and small enough to be cheap."""
    fewest = max(2, len(np.unique(_kinds(design))))
    affordable = 2 * _MOST_ROWS * len(design.subjects) / len(design.block)
    sizes = np.geomspace(max(fewest, min(full, affordable) / 10), full, _SIZES + 1)[:-1].round()
    return [int(size) for size in np.unique(np.minimum(sizes, max(fewest, int(affordable)))) if size <= full - 1 + 1e-9]


def _queue(design: Design, among: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each subject's place in a random queue, whose every beginning has the kinds in proportion. Others come last."""
    order = rng.permutation(np.flatnonzero(among))
    kinds = _kinds(design)[order]
    progress = places(kinds) / np.bincount(kinds)[kinds]
    queue = np.full(len(among), len(among))
    queue[order[np.argsort(progress, kind="stable")]] = np.arange(len(order))
    return queue
