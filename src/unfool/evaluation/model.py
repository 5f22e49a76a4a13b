"""The model that is handed over: features, gap filling, estimators and calibration in one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from unfool.core.sampling import chunks
from unfool.data.arrays import stack
from unfool.data.dataset import Dataset, Measurements
from unfool.data.dataset import groups as numbered
from unfool.data.kinds import VECTOR_KINDS
from unfool.data.prepared import without_rejected
from unfool.data.spelling import identity, spelled_like
from unfool.data.windows import in_rows_like
from unfool.errors import GapError, InputError, listing
from unfool.evaluation.design import Design
from unfool.evaluation.domain import Domain
from unfool.evaluation.doubts import Doubts, unusable
from unfool.evaluation.levels import adaptation_groups, averaged, level_groups, recording_groups
from unfool.evaluation.matching import conformed, indexed_like, per_row
from unfool.evaluation.measuring import tables
from unfool.evaluation.outcomes import Outcome, with_priors
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.prevalence import given_shares
from unfool.evaluation.scored import Scored, probability_columns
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
    unit: str = ""  # as in `data.units`
    domain: Domain | None = None  # None in models from before format 4, which doubt only rows without values

    def __repr__(self) -> str:
        return f"{type(self).__name__}({' + '.join(member.title for member in self.members)})"

    def predict(self, X: Any, groups: Any = None, subjects: Any = None, *, check: bool = True) -> np.ndarray:
        """The class, or the number. A model trained on windows cuts each recording likewise, and averages.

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
        check : bool
            Whether a row that is flat, far too short, coded as missing or far outside the training data gets None or
            NaN, with a warning.

        Returns
        -------
        ndarray
            One for each row, recording or group.
        """
        return self.table(X, groups, subjects, check=check)["prediction"].to_numpy()

    def table(
        self, X: Any, groups: Any = None, subjects: Any = None, *, check: bool = True, prevalence: Any = None
    ) -> pd.DataFrame:
        """`prediction`, each class's probability or a number's 90% interval, `unusual`, and the `reason` for that.

        See `predict` and `predict_proba`.
        """
        raise NotImplementedError

    def predict_proba(
        self, X: Any, groups: Any = None, subjects: Any = None, *, check: bool = True, prevalence: Any = None
    ) -> np.ndarray:
        raise InputError("This model predicts a number, which has no probabilities. `table` gives its 90% interval.")

    def row_outputs(self, X: Any) -> np.ndarray:
        """Of rows or windows as they are. One without usable values gets a guess: a test may not skip hard cases."""
        data = conformed(self, X)
        return self._row_outputs(self._in_columns(in_rows_like(data, self.preparation, None)[0]))

    def _row_outputs(self, data: Any) -> np.ndarray:
        data = self._without_codes(data)
        members = [member for own in (self.personal or {"": self.members}).values() for member in own]
        measured = tables(
            data, list(dict.fromkeys(member.features for member in members)), Workers(-1 if data.on_disk else 1)
        )
        if self.adapt is not None:
            group, recording = self._adapted(data)
            if len(few := pd.unique(data.subjects[_is_alone(group, recording)])):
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

    def _outputs(self, X: Any, groups: Any, subjects: Any, check: bool) -> tuple[np.ndarray, Doubts, bool]:
        """One line for each prediction, the doubts about each, and whether rows were averaged."""
        data = conformed(self, X)
        groups, subjects = per_row(X, data, groups, "groups"), per_row(X, data, subjects, "subjects")
        if (group := self._groups(data, groups)) is not None and np.shape(group) != (len(data),):
            raise InputError(f"There are {len(data)} rows, but the groups have shape {np.shape(group)}. Give one each.")
        if self.personal is not None or self.adapt is not None:
            data = self._with_subjects(data, X, subjects)
        is_cut = self.window is not None and data.window != self.window
        data, source = in_rows_like(data, self.preparation, self.window, keep_short=True)
        group = group[source] if group is not None else source if is_cut and self.level != "row" else None
        data = self._in_columns(data)
        doubts, line = self._doubts(data), np.arange(len(data)) if group is None else group
        if check:
            outputs = self._of_sound_rows(data, doubts)
        else:  # As in a score, rejected windows are left out where there are others.
            used = ~data.places["rejected"] if self.preparation else np.ones(len(data), dtype=bool)
            used |= np.bincount(line, used)[line] == 0
            outputs = self._of_rows(data, used)
        if group is not None:
            outputs, doubts = averaged(outputs, group), doubts.of_groups(group, "window" if self.window else "row")
        doubts.withheld[:] &= check
        doubts.warn()
        return doubts.blanked(outputs), doubts, group is not None

    def _doubts(self, data: Measurements) -> Doubts:
        doubts = unusable(data, self.preparation)
        if self.domain is not None:
            doubts.withheld[self.domain.judge(data, doubts, None if self.adapt is None else self._adapted(data)[0])] = (
                True
            )
        return doubts

    def _of_sound_rows(self, data: Any, doubts: Doubts) -> np.ndarray:
        """Rows that the members turn out to refuse are withheld too, unless that leaves none."""
        try:
            return self._of_rows(data, ~doubts.withheld)
        except InputError:
            n_before = doubts.withheld.sum()
            self._withhold_refused(data, doubts)
            if doubts.withheld.sum() == n_before or (doubts.withheld.all() and not n_before):
                raise
        return self._of_rows(data, ~doubts.withheld)

    def _withhold_refused(self, data: Any, doubts: Doubts) -> None:
        if self.personal is not None:
            unknown = [name for name in pd.unique(data.subjects) if self._members_of(name) is None]
            doubts.withhold(np.isin(data.subjects, unknown), "there is no personal model for this subject")
        if data.is_signal:  # Some members take series of one length only, or without gaps.
            alike = numbered(
                data.lengths, np.array([not data.on_disk and np.isnan(data.X[row]).any() for row in range(len(data))])
            )
            sound = np.flatnonzero(~doubts.withheld)
            for row in sound[np.unique(alike[sound], return_index=True)[1]]:
                try:
                    sets = [*dict.fromkeys(member.features for member in self.members)]
                    blended(self.members, tables(_taken(data, np.array([row])), sets, Workers()))
                except GapError:
                    doubts.withhold(alike == alike[row], "missing samples, which this model cannot take")
                except InputError as error:
                    doubts.withhold(alike == alike[row], str(error).removesuffix("."))
        if self.adapt is not None and (sound := ~doubts.withheld).any():
            sound[sound] = _is_alone(*self._adapted(data.take(sound)))
            doubts.withhold(sound, "the subject has no other usable row or recording to be standardised with")

    def _of_rows(self, data: Measurements, used: np.ndarray) -> np.ndarray:
        """(row, output), with NaN for the rows that are not `used`."""
        outputs = np.full((len(data), len(getattr(self, "classes_", "1"))), np.nan)
        if used.any():
            with (rows := data if used.all() else _taken(data, used)).naming_gaps():
                outputs[used] = self._row_outputs(rows)
        return outputs

    def _adapted(self, data: Any) -> tuple[np.ndarray, np.ndarray]:
        assert self.adapt is not None
        if missing := [name for name in self.adapt if name not in data.meta]:
            raise InputError(
                f"This model standardises each {listing(missing)} by itself, and these data do not say which a row "
                "is from. Add that column, even if there is but one."
            )
        return adaptation_groups(data, self.adapt)

    def _in_columns(self, data: Measurements) -> Measurements:
        return data.select(self.columns) if self.preparation and data.columns != self.columns else data

    def _with_subjects(self, data: Measurements, X: Any, subjects: Any) -> Dataset:
        if subjects is None and isinstance(data, Dataset) and not data.independent:
            return data
        described = data.meta
        if subjects is None and (column := names.find(list(described), "subject")):
            subjects = described[column].to_numpy()
        if subjects is None:
            what = "has a model for each subject" if self.personal else "standardises each subject by their own rows"
            raise InputError(f"This model {what}, so it must know whose they are. Give --subject, or subjects=.")
        # An array is of one session for each of its `subjects`.
        if not isinstance(X, Measurements) and not hasattr(X, "columns"):
            described = described.assign(**dict.fromkeys(self.adapt or (), 0))
        owners = subjects if np.ndim(subjects) else np.full(len(data), subjects)
        return Dataset(labels=np.zeros(len(data)), subjects=owners, **data.changed(meta=described).unlabelled)

    def _members_of(self, subject: Any) -> tuple[FittedMember, ...] | None:
        assert self.personal is not None
        spelled = (members for name, members in self.personal.items() if identity(name) == identity(str(subject)))
        return self.personal.get(str(subject)) or next(spelled, None)

    def _own(self, subject: Any) -> tuple[FittedMember, ...]:
        if (members := self._members_of(subject)) is None:
            raise InputError(
                f"There is no personal model for {str(subject)!r}, only for {listing(self.personal or ())}. "
                "Evaluate again with that subject's data, or without --personal."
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

    def _without_codes(self, data: Measurements) -> Measurements:
        """With NaN for codes such as 999 that lie far from the values of training."""
        if self.domain is not None and self.kind in VECTOR_KINDS and (coded := self.domain.codes(data.X)).any():
            return data.changed(X=np.where(coded, np.nan, data.X))
        return data


@stored("model")
@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Model(Predictor):
    classes_: np.ndarray
    priors: np.ndarray | None = None  # the class shares that its decision assumes; by default equal ones
    prevalence: np.ndarray | None = None  # and those that its probabilities do; by default the same

    def predict(self, X: Any, groups: Any = None, subjects: Any = None, *, check: bool = True) -> np.ndarray:
        outputs, doubts, _ = self._outputs(X, groups, subjects, check)
        return doubts.blanked(self.classes_[outputs.argmax(axis=1)])

    def predict_proba(
        self, X: Any, groups: Any = None, subjects: Any = None, *, check: bool = True, prevalence: Any = None
    ) -> np.ndarray:
        """(prediction, class), in the order of `classes_`. The other arguments are those of `predict`.

        `prevalence` gives the classes' shares where the model is used, as in `{"ill": 0.1}` or `"ill=10%"`; by default
        they are the study's. It leaves `predict` as it was scored, so a rare class is predicted below 0.5.
        """
        shift = self._shift(prevalence)
        return with_priors(self._outputs(X, groups, subjects, check)[0], shift)

    def table(
        self, X: Any, groups: Any = None, subjects: Any = None, *, check: bool = True, prevalence: Any = None
    ) -> pd.DataFrame:
        shift = self._shift(prevalence)
        outputs, doubts, _ = self._outputs(X, groups, subjects, check)
        stated = probability_columns(self.classes_, with_priors(outputs, shift))
        return indexed_like(X, groups, doubts.table({"prediction": self.classes_[outputs.argmax(axis=1)]} | stated))

    def _row_outputs(self, data: Any) -> np.ndarray:
        return with_priors(super()._row_outputs(data), self.priors)

    def _shift(self, prevalence: Any) -> np.ndarray | None:
        """What turns the outputs that decide into probabilities. It follows any averaging, to keep the threshold."""
        usual = self.priors if self.prevalence is None else self.prevalence
        shares = self.prevalence if prevalence is None else given_shares(prevalence, self.classes_, usual)
        return shares if shares is None or self.priors is None else shares / self.priors


@stored("number-model")
@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class NumberModel(Predictor):
    margins: dict[str, float]  # by level: how far the 90% interval reaches either way

    def table(
        self, X: Any, groups: Any = None, subjects: Any = None, *, check: bool = True, prevalence: Any = None
    ) -> pd.DataFrame:
        if prevalence is not None:
            raise InputError("This model predicts a number, which has no prevalence. Leave that out.")
        outputs, doubts, is_mean = self._outputs(X, groups, subjects, check)
        level = (self.level or ("recording" if self.window else "row")) if is_mean else "row"
        values, margin = outputs[:, 0], self.margins.get(level, self.margins["row"])
        return indexed_like(
            X, groups, doubts.table({"prediction": values, "low": values - margin, "high": values + margin})
        )


def blended(members: Sequence[FittedMember], measured: Mapping[FeatureSet, np.ndarray]) -> np.ndarray:
    """The members' weighted outputs, from the measured values of their features."""
    return np.sum([member.weight * member.outputs(measured[member.features]) for member in members], axis=0)


def _taken(data: Measurements, rows: np.ndarray) -> Measurements:
    """Series line up again once those of other lengths are gone."""
    taken = data.take(rows)
    return taken.changed(X=stack(list(taken.X))) if taken.X.dtype == object and not taken.on_disk else taken


def _is_alone(group: np.ndarray, recording: np.ndarray) -> np.ndarray:
    """Per row, whether its group has but one recording."""
    return np.bincount(group, 1 / np.bincount(recording)[recording])[group] < 1.5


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
        return Scored.once(test, outcome, model.row_outputs(test), level, getattr(model, "prevalence", None))


def _in_classes(test: Dataset, classes: np.ndarray, dropped: Sequence[str]) -> Dataset:
    written = pd.Series(spelled_like(test.with_outcome("class").labels, [*classes, *dropped]))
    codes = pd.Index(classes.astype(str)).get_indexer(written)
    if len(unknown := written[(codes < 0) & ~written.isin(dropped)].unique()) or codes.max() < 0:
        raise InputError(
            f"The test data have labels that the model was not trained on: {listing(list(unknown) or dropped)}. "
            f"It knows {listing(classes)}. Correct them, or leave those rows out."
        )
    return test.changed(labels=classes[codes], outcome="class").take(codes >= 0)
