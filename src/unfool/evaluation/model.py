"""The model that is handed over: features, gap filling, classifiers and calibration in one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from unfool.core.sampling import chunks
from unfool.data.beats import FEWEST_BEATS, judge
from unfool.data.dataset import VECTOR_KINDS, Dataset, Measurements
from unfool.data.windows import cut
from unfool.errors import InputError, listing
from unfool.evaluation.design import Design
from unfool.evaluation.levels import averaged, level_groups, recording_groups
from unfool.evaluation.outcomes import Outcome, with_priors
from unfool.evaluation.scored import Scored, prediction_table
from unfool.evaluation.temperature import TemperatureScaling
from unfool.features.base import FeatureSet
from unfool.features.pipeline import FeatureMatrix
from unfool.fitting.fold_data import Rows
from unfool.fitting.path import Path, checked
from unfool.stored import stored


@stored("member")
@dataclass(frozen=True, eq=False)
class FittedMember:
    title: str
    features: FeatureSet
    fill: np.ndarray | None  # (feature,) training means; None for series
    rule: Path  # with any fitted step of the features ahead of it
    calibration: TemperatureScaling
    weight: float

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        matrix = FeatureMatrix(X)
        if self.fill is not None:
            if X.shape[1] != len(self.fill):
                raise InputError(
                    f"The model was trained on {len(self.fill)} values a row, and these rows give {X.shape[1]}. "
                    "Use recordings of the length that it was trained on."
                )
            matrix = matrix.filled(self.fill)
        scores = [self.rule.scores(Rows(matrix, rows))[0, 0] for rows in chunks(np.arange(len(X)), X[0].size)]
        return self.calibration(checked(np.concatenate(scores), self.title))


@stored("model")
@dataclass(frozen=True, eq=False)
class Model:
    """Predicts from data of the kind it was trained on: raw recordings, or columns matched by name."""

    classes_: np.ndarray
    kind: str
    columns: tuple[str, ...]
    rate: float | None
    window: float | None
    members: tuple[FittedMember, ...]
    level: str | None = None  # what gets one prediction; by default each row or recording that is given
    priors: np.ndarray | None = None  # the class shares that it assumes; by default equal ones
    given_columns: tuple[str, ...] = ()  # in training, with those that were left out

    def __repr__(self) -> str:
        return f"Model({' + '.join(member.title for member in self.members)})"

    def predict(self, X: Any, groups: Any = None) -> np.ndarray:
        """The likeliest class for each line of `predict_proba`."""
        return self.classes_[self.predict_proba(X, groups).argmax(axis=1)]

    def predict_proba(self, X: Any, groups: Any = None) -> np.ndarray:
        """Class probabilities. A model trained on windows cuts each recording likewise, and averages over them.

        Parameters
        ----------
        X : Dataset, array, data frame or list of arrays
            Rows like those of the training data.
        groups : array, optional
            Rows with one value here get one prediction, in order of first appearance. By default, if the model has a
            `level` and `X` is a Dataset, its subjects or recordings.

        Returns
        -------
        ndarray
            (prediction, class), in the order of `classes_`. Classes are taken to be equally common, or with the metric
            "accuracy" as common as in training.
        """
        data = self._conformed(X)
        if not (usable := usable_rows(data)).all():
            raise InputError(
                f"Row {usable.argmin() + 1} has no usable values, so any prediction would be a guess. "
                "Check its contents and units, or leave it out."
            )
        if (group := self._groups(data, groups)) is not None and np.shape(group) != (len(data),):
            raise InputError(f"There are {len(data)} rows, but the groups have shape {np.shape(group)}. Give one each.")
        if self.window is not None and data.window != self.window:
            data, source = cut(data, self.window, keep_short=True)
            group = group[source] if group is not None else None if self.level == "row" else source
        probabilities = self.row_probabilities(data)
        return probabilities if group is None else averaged(probabilities, group)

    def row_probabilities(self, X: Any) -> np.ndarray:
        """Of rows or windows as they are. One without usable values gets a guess: a test may not skip hard cases."""
        data, sets = self._conformed(X), {member.features for member in self.members}
        return with_priors(blended(self.members, {features: features.measure(data) for features in sets}), self.priors)

    def table(self, X: Any, groups: Any = None) -> pd.DataFrame:
        """A column `prediction`, and one of probabilities per class. The arguments are those of `predict_proba`."""
        return prediction_table(self.classes_, self.predict_proba(X, groups))

    def _groups(self, data: Measurements, given: Any) -> np.ndarray | None:
        if given is not None:
            return pd.factorize(np.asarray(given), use_na_sentinel=False)[0]
        if not isinstance(data, Dataset) or self.level in (None, "row"):
            return None
        if self.level == "subject":
            return pd.factorize(data.subjects)[0]
        return None if self.window and not data.window else recording_groups(data, pd.factorize(data.subjects)[0])

    def _conformed(self, X: Any) -> Measurements:
        if isinstance(X, pd.DataFrame) and self.kind in VECTOR_KINDS and self._shares_names(X.columns):
            X = X.rename(columns=str)
            self._require(X.columns)
            X = X[list(self.columns)]
        data = X if isinstance(X, Measurements) else Measurements(X, kind=self.kind, rate=self.rate)
        if data.kind != self.kind and not {data.kind, self.kind} <= set(VECTOR_KINDS):
            raise InputError(f"The model takes {self.kind} data, and these are {data.kind}. Check --kind.")
        if self.kind == "signal" and self.rate and data.rate and not np.isclose(data.rate, self.rate):
            raise InputError(
                f"The model was trained at {self.rate:g} Hz, and these recordings are at {data.rate:g} Hz. "
                "Resample them first."
            )
        data = data.changed(kind=self.kind, rate=self.rate)
        if self.kind == "rr" or data.columns == self.columns:
            return data
        if _numbered(data.columns) and len(data.columns) == len(self.given_columns) > len(self.columns):
            return data.changed(columns=self.given_columns).select(self.columns)
        if _numbered(data.columns):
            # Unnamed columns may still hold a row counter that training left out, and so broke the numbering.
            by_position = _numbered(self.columns) or not set(self.columns) <= set(data.columns)
        else:
            by_position = not self._shares_names(data.columns)
        if by_position:
            if len(data.columns) != len(self.columns):
                raise InputError(
                    f"The model needs {len(self.columns)} columns ({listing(self.columns, 4)}), and these data "
                    f"have {len(data.columns)}. Give the same ones, in the same order."
                )
            return data.changed(columns=self.columns)
        self._require(data.columns)
        return data.select(self.columns)

    def _shares_names(self, columns: Sequence[Any]) -> bool:
        """Whether names decide. They do not for a model of unnamed columns that meets other names."""
        return not _numbered(self.columns) or not set(self.columns).isdisjoint(map(str, columns))

    def _require(self, columns: Sequence[str]) -> None:
        present = set(columns)
        if missing := [name for name in self.columns if name not in present]:
            raise InputError(f"The model needs these columns, which are missing: {listing(missing)}. Add them.")


def blended(members: Sequence[FittedMember], measured: Mapping[FeatureSet, np.ndarray]) -> np.ndarray:
    """The members' weighted probabilities, from the measured values of their features."""
    return np.sum([member.weight * member.probabilities(measured[member.features]) for member in members], axis=0)


def usable_rows(data: Measurements) -> np.ndarray:
    """A mask of the rows that hold any value, or of RR data a few normal beats."""
    if data.kind == "rr":
        return np.array([judge(rr_ms).normal.sum() >= FEWEST_BEATS for rr_ms in data.X])
    if data.X.dtype == object:
        return np.array([not np.isnan(series).all() for series in data.X])
    return ~np.isnan(data.X).reshape(len(data), -1).all(axis=1)


def score_once(model: Model, test: Dataset, dropped: Sequence[str] = (), metric: str = "balanced") -> Scored:
    """Score a fitted model on new subjects, leaving out the classes that were dropped from training."""
    names = pd.Series(test.labels).astype(str)
    codes = pd.Index(model.classes_.astype(str)).get_indexer(names)
    if len(unknown := names[(codes < 0) & ~names.isin(dropped)].unique()) or codes.max() < 0:
        raise InputError(
            f"The test data have labels that the model was not trained on: {listing(list(unknown) or dropped)}. "
            f"It knows {listing(model.classes_)}. Correct them, or leave those rows out."
        )
    test = test.changed(labels=model.classes_[codes]).take(codes >= 0)
    if model.window is not None and test.window is None:
        test = test.windows(model.window)
    design, level = Design.of(test.labels, test.subjects, classes=model.classes_), model.level or "row"
    if metric == "auc" and np.count_nonzero(design.class_sizes) < 2:
        raise InputError("The test data hold one class, which gives no AUC. Add another, or choose another --metric.")
    level_groups(test, design, level)
    return Scored.once(test, Outcome(design, metric), model.row_probabilities(test), level)


def _numbered(columns: Sequence[str]) -> bool:
    """Whether these are the names that unnamed columns get, which say nothing but their position."""
    return any(all(name == f"{stem}{j + 1}" for j, name in enumerate(columns)) for stem in ("x", "channel"))
