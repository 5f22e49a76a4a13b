"""New rows in the units that a model was trained on, as far as both declare any."""

from typing import Any

import numpy as np

from unfool.data import units
from unfool.data.arrays import stack
from unfool.data.dataset import Measurements


def declared_unit(data: Measurements) -> str:
    if not (channels := data.preparation.channels if data.preparation else data.channels):
        return data.unit
    known = {one.name: one.unit for one in channels}
    return units.written(data.columns, [known.get(name, "") for name in data.columns])


def in_units(data: Measurements, unit: str) -> Measurements:
    """Of a table or of signals. Recordings that a model prepares are converted as they are read."""
    if data.kind == "rr" or not unit or (own := declared_unit(data)) in ("", unit):
        return data
    given, wanted = (units.by_column(one, data.columns) for one in (own, unit))
    factors = units.factors(given, wanted, data.columns, data.source or "X")
    if (factors == 1).all():
        return data
    X, factors = np.asarray(data.X), factors[:, None] if data.is_signal else factors
    X = stack([series * factors for series in X]) if X.dtype == object else X * factors
    return data.changed(X=X, unit=unit, channels=(), preparation=None, recorded=None, places=None)


def spectra_in_units(X: Any, unit: str) -> Any:
    if not isinstance(X, Measurements) or X.is_signal or X.kind == "rr":
        return X
    values, converted = units.spectra_in(X.X, X.unit, unit)
    return X.changed(X=values, unit=converted)
