"""Duller explanations of a result, each scored alone on the same folds: gaps, length, time, and one category."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from unfool.audit.checks.clocks import times
from unfool.audit.checks.columns import Column, leveled_columns
from unfool.audit.checks.grouping import pearson
from unfool.audit.checks.rejections import rejected_shares
from unfool.audit.findings import Finding
from unfool.core.sampling import evenly, representatives
from unfool.data.dataset import Dataset
from unfool.data.kinds import VECTOR_KINDS
from unfool.evaluation.cross_validate import FoldContext, FoldTask, cross_validate
from unfool.evaluation.levels import has_level, level_groups
from unfool.evaluation.nested import Run
from unfool.evaluation.outcomes import with_priors
from unfool.evaluation.reducers import row_scores
from unfool.evaluation.results import ALPHA
from unfool.evaluation.scored import Scored
from unfool.evaluation.splits import in_row_order
from unfool.fitting.estimator import Search
from unfool.models.forest import Forest, ForestRegressor
from unfool.models.linear import LDA
from unfool.models.regression import RidgeRegressor

_MOST_GAPPY, _MOST_LEVELS, _PANEL = 100, 30, 20
_LOOKED_AT, _FEWEST_CODED = 2000, 5
_PLAIN_TO_SEE = 0.6  # of the way from chance to a perfect score


@dataclass(frozen=True, eq=False)
class _Rival:
    proxy: str
    what: str
    remedy: str
    alone: Scored
    share: float = 0.7  # of the model's lead over chance that it must reach to explain it
    columns: tuple[str, ...] = ()


def rival_explanations(run: Run, clocks: set[str], p_value: float | None) -> Iterator[Finding]:
    """`clocks` names the describing columns that are known to tell the time. `p_value` is the test's."""
    result = run.result
    if result.question.known:
        yield from _who_it_is(run, p_value)
    for rival in (*_gaps(run), *_rejections(run), *_length(run), *_time_order(run, clocks)):
        if not (alone := rival.alone).above_chance:
            continue
        figures = f"alone it scores {alone.score:.2f}, and the model {result.score:.2f}"
        evidence = {"proxy": rival.proxy, "columns": list(rival.columns), "score": alone.score}
        stands_out = result.above_chance or alone.score > alone.chance + _PLAIN_TO_SEE * (1 - alone.chance)
        if stands_out and _explains(alone, result, rival.share):
            message = f"The label cannot be told apart from {rival.what}: {figures}."
            yield Finding("label-proxy", "warning", message, rival.remedy, evidence | {"explains": True})
        else:
            message = f"The label goes in part with {rival.what}: {figures}."
            yield Finding("label-proxy", "note", message, rival.remedy, evidence)
    yield from _windows_averaged(run)
    if result.above_chance and len(result.data.columns) > 1:
        yield from _one_category(run)


def _who_it_is(run: Run, p_value: float | None) -> Iterator[Finding]:
    """The test permutes within subjects, so if it finds signal there is more than this."""
    result = run.result
    trees = ForestRegressor(1, min_split=2) if result.is_number else Forest(20)
    if (alone := _alone(run, result.design.subject[:, None].astype(float), trees)).above_chance:
        explains = p_value is not None and p_value > ALPHA and _explains(alone, result, 0.7)
        how = "cannot be told apart from" if explains else "goes in part with"
        message = (
            f"The label {how} whose row it is: alone that scores {alone.score:.2f}, and the model {result.score:.2f}."
        )
        remedy = "A known subject's other labels tell this much without any measurement. Compare the score with that."
        evidence = {"proxy": "subject", "columns": [], "score": alone.score, "explains": explains}
        yield Finding("label-proxy", "warning" if explains else "note", message, remedy, evidence)


def _alone(run: Run, X: np.ndarray, model: Any = None) -> Scored:
    result, splits = run.result, run.splits.outer
    context = FoldContext.on_table(
        X, result.outcome, Search(model or (RidgeRegressor() if result.is_number else LDA()))
    )
    kept = cross_validate(
        context, [*map(FoldTask, splits)], row_scores, run.workers.here(), "Trying duller explanations"
    )
    parts = [
        with_priors(result.outcome.outputs(one[0]), chosen.priors)
        for one, chosen in zip(kept, result.selections, strict=True)
    ]
    return Scored(result.data, result.outcome, in_row_order(splits, parts)[None], result.folds[:1], result.level)


def _explains(alone: Scored, result: Scored, share: float) -> bool:
    """Whether it comes near the model, which is not clearly better."""
    near = alone.score - result.chance >= share * (result.score - result.chance)
    return near and result.answers.outcome.difference(result.merits - alone.merits)[1][0] <= 0


def _gaps(run: Run) -> Iterator[_Rival]:
    data, parts = run.result.data.at_hand, []
    for pipeline in run.context.pipelines.values():
        if pipeline.measured.has_missing:
            X = pipeline.measured.X
            gappy = np.flatnonzero(np.isnan(X.sum(axis=0)))
            parts += [np.isnan(X[:, gappy[evenly(len(gappy), _MOST_GAPPY)]]), np.isnan(X).mean(axis=1)]
    if data.kind == "table" and (coded := _coded_gaps(data.X)):
        parts += coded
    if data.kind not in ("table", "rr") and any(np.isnan(one.sum()) for one in _pieces(data)):
        parts.append(np.array([np.isnan(np.atleast_2d(row)).mean(axis=1) for row in data.X]))
    if parts:
        remedy = "Find out why the classes were measured differently, and evaluate without the columns that have gaps."
        yield _Rival(
            "missingness", "which values are missing", remedy, _alone(run, np.column_stack(parts).astype(float))
        )


def _rejections(run: Run) -> Iterator[_Rival]:
    if (shares := rejected_shares(run.result.data)) is not None:
        remedy = "Find out why the classes' recordings differ in quality. What was kept may hold milder artefacts."
        yield _Rival("rejections", "how much of each recording was rejected", remedy, _alone(run, shares))


def _coded_gaps(X: np.ndarray) -> list[np.ndarray]:
    """Where columns hold a stand-in such as -999 or 0: one value, repeated, far beyond all of the many others."""
    sample, found = X[evenly(len(X), _LOOKED_AT)], []
    for extreme in (np.fmin.reduce(sample), np.fmax.reduce(sample)):
        for j in np.flatnonzero((sample == extreme).sum(axis=0) >= _FEWEST_CODED)[:_MOST_GAPPY]:
            rest = np.unique(sample[np.abs(sample[:, j] - extreme[j]) > 0, j])
            if len(rest) >= 2 * _FEWEST_CODED and np.abs(rest - extreme[j]).min() > 1.5 * rest.std():
                found.append(X[:, j] == extreme[j])
    return found


def _pieces(data: Dataset) -> np.ndarray | list[np.ndarray]:
    return data.X if data.X.dtype == object else [data.X]


def _length(run: Run) -> Iterator[_Rival]:
    """Heart beats must tell by both count and duration, since either alone follows from the heart rate."""
    data = run.result.data
    if data.kind in VECTOR_KINDS or data.window:
        return
    lengths = [data.lengths if data.kind == "rr" or data.on_disk else [*map(_unpadded_length, data.X)]]
    lengths += [[np.nansum(np.abs(rr_ms)) for rr_ms in data.X]] if data.kind == "rr" else []
    logs = np.log1p(np.array(lengths, dtype=float))[..., None]
    # Recordings cut to one duration still differ by a beat, and by more where beats are slow.
    if logs.std(axis=1).min() >= 0.02:
        remedy = "Many features depend on length. Cut the recordings to one length with --window, without padding."
        weaker = min((_alone(run, X) for X in logs), key=lambda alone: alone.score)
        yield _Rival("length", "the recordings' length", remedy, weaker)


def _windows_averaged(run: Run) -> Iterator[Finding]:
    """The mean of few windows strays further than that of many, so a length that goes with the label shows in it."""
    result, level = run.result, "recording" if run.result.level == "row" else run.result.level
    if not result.data.window or not has_level(result.data, result.design, level):
        return
    group, averaged = level_groups(result.data, result.design, level), result.at(level)
    if (logs := np.log(np.bincount(group))[group, None]).std() < 0.2 or not averaged.above_chance:
        return
    if not (alone := _alone(run, logs).at(level)).above_chance or not _explains(alone, averaged, 0.7):
        return
    if result.at("row").above_chance:  # Windows do not know their number, and tell the label by themselves.
        return
    message = (
        f"The score per {level} cannot be told apart from the recordings' length: alone it scores {alone.score:.2f}, "
        f"and the model {averaged.score:.2f}."
    )
    remedy = "Report the score per row, or cut the recordings to one length with start_s and end_s."
    evidence = {"proxy": "length", "columns": [], "score": alone.score, "explains": level == result.level}
    yield Finding("label-proxy", "warning", message, remedy, evidence)


def _unpadded_length(series: np.ndarray) -> int:
    changes = np.flatnonzero((np.abs(np.diff(series)) > 0).any(axis=0))
    return int(changes[-1] - changes[0]) if len(changes) else 0


def _time_order(run: Run, clocks: set[str]) -> Iterator[_Rival]:
    subject, scored = run.result.design.subject, {}
    for name, values in times(run.result.data, clocks):
        if (time := pd.Series(values)).nunique() > 1:
            within = time.groupby(subject)
            place = (within.rank() - 0.5) / within.transform("count")
            scored[name] = _alone(run, np.column_stack([time.rank(pct=True), place]))
    if scored:
        name = max(scored, key=lambda name: scored[name].score)
        remedy = "Any drift over time passes for a difference in class. Only a varied order can separate the two."
        yield _Rival("order", f"time order, as in {name!r}", remedy, scored[name], columns=(name,))


def _one_category(run: Run) -> Iterator[Finding]:
    """A trait may well carry a result. So may a site under a name that says nothing, and only the user can tell."""
    result = run.result
    found = [one for one in leveled_columns(result.data) if one.features and 1 < one.values.nunique() <= _MOST_LEVELS]
    rows = representatives((halves := result.design.in_halves()).block)

    def luck(column: Column) -> tuple[float, float]:
        freedom, statistic = pearson(column.level[rows], halves.labels[rows])
        return chdtrc(freedom, statistic), -statistic

    if not found:
        return
    column = min(found, key=luck)
    alone = _alone(run, pd.get_dummies(column.level).to_numpy(dtype=float))
    if len(column.features) == len(result.data.columns) or not _explains(alone, result, 0.9):
        return
    is_marker = (
        column.names_a_trait or len(found) > _PANEL or (column.numbers is not None and column.values.nunique() > 8)
    )
    message = (
        f"The column {column.name!r} carries the result: alone it scores {alone.score:.2f}, and the model "
        f"{result.score:.2f}."
    )
    remedy = "If it is a site, a device or the like and not a trait of the subject, name it with --confound."
    evidence = {"proxy": "column", "columns": [column.name], "score": alone.score, "explains": not is_marker}
    yield Finding("one-column", "note" if is_marker else "warning", message, remedy, evidence)
