"""unfool inside scikit-learn: its choice among models as an estimator, and its folds as a splitter."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from unfool.audit.preparation import Prepared, prepare
from unfool.audit.provenance import Origin
from unfool.data.alignment import aligned, index_of
from unfool.data.dataset import Dataset
from unfool.data.kinds import VECTOR_KINDS
from unfool.data.notes import RowsLeftOut
from unfool.data.prepared import prepared, without_rejected
from unfool.errors import InputError, count, listing, require_whole
from unfool.evaluation.nested import Plan, final_model, nested
from unfool.evaluation.parallel.workers import workers_for
from unfool.evaluation.questions import Question
from unfool.evaluation.splits import OUTER_FOLDS, NestedSplits

_PARAMETERS = """

    `fit` cross-validates every candidate on the subjects that `groups` names, chooses as `evaluate` does, and fits the
    choice to all rows. There is no audit and no test against chance. Every row gets a prediction.

    Parameters
    ----------
    models, features, metric
        As for `evaluate`.
    n_splits, n_repeats : int, optional
        Its `folds` and `repeats`.
    kind, rate : optional
        As for `Dataset`, if `X` is not a table.
    random_state, n_jobs : int
        The seed, and the number of threads (-1: one per core).

    Attributes
    ----------
    selected_ : dict
        What was chosen, as `Result.selected`.
    """


class SubjectKFold(BaseCrossValidator):
    """The folds of `evaluate`: subjects stay whole, and so do copies of their rows, and labels are spread evenly.

    Parameters
    ----------
    n_splits : int or "subject", optional
        The number of folds, or one for each subject. By default up to 10.
    n_repeats : int or None
        How often the subjects are split anew. None is the default of `evaluate`: up to 10 times.
    outcome : {"class", "number"}, optional
        What `y` is; by default its values decide, as for `Dataset`.
    random_state : int
        The `seed` of `evaluate`.

    Examples
    --------
    >>> X, y, groups = [[0.1], [0.7], [0.4], [0.9]], ["rest", "run"] * 2, ["A", "A", "B", "B"]
    >>> sorted(test.tolist() for _, test in unfool.SubjectKFold().split(X, y, groups))
    [[0, 1], [2, 3]]
    """

    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(
        self, n_splits: Any = None, *, n_repeats: int | None = 1, outcome: str | None = None, random_state: int = 0
    ) -> None:
        self.n_splits, self.n_repeats, self.outcome, self.random_state = n_splits, n_repeats, outcome, random_state

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each fold's training and test rows, by position. `groups` names each row's subject."""
        rows, folds = self._folds(X, y, groups)
        for fold in folds:
            for k in range(fold.max() + 1):
                yield rows[fold != k], rows[fold == k]

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """It depends on the data."""
        return int(np.sum(self._folds(X, y, groups)[1].max(axis=1) + 1))

    def _folds(self, X: Any, y: Any, groups: Any) -> tuple[np.ndarray, np.ndarray]:
        if groups is None or y is None:
            raise InputError("SubjectKFold needs y, and each row's subject as groups. Pass groups=subjects.")
        _require_counts(self)
        y, groups = aligned(y, index_of(X), "y"), aligned(groups, index_of(X), "groups")
        about: dict[str, Any] = {"labels": np.asarray(y), "subjects": np.asarray(groups), "outcome": self.outcome or ""}
        try:
            data = Dataset(X, **about)
        except (InputError, TypeError):  # Text, images and the like: no copies can be looked for in those.
            data = Dataset(np.random.default_rng(0).normal(size=(len(y), 1)), **about)
        study, rng = _study(data), np.random.default_rng(self.random_state)
        return study.rows, study.question.outer_folds(self.n_splits, self.n_repeats, rng)


class _Choice(BaseEstimator):
    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        models: Any = "auto",
        features: Any = "auto",
        *,
        metric: str | None = None,
        n_splits: Any = None,
        n_repeats: int | None = None,
        kind: str | None = None,
        rate: float | None = None,
        random_state: int = 0,
        n_jobs: int = 1,
    ) -> None:
        self.models, self.features, self.metric, self.kind, self.rate = models, features, metric, kind, rate
        self.n_splits, self.n_repeats, self.random_state, self.n_jobs = n_splits, n_repeats, random_state, n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        return tags

    def _fit(self, X: Any, y: np.ndarray, groups: Any, outcome: str) -> Dataset:
        _require_counts(self)
        X = self._checked(X, reset=True)
        if groups is None:
            warnings.warn(
                "fit got no groups, so rows of one subject may be on both sides of the splits that choose the model. "
                "Pass groups=subjects: in cross_val_score as params={'groups': subjects}, and in a Pipeline as "
                "STEP__groups. If every row is from another subject, pass groups=range(len(y)).",
                stacklevel=3,
            )
        subjects = None if groups is None else np.asarray(aligned(groups, index_of(X), "groups"))
        data = Dataset(X, y, subjects=subjects, outcome=outcome, kind=self.kind or "", rate=self.rate)
        data.require_squarable()
        plan = Plan(self.models, self.features, self.n_splits, self.n_repeats, self.metric, seed=self.random_state)
        with workers_for(self.n_jobs, None, None, None) as workers:
            study = _study(data)
            question = _Unnested(**{field.name: getattr(study.question, field.name) for field in fields(Question)})
            run = nested(study.data, question, plan, workers)
            self._model, self.selected_ = final_model(run, "row", data.columns), run.result.selected
        return data

    def _new_rows(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._checked(X, reset=False)

    def _checked(self, X: Any, reset: bool) -> Any:
        """Data frames are matched by name, and series may differ in length. Other input is checked as usual."""
        is_ragged = isinstance(X, list) and len({np.shape(row) for row in X}) > 1
        if is_ragged or (self.kind or "table") not in VECTOR_KINDS:
            return X
        if hasattr(X, "columns"):
            return validate_data(self, X, skip_check_array=True) if reset else X
        options = {"ensure_all_finite": "allow-nan", "allow_nd": True, "ensure_min_samples": 2 if reset else 1}
        return validate_data(self, X, reset=reset, **options)


class _AlignedScore:
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """scikit-learn's own, with a Series matched by its index as in `fit`."""
        y, sample_weight = aligned(y, index_of(X), "y"), aligned(sample_weight, index_of(X), "sample_weight")
        return super().score(X, y, sample_weight)  # type: ignore[misc]


class UnfoolClassifier(_AlignedScore, ClassifierMixin, _Choice):
    __doc__ = "The classifier that `evaluate` would hand over, as a scikit-learn estimator." + _PARAMETERS

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` names each row's subject."""
        check_classification_targets(y := column_or_1d(aligned(y, index_of(X), "y"), warn=True))
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) == 1:
            raise InputError(f"y has one class, {listing(classes)}, so there is nothing to tell apart. Add other rows.")
        labels, self.classes_ = self._fit(X, y, groups, "class").labels, classes
        # The model lacks a class that occurs in one subject only.
        learned = self._model.classes_  # type: ignore[attr-defined]
        self._learned = pd.Series(codes).groupby(labels).first().reindex(learned).to_numpy()
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The decision that serves the `metric`. By default a rare class is thus predicted below 0.5."""
        X = self._new_rows(X)
        likeliest = self._model.row_outputs(X).argmax(axis=1)
        return self.classes_[self._learned[likeliest]]

    def predict_proba(self, X: Any) -> np.ndarray:
        """(row, class), in the order of `classes_`, for the class shares of the training data."""
        X = self._new_rows(X)
        learned = self._model.predict_proba(X, check=False)
        probabilities = np.zeros((len(learned), len(self.classes_)))
        probabilities[:, self._learned] = learned
        return probabilities


class UnfoolRegressor(_AlignedScore, RegressorMixin, _Choice):
    __doc__ = "The regressor that `evaluate` would hand over, as a scikit-learn estimator." + _PARAMETERS

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` names each row's subject."""
        self._fit(X, column_or_1d(aligned(y, index_of(X), "y"), warn=True), groups, "number")
        return self

    def predict(self, X: Any) -> np.ndarray:
        X = self._new_rows(X)
        return self._model.row_outputs(X)[:, 0]


@dataclass(frozen=True, eq=False)
class _Unnested(Question):
    """Without inner folds. They only serve the score: the final choice is made on the outer ones."""

    def nested_splits(self, fold: np.ndarray, seed: int, n_groups: int = OUTER_FOLDS) -> NestedSplits:
        outer = self.splits(fold)
        return NestedSplits(outer[0].partition, outer, [], [[] for _ in outer])


def _require_counts(owner: SubjectKFold | _Choice) -> None:
    require_whole("random_state", owner.random_state, 0)
    require_whole("n_repeats", 1 if owner.n_repeats is None else owner.n_repeats, 1)


def _study(data: Dataset) -> Prepared:
    """As `evaluate` would have it. There is no report to tell of rows that are left out, so a warning does."""
    study = prepare(without_rejected(prepared(data)[0]) if data.needs_preparing else data, Origin())
    if n_rows := len(data) - len(study.data):
        reasons = [f"The classes {listing(study.dropped)} occur in one subject only."] * bool(study.dropped)
        reasons += ["Some subjects are in a lockbox."] * bool(study.lockbox)
        reasons += [note for note in study.data.notes if isinstance(note, RowsLeftOut)]
        reasons += [finding.message for finding in study.findings if finding.id == "duplicates"]
        warnings.warn(" ".join([f"Left out {count(n_rows, 'row')}, as `evaluate` does.", *reasons]), stacklevel=4)
    return study
