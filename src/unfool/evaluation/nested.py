"""Nested cross-validation: select without a fold, then test the selection on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from math import comb
from typing import Any

import numpy as np

from unfool.data.dataset import Dataset
from unfool.evaluation import budget
from unfool.evaluation.agreement import margin
from unfool.evaluation.candidates import assemble
from unfool.evaluation.conversion import declared_unit
from unfool.evaluation.cross_validate import FoldContext, FoldTask, cross_validate
from unfool.evaluation.domain import Domain
from unfool.evaluation.levels import distinct_levels, level_groups
from unfool.evaluation.measuring import measure
from unfool.evaluation.model import FittedMember, Model, NumberModel, Predictor
from unfool.evaluation.outcomes import Outcome
from unfool.evaluation.pace import fits_to_test, share_of_features, warn_if_slow
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.prevalence import class_shares
from unfool.evaluation.questions import Question
from unfool.evaluation.reducers import fold_scores, rules
from unfool.evaluation.results import Evaluation
from unfool.evaluation.scored import Scored
from unfool.evaluation.selection import FoldScores, Member, Selection, default_selection, select
from unfool.evaluation.splits import OUTER_FOLDS, NestedSplits, Partition, Split, in_row_order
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

    @property
    def n_fits(self) -> int:
        """Of one spec in one repeat, for a study that holds out at most ten folds."""
        return min(len(self.splits.inner), comb(OUTER_FOLDS, 2)) + min(len(self.splits.outer), OUTER_FOLDS)


@dataclass(frozen=True)
class Plan:
    """The options of `evaluate` that shape the validation."""

    models: Any = "auto"
    features: Any = "auto"
    folds: Any = None
    repeats: int | None = None
    metric: str | None = None
    level: str | None = None
    seed: int = 0
    permutations: int | None = None  # those to follow; if given, the user is told of a slow model


@dataclass(frozen=True, eq=False)
class _Repeat:
    """One split of all subjects into folds."""

    splits: NestedSplits
    selections: list[Selection]
    outer: list[dict[int, list[FoldScores]]]

    @classmethod
    def of(
        cls, context: FoldContext, splits: NestedSplits, favour: np.ndarray | None, workers: Workers, which: str
    ) -> "_Repeat":
        # An average is weighed by the log loss of the calibration rows, so the others need no prediction.
        tasks, reducer = [*map(FoldTask, splits.inner)], partial(fold_scores, only_sample=favour is not None)
        with workers.share(0.7 * len(tasks) / (0.7 * len(tasks) + 1.2 * len(splits.outer))):
            shared = context, splits, cross_validate(context, tasks, reducer, workers, INNER_STAGE + which), favour
        distinct = [*dict.fromkeys(map(tuple, splits.selectors))]
        with workers.share(0.1):
            made = workers.here().map("Weighing the candidates" + which, _select_inside, shared, distinct)
        selections = [made[distinct.index(tuple(selectors))] for selectors in splits.selectors]
        reducer = partial(fold_scores, chosen=[selection.best_settings for selection in selections])
        tasks = [*map(FoldTask, splits.outer)]
        return cls(splits, selections, cross_validate(context, tasks, reducer, workers, OUTER_STAGE + which))

    def outputs(self, choose: Callable[[Selection], Selection]) -> np.ndarray:
        parts = [
            choose(selection).outputs({spec: tests[0].chosen_scores for spec, tests in kept.items()})
            for selection, kept in zip(self.selections, self.outer, strict=True)
        ]
        return in_row_order(self.splits.outer, parts)


def nested(data: Dataset, question: Question, plan: Plan, workers: Workers, earlier: Run | None = None) -> Run:
    """An `earlier` run on the same rows lends its candidates and their features."""
    outcome, level = Outcome.of(question.design, plan.metric), plan.level or "row"
    level_groups(data, question.design, level)  # A level that the data lack is refused before the work.
    folds = question.outer_folds(plan.folds, plan.repeats, np.random.default_rng(plan.seed))
    if earlier:
        candidates, pipelines = earlier.result.candidates, earlier.context.pipelines
    else:
        with data.naming_gaps(), workers.share(share_of_features(data, len(folds))):
            candidates, pipelines = assemble(
                data, question, plan.models, plan.features, outcome.metric, plan.seed, workers
            )
    context, specs = FoldContext(outcome, candidates.specs, pipelines), range(len(candidates.specs))
    repeats, n_groups = [], budget.inner_groups(candidates.blend, len(data))
    for number, fold in enumerate(folds, 1):
        splits = question.nested_splits(fold, plan.seed, n_groups)
        which = f" ({number} of {len(folds)})" * (len(folds) > 1)
        with data.naming_gaps(), workers.share(1 / (len(folds) - number + 1)):
            if number == 1 and not earlier and plan.permutations is not None:
                n_tests = partial(fits_to_test, question, plan.permutations, plan.repeats)
                warn_if_slow(context, splits, len(folds), n_tests, workers)
            repeats.append(_Repeat.of(context, splits, candidates.favour, workers, which))

    def scored(choose: Callable[[Selection], Selection]) -> Scored:
        return Scored(data, outcome, np.array([repeat.outputs(choose) for repeat in repeats]), folds, level)

    whole = scored(lambda selection: selection)
    plain = scored(partial(replace, priors=None)) if outcome.metric == "accuracy" and not candidates.blend else whole
    plain = replace(plain, outcome=outcome.summed, level="row")
    kept_as = float if whole.is_number else np.int16
    scores = np.array([*map(whole.answers.outcome.score, whole.repeat_merits)])
    order = np.argsort(np.abs(scores - scores.mean()).round(10), kind="stable")
    alone = (scored(partial(Selection.alone, spec=spec)) for spec in specs)
    decisions, merits = zip(
        *((one.decisions[order][:, whole.tested].astype(kept_as), one.merits) for one in alone), strict=True
    )
    by_spec = [[kept[spec][0] for repeat in repeats for kept in repeat.outer] for spec in specs]
    is_even = not whole.is_number and outcome.metric != "accuracy"
    result = Evaluation(
        data=data,
        outcome=outcome,
        held_out=whole.held_out[order],
        folds=folds[order],
        level=level,
        # With plain accuracy the decision itself goes by the shares, and the outputs have them already.
        prevalence=class_shares(whole.design) if is_even else None,
        early_shares=_early_shares(question, folds[0]) if is_even and question.later else None,
        question=question,
        candidates=candidates,
        spec_decisions=np.array(decisions),
        spec_merits=np.array(merits),
        row_score=(plain.score, *plain.interval),
        all_selections=[repeats[number].selections for number in order],
        final=select(outcome, by_spec, np.tile(np.flatnonzero(whole.tested), len(repeats)), candidates.favour),
        train_scores=[np.mean([one.train_score for one in folds if np.ndim(one.train_score)], 0) for folds in by_spec],
        seed=plan.seed,
    )
    return Run(result, context, repeats[order[0]].splits, workers)


def _early_shares(question: Question, fold: np.ndarray) -> np.ndarray:
    """Of the rows that the first period's model learned from. No class is impossible."""
    design = question.design
    counts = np.bincount(design.labels[question.splits(fold)[0].train], minlength=len(design.classes)) + 0.5
    return counts / counts.sum()


def final_model(run: Run, level: str | None = None, given_columns: Sequence[str] = ()) -> Predictor:
    """The selection on all folds, fitted to all rows, or to each subject's."""
    result, data, design = run.result, run.result.data, run.result.design
    splits = [run.splits.partition.whole()]
    if result.question.personal:
        partition = Partition.of(design.subject)
        splits = [partition.split(design.subject == subject) for subject in range(len(design.subjects))]
    fits = [(split, result.final.members) for split in splits]
    fitted = fit_members(run.context, fits, run.workers, "Fitting the final model")
    about: dict[str, Any] = {name: getattr(data, name) for name in ("kind", "columns", "rate", "window")}
    about |= {
        "members": fitted[0],
        "level": level,
        "given_columns": tuple(given_columns),
        "unit": declared_unit(data),
        "domain": Domain.of(data),
        "adapt": result.question.adapt,
        "preparation": data.preparation if data.is_signal else None,
    }
    if result.question.personal:
        about["personal"] = dict(zip(map(str, design.subjects), fitted, strict=True))
    if not result.is_number:
        return Model(classes_=design.classes, priors=result.final.priors, prevalence=result.prevalence, **about)
    answers = {name: result.at(name) for name in {"row", *distinct_levels(data, design, result.level)}}
    return NumberModel(
        margins={name: margin(one.outcome, one.decisions) for name, one in sorted(answers.items())}, **about
    )


def fold_model(result: Evaluation, final: Predictor, fold: int) -> Predictor:
    """A result keeps no features, so this measures them again."""
    specs, selection, workers = result.candidates.specs, result.selections[fold], Workers()
    sets = [specs[member.spec].features for member in selection.members]
    context = FoldContext(result.outcome, specs, measure(result.data, sets, workers, result.question.adapt))
    split = result.question.splits(result.fold)[fold]
    [members] = fit_members(context, [(split, selection.members)], workers, "Fitting")
    personal = final.personal and {str(result.data.subjects[split.train[0]]): members}
    model = replace(final, members=members, personal=personal, domain=Domain.of(result.data.take(split.train)))
    return replace(model, priors=selection.priors) if isinstance(model, Model) else model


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
    shared: tuple[FoldContext, NestedSplits, list[dict[int, list[FoldScores]]], np.ndarray | None],
    selectors: Sequence[tuple[int, int]],
) -> Selection:
    context, splits, inner, favour = shared
    if not selectors:
        return default_selection(context.outcome, [len(spec.settings) for spec in context.specs])
    parts = np.any([splits.inner[split].test_parts[side] for split, side in selectors], axis=0)
    held_out = [[inner[split][spec][side] for split, side in selectors] for spec in range(len(context.specs))]
    return select(context.outcome, held_out, np.flatnonzero(parts[splits.partition.part]), favour)
