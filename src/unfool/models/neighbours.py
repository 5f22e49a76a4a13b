"""Nearest neighbours under any of unfool's distances."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_consistent_length, validate_data

from unfool.data.frames import check_column_order
from unfool.distances.catalogue import DEFAULTS, SERIES_METRICS, named_metric
from unfool.distances.elastic import radius_of
from unfool.distances.series import as_series, as_table, longest
from unfool.distances.vectors import covariance_of, weight_factors, whitening
from unfool.errors import InputError
from unfool.fitting.basis import standard_frame
from unfool.fitting.estimator import PathClassifier, PathModel, PathRegressor, Search, Setting, Shape, class_priors
from unfool.fitting.fold_data import FoldData
from unfool.fitting.neighbour_index import (
    NeighbourIndex,
    NeighbourLabels,
    NeighbourPath,
    NeighbourQuery,
    NeighbourValues,
)
from unfool.fitting.parameters import completed

_METRIC_OPTIONS = ("p", "radius", "percent", "gap", "threshold", "interpolate", "normalise", "shrinkage")
_EDITORS = 3
# Learned weights need a search for every permutation, which costs about rows^2 x (features + 20).
_MOST_LEARNING = 5e7
# Every band, gap or threshold holds a matrix, so with more series than this fewer are tried.
_MANY_SERIES = 2000


class _Neighbours(PathModel):
    # Votes are weighted, but a large cell is still more likely to hold the nearest row.
    weighted = False

    keeps_rows = True

    @property
    def takes(self) -> str:  # type: ignore[override]
        return "series" if self._options["metric"] in SERIES_METRICS else "table"

    @property
    def batched(self) -> bool:  # type: ignore[override]
        return not _shaped_by_labels(SimpleNamespace(**self._options))

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> NeighbourPath:
        ks = self.values("n_neighbors", completed(self, settings))
        if not all(isinstance(k, Integral) and int(k) >= 1 for k in ks):
            raise InputError(f"n_neighbors must be a whole number, 1 or more, but is {ks}.")
        alike: dict[tuple[Any, ...], list[int]] = {}
        for number, setting in enumerate(settings):
            key = tuple((name, _hashable(value)) for name, value in setting.items() if name != "n_neighbors")
            alike.setdefault(key, []).append(number)
        queries, by_priors = [], {}
        for numbers in alike.values():
            options = SimpleNamespace(**self._options | dict(settings[numbers[0]]))
            if options.priors not in by_priors:
                by_priors[options.priors] = self._labelled(train, labellings, options.priors)
            labelled = by_priors[options.priors]
            queries.append(
                NeighbourQuery(
                    numbers, np.array([ks[i] for i in numbers]), _indexes(train, labelled, options), labelled
                )
            )
        return NeighbourPath(queries)

    def _validated(self, X: Any, y: Any = "no_validation", reset: bool = True) -> Any:
        check_column_order(self, X, reset)
        if self.takes == "series":
            X = as_series(X)
        else:
            if getattr(X, "ndim", 0) == 3 or (isinstance(X, list) and X and isinstance(X[0], np.ndarray)):
                X = as_table(as_series(X))
            X = validate_data(self, X, reset=reset, dtype=np.float64, order="C", ensure_all_finite=False)
            as_series(X)  # it names the place of a missing value
        if isinstance(y, str):
            return X
        y = validate_data(KNN(), y=y)  # on this estimator, a call without X would forget the columns' names
        check_consistent_length(X, y)
        return X, y

    @property
    def _options(self) -> dict[str, Any]:
        return {"within": False, "edit": False, "feature_weights": None, "priors": None} | vars(self)

    def _labelled(self, train: FoldData, labellings: np.ndarray, priors: Any) -> Any:
        raise NotImplementedError


class KNN(_Neighbours, PathClassifier):
    """The nearest training rows vote. Of classes that tie, the one with the nearest row wins.

    Parameters
    ----------
    n_neighbors : int
        How many vote.
    metric, p, radius, percent, gap, threshold, interpolate, normalise, shrinkage
        The distance and its options, as for `unfool.distances.pairwise`.
    within : bool
        Whether Mahalanobis distance uses the covariance within classes.
    scale : bool
        Whether to divide each feature or channel by its spread in the training rows.
    feature_weights : array-like or "learned", optional
        A weight for each feature or channel. A learned one is the share of a feature's variance that lies between the
        classes.
    edit : bool
        Drop the training rows that their three nearest from other subjects outvote (Wilson 1972).
    priors : {"auto", "uniform", "proportional"}
        With "uniform" every class has the same total vote, and with "proportional" every row has one. "auto" is uniform
        inside `evaluate`, whose score is balanced, and proportional in a plain `fit`.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.

    Examples
    --------
    >>> model = unfool.models.KNN(metric="dtw").fit([[0, 3, 0, 0], [1, 1, 1, 1]], ["peak", "flat"])
    >>> model.predict([[0, 0, 0, 3, 0]]).tolist()
    ['peak']
    """

    def __init__(
        self,
        n_neighbors: int = 1,
        metric: str = "euclidean",
        *,
        p: float = 2.0,
        radius: int | None = None,
        percent: float | None = None,
        gap: float = 0.0,
        threshold: float = 0.0,
        interpolate: bool = False,
        normalise: bool = False,
        shrinkage: float = 0.0,
        within: bool = False,
        scale: bool = False,
        feature_weights: Any = None,
        edit: bool = False,
        priors: str = "auto",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.p = p
        self.radius = radius
        self.percent = percent
        self.gap = gap
        self.threshold = threshold
        self.interpolate = interpolate
        self.normalise = normalise
        self.shrinkage = shrinkage
        self.within = within
        self.scale = scale
        self.feature_weights = feature_weights
        self.edit = edit
        self.priors = priors

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        train, labellings = self._training(X, y, sample_weight)
        priors = "proportional" if self.priors == "auto" else self.priors
        self.rule_ = self.fit_path(train, labellings, [{"priors": priors}]).rule()
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the vote."""
        shares = np.maximum(self._scores(X), 0)
        return shares / shares.sum(axis=1, keepdims=True)

    def _labelled(self, train: FoldData, labellings: np.ndarray, priors: str) -> NeighbourLabels:
        sizes = train.membership(labellings) @ train.cell_weights
        wanted = class_priors(sizes, "uniform" if priors == "auto" else priors)
        worth = np.divide(wanted, sizes, out=np.zeros_like(sizes), where=sizes > 0)
        labels = np.ascontiguousarray(train.labels(labellings), dtype=np.intp)
        return NeighbourLabels(labels, np.take_along_axis(worth, labels, axis=1) * train.weights, sizes > 0)


class KNNRegressor(_Neighbours, PathRegressor):
    """The weighted mean of the nearest training rows.

    Parameters
    ----------
    n_neighbors, metric, p, radius, percent, gap, threshold, interpolate, normalise, shrinkage, scale
        As for `KNN`.
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        metric: str = "euclidean",
        *,
        p: float = 2.0,
        radius: int | None = None,
        percent: float | None = None,
        gap: float = 0.0,
        threshold: float = 0.0,
        interpolate: bool = False,
        normalise: bool = False,
        shrinkage: float = 0.0,
        scale: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.p = p
        self.radius = radius
        self.percent = percent
        self.gap = gap
        self.threshold = threshold
        self.interpolate = interpolate
        self.normalise = normalise
        self.shrinkage = shrinkage
        self.scale = scale

    def _labelled(self, train: FoldData, labellings: np.ndarray, priors: None) -> NeighbourValues:
        return NeighbourValues(train.labels(labellings), train.weights)


def _hashable(value: Any) -> Any:
    return tuple(value) if np.ndim(value) else value


def _shaped_by_labels(options: Any) -> bool:
    return bool(options.edit or options.within or isinstance(options.feature_weights, str))


def _indexes(train: FoldData, labelled: NeighbourLabels, options: Any) -> list[NeighbourIndex]:
    """One index for all labellings, or one for each."""
    X, everyone = train.X, np.arange(len(train))
    if (options.metric in SERIES_METRICS) == (X.ndim == 2):
        raise InputError("One search cannot mix distances for series with those for tables. Give each its own KNN.")
    given = {name: value for name in _METRIC_OPTIONS if (value := getattr(options, name)) != DEFAULTS[name]}
    metric = named_metric(options.metric, longest(X), given)
    if not _shaped_by_labels(options):
        key = (metric, options.metric, options.scale, options.shrinkage, _hashable(options.feature_weights))
        return [NeighbourIndex(train, metric, _factor(train, None, metric, options), everyone, key)]
    indexes = [
        NeighbourIndex(train, metric, _factor(train, labels, metric, options), everyone) for labels in labelled.labels
    ]
    return [_edited(index, labelled, i) for i, index in enumerate(indexes)] if options.edit else indexes


def _factor(train: FoldData, labels: Any, metric: Any, options: Any) -> np.ndarray | None:
    """What rows are multiplied by before distances are taken."""
    weights = options.feature_weights
    if weights is not None and options.metric in ("mahalanobis", "tquest"):
        raise InputError(f"The metric {options.metric!r} cannot weight features. Leave out feature_weights.")
    if options.metric == "mahalanobis":
        return whitening(covariance_of(train.X, labels if options.within else None, train.weights), options.shrinkage)
    if options.within:
        raise InputError("within=True belongs to metric='mahalanobis'. Use that metric, or leave it out.")
    if options.normalise and (options.scale or weights is not None):
        raise InputError("normalise=True would undo scale and feature_weights. Use one or the other.")
    factor = _inverse_spread(train) if options.scale else None
    if weights is None:
        return factor
    if isinstance(weights, str):
        if weights != "learned" or train.X.ndim != 2:
            raise InputError(f"feature_weights must be numbers, or 'learned' for a table, not {weights!r}.")
        weights = _relevance(train, labels)
    return weight_factors(weights, len(train.X[0]), metric.p) * (1 if factor is None else factor)


def _inverse_spread(train: FoldData) -> np.ndarray:
    if train.X.ndim == 2:
        return standard_frame(train).inverse_scale
    samples = np.hstack(list(train.X))
    spread = (samples - samples[:, :1]).std(axis=1)
    return np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)


def _relevance(train: FoldData, labels: np.ndarray) -> np.ndarray:
    """Per feature, the share of its variance that lies between the classes."""
    standard = train.once("standard", lambda: standard_frame(train).standardise(train.X))
    members = (labels == np.unique(labels)[:, None]) * train.weights
    sizes = members.sum(axis=1)
    return (1 / sizes) @ np.square(members @ standard) / sizes.sum()


def _edited(index: NeighbourIndex, labelled: NeighbourLabels, labelling: int) -> NeighbourIndex:
    """Without the rows that their neighbours outvote. A class that would vanish keeps all its rows."""
    train, labels = index.train, labelled.labels[labelling]
    neighbours = index.nearest(train, _EDITORS, apart=(train.subjects, train.subjects))
    verdict = labelled.shares(neighbours, np.array([_EDITORS]), slice(labelling, labelling + 1))[0, 0].argmax(axis=1)
    agreed = (verdict == labels) | (neighbours[:, 0] < 0)
    return replace(index, kept=np.flatnonzero(agreed | ~np.isin(labels, labels[agreed])))


def _counts(shape: Shape, counts: Sequence[int]) -> list[int]:
    return [k for k in counts if k == 1 or k <= shape.n_rows // (2 * shape.n_classes)]


def knn_search(shape: Shape) -> Search:
    counts = {"n_neighbors": _counts(shape, (5, 9, 3, 15, 1, 25, 45))}
    if shape.of_number:
        return Search(KNNRegressor(scale=True), counts)
    learn = shape.n_features > 1 and shape.n_rows**2 * (shape.n_features + 20) <= _MOST_LEARNING
    weights = {"feature_weights": [None, "learned"]} if learn else {}
    return Search(KNN(scale=True), weights | counts)


def _series_search(shape: Shape, metric: str, variants: list[dict[str, Any]]) -> Search:
    model, counts = (KNNRegressor, (5, 1, 15)) if shape.of_number else (KNN, (1, 3, 7))
    return Search(model(metric=metric), [v | {"n_neighbors": k} for v in variants for k in _counts(shape, counts)])


def _bands(shape: Shape, percents: Sequence[int]) -> list[dict[str, Any]]:
    radii = dict.fromkeys(radius_of(percent, shape.length) for percent in percents)
    # Several channels as they are would be weighted by their units.
    forms = (False, True) if shape.n_features == 1 else (True,)
    return [{"normalise": normalise, "radius": radius} for normalise in forms for radius in radii]


def dtw_search(shape: Shape) -> Search:
    return _series_search(
        shape, "dtw", _bands(shape, (3, 10) if shape.n_rows > _MANY_SERIES else (0, 2, 5, 10, 20, 100))
    )


def erp_search(shape: Shape) -> Search:
    bands = _bands(shape, (10,) if shape.n_rows > _MANY_SERIES else (5, 20))
    # A gap other than 0 has a meaning only in units of a series' own spread.
    gaps = [band | {"gap": gap} for gap in (0.0, -1.0, 1.0) for band in bands if band["normalise"] or not gap]
    return _series_search(shape, "erp", gaps)


def tquest_search(shape: Shape) -> Search:
    thresholds = (0.0, 0.5, -0.5) if shape.n_rows > _MANY_SERIES else (0.0, 0.5, -0.5, 1.0, -1.0)
    return _series_search(
        shape, "tquest", [{"normalise": True, "interpolate": True, "threshold": t} for t in thresholds]
    )
