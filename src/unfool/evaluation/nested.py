"""Nested cross-validation: select without a fold, then test the selection on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from unfool.data.dataset import Dataset
from unfool.evaluation.candidates import assemble, measure
from unfool.evaluation.cross_validate import FoldContext, FoldTask, cross_validate
from unfool.evaluation.levels import level_groups
from unfool.evaluation.model import FittedMember, Model
from unfool.evaluation.outcomes import Outcome
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.questions import Question
from unfool.evaluation.reducers import fold_scores, rules
from unfool.evaluation.results import Evaluation
from unfool.evaluation.scored import Scored
from unfool.evaluation.selection import FoldScores, Member, Selection, default_selection, select
from unfool.evaluation.splits import NestedSplits, Partition, Split, in_row_order
from unfool.features.pipeline import FeatureMatrix
from unfool.fitting.path import Path

INNER_STAGE, OUTER_STAGE = "Choosing inside the folds", "Testing on unseen subjects"


@dataclass(frozen=True, eq=False)
class Run:
    """An evaluation while its features are at hand, for the steps that fit again."""

    result: Evaluation
    context: FoldContext
    splits: NestedSplits  # of the first repeat
    workers: Workers


@dataclass(frozen=True)
class Plan:
    """The options of `evaluate` that shape the validation."""

    models: Any = "auto"
    features: Any = "auto"
    folds: Any = None
    repeats: int | None = None
    metric: str = "balanced"
    level: str | None = None
    seed: int = 0


@dataclass(frozen=True, eq=False)
class _Repeat:
    """One split of all subjects into folds."""

    splits: NestedSplits
    selections: list[Selection]
    outer: list[dict[int, list[FoldScores]]]

    @classmethod
    def of(cls, context: FoldContext, splits: NestedSplits, blend: bool, workers: Workers, which: str) -> "_Repeat":
        tasks = [*map(FoldTask, splits.inner)]
        shared = context, splits, cross_validate(context, tasks, fold_scores, workers, INNER_STAGE + which), blend
        selections = workers.here().map("Weighing the candidates" + which, _select_inside, shared, splits.selectors)
        reducer = partial(fold_scores, chosen=[selection.best_settings for selection in selections])
        tasks = [*map(FoldTask, splits.outer)]
        return cls(splits, selections, cross_validate(context, tasks, reducer, workers, OUTER_STAGE + which))

    def probabilities(self, choose: Callable[[Selection], Selection]) -> np.ndarray:
        parts = [
            choose(selection).probabilities({spec: tests[0].chosen_scores for spec, tests in kept.items()})
            for selection, kept in zip(self.selections, self.outer, strict=True)
        ]
        return in_row_order(self.splits.outer, parts)


def nested(data: Dataset, question: Question, plan: Plan, workers: Workers) -> Run:
    outcome, level = Outcome(question.design, plan.metric), plan.level or "row"
    level_groups(data, question.design, level)  # A level that the data lack is refused before the work.
    folds = question.outer_folds(plan.folds, plan.repeats, np.random.default_rng(plan.seed))
    candidates, pipelines = assemble(data, question.design, plan.models, plan.features, plan.seed, workers)
    context, specs = FoldContext(outcome, candidates.specs, pipelines), range(len(candidates.specs))
    repeats = []
    for number, fold in enumerate(folds, 1):
        splits, which = question.nested_splits(fold, plan.seed), f" ({number} of {len(folds)})" * (len(folds) > 1)
        repeats.append(_Repeat.of(context, splits, candidates.blend, workers, which))

    def scored(choose: Callable[[Selection], Selection]) -> Scored:
        return Scored(data, outcome, np.array([repeat.probabilities(choose) for repeat in repeats]), folds, level)

    whole = scored(lambda selection: selection)
    plain = scored(partial(replace, priors=None)) if outcome.metric == "accuracy" else whole
    scores = np.array([*map(whole.answers.outcome.score, whole.repeat_merits)])
    order = np.argsort(np.abs(scores - scores.mean()).round(10), kind="stable")
    alone = (scored(partial(Selection.alone, spec=spec)) for spec in specs)
    decisions, merits = zip(*((one.decisions[order].astype(np.int16), one.merits) for one in alone), strict=True)
    by_spec = [[kept[spec][0] for repeat in repeats for kept in repeat.outer] for spec in specs]
    result = Evaluation(
        data=data,
        outcome=outcome,
        held_out=whole.held_out[order],
        folds=folds[order],
        level=level,
        question=question,
        candidates=candidates,
        spec_decisions=np.array(decisions),
        spec_merits=np.array(merits),
        row_recalls=plain.at("row").recalls,
        all_selections=[repeats[number].selections for number in order],
        final=select(outcome, by_spec, np.tile(np.arange(len(data)), len(repeats)), candidates.blend),
        train_scores=[np.mean([one.train_score for one in folds if np.ndim(one.train_score)], 0) for folds in by_spec],
        seed=plan.seed,
    )
    return Run(result, context, repeats[order[0]].splits, workers)


def final_model(run: Run, level: str | None = None, given_columns: Sequence[str] = ()) -> Model:
    """The selection on all folds, fitted to all rows."""
    fit = run.splits.partition.whole(), run.result.final.members
    [members] = fit_members(run.context, [fit], run.workers, "Fitting the final model")
    data, priors = run.result.data, run.result.final.priors
    about = data.kind, tuple(data.columns), data.rate, data.window
    return Model(run.result.design.classes, *about, members, level, priors, tuple(given_columns))


def fold_model(result: Evaluation, final: Model, fold: int) -> Model:
    """A result keeps no features, so this measures them again."""
    specs, chosen, workers = result.candidates.specs, result.selections[fold].members, Workers()
    pipelines = measure(result.data, [specs[member.spec].features for member in chosen], workers)
    fit = Partition.of(result.fold).folds(result.fold)[fold], chosen
    [members] = fit_members(FoldContext(result.outcome, specs, pipelines), [fit], workers, "Fitting")
    return replace(final, members=members, priors=result.selections[fold].priors)


def refit_task(split: Split, members: Sequence[Member]) -> FoldTask:
    return FoldTask(split, {member.spec: member.setting for member in members})


def fit_members(
    context: FoldContext, fits: Sequence[tuple[Split, Sequence[Member]]], workers: Workers, stage: str
) -> list[tuple[FittedMember, ...]]:
    """Each split's members, fitted to its training rows and ready to predict."""

    @cache
    def means(split: Split, measured: FeatureMatrix) -> np.ndarray | None:
        return measured.means(split.train) if measured.X.ndim == 2 else None

    def fitted(split: Split, member: Member, own: dict[int, Path]) -> FittedMember:
        spec = context.specs[member.spec]
        title, fill = spec.describe(member.setting), means(split, context.pipelines[spec.features].measured)
        return FittedMember(title, spec.features, fill, own[member.spec], member.calibration, member.weight)

    found = cross_validate(context, [refit_task(*fit) for fit in fits], rules, workers.here(), stage)
    return [
        tuple(fitted(split, member, own) for member in members)
        for (split, members), own in zip(fits, found, strict=True)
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
