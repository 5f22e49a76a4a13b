"""The candidates of a run: each feature set with each model and its settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from unfool.data.dataset import SERIES_KINDS, Dataset, Measurements
from unfool.errors import InputError, listing
from unfool.evaluation import defaults
from unfool.evaluation.design import Design
from unfool.evaluation.parallel.workers import Workers
from unfool.features.base import FeatureSet, Raw, Series
from unfool.features.catalogue import describe, feature_set
from unfool.fitting.adapter import Refit
from unfool.fitting.estimator import PathClassifier, Search, Setting, Shape
from unfool.fitting.fold_data import FeatureMatrix
from unfool.fitting.steps import Piped
from unfool.models.catalogue import MODELS, SERIES_MODELS, named_search

_PIECE_VALUES = 1 << 19


@dataclass(frozen=True, eq=False)
class ModelSpec:
    """One model on one feature set. With one of its settings it is a candidate."""

    name: str
    features: FeatureSet
    model: PathClassifier
    settings: Sequence[Setting]

    @property
    def title(self) -> str:
        return f"{self.name} on {describe(self.features)}"

    def describe(self, setting: int) -> str:
        values = [f"{name}={_short(value)}" for name, value in self.settings[setting].items()]
        return self.title + (f" ({', '.join(values)})" if values else "")


@dataclass(frozen=True, eq=False)
class Candidates:
    specs: list[ModelSpec]
    matrices: dict[FeatureSet, FeatureMatrix]
    blend: bool = False  # average the best few entries instead of picking one
    left_out: tuple[str, ...] = ()  # default models that the data are too large for

    @property
    def n_candidates(self) -> int:
        return sum(len(entry.settings) for entry in self.specs)

    def subset(self, specs: Sequence[ModelSpec]) -> "Candidates":
        return Candidates(list(specs), {entry.features: self.matrices[entry.features] for entry in specs}, self.blend)


def assemble(data: Dataset, design: Design, models: Any, features: Any, seed: int, workers: Workers) -> Candidates:
    """Compute the features, and pair them with the models.

    `models` holds names, or maps names to estimators or to a `Search`. An estimator is tried as it
    is configured, and a name over the settings that suit the data's shape.
    """
    pairs = _pairs(data, models, features)
    matrices = _pools(data, list(dict.fromkeys(chosen for _, _, chosen in pairs)), workers)
    # Recordings too short for one of the further default sets are no reason to refuse them.
    empty = [chosen for chosen in list(matrices)[1:] if _is_auto(features) and _is_empty(matrices[chosen])]
    specs, left_out = [], []
    for name, given, chosen in pairs:
        if chosen in empty:
            continue
        if _is_auto(models) and not defaults.affordable(name, len(data), len(matrices[chosen].X[0])):
            left_out.append(name)
            continue
        if isinstance(given, str):
            search = named_search(given, _shape(matrices[chosen].X, design, data.kind))
        else:
            search = given if isinstance(given, Search) else Search(given)
        if not search.settings:
            raise InputError(f"The search for {name!r} has no settings. Give every parameter a value.")
        specs.append(ModelSpec(name, chosen, _engine_model(name, search.estimator, chosen, seed), search.settings))
    matrices = {entry.features: matrices[entry.features] for entry in specs}
    return Candidates(specs, matrices, _is_auto(models), tuple(dict.fromkeys(left_out)))


def feature_sets(data: Measurements, features: Any) -> list[FeatureSet]:
    specs = defaults.lineup(data) if _is_auto(features) else _listed(features, "features")
    return list(dict.fromkeys(feature_set(spec, data.kind) for spec in specs))


def _pools(data: Dataset, sets: list[FeatureSet], workers: Workers) -> dict[FeatureSet, FeatureMatrix]:
    pieces = [(chosen, rows) for chosen in sets for rows in _shares(data, chosen)]
    parts: dict[FeatureSet, list[np.ndarray]] = {chosen: [] for chosen in sets}
    for (chosen, _), values in zip(pieces, workers.here().map("Features", _measure, data, pieces), strict=True):
        parts[chosen].append(values)
    return {
        chosen: FeatureMatrix(values[0] if len(values) == 1 else np.concatenate(values))
        for chosen, values in parts.items()
    }


def _shares(data: Dataset, chosen: FeatureSet) -> list[slice]:
    """Recordings are measured a share at a time. The shares depend on the data alone, and so does the rounding."""
    if data.kind not in SERIES_KINDS or isinstance(chosen, Raw | Series):
        return [slice(None)]
    step = max(1, _PIECE_VALUES * len(data) // sum(row.size for row in data.X))
    return [slice(start, start + step) for start in range(0, len(data), step)]


def _measure(data: Dataset, piece: tuple[FeatureSet, slice]) -> np.ndarray:
    chosen, rows = piece
    return chosen(data if rows == slice(None) else data.take(np.arange(len(data))[rows]))


def _pairs(data: Dataset, models: Any, features: Any) -> list[tuple[str, Any, FeatureSet]]:
    """Each entry's name, its model as the user gave it, and its features."""
    if _is_auto(models) and _is_auto(features):
        lineup = defaults.lineup(data).items()
        pairs = [(name, name, feature_set(spec, data.kind)) for spec, names in lineup for name in names]
        return pairs + [(name, name, Series()) for name in defaults.series_models(data)]
    sets = feature_sets(data, features)
    return [
        (name, given, chosen)
        for name, given in _models(defaults.MODELS if _is_auto(models) else models).items()
        for chosen in ([Series()] if _takes_series(given) else sets)
    ]


def _models(models: Any) -> dict[str, Any]:
    if isinstance(models, Mapping) and models:
        named = {str(name): model for name, model in models.items()}
    elif all(isinstance(name, str) for name in _listed(models, "models")):
        named = {name.strip(): name.strip() for name in _listed(models, "models")}
    else:
        raise InputError("Give each estimator a name, as in models={'svm': SVC()}.")
    if unknown := [model for model in named.values() if isinstance(model, str) and model not in MODELS]:
        raise InputError(f"There is no model called {listing(unknown)}. Choose from {listing(MODELS, 30)}.")
    return named


def _is_empty(pool: FeatureMatrix) -> bool:
    return pool.has_missing and bool(np.isnan(pool.X).all())


def _is_auto(option: Any) -> bool:
    return isinstance(option, str) and option == "auto"


def _listed(option: Any, what: str) -> list[Any]:
    if isinstance(option, str):
        option = [part for part in option.split(",") if part.strip()]
    listed = list(option) if isinstance(option, list | tuple | Mapping) else [option]
    if not listed:
        raise InputError(f"No {what} are named. Name at least one, or leave the choice to 'auto'.")
    return listed


def _takes_series(given: Any) -> bool:
    if isinstance(given, str):
        return given in SERIES_MODELS
    estimator = given.estimator if isinstance(given, Search) else given
    return isinstance(estimator, PathClassifier) and estimator.takes == "series"


def _shape(X: np.ndarray, design: Design, kind: str) -> Shape:
    length = 0 if X.ndim == 2 else max(series.shape[1] for series in X)
    return Shape(len(X), len(X[0]), len(design.classes), len(design.subjects), kind, length)


def _engine_model(name: str, estimator: Any, features: FeatureSet, seed: int) -> PathClassifier:
    if not (hasattr(estimator, "fit") and hasattr(estimator, "get_params")) or isinstance(estimator, type):
        raise InputError(f"The model {name!r} is not a scikit-learn estimator. Pass an instance, such as SVC().")
    unseeded = [key for key, value in estimator.get_params().items() if key.endswith("random_state") and value is None]
    estimator = clone(estimator).set_params(**dict.fromkeys(unseeded, seed))
    model = estimator if isinstance(estimator, PathClassifier) else Refit(estimator)
    if not features.autoscale and "scale" in model.get_params(deep=False):
        model.set_params(scale=False)
    return model if features.step is None else Piped(features.step, model)


def _short(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
