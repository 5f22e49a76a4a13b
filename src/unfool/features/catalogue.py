"""Feature sets by name."""

import re
import reprlib
from collections.abc import Mapping
from dataclasses import fields
from pkgutil import resolve_name
from typing import Any, TypeVar

import numpy as np

from unfool.data.dataset import Measurements
from unfool.errors import InputError, listing
from unfool.features.base import FeatureSet, Joined, distinct_names
from unfool.features.function import Function, title_of

M = TypeVar("M", bound=Measurements)

FEATURES = {
    "raw": "base:Raw",
    "spectrogram": "spectrogram:Spectrogram",
    "hrv": "hrv:HRV",
    "rhythm": "rhythm:Rhythm",
    "heartbeat": "heartbeat:Heartbeat",
    "pulse": "pulse:Pulse",
    "conductance": "conductance:Conductance",
    "summary": "summary:Summary",
    "counts": "counts:Counts",
    "complexity": "complexity:Complexity",
    "convolutions": "convolutions:Convolutions",
    "quantiles": "quantiles:Quantiles",
    "covariance": "covariance:Covariance",
    "tangent": "tangent:Tangent",
    "bands": "eeg:Bands",
    "evoked": "eeg:Evoked",
    "flicker": "eeg:Flicker",
    "context": "eeg:Context",
    "hudgins": "emg:Hudgins",
    "beat": "beat:Beat",
    "sensors": "sensors:Sensors",
    "centred": "preprocessing:Centred",
    "snv": "preprocessing:SNV",
    "msc": "preprocessing:MSC",
    "detrend": "preprocessing:Detrend",
    "savgol": "preprocessing:SavitzkyGolay",
    "emsc": "preprocessing:EMSC",
    "norm": "preprocessing:Normalise",
    "range": "preprocessing:Range",
    "asls": "background:AsLS",
    "airpls": "background:AirPLS",
    "despike": "background:Despike",
}
_CORRECTIONS = [name for name, home in FEATURES.items() if home.startswith(("preprocessing", "background"))]
_JOIN = re.compile(r"\+(?![0-9.])")  # Before a number, as in 1e+3, a plus is part of an option.


def feature_set(spec: str | FeatureSet, kind: str) -> FeatureSet:
    """A feature set from its name, with any options after it: `spectrogram:bins=64:overlap=32`.

    Sets joined by a plus, as in `hrv+summary`, count as one. A slash chains corrections: `despike/asls/norm`.
    """
    if isinstance(spec, str) and _JOIN.search(spec):
        parts = tuple(dict.fromkeys(feature_set(part, kind) for part in _JOIN.split(spec)))
        if fitted := [describe(part) for part in parts if part.step is not None]:
            raise InputError(f"{listing(fitted)} is fitted inside the folds, so it cannot be joined. Use a comma.")
        return Joined(parts)
    if not isinstance(spec, str | FeatureSet):
        raise InputError(
            f"{reprlib.repr(spec)} is no feature set. Give a name, or a function from one row to numbers. A "
            "scikit-learn transformer belongs in a pipeline with its model."
        )
    chosen = spec if isinstance(spec, FeatureSet) else _chained(spec)
    if kind not in chosen.kinds:
        raise InputError(
            f"The features {describe(chosen)!r} are for {listing(chosen.kinds)} data, and these data are of kind "
            f"{kind!r}. Choose other --features, or correct --kind."
        )
    return chosen


def describe(chosen: FeatureSet) -> str:
    """The text that `feature_set` would turn into `chosen`."""
    if isinstance(chosen, Joined):
        return "+".join(map(describe, chosen.parts))
    if isinstance(chosen, Function):
        return chosen.title
    if chosen.name == "chain":
        unsaid = chosen.autoscale and not any(link.autoscale for link in chosen.links)
        return "/".join(map(describe, chosen.links)) + ":scale=1" * unsaid
    options = ((field, getattr(chosen, field.name)) for field in fields(chosen))  # type: ignore[arg-type]
    return chosen.name + "".join(f":{field.name}={value}" for field, value in options if value != field.default)


def named_sets(features: Any, kind: str) -> list[FeatureSet]:
    return list(dict.fromkeys(feature_set(spec, kind) for spec in listed(features, "features")))


def sets_for(data: Measurements, features: Any) -> list[FeatureSet]:
    """As `named_sets`, and plain functions too. A dict gives those their titles."""
    specs = listed(features, "features")
    titles = [*map(str, specs)] if isinstance(features, Mapping) else [None] * len(specs)
    specs = [*features.values()] if isinstance(features, Mapping) else specs
    taken = [spec for spec in specs if isinstance(spec, str)]
    for i, spec in enumerate(specs):
        if callable(spec) and not isinstance(spec, FeatureSet | type):
            taken.append(title := titles[i] or title_of(spec))
            specs[i] = Function.on(data, spec, title + f" {taken.count(title)}" * (taken.count(title) > 1))
    return named_sets(specs, data.kind)


def listed(option: Any, what: str) -> list[Any]:
    """An option that may be one thing, a list, or names between commas."""
    if isinstance(option, str):
        option = [part for part in option.split(",") if part.strip()]
    if not (items := list(option) if isinstance(option, list | tuple | Mapping) else [option]):
        raise InputError(f"No {what} are named. Name at least one, or leave the choice to 'auto'.")
    return items


def extract(data: M, features: Any) -> M:
    """The same rows as a table of features, with several sets side by side.

    A set with a fitted step, such as MSC, is fitted to all the rows given, and the table's `notes` say so.

    Parameters
    ----------
    data : Dataset or Measurements
        The rows.
    features : str, FeatureSet, function, or a list or dict of those
        Names may carry options, as in `"spectrogram:bins=64"`, and be joined by commas. A function takes one row.

    Returns
    -------
    Dataset or Measurements
        Of kind "table", with the same labels and subjects.

    Examples
    --------
    >>> data = unfool.simulate.heart_study(n_subjects=4, repeats=1)
    >>> unfool.features.extract(data, "hrv").columns[:2]
    ('mean_nn_ms', 'median_nn_ms')
    """
    sets = sets_for(data, features)
    notes = [
        f"{describe(chosen)} was fitted to all {len(data):,} rows. Name it in an evaluation to fit it inside the folds."
        for chosen in sets
        if chosen.step is not None
    ]
    X, columns = np.hstack([chosen(data) for chosen in sets]), tuple(distinct_names(sets, data))
    plain = dict.fromkeys(("coded_normal", "preparation", "recorded", "places", "context"))
    return data.changed(X=X, kind="table", columns=columns, **plain, notes=(*data.notes, *notes))


def _chained(spec: str) -> FeatureSet:
    """Other sets have slashes in their options, and no correction has."""
    if "/" not in spec or re.split("[:/]", spec)[0].strip() not in _CORRECTIONS:
        return _parse(spec)
    links = tuple(map(_parse, spec.split("/")))
    if others := [link.name for link in links if link.name not in _CORRECTIONS]:
        raise InputError(
            f"{spec!r} chains {listing(others)}, and only these can be chained: {listing(_CORRECTIONS, 20)}. A plus "
            "puts sets side by side, and a comma lets the folds choose."
        )
    return resolve_name("unfool.features.chain:Chain")(links)


def _parse(spec: str) -> FeatureSet:
    name, *options = spec.strip().split(":")
    if name not in FEATURES:
        chain = " Chain corrections with a slash, as in despike/asls/norm." * any(one in name for one in _CORRECTIONS)
        raise InputError(f"There are no features called {name!r}. Choose from {listing(FEATURES, 40)}.{chain}")
    cls = resolve_name(f"unfool.features.{FEATURES[name]}")
    types: dict[str, type] = {field.name: type(field.default) for field in fields(cls)}
    try:
        values = {key: _value(types[key], value) for key, value in (option.split("=") for option in options)}
    except (KeyError, ValueError):
        known = f"Write {name}:OPTION=VALUE with {listing(types)}." if types else f"{name} has no options."
        raise InputError(f"The options in {spec!r} are not understood. {known}") from None
    return cls(**values)


def _value(of_type: type, text: str) -> Any:
    """A whole number may be written as 1e+3 too."""
    return int(float(text)) if of_type is int and float(text).is_integer() else of_type(text)
