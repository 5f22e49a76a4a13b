"""The form in which an estimator is given its rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import FunctionTransformer

from unfool.fitting.epochs import as_epochs
from unfool.fitting.fold_data import Rows
from unfool.fitting.outside.gaps import takes_gaps
from unfool.fitting.outside.parts import is_by_column, package_of, parts
from unfool.stored import stored

_REFUSED_BY_LIGHTGBM = re.compile(r'[",:\[\]{}]')


@stored("outside-form")
@dataclass(frozen=True, eq=False)
class Form:
    gaps: np.ndarray  # (column,), or one value for series: whether missing values stay so
    columns: tuple[str, ...] | None = None  # of a data frame; None for an array
    ragged: bool = False  # series go as a list, since their lengths differ
    categories: bool = False  # indicators, named `column=category`, go as the column that they came from

    def __call__(self, rows: Rows) -> Any:
        """A copy, since an estimator may work in place and other models share these rows."""
        if rows.X.ndim == 2:
            X = rows.with_gaps(self.gaps)
            if self.columns is None:
                return X
            return _decoded(X, self.columns) if self.categories else pd.DataFrame(X, None, [*self.columns], copy=False)
        if self.ragged:
            return [self._series(series[None])[0] for series in rows.X]
        return self._series(rows.X)

    def _series(self, X: np.ndarray) -> np.ndarray:
        return (X if self.gaps.all() and X.dtype != object else as_epochs(X)).copy()


def forms(estimator: Any, columns: Sequence[str], train: Rows) -> list[Form]:
    """Those to try, the likelier first. No tag tells whether someone's code indexes by name or by position."""
    if train.X.ndim != 2:
        return [Form(takes_gaps(estimator, ["series"]), ragged=train.X.dtype == object)]
    numbered = [f"x{j + 1}" for j in range(train.n_features)]
    names = list(columns) if len(columns) == len(numbered) else numbered
    array = Form(takes_gaps(estimator, names))
    frame = replace(array, columns=tuple(names))
    frames = [frame]
    if any("=" in name for name in names):
        codes, origins = pd.factorize(np.array([name.partition("=")[0] for name in names], dtype=object))
        frames.append(Form(takes_gaps(estimator, origins)[codes], tuple(names), categories=True))
    return [*frames, array] if _prefers_names(estimator, names, names != numbered) else [array, *frames]


def _decoded(X: np.ndarray, names: Sequence[str]) -> pd.DataFrame:
    """Indicators that were filled with their means give the commonest category."""
    positions: dict[str, list[int]] = {}
    for j, name in enumerate(names):
        positions.setdefault(name.partition("=")[0], []).append(j)

    def column(own: list[int]) -> Any:
        if "=" not in names[own[0]]:
            return X[:, own[0]]
        codes = np.where(X[:, own].max(axis=1) > 0, X[:, own].argmax(axis=1), -1)
        return pd.Categorical.from_codes(codes, [names[j].partition("=")[2] for j in own])

    return pd.DataFrame({name: column(own) for name, own in positions.items()})


def _prefers_names(estimator: Any, names: list[str], meaningful: bool) -> bool:
    """The rest of scikit-learn does the same with an array, in less time."""
    own = list(parts(estimator))
    if any(is_by_column(part) for part in own):
        return True
    if "lightgbm" in map(package_of, own):
        return not any(map(_REFUSED_BY_LIGHTGBM.search, names))
    return meaningful and any(package_of(part) != "sklearn" or isinstance(part, FunctionTransformer) for part in own)
