"""The candidates of a run: each feature set with each model and its settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from unfool.data.dataset import Dataset
from unfool.errors import InputError
from unfool.evaluation import defaults
from unfool.evaluation.design import Design
from unfool.features.base import FeatureSet, Series
from unfool.features.catalogue import describe, feature_set
from unfool.models.adapter import Refit
from unfool.models.base import PathClassifier, Search, Setting, Shape
from unfool.models.catalogue import SERIES_MODELS, named_search
from unfool.models.rows import Pool
from unfool.models.steps import Piped


@dataclass(frozen=True, eq=False)
class Entry:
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
    entries: list[Entry]
    pools: dict[FeatureSet, Pool]
    blend: bool = False  # average the best few entries instead of picking one

    def subset(self, entries: Sequence[Entry]) -> "Candidates":
        return Candidates(list(entries), {entry.features: self.pools[entry.features] for entry in entries}, self.blend)


def assemble(data: Dataset, design: Design, models: Any, features: Any, seed: int) -> Candidates:
    """Compute the features, and pair them with the models.

    `models` holds names, or maps names to estimators or to a `Search`. An estimator is tried as it
    is configured, and a name over the settings that suit the data's shape.
    """
    sets = feature_sets(data, features)
    pools: dict[FeatureSet, Pool] = {}
    entries = []
    for name, given in _models(data, models).items():
        estimator = given.estimator if isinstance(given, Search) else given
        takes_series = given in SERIES_MODELS if isinstance(given, str) else _takes_series(estimator)
        for chosen in [Series()] if takes_series else sets:
            if chosen not in pools:
                pools[chosen] = Pool(chosen(data))
            if isinstance(given, str):
                search = named_search(given, _shape(pools[chosen].X, design, data.kind))
            else:
                search = given if isinstance(given, Search) else Search(given)
            if not search.settings:
                raise InputError(f"The search for {name!r} has no settings. Give every parameter a value.")
            model = _engine_model(name, search.estimator, seed)
            if not chosen.autoscale and "scale" in model.get_params(deep=False):
                model.set_params(scale=False)
            entries.append(Entry(name, chosen, Piped(chosen.step, model) if chosen.step else model, search.settings))
    return Candidates(entries, pools, blend=_is_auto(models))


def feature_sets(data: Any, features: Any) -> list[FeatureSet]:
    specs = defaults.features(data) if _is_auto(features) else _listed(features, "features")
    return list(dict.fromkeys(feature_set(spec, data.kind) for spec in specs))


def _models(data: Dataset, models: Any) -> dict[str, Any]:
    if isinstance(models, Mapping) and models:
        return {str(name): model for name, model in models.items()}
    given = defaults.models(data) if _is_auto(models) else _listed(models, "models")
    if not all(isinstance(name, str) for name in given):
        raise InputError("Give each estimator a name, as in models={'svm': SVC()}.")
    return {name.strip(): name.strip() for name in given}


def _is_auto(option: Any) -> bool:
    return isinstance(option, str) and option == "auto"


def _listed(option: Any, what: str) -> list[Any]:
    if isinstance(option, str):
        option = [part for part in option.split(",") if part.strip()]
    listed = list(option) if isinstance(option, list | tuple | Mapping) else [option]
    if not listed:
        raise InputError(f"No {what} are named. Name at least one, or leave the choice to 'auto'.")
    return listed


def _takes_series(estimator: Any) -> bool:
    return isinstance(estimator, PathClassifier) and estimator.takes == "series"


def _shape(X: np.ndarray, design: Design, kind: str) -> Shape:
    length = 0 if X.ndim == 2 else max(series.shape[1] for series in X)
    return Shape(len(X), len(X[0]), len(design.classes), len(design.subjects), kind, length)


def _engine_model(name: str, estimator: Any, seed: int) -> PathClassifier:
    if not (hasattr(estimator, "fit") and hasattr(estimator, "get_params")) or isinstance(estimator, type):
        raise InputError(f"The model {name!r} is not a scikit-learn estimator. Pass an instance, such as SVC().")
    unseeded = [key for key, value in estimator.get_params().items() if key.endswith("random_state") and value is None]
    estimator = clone(estimator).set_params(**dict.fromkeys(unseeded, seed))
    return estimator if isinstance(estimator, PathClassifier) else Refit(estimator)


def _short(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
