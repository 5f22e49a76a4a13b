"""A SIMCA study: calibrate a model for each class, validate it on unseen subjects, and judge new rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from unfool.audit.lockbox.keeping import unlocked
from unfool.core.sampling import assign_folds
from unfool.core.simca.calibration import Calibrated
from unfool.core.simca.contrasts import contrasts
from unfool.core.simca.subspace import units
from unfool.data.dataset import Dataset, Measurements
from unfool.data.spelling import plain_spelling, spelled_like
from unfool.errors import InputError, count, listing
from unfool.evaluation.domain import Domain
from unfool.evaluation.overview import plain_features, row_names
from unfool.evaluation.simca.membership import Membership, Verdicts, require_values
from unfool.evaluation.simca.results import Batch, SimcaStudy
from unfool.features.base import FeatureSet
from unfool.features.catalogue import feature_set
from unfool.features.pipeline import FeatureMatrix, FeaturePipeline
from unfool.models.simca import SIMCA, class_models, require_rows

_FEW_SUBJECTS = 6


def simca_study(
    data: Dataset,
    new: Measurements | Mapping[str, Measurements] | None = None,
    model: SIMCA | None = None,
    features: str | FeatureSet = "auto",
    exclude: Sequence[str] = (),
) -> SimcaStudy:
    """Calibrate a model for each class, validate it on unseen subjects, and judge new rows.

    Parameters
    ----------
    data : Dataset
        The calibration rows. One class is enough. Subjects in a lockbox are left out, here and in `new`.
    new : Measurements or dict of those, optional
        Rows to judge: one set, or several by name. Those that come as a `Dataset` count towards the error rates, but
        for those labelled "".
    model : SIMCA, optional
        The settings; by default `SIMCA()`.
    features : str or FeatureSet
        The preprocessing, the same for all classes. By default a table is autoscaled and spectra are centred.
    exclude : sequence of str
        The names of rows or subjects to leave out.

    Returns
    -------
    SimcaStudy
        With the table `errors`, the `model` to predict with, and `membership` for `calibration` and each of `new`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(30, 5))
    >>> study = simca_study(unfool.Dataset(X, ["genuine"] * 30, subjects=np.arange(30)))
    >>> study.model.predict(X[:2] + 9).tolist()
    ['none', 'none']
    """
    if not isinstance(data, Dataset) or data.window is not None:
        raise InputError("A SIMCA study takes a Dataset of whole rows. Make one with unfool.read, without a window.")
    chosen = plain_features(data) if features == "auto" else feature_set(features, data.kind)
    estimator = clone(model or SIMCA())
    estimator.set_params(scale=estimator.scale and chosen.autoscale)
    free, locked_out = unlocked(data, name="the calibration data")
    data, names = data.take(free), row_names(data)[free]
    data.require_squarable()
    X = chosen.measure(data)
    require_values(data, X)
    kept = _kept(names, data, exclude)
    data, X, names = data.take(kept), X[kept], names[kept]
    classes, labels = np.unique(data.labels, return_inverse=True)
    require_rows(classes, np.bincount(labels))
    rows = _Rows(X, labels, data.subjects.astype(str), classes, chosen, chosen.measured_axis(data), estimator)
    transform, prepared, fits = rows.calibrate(np.arange(len(X)), name_outliers=True)
    rule = class_models(fits, estimator.alpha)
    about: dict[str, Any] = {"kind": data.kind, "columns": tuple(data.columns), "rate": data.rate, "window": None}
    about |= {"members": (), "unit": data.unit, "domain": Domain.of(data)}
    membership = Membership(classes_=classes, features=chosen, transform=transform, rule=rule, **about)
    values = transform(X) if transform else X
    verdicts = rows.validated(Verdicts.of(rule, values))
    sets = {"new": new} if isinstance(new, Measurements) else dict(new or {})
    batches = []
    for name, one in sets.items():
        free, notes = unlocked(one, name=name)
        sets[name], locked_out = one.take(free), locked_out + notes
        batches.append(_judged(name, sets[name], row_names(one)[free], membership))
    return SimcaStudy(
        data=data,
        estimator=estimator,
        model=membership,
        columns=chosen.names(data),
        fits=fits,
        contrasts=contrasts([fit.model for fit in fits], [prepared[labels == k][f.rows] for k, f in enumerate(fits)]),
        calibration=Batch(
            "calibration", names, data.meta, rows.subjects, data.labels.astype(str), labels, values, verdicts
        ),
        new=tuple(batches),
        warnings=(*_too_few(rows), *_second_modes(rows, names, fits), *_overlaps(data, values, sets, batches)),
        notes=(*data.notes, *locked_out, *estimator.shortfalls(classes, fits), *_notes(data, kept, sets)),
    )


@dataclass(frozen=True, eq=False)
class _Rows:
    X: np.ndarray
    labels: np.ndarray
    subjects: np.ndarray
    classes: np.ndarray
    features: FeatureSet
    axis: np.ndarray | None
    estimator: SIMCA

    def calibrate(self, rows: np.ndarray, name_outliers: bool = False) -> tuple[Any, np.ndarray, list[Calibrated]]:
        """From the chosen rows alone: the fitted preprocessing, the rows after it, and each class's model."""
        X, labels = self.X[rows], self.labels[rows]
        if np.isnan(X).any():
            X = np.where(np.isnan(X), pd.DataFrame(X).groupby(labels).transform("mean").to_numpy(), X)
        matrix, transform = FeaturePipeline(self.features, FeatureMatrix(X), self.axis).fit()
        counts = [self.estimator.n_components]
        found = self.estimator.calibrate(matrix.X, labels, self.subjects[rows], self.classes, counts, name_outliers)
        return transform, matrix.X, [fits[0] for fits in found]

    def validated(self, verdicts: Verdicts) -> Verdicts:
        """Replace what each row's own class says of it by the word of a whole calibration without its subject.

        The other classes never saw the row, so their verdicts stand.
        """
        fold = np.zeros(len(self.X), dtype=int)
        for k in range(len(self.classes)):
            fold[self.labels == k] = assign_folds(units(self.subjects[self.labels == k]), self.estimator.n_folds)
        arrays = np.array([verdicts.reduced_distance, verdicts.p_values, verdicts.closeness])
        for k in range(fold.max() + 1):
            transform, _, fits = self.calibrate(np.flatnonzero(fold != k))
            X, own = self.X[fold == k], self.labels[fold == k]
            unseen = class_models(fits, self.estimator.alpha).judge(transform(X) if transform else X)
            arrays[:, fold == k, own] = unseen[:, np.arange(len(X)), own]
        return Verdicts(*arrays)


def _kept(names: np.ndarray, data: Dataset, exclude: Sequence[str]) -> np.ndarray:
    """Rows go by name, by number from 1 if they have none, or by subject."""
    kept = np.ones(len(data), dtype=bool)
    for name in (str(name).strip() for name in exclude):
        found = (names == name) | (names == f"row {name}")
        of_subject = np.zeros_like(kept) if data.independent else data.subjects.astype(str) == name
        if not (found := of_subject if of_subject.any() else found).any():
            raise InputError(f"No row or subject is called {name!r}. Rows have names such as {listing(names, 3)}.")
        kept &= ~found
    if not kept.any():
        raise InputError("Every row is excluded. Exclude fewer.")
    return kept


def _judged(source: str, rows: Measurements, names: np.ndarray, model: Membership) -> Batch:
    try:
        X = model.prepared(rows)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    labels = rows.labels.astype(str) if isinstance(rows, Dataset) else np.full(len(rows), "")
    known = {plain_spelling(str(name)): k for k, name in enumerate(model.classes_)}
    known |= {str(name): k for k, name in enumerate(model.classes_)}
    spelled = spelled_like(labels, model.classes_)
    codes = np.array([known.get(label, known.get(plain_spelling(label), -1)) for label in spelled])
    subjects = rows.subjects.astype(str) if isinstance(rows, Dataset) else np.arange(len(rows))
    return Batch(source, names, rows.meta, subjects, labels, codes, X, Verdicts.of(model.rule, X))


def _too_few(rows: _Rows) -> list[str]:
    sizes = pd.Series(rows.subjects).groupby(rows.classes[rows.labels]).nunique()
    lone, few = sizes.index[sizes == 1], sizes.index[(sizes > 1) & (sizes < _FEW_SUBJECTS)]
    lines = [
        f"All rows of {listing(lone)} are from one subject, so rows were held out in place of subjects. New "
        "subjects will be rejected more often than these figures say.",
        f"There are under {_FEW_SUBJECTS} subjects of {listing(few)}. So few say little of how a class varies, and "
        "the limit may be far too wide or too narrow.",
    ]
    return [line for line, classes in zip(lines, (lone, few), strict=True) if len(classes)]


def _second_modes(rows: _Rows, names: np.ndarray, fits: Sequence[Calibrated]) -> Iterator[str]:
    for k, fit in enumerate(fits):
        if len(fit.apart):
            own = names[rows.labels == k]
            yield (
                f"{len(fit.apart):,} of the {len(own):,} rows of {str(rows.classes[k])!r} lie apart from the rest: "
                f"{listing(own[fit.apart], 4)}. They are too many to be outliers, so they count as members. If they "
                "are not, --exclude them."
            )


def _overlaps(data: Dataset, X: np.ndarray, sets: Mapping[str, Measurements], new: Sequence[Batch]) -> Iterator[str]:
    """Subjects, or else rows, that a new set has in common with the calibration data."""
    known = {row.tobytes() for row in X} if new else set()
    for rows, batch in zip(sets.values(), new, strict=True):
        subjects: Any = ()
        if isinstance(rows, Dataset) and not (rows.independent or data.independent):
            subjects = np.intersect1d(rows.subjects.astype(str), data.subjects.astype(str))
        copies = sum(row.tobytes() in known for row in batch.X)
        if shared := listing(subjects, 4) or (copies and count(copies, "row")):
            yield f"{batch.source} shares {shared} with the calibration data, so it is no fair test."


def _notes(data: Dataset, kept: np.ndarray, sets: Mapping[str, Measurements]) -> list[str]:
    notes = [] if kept.all() else [f"{count(int(np.sum(~kept)), 'row')} excluded by name played no part."]
    for source, rows in {"the calibration data": data, **sets}.items():
        if rows.X.dtype != object and (missing := int(np.isnan(rows.X).sum())):
            notes.append(f"{count(missing, 'missing value')} in {source} counted as typical of each class.")
    return notes
