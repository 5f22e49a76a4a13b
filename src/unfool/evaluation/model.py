"""The model that is handed over: features, gap filling, estimators and calibration in one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from unfool.core.sampling import chunks
from unfool.data.beats import FEWEST_BEATS
from unfool.data.dataset import Dataset, Measurements
from unfool.data.missing_codes import codes_beyond
from unfool.data.prepared import without_rejected
from unfool.data.spelling import identity, spelled_like
from unfool.data.windows import in_rows_like
from unfool.errors import InputError, listing
from unfool.evaluation.design import Design
from unfool.evaluation.levels import adaptation_groups, averaged, level_groups, recording_groups
from unfool.evaluation.matching import matched
from unfool.evaluation.measuring import tables
from unfool.evaluation.outcomes import Outcome, with_priors
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.scored import Scored, prediction_table
from unfool.evaluation.temperature import Calibration
from unfool.features.adaptation import standardised_within
from unfool.features.base import FeatureSet
from unfool.features.pipeline import FeatureMatrix
from unfool.fitting.fold_data import Rows
from unfool.fitting.path import Path, checked
from unfool.io import names
from unfool.signal.preparation import Preparation
from unfool.stored import stored


@stored("member")
@dataclass(frozen=True, eq=False)
class FittedMember:
    title: str
    features: FeatureSet
    fill: np.ndarray | None  # (feature,) training means; None for series
    rule: Path  # with any fitted step of the features ahead of it
    calibration: Calibration
    weight: float

    def outputs(self, X: np.ndarray) -> np.ndarray:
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


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictor:
    """Predicts from data of the kind it was trained on: raw recordings, or columns matched by name."""

    kind: str
    columns: tuple[str, ...]
    rate: float | None
    window: float | None
    members: tuple[FittedMember, ...]
    level: str | None = None  # what gets one prediction; by default each row or recording that is given
    given_columns: tuple[str, ...] = ()  # in training, with those that were left out
    personal: dict[str, tuple[FittedMember, ...]] | None = None  # by subject; `members` are then the first one's
    adapt: tuple[str, ...] | None = None  # each subject is standardised alone, in each level of these columns
    preparation: Preparation | None = None  # of raw recordings, ahead of the windows
    unit: str = ""  # of spectra
    extent: np.ndarray | None = None  # (2, column): a table's least and greatest values in training

    def __repr__(self) -> str:
        return f"{type(self).__name__}({' + '.join(member.title for member in self.members)})"

    def predict(self, X: Any, groups: Any = None, subjects: Any = None) -> np.ndarray:
        """The likeliest class, or the number. A model trained on windows cuts each recording likewise, and averages.

        Parameters
        ----------
        X : Dataset, array, data frame or list of arrays
            Rows like those of the training data.
        groups : array, optional
            Rows with one value here get one prediction, in order of first appearance. By default, if the model has a
            `level` and `X` is a Dataset, its subjects or recordings.
        subjects : array or str, optional
            Whose rows they are, for a personal or an adapting model. By default those of a Dataset, or a data frame's
            column `subject`.

        Returns
        -------
        ndarray
            One for each row, recording or group.
        """
        return self.table(X, groups, subjects)["prediction"].to_numpy()

    def table(self, X: Any, groups: Any = None, subjects: Any = None) -> pd.DataFrame:
        """A column `prediction`, then each class's probability or a number's 90% interval. See `predict`."""
        raise NotImplementedError

    def predict_proba(self, X: Any, groups: Any = None, subjects: Any = None) -> np.ndarray:
        raise InputError("This model predicts a number, which has no probabilities. `table` gives its 90% interval.")

    def row_outputs(self, X: Any) -> np.ndarray:
        """Of rows or windows as they are. One without usable values gets a guess: a test may not skip hard cases."""
        data: Any = self._conformed(X)
        if self.preparation:
            data = in_rows_like(data, self.preparation, None)[0].select(self.columns)
        members = [member for own in (self.personal or {"": self.members}).values() for member in own]
        measured = tables(
            data, list(dict.fromkeys(member.features for member in members)), Workers(-1 if data.on_disk else 1)
        )
        if self.adapt is not None:
            if missing := [name for name in self.adapt if name not in data.meta]:
                raise InputError(
                    f"This model standardises each {listing(missing)} by itself, and these data do not say which a row "
                    "is from. Add that column, even if there is but one."
                )
            group, recording = adaptation_groups(data, self.adapt)
            if len(
                few := pd.unique(data.subjects[np.bincount(group, 1 / np.bincount(recording)[recording])[group] < 1.5])
            ):
                raise InputError(
                    f"This model standardises each subject by their own rows, and these have but one row or recording: "
                    f"{listing(few)}. Give several, with about the mix of labels that training had."
                )
            measured = {features: standardised_within(X, group, recording) for features, X in measured.items()}
        if self.personal is None:
            return blended(self.members, measured)
        owned = pd.Series(data.subjects).groupby(data.subjects).indices
        parts = [
            blended(self._own(name), {key: X[rows] for key, X in measured.items()}) for name, rows in owned.items()
        ]
        return np.concatenate(parts)[np.argsort(np.concatenate([*owned.values()]))]

    def _outputs(self, X: Any, groups: Any, subjects: Any) -> tuple[np.ndarray, bool]:
        """One line for each prediction, and whether rows were averaged."""
        data = self._conformed(X)
        if not (usable := usable_rows(data)).all():
            raise InputError(
                f"{data.where(int(usable.argmin()))} has no usable values, so any prediction would be a guess. "
                "Check its contents and units, or leave it out."
            )
        if (group := self._groups(data, groups)) is not None and np.shape(group) != (len(data),):
            raise InputError(f"There are {len(data)} rows, but the groups have shape {np.shape(group)}. Give one each.")
        if self.personal is not None or self.adapt is not None:
            data = self._with_subjects(data, X, subjects)
        is_cut = self.window is not None and data.window != self.window
        data, source = self._in_rows(data)
        group = group[source] if group is not None else source if is_cut and self.level != "row" else None
        with data.naming_gaps():
            outputs = self.row_outputs(data)
        return (outputs, False) if group is None else (averaged(outputs, group), True)

    def _in_rows(self, data: Measurements) -> tuple[Measurements, np.ndarray]:
        """As in training, and each one's row of `data`. Rejected windows are left out where there are others."""
        rows, source = in_rows_like(data, self.preparation, self.window, keep_short=True)
        if rows is data or self.preparation is None:
            return rows, source
        good = ~rows.places["rejected"]
        kept = good | (np.bincount(source, good)[source] == 0)
        return rows.take(kept), source[kept]

    def _with_subjects(self, data: Measurements, X: Any, subjects: Any) -> Dataset:
        if subjects is None and isinstance(data, Dataset) and not data.independent:
            return data
        described = X.reset_index(drop=True).rename(columns=str) if isinstance(X, pd.DataFrame) else data.meta
        if subjects is None and (column := names.find(list(described), "subject")):
            subjects = described[column].to_numpy()
        if subjects is None:
            what = "has a model for each subject" if self.personal else "standardises each subject by their own rows"
            raise InputError(f"This model {what}, so it must know whose they are. Give --subject, or subjects=.")
        if not isinstance(X, Measurements | pd.DataFrame):  # An array is of one session for each of its `subjects`.
            described = described.assign(**dict.fromkeys(self.adapt or (), 0))
        owners = subjects if np.ndim(subjects) else np.full(len(data), subjects)
        return Dataset(labels=np.zeros(len(data)), subjects=owners, **data.changed(meta=described).unlabelled)

    def _own(self, subject: Any) -> tuple[FittedMember, ...]:
        assert self.personal is not None
        spelled = (members for name, members in self.personal.items() if identity(name) == identity(str(subject)))
        if (members := self.personal.get(str(subject)) or next(spelled, None)) is None:
            raise InputError(
                f"There is no personal model for {str(subject)!r}, only for {listing(self.personal)}. Evaluate again "
                "with that subject's data, or without --personal."
            )
        return members

    def _groups(self, data: Measurements, given: Any) -> np.ndarray | None:
        if given is not None:
            return pd.factorize(np.asarray(given), use_na_sentinel=False)[0]
        if not isinstance(data, Dataset) or self.level in (None, "row"):
            return None
        if self.level == "subject":
            return pd.factorize(data.subjects)[0]
        return None if self.window and not data.window else recording_groups(data, pd.factorize(data.subjects)[0])

    def _conformed(self, X: Any) -> Measurements:
        """With the columns of training, and NaN for codes such as 999 that lie far from its values."""
        data = matched(self, X)
        if self.extent is not None and (coded := codes_beyond(data.X, self.extent)).any():
            return data.changed(X=np.where(coded, np.nan, data.X))
        return data


@stored("model")
@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Model(Predictor):
    classes_: np.ndarray
    priors: np.ndarray | None = None  # the class shares that it assumes; by default equal ones

    def predict(self, X: Any, groups: Any = None, subjects: Any = None) -> np.ndarray:
        return self.classes_[self.predict_proba(X, groups, subjects).argmax(axis=1)]

    def predict_proba(self, X: Any, groups: Any = None, subjects: Any = None) -> np.ndarray:
        """(prediction, class), in the order of `classes_`. The arguments are those of `predict`.

        Classes are taken to be equally common, or with the metric "accuracy" as common as in training.
        """
        return self._outputs(X, groups, subjects)[0]

    def table(self, X: Any, groups: Any = None, subjects: Any = None) -> pd.DataFrame:
        return prediction_table(self.classes_, self.predict_proba(X, groups, subjects))

    def row_outputs(self, X: Any) -> np.ndarray:
        return with_priors(super().row_outputs(X), self.priors)


@stored("number-model")
@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class NumberModel(Predictor):
    margins: dict[str, float]  # by level: how far the 90% interval reaches either way

    def table(self, X: Any, groups: Any = None, subjects: Any = None) -> pd.DataFrame:
        outputs, is_mean = self._outputs(X, groups, subjects)
        level = (self.level or ("recording" if self.window else "row")) if is_mean else "row"
        values, margin = outputs[:, 0], self.margins.get(level, self.margins["row"])
        return pd.DataFrame({"prediction": values, "low": values - margin, "high": values + margin})


def blended(members: Sequence[FittedMember], measured: Mapping[FeatureSet, np.ndarray]) -> np.ndarray:
    """The members' weighted outputs, from the measured values of their features."""
    return np.sum([member.weight * member.outputs(measured[member.features]) for member in members], axis=0)


def usable_rows(data: Measurements) -> np.ndarray:
    """A mask of the rows that hold any value, or of RR data a few possible beats."""
    if data.kind == "rr":
        return np.array([beats.possible.sum() >= FEWEST_BEATS for beats in data.judged_beats()])
    if data.on_disk:  # Those without values were rejected.
        return np.ones(len(data), dtype=bool)
    if data.X.dtype == object:
        return np.array([not np.isnan(series).all() for series in data.X])
    return ~np.isnan(data.X).reshape(len(data), -1).all(axis=1)


def score_once(model: Predictor, test: Dataset, dropped: Sequence[str] = (), metric: str | None = None) -> Scored:
    """Score a fitted model on other rows, leaving out the classes that were dropped from training."""
    test = _in_classes(test, model.classes_, dropped) if isinstance(model, Model) else test.with_outcome("number")
    test = without_rejected(in_rows_like(test, model.preparation, model.window)[0])
    if isinstance(model, Model):
        design = Design.of(test.labels, test.subjects, classes=model.classes_)
    else:
        design = Design.of_data(test)
    outcome, level = Outcome.of(design, metric), model.level or "row"
    if outcome.metric in ("auc", "r2") and not np.ptp(design.truth):
        what = "one class, which gives no AUC" if outcome.metric == "auc" else "one value, which gives no R²"
        raise InputError(f"The test data hold {what}. Add others, or just predict them.")
    level_groups(test, design, level)
    with test.naming_gaps():
        return Scored.once(test, outcome, model.row_outputs(test), level)


def _in_classes(test: Dataset, classes: np.ndarray, dropped: Sequence[str]) -> Dataset:
    written = pd.Series(spelled_like(test.with_outcome("class").labels, [*classes, *dropped]))
    codes = pd.Index(classes.astype(str)).get_indexer(written)
    if len(unknown := written[(codes < 0) & ~written.isin(dropped)].unique()) or codes.max() < 0:
        raise InputError(
            f"The test data have labels that the model was not trained on: {listing(list(unknown) or dropped)}. "
            f"It knows {listing(classes)}. Correct them, or leave those rows out."
        )
    return test.changed(labels=classes[codes], outcome="class").take(codes >= 0)
