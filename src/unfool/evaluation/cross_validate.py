"""One split: hand models the training rows, then the test rows, and never a test label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from unfool.evaluation.candidates import Candidates
from unfool.evaluation.design import Design
from unfool.evaluation.folds import Split
from unfool.features.base import FeatureSet
from unfool.fitting.fold_data import FeatureMatrix, FoldData, RowGroups, Rows
from unfool.fitting.path import Path
from unfool.stored import stored

_CHUNK_VALUES = 1 << 21
_PROBE_VALUES = 20_000


@dataclass(frozen=True, eq=False)
class FoldContext:
    """All that the pieces of a run share. `probe` marks a sample of rows whose scores are kept."""

    candidates: Candidates
    design: Design
    layout: RowGroups
    probe: np.ndarray

    @classmethod
    def of(cls, candidates: Candidates, design: Design, part: np.ndarray | None = None) -> "FoldContext":
        return cls(candidates, design, design.layout(part), thinned(design, _PROBE_VALUES // len(design.classes)))

    def rows(self, subjects: np.ndarray) -> np.ndarray:
        return np.flatnonzero(subjects[self.design.subject])

    def training(self, features: FeatureSet, rows: np.ndarray) -> tuple[FoldData, FeatureMatrix]:
        return training(self.candidates.matrices[features], self.layout, rows)


@stored("tally")
@dataclass(frozen=True, eq=False)
class FoldScores:
    """How one entry's settings did on one set of subjects."""

    recall_sums: np.ndarray  # (setting, class): recalls added over the blocks
    probe_rows: np.ndarray
    probe_scores: np.ndarray  # (setting, probe row, class)
    kept_scores: np.ndarray | None  # (row, class) of one setting, for every test row
    train_score: np.ndarray | None  # (setting,): the score on the rows it was fitted to


@dataclass(frozen=True, eq=False)
class FoldTask:
    """One piece of work: the entries on one feature set, in one split."""

    features: FeatureSet
    split: Split
    keep: Sequence[int] | None = None  # in an outer split: per entry, the setting chosen for it


def run_trial(arena: FoldContext, trial: FoldTask) -> dict[int, list[FoldScores]]:
    """Per entry's number, a tally for each of the split's test sets."""
    design, specs = arena.design, arena.candidates.specs
    train_rows = arena.rows(trial.split.train)
    train, pool = arena.training(trial.features, train_rows)
    labelling = design.block_label[None, train.cells]
    paths = {
        number: entry.model.fit_path(train, labelling, entry.settings)
        for number, entry in enumerate(specs)
        if entry.features == trial.features
    }
    tallies: dict[int, list[FoldScores]] = {number: [] for number in paths}
    seen = train_rows[arena.probe[train_rows]] if trial.keep is not None else train_rows[:0]
    train_scores = {number: _train_score(design, path, pool, seen) for number, path in paths.items()}
    width = max(len(specs[number].settings) for number in paths) * len(design.classes) + pool.X[0].size
    for subjects in trial.split.tests:
        parts: dict[int, list[tuple[np.ndarray, ...]]] = {number: [] for number in paths}
        for rows in chunks(arena.rows(subjects), width):
            test, probe = Rows(pool, rows), arena.probe[rows]
            credit = np.eye(len(design.classes))[design.labels[rows]] * design.weights[rows, None]
            for number, path in paths.items():
                scores = checked(path.scores(test)[0], specs[number].title)
                recall_sums = (scores.argmax(axis=-1) == design.labels[rows]) @ credit
                kept = scores[0, :0] if trial.keep is None else scores[trial.keep[number]].copy()
                parts[number].append((recall_sums, rows[probe], scores[:, probe].astype(np.float32), kept))
        for number in paths:
            sums, probe_rows, probes, kept_parts = zip(*parts[number], strict=True)
            kept_scores = None if trial.keep is None else np.concatenate(kept_parts)
            tally = FoldScores(
                np.sum(sums, axis=0), np.concatenate(probe_rows), np.hstack(probes), kept_scores, train_scores[number]
            )
            tallies[number].append(tally)
    return tallies


def training(pool: FeatureMatrix, layout: RowGroups, rows: np.ndarray) -> tuple[FoldData, FeatureMatrix]:
    """The training rows, and the pool to draw test rows from, with gaps filled by training means."""
    if pool.has_missing:
        pool, layout = pool.filled(pool.means(rows)), replace(layout, part=None)
    return FoldData(pool, layout, rows), pool


def chunks(rows: np.ndarray, values_per_row: int) -> Iterator[np.ndarray]:
    step = max(64, _CHUNK_VALUES // max(values_per_row, 1))
    return (rows[start : start + step] for start in range(0, len(rows), step))


def thinned(design: Design, about: int) -> np.ndarray:
    """A mask of about so many rows, spread evenly through the data."""
    n = len(design.block)
    mask = np.zeros(n, dtype=bool)
    # The golden ratio's multiples never fall into step with a period in the rows.
    mask[(np.arange(about) * 0.6180339887498949 % 1 * n).astype(int) if about < n else slice(None)] = True
    return mask


def checked(scores: np.ndarray, title: str) -> np.ndarray:
    if np.isnan(scores).any():
        raise FloatingPointError(f"{title} gave scores that are not numbers.")
    return scores


def _train_score(design: Design, path: Path, pool: FeatureMatrix, rows: np.ndarray) -> np.ndarray | None:
    if not len(rows):
        return None
    labels, weights = design.labels[rows], design.weights[rows]
    weights = weights / np.bincount(labels, weights)[labels]
    return (path.predict(Rows(pool, rows))[0] == labels) @ weights / weights.sum()
