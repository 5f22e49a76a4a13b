"""The model that a SIMCA study hands over: preprocessing, and a model for each class."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from unfool.data.dataset import Measurements
from unfool.errors import InputError
from unfool.evaluation.model import Model
from unfool.features.base import FeatureSet
from unfool.features.pipeline import Transform
from unfool.models.simca import ClassModels, forced_scores
from unfool.stored import stored

NONE, AND = "none", " + "
_MOST_MISSING = 0.25


@stored("membership")
@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Membership(Model):
    """Says which classes accept a row: none, one or several. Columns are matched by name."""

    features: FeatureSet
    transform: Transform | None
    rule: ClassModels

    def __repr__(self) -> str:
        return f"Membership({', '.join(map(str, self.classes_))})"

    def accepts(self, X: Any) -> np.ndarray:
        """Boolean (row, class), in the order of `classes_`."""
        return self.rule.reduced_distance(self.prepared(X)) <= 1

    def predict(self, X: Any, groups: Any = None, subjects: Any = None) -> np.ndarray:
        """Text: `"none"`, a class, or several joined by `" + "`."""
        return joined(self.classes_, self.accepts(X))

    def predict_proba(self, X: Any, groups: Any = None, subjects: Any = None) -> np.ndarray:
        raise InputError("A SIMCA model gives membership, not class probabilities. Use unfool predict, or its table().")

    def table(self, X: Any, groups: Any = None, subjects: Any = None) -> pd.DataFrame:
        """`prediction`, the `nearest` class, and for each class membership, the p-value and distance / limit."""
        return Verdicts.of(self.rule, self.prepared(X)).table(self.classes_)

    def prepared(self, X: Any) -> np.ndarray:
        """The rows as the class models see them."""
        data = self._conformed(X)
        values = self.features.measure(data)
        require_values(data, values)
        if data.is_signal and values.shape[1] != (width := len(self.rule.models[0].subspace.mean)):  # type: ignore[union-attr]
            raise InputError(f"The model takes {width} values a row, not {values.shape[1]}. Give rows of that length.")
        return self.transform(values) if self.transform else values


@dataclass(frozen=True, eq=False)
class Verdicts:
    """What every class says of some rows. Arrays are (row, class)."""

    reduced_distance: np.ndarray  # the distance as a multiple of the limit
    p_values: np.ndarray
    closeness: np.ndarray

    @classmethod
    def of(cls, rule: ClassModels, X: np.ndarray) -> "Verdicts":
        return cls(*rule.judge(X))

    @property
    def accepted(self) -> np.ndarray:
        return self.reduced_distance <= 1

    @property
    def nearest(self) -> np.ndarray:
        """Class codes."""
        return forced_scores(self.closeness, self.accepted).argmax(axis=1)

    def table(self, classes: np.ndarray) -> pd.DataFrame:
        columns = {"prediction": joined(classes, self.accepted), "nearest": classes[self.nearest]}
        for prefix, values in (("in", self.accepted), ("p", self.p_values), ("distance", self.reduced_distance)):
            columns |= {f"{prefix}_{name}": values[:, k] for k, name in enumerate(classes)}
        return pd.DataFrame(columns)


def joined(classes: np.ndarray, accepted: np.ndarray) -> np.ndarray:
    names = classes.astype(str)
    nothing = f"({NONE})" if NONE in names else NONE
    return np.array([AND.join(names[row]) or nothing for row in accepted], dtype=object)


def require_values(data: Measurements, features: np.ndarray) -> None:
    """A missing value counts as typical, so a row of gaps would pass for a member of every class."""
    shares = np.isnan(data.X if data.X.ndim == 2 else features).mean(axis=1)
    if shares.max() > _MOST_MISSING:
        raise InputError(
            f"{data.where(int(shares.argmax()))} lacks {shares.max():.0%} of its values, so no class could fairly "
            f"reject it. Fill it in until at most {_MOST_MISSING:.0%} are missing, or leave it out."
        )
