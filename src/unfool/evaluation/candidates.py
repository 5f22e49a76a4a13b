"""The candidates of a run: each feature set with each model and its settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone, is_classifier, is_regressor

from unfool.data.dataset import Dataset, Measurements
from unfool.errors import InputError, listing
from unfool.evaluation import budget, defaults
from unfool.evaluation.design import Design
from unfool.evaluation.measuring import measure
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.questions import Question
from unfool.features.base import FeatureSet, Series
from unfool.features.catalogue import describe, feature_set, listed, named_sets, sets_for
from unfool.features.covariance import Covariance
from unfool.features.pipeline import FeaturePipeline
from unfool.fitting.adapter import Outside, Refit, RefitRegressor
from unfool.fitting.estimator import PathModel, Search, Setting, Shape
from unfool.fitting.series import input_of
from unfool.models.catalogue import INPUTS, MODELS, named_search

Pair = tuple[str, Any, FeatureSet]


@dataclass(frozen=True, eq=False)
class ModelSpec:
    """One model on one feature set. With one of its settings it is a candidate."""

    name: str
    features: FeatureSet
    model: PathModel
    settings: Sequence[Setting]
    most_rows: int | None = None  # of more training rows, it is fitted to a sample

    @classmethod
    def of(cls, name: str, features: FeatureSet, search: Search, outcome: str = "class", seed: int = 0) -> "ModelSpec":
        """A copy of the estimator that follows the engine's contract, has a seed, and scales as the features ask."""
        given = search.estimator
        if not (hasattr(given, "fit") and hasattr(given, "get_params")) or isinstance(given, type):
            raise InputError(f"The model {name!r} is not a scikit-learn estimator. Pass an instance, such as SVC().")
        if hasattr(given, "__sklearn_tags__") and (is_regressor if outcome == "class" else is_classifier)(given):
            raise _other_outcome(name, outcome)
        if not (settings := search.settings):
            raise InputError(f"The search for {name!r} has no settings. Give every parameter a value.")
        unseeded = [key for key, value in given.get_params().items() if key.endswith("random_state") and value is None]
        estimator = clone(given).set_params(**dict.fromkeys(unseeded, seed))
        model = (
            estimator
            if isinstance(estimator, PathModel)
            else (Refit if outcome == "class" else RefitRegressor)(estimator, output=get_config()["transform_output"])
        )
        if not features.autoscale and "scale" in model.get_params(deep=False):
            model.set_params(scale=False)
        return cls(name, features, model, settings)

    @property
    def title(self) -> str:
        return f"{self.name} on {describe(self.features)}"

    def describe(self, setting: int) -> str:
        values = [f"{name}={_short(value)}" for name, value in self.settings[setting].items()]
        return self.title + (f" ({', '.join(values)})" if values else "")


@dataclass(frozen=True, eq=False)
class Candidates:
    specs: list[ModelSpec]
    blend: bool = False  # average the best few specs instead of selecting one

    @property
    def favour(self) -> np.ndarray | None:
        """In an average, each spec's weight before the held-out subjects have their say."""
        return np.array([defaults.FAVOUR.get(spec.name, 1.0) for spec in self.specs]) if self.blend else None

    def sampling(self, n_rows: int) -> str:
        """In words, which models may not have learned from all of so many rows."""
        capped = sorted(
            (spec.most_rows, spec.name) for spec in self.specs if spec.most_rows and spec.most_rows < n_rows
        )
        most = ", ".join(f"{n:,} for {name}" for name, n in {name: n for n, name in capped}.items())
        return f"To save time, training rows were sampled down to {most}." if capped else ""

    @property
    def n_candidates(self) -> int:
        return sum(len(spec.settings) for spec in self.specs)


def assemble(
    data: Dataset, question: Question, models: Any, features: Any, metric: str, seed: int, workers: Workers
) -> tuple[Candidates, dict[FeatureSet, FeaturePipeline]]:
    """Compute the features, and pair them with the models.

    `models` holds names, or maps names to estimators or to a `Search`. An estimator is tried as it
    is configured, and a name over the settings that suit the data's shape.
    """
    pairs = _pairs(data, models, features)
    if question.adapt is not None:
        pairs = _adaptable(pairs, is_auto(models), is_auto(features))
    pipelines = measure(data, [chosen for _, _, chosen in pairs], workers, question.adapt)
    specs = []
    for name, given, chosen in pairs:
        measured = pipelines[chosen].measured
        if measured.has_missing and np.isnan(measured.X).all():
            if is_auto(features) and chosen != pairs[0][2]:
                continue  # Recordings too short for one of the further default sets are no reason to refuse them.
            raise InputError(
                f"No row gives any {describe(chosen)} features: the recordings are too short, or hold no usable "
                "values. Check --kind, --rate and --window, or choose other --features."
            )
        if isinstance(given, str):
            given = named_search(given, _shape(measured.X, question.design, data.kind))
        spec = ModelSpec.of(name, chosen, _as_search(given), data.outcome, seed)
        if spec.model.takes == "covariances" and isinstance(chosen, Covariance):
            spec.model.set_params(n_bands=chosen.n_bands(data))
        if is_auto(models) and metric == "accuracy":
            spec.model.set_params(priors="proportional")
        if isinstance(spec.model, Outside) and measured.X.ndim == 2:
            spec.model.columns = tuple(chosen.names(data))
        specs.append(budget.within(spec, question.design, len(measured.X[0])) if is_auto(models) else spec)
    return Candidates(specs, is_auto(models)), {spec.features: pipelines[spec.features] for spec in specs}


def feature_sets(data: Measurements, features: Any) -> list[FeatureSet]:
    return sets_for(data, list(defaults.lineup(data)) if is_auto(features) else features)


def is_auto(option: Any) -> bool:
    return isinstance(option, str) and option == "auto"


def _pairs(data: Dataset, models: Any, features: Any) -> list[Pair]:
    """Each entry's name, its model as the user gave it, and its features."""
    if is_auto(models) and is_auto(features):
        lineup = defaults.lineup(data, data.outcome).items()
        pairs = [(name, name, feature_set(spec, data.kind)) for spec, names in lineup for name in names]
        return pairs + [(name, name, Series()) for name in defaults.series_models(data, data.outcome)]
    sets = feature_sets(data, features)
    return [
        (name, given, chosen)
        for name, given in _models(defaults.MODELS[data.outcome] if is_auto(models) else models, data.outcome).items()
        for chosen in _suitable(given, sets, data.kind, is_auto(features))
    ]


def _suitable(given: Any, sets: list[FeatureSet], kind: str, auto: bool) -> list[FeatureSet]:
    """A model that needs series or covariances gets them, whatever features the others get."""
    if (takes := _takes(given)) == "covariances":
        named = [] if auto else [chosen for chosen in sets if type(chosen) is Covariance]
        # With many channels and few rows, the filters of narrow bands fit noise. One broad band then does better.
        return named_sets(named or [Covariance(), Covariance("broad")], kind)
    return [Series()] if takes == "series" else sets


def _models(models: Any, outcome: str) -> dict[str, Any]:
    if isinstance(models, Mapping) and models:
        named = {str(name): model for name, model in models.items()}
    elif all(isinstance(name, str) for name in listed(models, "models")):
        named = {name.strip(): name.strip() for name in listed(models, "models")}
    else:
        raise InputError("Give each estimator a name, as in models={'svm': SVC()}.")
    if unknown := [model for model in named.values() if isinstance(model, str) and model not in MODELS[outcome]]:
        if any(unknown[0] in known for known in MODELS.values()):
            raise _other_outcome(unknown[0], outcome)
        raise InputError(f"There is no model called {listing(unknown)}. Choose from {listing(MODELS[outcome], 30)}.")
    return named


def _other_outcome(name: str, outcome: str) -> InputError:
    model, labels, other = (
        ("regressor", "classes", "number") if outcome == "class" else ("classifier", "a number", "class")
    )
    return InputError(
        f"The model {name!r} is a {model}, and the label was taken as {labels}. Give --outcome {other}, or choose "
        f"from {listing(MODELS[outcome], 30)}."
    )


def _adaptable(pairs: list[Pair], auto_models: bool, auto_features: bool) -> list[Pair]:
    """Whole series or covariances, and features that are yet to be fitted, cannot be standardised beforehand."""
    kept = []
    for name, given, chosen in pairs:
        if (is_table := _takes(given) == "table") and chosen.step is None:
            kept.append((name, given, chosen))
        elif not (auto_features if is_table else auto_models):
            raise InputError(f"--adapt cannot standardise {describe(chosen)} for {name!r}. Drop one of the two.")
    return kept


def _takes(given: Any) -> str:
    return INPUTS.get(given, "table") if isinstance(given, str) else input_of(_as_search(given).estimator)


def _as_search(given: Any) -> Search:
    return given if isinstance(given, Search) else Search(given)


def _shape(X: np.ndarray, design: Design, kind: str) -> Shape:
    length = 0 if X.ndim == 2 else max(series.shape[1] for series in X)
    return Shape(len(X), len(X[0]), len(design.classes), len(design.subjects), kind, length, design.values is not None)


def _short(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
