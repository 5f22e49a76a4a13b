"""The model that a SIMCA study hands over: preprocessing, and a model for each class."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from unfool.data.dataset import Measurements
from unfool.errors import InputError
from unfool.evaluation.doubts import unusable
from unfool.evaluation.matching import conformed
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

    def predict(self, X: Any, groups: Any = None, subjects: Any = None, *, check: bool = True) -> np.ndarray:
        """Text: `"none"`, a class, or several joined by `" + "`. None for a row that is withheld."""
        return self.table(X, check=check)["prediction"].to_numpy(dtype=object)

    def predict_proba(
        self, X: Any, groups: Any = None, subjects: Any = None, *, check: bool = True, prevalence: Any = None
    ) -> np.ndarray:
        raise InputError("A SIMCA model gives membership, not class probabilities. Use unfool predict, or its table().")

    def table(
        self, X: Any, groups: Any = None, subjects: Any = None, *, check: bool = True, prevalence: Any = None
    ) -> pd.DataFrame:
        """`prediction`, the `nearest` class, and for each class membership, the p-value and distance / limit.

        Then `unusual` and `reason`. A row far outside the training data keeps the answer "none", which says just that.
        """
        if prevalence is not None:
            raise InputError("A SIMCA model judges each class by itself, whatever its prevalence. Leave that out.")
        data = conformed(self, X)
        doubts = unusable(data)
        far = np.zeros(len(data), dtype=bool) if self.domain is None else self.domain.judge(data, doubts)
        values = self._measured(data)
        shares = _missing_shares(self._without_codes(data), values)
        doubts.withhold(shares > _MOST_MISSING, lambda row: f"{shares[row]:.0%} of the values are missing")
        verdicts = Verdicts.of(self.rule, self.transform(values) if self.transform else values)
        doubts.withheld[:] = check & (doubts.withheld | (far & verdicts.accepted.any(axis=1)))
        doubts.warn()
        return doubts.table(verdicts.columns(self.classes_))

    def prepared(self, X: Any) -> np.ndarray:
        """The rows as the class models see them."""
        data = self._without_codes(conformed(self, X))
        require_values(data, values := self._measured(data))
        return self.transform(values) if self.transform else values

    def _measured(self, data: Measurements) -> np.ndarray:
        values = self.features.measure(self._without_codes(data))
        if data.is_signal and values.shape[1] != (width := len(self.rule.models[0].subspace.mean)):  # type: ignore[union-attr]
            raise InputError(f"The model takes {width} values a row, not {values.shape[1]}. Give rows of that length.")
        return values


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
        return pd.DataFrame(self.columns(classes))

    def columns(self, classes: np.ndarray) -> dict[str, np.ndarray]:
        columns = {"prediction": joined(classes, self.accepted), "nearest": classes[self.nearest]}
        for prefix, values in (("in", self.accepted), ("p", self.p_values), ("distance", self.reduced_distance)):
            columns |= {f"{prefix}_{name}": values[:, k] for k, name in enumerate(classes)}
        return columns


def joined(classes: np.ndarray, accepted: np.ndarray) -> np.ndarray:
    names = classes.astype(str)
    nothing = f"({NONE})" if NONE in names else NONE
    return np.array([AND.join(names[row]) or nothing for row in accepted], dtype=object)


def require_values(data: Measurements, features: np.ndarray) -> None:
    """A missing value counts as typical, so a row of gaps would pass for a member of every class."""
    shares = _missing_shares(data, features)
    if shares.max() > _MOST_MISSING:
        raise InputError(
            f"{data.where(int(shares.argmax()))} lacks {shares.max():.0%} of its values, so no class could fairly "
            f"reject it. Fill it in until at most {_MOST_MISSING:.0%} are missing, or leave it out."
        )


def _missing_shares(data: Measurements, features: np.ndarray) -> np.ndarray:
    return np.isnan(data.X if data.X.ndim == 2 else features).mean(axis=1)
