"""A plain function as a feature set."""

import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from joblib import wrap_non_picklable_objects

from unfool.data.dataset import Measurements
from unfool.data.kinds import SERIES_KINDS, VECTOR_KINDS
from unfool.errors import InputError, count, listing
from unfool.features.base import FeatureSet


@dataclass(frozen=True)
class Function(FeatureSet):
    """Calls a function on each row. It is not `@stored`, since a model file holds no code."""

    name = "function"
    kinds = (*VECTOR_KINDS, *SERIES_KINDS)

    function: Callable[[np.ndarray], Any] = field(compare=False)  # A copy on another machine is the same set.
    title: str
    columns: tuple[str, ...] = ()

    @classmethod
    def on(cls, data: Measurements, function: Callable[[np.ndarray], Any], title: str) -> "Function":
        """The first row settles the features' names."""
        # Wrapped, even a lambda can be hashed for checkpoints and sent to a cluster.
        unnamed, first = cls(wrap_non_picklable_objects(function), title), data.take(np.arange(1))
        return replace(unnamed, columns=tuple(unnamed._of_row(first.changed(X=np.asarray(first.X)), 0)))

    def measure(self, data: Measurements) -> np.ndarray:
        X, expected = np.empty((len(data), len(self.columns))), set(self.columns)
        for row in range(len(data)):
            if (values := self._of_row(data, row)).keys() != expected:
                raise InputError(
                    f"{data.where(row)} gets {count(len(values), 'value')} from {self.title!r}, where the first row "
                    f"got {len(expected)}; they differ in {listing(sorted(expected ^ values.keys()))}. Return the "
                    "same features for every row, with NaN for those that it cannot give."
                )
            X[row] = [values[name] for name in self.columns]
        return np.where(np.isfinite(X), X, np.nan)

    def names(self, data: Measurements) -> list[str]:
        return list(self.columns)

    def _of_row(self, data: Measurements, row: int) -> dict[str, float]:
        try:
            given = self.function(data.X[row].copy())
        except Exception as error:
            raise InputError(
                f"{data.where(row)} makes {self.title!r} fail ({type(error).__name__}: {error}). The function is given "
                f"one row, here an array of shape {data.X[row].shape}. Correct it, or let it return NaN for such rows."
            ) from error
        named = dict(given) if isinstance(given, Mapping | pd.Series) else None
        values = _numbers(given if named is None else [*named.values()])
        if given is None or not len(values) or (named is not None and len(values) != len(named)):
            raise InputError(
                f"{data.where(row)} gets {reprlib.repr(given)} from {self.title!r}. The function must return numbers, "
                "or a dict with one number for each name."
            )
        names = named or (f"{self.title} {j + 1}" for j in range(len(values)))
        return dict(zip(map(str, names), values.tolist(), strict=True))


def title_of(function: Any) -> str:
    function = getattr(function, "func", function)  # of a partial
    return getattr(function, "__name__", type(function).__name__).strip("<>")


def _numbers(given: Any) -> np.ndarray:
    """Flattened, and empty unless all are real numbers or None."""
    try:
        values = np.ravel(given)
        return values.astype(float) if values.dtype.kind in "biufO" else np.empty(0)
    except (TypeError, ValueError):
        return np.empty(0)
