"""Looking into the models: latent scores and weights, the features that searches keep, and decision boundaries."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from unfool.core.sampling import subsample
from unfool.evaluation.cross_validate import FittedFold, FoldTask, cross_validate
from unfool.evaluation.explanations import Boundary, ErrorCurve, LatentView, LatentWeights
from unfool.evaluation.model import Model, Predictor, blended
from unfool.evaluation.nested import Run
from unfool.evaluation.outcomes import Numbers, with_priors
from unfool.evaluation.results import Evaluation
from unfool.evaluation.splits import Partition
from unfool.models.latent import LatentLDA
from unfool.models.regression import LatentRegressor
from unfool.models.subsets import SubsetSearch

STAGE = "Explaining the models"
_MOST_FITTED, _MOST_SHOWN, _FEWEST_COMPONENTS, _GRID = 20_000, 400, 10, 120


def latent_views(run: Run) -> dict[str, LatentView]:
    """By name, the best first: each latent model on the features where it did best."""
    result = run.result
    best: dict[str, int] = {}
    for number in _ranked(result, (LatentLDA, LatentRegressor)):
        best.setdefault(result.candidates.specs[number].name, number)
    if not best or result.question.personal:
        return {}
    specs = [result.candidates.specs[number] for number in best.values()]
    counts = [np.array(spec.model.values("n_components", spec.settings)) for spec in specs]
    chosen = [own[result.final.best_settings[number]] for own, number in zip(counts, best.values(), strict=True)]
    # The first setting has enough components to plot, and the second is the best.
    searched = [
        replace(spec, settings=[{"n_components": n} for n in (max(_FEWEST_COMPONENTS, *own), count)])
        for spec, own, count in zip(specs, counts, chosen, strict=True)
    ]
    rows = np.flatnonzero(subsample(result.n_rows, _MOST_FITTED))
    context, held_out = run.context.only(searched).take(rows), result.fold[rows] == 0
    partition = run.splits.partition if len(rows) == result.n_rows else Partition.of(held_out)
    splits = partition.split(~held_out), partition.whole()
    tasks = [FoldTask(split, dict.fromkeys(range(len(specs)), setting)) for setting, split in enumerate(splits)]
    partial_fits, whole_fits = cross_validate(context, tasks, _projections, run.workers.here(), STAGE)
    views, shown = {}, _shown(len(rows))
    for i, (spec, number) in enumerate(zip(specs, best.values(), strict=True)):
        errors = 1 - np.array([result.train_scores[number], result.final.scores[number]])
        if isinstance(outcome := result.at("row").outcome, Numbers):
            errors = np.sqrt(np.maximum(errors, 0) * outcome.variance)
        curve = ErrorCurve(counts[i], *errors)
        title, (model, scores) = spec.describe(result.final.best_settings[number]), partial_fits[i]
        weights = LatentWeights.of(whole_fits[i][0], title, spec.features.names(result.data))
        placed = scores, model.explained_variance_ratio_, result.design.truth[rows[shown]], held_out[shown]
        views[spec.name] = LatentView(number, curve, weights, *placed)
    return views


def subset_choices(run: Run) -> dict[str, pd.DataFrame]:
    """By title, the best first: True where a subset search kept a feature (columns) without a fold (index)."""
    result = run.result
    if not (numbers := [*_ranked(result, SubsetSearch)]):
        return {}
    tasks = [
        FoldTask(split, {number: selection.best_settings[number] for number in numbers})
        for split, selection in zip(run.splits.outer, result.selections, strict=True)
    ]
    kept, tables = cross_validate(run.context, tasks, _kept_columns, run.workers, STAGE), {}
    for number in numbers:
        spec = result.candidates.specs[number]
        table = pd.DataFrame([fold[number] for fold in kept], columns=spec.features.names(result.data))
        tables[spec.title] = table.rename_axis("fold")
    return tables


def decision_boundary(run: Run, model: Predictor) -> Boundary | None:
    """None unless there is one final model of classes, with just one feature set of two features."""
    if not isinstance(model, Model) or model.personal or run.result.question.later:
        return None
    features, *others = {member.features for member in model.members}
    if others or (X := run.context.pipelines[features].measured.X).shape[1:] != (2,):
        return None
    x, y = (_span(values) for values in X.T)
    grid, rows = np.column_stack([values.ravel() for values in np.meshgrid(x, y)]), _shown(len(X))
    probabilities = with_priors(blended(model.members, {features: grid}), model.priors).reshape(_GRID, _GRID, -1)
    return Boundary(features.names(run.result.data), x, y, probabilities, rows, X[rows])


def _ranked(result: Evaluation, family: Any) -> Iterator[int]:
    for number in result.by_model.sort_values("score", ascending=False, kind="stable").index:
        if isinstance(result.candidates.specs[number].model, family):
            yield number


def _shown(n_rows: int) -> np.ndarray:
    return np.flatnonzero(np.random.default_rng(0).random(n_rows) < _MOST_SHOWN / n_rows)


def _projections(fold: FittedFold) -> dict[int, Any]:
    """Each path as a fitted estimator, and the scores of the rows to show."""
    X, found = fold.rows(_shown(len(fold.context.outcome.design.block))).X, {}
    for number, path in fold.paths.items():
        model = clone(fold.context.specs[number].model).adopt(fold.train, fold.train_labellings, path)
        found[number] = model, model.project(X)
    return found


def _kept_columns(fold: FittedFold) -> dict[int, np.ndarray]:
    columns, rules = np.arange(fold.train.n_features), {number: path.rule() for number, path in fold.paths.items()}
    return {number: np.isin(columns, rule.transform.kept) for number, rule in rules.items()}  # type: ignore[attr-defined]


def _span(values: np.ndarray) -> np.ndarray:
    values = values[~np.isnan(values)]
    low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
    margin = 0.05 * (high - low or abs(high) or 1)
    return np.linspace(low - margin, high + margin, _GRID)
