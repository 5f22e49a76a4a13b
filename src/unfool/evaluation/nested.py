"""Nested cross-validation: select without a fold, then test the selection on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from unfool.data.dataset import Dataset
from unfool.evaluation import reducers
from unfool.evaluation.candidates import assemble, measure
from unfool.evaluation.cross_validate import FoldContext, FoldTask, cross_validate
from unfool.evaluation.model import FittedMember, Model
from unfool.evaluation.outcomes import Outcome
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.questions import Question
from unfool.evaluation.results import Evaluation
from unfool.evaluation.selection import FoldScores, Member, Selection, default_selection, select
from unfool.evaluation.splits import NestedSplits, Partition, Split
from unfool.features.pipeline import FeatureMatrix
from unfool.fitting.path import Path

INNER_STAGE, OUTER_STAGE = "Choosing inside the folds", "Testing on unseen subjects"


@dataclass(frozen=True, eq=False)
class Run:
    """An evaluation while its features are at hand, for the steps that fit again."""

    result: Evaluation
    context: FoldContext
    splits: NestedSplits
    workers: Workers


def nested(
    data: Dataset, question: Question, models: Any, features: Any, folds: Any, seed: int, workers: Workers
) -> Run:
    fold, outcome = question.outer_folds(folds, np.random.default_rng(seed)), Outcome(question.design)
    candidates, pipelines = assemble(data, question.design, models, features, seed, workers)
    context, specs = FoldContext(outcome, candidates.specs, pipelines), range(len(candidates.specs))
    splits = question.nested_splits(fold, seed)
    inner = cross_validate(context, [*map(FoldTask, splits.inner)], reducers.fold_scores, workers, INNER_STAGE)
    weighing = (context, splits, inner, candidates.blend)
    selections = workers.here().map("Weighing the candidates", _select_inside, weighing, splits.selectors)
    reducer = partial(reducers.fold_scores, chosen=[selection.best_settings for selection in selections])
    outer = cross_validate(context, [*map(FoldTask, splits.outer)], reducer, workers, OUTER_STAGE)

    probabilities = np.zeros((len(data), len(outcome.design.classes)))
    spec_predicted = np.zeros((len(specs), len(data)), dtype=np.int16)
    for split, selection, kept in zip(splits.outer, selections, outer, strict=True):
        [rows], scores = split.tests, {spec: kept[spec][0].chosen_scores for spec in specs}
        spec_predicted[:, rows] = [scores[spec].argmax(axis=1) for spec in specs]
        probabilities[rows] = selection.probabilities(scores)
    by_spec = [[kept[spec][0] for kept in outer] for spec in specs]
    result = Evaluation(
        data=data,
        outcome=outcome,
        probabilities=probabilities,
        question=question,
        candidates=candidates,
        fold=fold,
        spec_predicted=spec_predicted,
        selections=selections,
        final=select(outcome, by_spec, np.arange(len(data)), candidates.blend),
        train_scores=[np.mean([one.train_score for one in folds if np.ndim(one.train_score)], 0) for folds in by_spec],
        seed=seed,
    )
    return Run(result, context, splits, workers)


def final_model(run: Run) -> Model:
    """The selection on all folds, fitted to all rows."""
    fit = run.splits.partition.whole(), run.result.final.members
    [members] = fit_members(run.context, [fit], run.workers, "Fitting the final model")
    return Model.of(run.result.data, run.result.design.classes, members)


def fold_model(result: Evaluation, fold: int) -> Model:
    """A result keeps no features, so this measures them again."""
    specs, chosen, workers = result.candidates.specs, result.selections[fold].members, Workers()
    pipelines = measure(result.data, [specs[member.spec].features for member in chosen], workers)
    fit = Partition.of(result.fold).folds(result.fold)[fold], chosen
    [members] = fit_members(FoldContext(result.outcome, specs, pipelines), [fit], workers, "Fitting")
    return Model.of(result.data, result.design.classes, members)


def refit_task(split: Split, members: Sequence[Member]) -> FoldTask:
    return FoldTask(split, {member.spec: member.setting for member in members})


def fit_members(
    context: FoldContext, fits: Sequence[tuple[Split, Sequence[Member]]], workers: Workers, stage: str
) -> list[tuple[FittedMember, ...]]:
    """Each split's members, fitted to its training rows and ready to predict."""

    @cache
    def means(split: Split, measured: FeatureMatrix) -> np.ndarray | None:
        return measured.means(split.train) if measured.X.ndim == 2 else None

    def fitted(split: Split, member: Member, rules: dict[int, Path]) -> FittedMember:
        spec = context.specs[member.spec]
        title, fill = spec.describe(member.setting), means(split, context.pipelines[spec.features].measured)
        return FittedMember(title, spec.features, fill, rules[member.spec], member.calibration, member.weight)

    found = cross_validate(context, [refit_task(*fit) for fit in fits], reducers.rules, workers.here(), stage)
    return [
        tuple(fitted(split, member, rules) for member in members)
        for (split, members), rules in zip(fits, found, strict=True)
    ]


def _select_inside(
    shared: tuple[FoldContext, NestedSplits, list[dict[int, list[FoldScores]]], bool], selectors: list[tuple[int, int]]
) -> Selection:
    context, splits, inner, blend = shared
    if not selectors:
        return default_selection([len(spec.settings) for spec in context.specs])
    parts = np.any([splits.inner[split].test_parts[side] for split, side in selectors], axis=0)
    held_out = [[inner[split][spec][side] for split, side in selectors] for spec in range(len(context.specs))]
    return select(context.outcome, held_out, np.flatnonzero(parts[splits.partition.part]), blend)
