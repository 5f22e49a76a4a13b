"""Which features and channels the predictions for held-out subjects rest on.

A group of values is swapped for those of a training row drawn at random, and its importance is the
probability that the true class then loses. Shuffling among the held-out rows would not do: they
may all be one person's, with one label.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.random import Generator

from unfool.data.arrays import stack
from unfool.evaluation.explanations import Importance
from unfool.evaluation.model import FittedMember, blended
from unfool.evaluation.nested import Run, fit_members
from unfool.evaluation.outcomes import Outcome
from unfool.evaluation.results import Evaluation
from unfool.evaluation.selection import Member
from unfool.evaluation.splits import Split
from unfool.features.base import FeatureSet, Series
from unfool.features.grouping import Groups, feature_groups, ranges, series_groups

if TYPE_CHECKING:
    from unfool.audit.record import Record

STAGE = "Finding what matters"
_FITS_PER_REFIT = 10  # of the run
_SMALLEST_SHARE = 0.1  # of the weight in the folds' choices
_LEADERS, _PARTS = 6, 6  # how many ranges of a wide table are looked into, and in how many parts
_BATCH_VALUES = 1 << 21


def importance(result: "Record") -> Importance:
    """What the held-out predictions of a result rest on.

    Parameters
    ----------
    result : Result
        From `evaluate`.

    Returns
    -------
    Importance
        Its `views` hold a table for "features", and for signals one for "channels". `readable(view)` gives what
        is plotted: the same, or shares where a number's losses are too large to be read as R².
    """
    return result.importance


def measure_importance(run: Run) -> Importance:
    """From a few refitted folds and a sample of their held-out rows, so that it costs a small part of a run."""
    result = run.result
    features, weights = _leading_features(result)
    X, rng = run.context.pipelines[features].measured.X, np.random.default_rng(result.seed)
    is_series = isinstance(features, Series)
    views = series_groups(result.data, X) if is_series else feature_groups(result.data, features)
    # Predicting a series costs far more than predicting a row of features.
    budget = np.clip(len(X), 150, 400) if is_series else min(np.clip(3 * len(X), 5000, 40_000), 10**7 // X.shape[1])
    n_rows = np.clip(budget // max(1, sum(map(len, views.values()))), 12 if is_series else 60, 1000)
    folds = _folds(run, weights, 2 if is_series else None) if views else []
    fits = [(run.splits.outer[fold], _members(result, fold, features)) for fold in folds]
    samples = [
        _Sample.of(result, X, members, run.splits.outer[fold], -(-n_rows // len(folds)), rng)
        for fold, members in zip(folds, fit_members(run.context, fits, run.workers, STAGE), strict=True)
    ]
    tables = {view: _measured(samples, groups, run) for view, groups in views.items()}
    if result.data.kind == "table" and not is_series and views:
        groups, names = views["features"], features.names(result.data)
        while any(len(columns) > 1 for columns in groups.values()):
            leaders = [groups[name] for name in tables["features"].index[:_LEADERS]]
            groups = {name: part for leader in leaders for name, part in ranges(names, leader, _PARTS).items()}
            tables["features"] = _measured(samples, groups, run)
    subjects = {subject for sample in samples for subject in result.design.subject[sample.rows]}
    return Importance(tables, features, float(weights.mean()), len(subjects), result.is_number)


@dataclass(frozen=True, eq=False)
class _Sample:
    """Some of one fold's held-out rows, a training row for each, and the models that were fitted without them."""

    members: Sequence[FittedMember]
    rows: np.ndarray
    outcome: Outcome
    own: np.ndarray
    donors: np.ndarray

    @classmethod
    def of(
        cls, result: Evaluation, X: np.ndarray, members: Sequence[FittedMember], split: Split, n: int, rng: Generator
    ) -> "_Sample":
        # Evenly spaced draws, in which classes and subjects weigh as they do in the score.
        weights, drawn = result.outcome.weights, []
        for side in (split.tests[0], split.train):
            running = np.cumsum(weights[side])
            drawn.append(side[np.searchsorted(running, (np.arange(n) + rng.random()) / n * running[-1], side="right")])
        rows, donors = drawn[0], rng.permutation(drawn[1])
        return cls(members, rows, result.outcome, X[rows], X[donors])

    def losses(self, groups: Groups) -> np.ndarray:
        """(group, row): how much probability the true class loses, or how much R²."""
        places = [np.array([], dtype=int), *groups.values()]
        step, found = max(1, _BATCH_VALUES // (len(self.own) * self.own[0].size)), []
        for start in range(0, len(places), step):
            X = np.concatenate([self._swapped(place) for place in places[start : start + step]])
            outputs = blended(self.members, {self.members[0].features: X})
            found.append(self.outcome.gains(outputs, np.resize(self.rows, len(X))))
        truth = np.concatenate(found).reshape(len(places), -1)
        return truth[0] - truth[1:]

    def _swapped(self, place: np.ndarray | tuple) -> np.ndarray:
        if self.own.dtype != object:
            X, index = self.own.copy(), (slice(None), *place) if isinstance(place, tuple) else (slice(None), place)
            X[index] = self.donors[index]
            return X
        swapped = [series.copy() for series in self.own]
        for series, donor in zip(swapped, self.donors, strict=True):
            series[place] = donor[place][:, np.arange(series.shape[1]) % donor.shape[1]]
        return stack(swapped)


def _leading_features(result: Evaluation) -> tuple[FeatureSet, np.ndarray]:
    """The feature set with most weight in the folds' choices, and that per fold. Readable features go first."""
    weights: dict[FeatureSet, np.ndarray] = {}
    for spec, own in zip(result.candidates.specs, result.spec_weights[0].T, strict=True):
        weights[spec.features] = weights.get(spec.features, 0) + own

    def rank(features: FeatureSet) -> tuple[bool, float]:
        share = weights[features].mean()
        readable = not isinstance(features, Series) and features.name != "convolutions"
        return bool(readable and share >= _SMALLEST_SHARE), share

    leader = max(weights, key=rank)
    return leader, weights[leader]


def _members(result: Evaluation, fold: int, features: FeatureSet) -> list[Member]:
    """Those of a fold's selection that use the features, with weights that add up to 1."""
    specs = result.candidates.specs
    members = [member for member in result.selections[fold].members if specs[member.spec].features == features]
    return [replace(member, weight=member.weight / sum(other.weight for other in members)) for member in members]


def _folds(run: Run, weights: np.ndarray, n: int | None) -> list[int]:
    """Folds in which the features have weight, as many as the run's size affords, taken so as to cover the classes."""
    result = run.result
    run_fits = len(result.candidates.specs) * run.n_fits * result.n_repeats
    n = n or int(np.clip(run_fits / _FITS_PER_REFIT / len(result.final.members), 3, 20))
    design, blocks = result.design, np.zeros((result.n_folds + 1, len(result.design.classes)))
    np.add.at(blocks, (result.fold, design.labels), design.weights)
    blocks = blocks.round(6)
    chosen: list[int] = []
    left = np.flatnonzero(weights > 0).tolist()
    while left and len(chosen) < n:
        worth = blocks[left] @ (1 / (1 + blocks[chosen].sum(axis=0)))
        chosen.append(left.pop(int(worth.argmax())))
    return chosen


def _measured(samples: Sequence[_Sample], groups: Groups, run: Run) -> pd.DataFrame:
    found = run.workers.here().map(STAGE, lambda groups, sample: sample.losses(groups), groups, samples)
    losses, rows = pd.DataFrame(np.hstack(found).T, columns=list(groups)), [sample.rows for sample in samples]
    by_subject = losses.groupby(run.result.design.subject[np.concatenate(rows)]).mean()
    table = pd.DataFrame({"importance": losses.mean(), "error": by_subject.sem()})
    return table.sort_values("importance", ascending=False, kind="stable")
