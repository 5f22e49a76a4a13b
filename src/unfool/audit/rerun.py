"""Cross-validation over folds of rows, which unlike the engine's may divide subjects."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unfool.data.dataset import groups
from unfool.evaluation.cross_validate import chunks, training
from unfool.evaluation.design import Design
from unfool.evaluation.parallel.workers import Workers
from unfool.fitting.estimator import PathClassifier, Setting
from unfool.fitting.fold_data import FeatureMatrix, RowGroups, Rows
from unfool.fitting.path import Path

STAGE = "Scoring it the wrong ways"
_MOST_SEEN = 500

Searches = Sequence[tuple[PathClassifier, Sequence[Setting]]]


@dataclass(frozen=True, eq=False)
class Rerun:
    """Models with their settings, on one pool of features, under one way of splitting."""

    pool: FeatureMatrix
    searches: Searches
    design: Design
    fold: np.ndarray  # (row,), numbered from 0 without gaps
    with_training: bool = False


def random_folds(design: Design, item: np.ndarray, n_folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold, when the numbered items that rows belong to are dealt out class by class."""
    label = np.zeros(item.max() + 1, dtype=int)
    label[item] = design.labels
    return np.argsort(np.lexsort((rng.random(len(label)), label)))[item] % n_folds


def fold_shares(reruns: Sequence[Rerun], workers: Workers) -> list[np.ndarray]:
    """Per rerun, (side, fold, candidate). Side 0 adds up over the folds to the score; side 1 to the training score."""
    pieces = [(number, k) for number, rerun in enumerate(reruns) for k in range(rerun.fold.max() + 1)]
    layouts = [_layout(rerun) for rerun in reruns]
    shares = iter(workers.map(STAGE, _fold_share, (reruns, layouts), pieces))
    return [np.stack([next(shares) for _ in range(rerun.fold.max() + 1)], axis=1) for rerun in reruns]


def score_without_hindsight(shares: np.ndarray) -> float:
    """From (fold, candidate) shares: each fold counts under the candidate that did best on the others."""
    others = (shares.sum(axis=0) - shares).round(10)
    return float(shares[np.arange(len(shares)), others.argmax(axis=1)].sum())


def _layout(rerun: Rerun) -> RowGroups:
    whole = rerun.design.layout()
    return RowGroups(whole.classes, whole.weights, groups(rerun.fold, whole.cell), whole.subjects, rerun.fold)


def _fold_share(shared: tuple[Sequence[Rerun], Sequence[RowGroups]], piece: tuple[int, int]) -> np.ndarray:
    (number, k), (reruns, layouts) = piece, shared
    rerun, design = reruns[number], reruns[number].design
    fitted, tested = np.flatnonzero(rerun.fold != k), np.flatnonzero(rerun.fold == k)
    train, pool = training(rerun.pool, layouts[number], fitted)
    labelling = np.empty((1, len(train.cells)), dtype=int)
    labelling[0, train.cell] = design.labels[fitted]
    paths = [model.fit_path(train, labelling, settings) for model, settings in rerun.searches]
    width = max(len(settings) for _, settings in rerun.searches) * len(design.classes) + pool.X[0].size

    def share(rows: np.ndarray, among: np.ndarray) -> np.ndarray:
        totals = np.bincount(design.labels[among], design.weights[among], len(design.classes))
        parts = [
            _right(paths, Rows(pool, part), design.labels[part]) @ (design.weights[part] / totals[design.labels[part]])
            for part in chunks(rows, width)
        ]
        return np.sum(parts, axis=0) / np.count_nonzero(totals)

    sides = [share(tested, np.arange(len(rerun.fold)))]
    if rerun.with_training:
        seen = fitted[:: len(fitted) // _MOST_SEEN + 1]
        sides.append(share(seen, seen) / (rerun.fold.max() + 1))
    return np.array(sides)


def _right(paths: Sequence[Path], rows: Rows, labels: np.ndarray) -> np.ndarray:
    """(candidate, row)."""
    return np.vstack([path.predict(rows)[0] == labels for path in paths])
