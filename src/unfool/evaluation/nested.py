"""Nested cross-validation: choose without a fold, then test the choice on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unfool.evaluation.candidates import Candidates
from unfool.evaluation.cross_validate import FoldContext, FoldScores, FoldTask, run_trial
from unfool.evaluation.design import Design
from unfool.evaluation.folds import Plan, Split, nested_plan
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.selection import Selection, default_selection, vote

INNER_STAGE, OUTER_STAGE = "Choosing inside the folds", "Testing on unseen subjects"


@dataclass(frozen=True, eq=False)
class Nested:
    """Out-of-fold predictions, none of which had a say in the choice that made it."""

    fold: np.ndarray  # (subject,)
    probabilities: np.ndarray  # (row, class)
    spec_predicted: np.ndarray  # (entry, row): each entry alone, its setting chosen inside the folds
    inner: list[Selection]  # per fold, from its training subjects
    outer: Selection  # from all folds: it chooses the final model, and its scores are too hopeful to report
    train_scores: list[np.ndarray]  # per entry: (setting,), on the rows fitted, averaged over folds

    @property
    def predicted(self) -> np.ndarray:
        return self.probabilities.argmax(axis=1)


def nested(candidates: Candidates, design: Design, fold: np.ndarray, seed: int, workers: Workers) -> Nested:
    plan, numbers = nested_plan(design, fold, seed), range(len(candidates.specs))
    arena = FoldContext.of(candidates, design, plan.part)
    inner = run_splits(INNER_STAGE, arena, plan.inner, workers)
    ballots = workers.here().map("Weighing the candidates", _ballot, (arena, plan, inner), plan.voters)
    keep = [ballot.best_settings for ballot in ballots]
    outer = run_splits(OUTER_STAGE, arena, plan.outer, workers, keep)

    probabilities = np.zeros((len(design.block), len(design.classes)))
    spec_predicted = np.zeros((len(numbers), len(design.block)), dtype=np.int16)
    for split, ballot, tallies in zip(plan.outer, ballots, outer, strict=True):
        rows = arena.rows(split.tests[0])
        scores = [np.asarray(tallies[number][0].kept_scores) for number in numbers]
        spec_predicted[:, rows] = [entry_scores.argmax(axis=1) for entry_scores in scores]
        probabilities[rows] = sum(pick.weight * pick.calibration(scores[pick.entry]) for pick in ballot.members)
    by_entry = [[tallies[number][0] for tallies in outer] for number in numbers]
    train_scores = [
        np.mean([tally.train_score for tally in tallies if tally.train_score is not None], axis=0)
        for tallies in by_entry
    ]
    return Nested(
        fold, probabilities, spec_predicted, ballots, vote(design, by_entry, fold >= 0, candidates.blend), train_scores
    )


def run_splits(
    stage: str,
    arena: FoldContext,
    splits: Sequence[Split],
    workers: Workers,
    keep: Sequence[Sequence[int]] | None = None,
) -> list[dict[int, list[FoldScores]]]:
    """Tallies indexed [split][entry][test set]."""
    sets = list(arena.candidates.matrices)
    trials = [
        FoldTask(features, split, None if keep is None else keep[i])
        for i, split in enumerate(splits)
        for features in sets
    ]
    tallies: list[dict[int, list[FoldScores]]] = [{} for _ in splits]
    for i, result in enumerate(workers.map(stage, run_trial, arena, trials)):
        tallies[i // len(sets)] |= result
    return tallies


def _ballot(
    shared: tuple[FoldContext, Plan, list[dict[int, list[FoldScores]]]], voters: list[tuple[int, int]]
) -> Selection:
    arena, plan, inner = shared
    specs = arena.candidates.specs
    if not voters:
        return default_selection([len(entry.settings) for entry in specs])
    subjects = np.any([plan.inner[split].tests[side] for split, side in voters], axis=0)
    tallies = [[inner[split][number][side] for split, side in voters] for number in range(len(specs))]
    return vote(arena.design, tallies, subjects, arena.candidates.blend)
