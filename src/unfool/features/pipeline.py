"""From rows to numbers: what each row gives by itself, then what is fitted to a fold's training rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np

from unfool.core.memo import Memo
from unfool.data.dataset import Measurements

if TYPE_CHECKING:
    from unfool.features.base import FeatureSet

_CHUNK_VALUES = 1 << 18


class Transform(Protocol):
    """A fitted step: a `@stored` dataclass that maps each row by itself."""

    def __call__(self, X: np.ndarray) -> np.ndarray: ...


class Step(Protocol):
    """What a feature set has to learn from training rows. It sees no label."""

    def fit(self, X: np.ndarray, axis: np.ndarray | None) -> Transform:
        """`axis` has each column's wavelength, for a set that works along one."""


@runtime_checkable
class SharingStep(Step, Protocol):
    """A step that keeps its work on single rows with their matrix, where the other folds find it."""

    def fit_within(self, matrix: "FeatureMatrix", train: np.ndarray | slice) -> tuple[np.ndarray, Transform]:
        """All rows transformed, and the transform, as the `train` rows teach."""


@dataclass(eq=False)
class FeatureMatrix(Memo):
    """Every row of one feature set: (rows, features), or series as `Measurements` holds signals."""

    X: np.ndarray
    unfilled: "FeatureMatrix | None" = None  # the same values with their gaps, if some were filled

    @property
    def has_missing(self) -> bool:
        return self.once("missing", lambda: self.X.ndim == 2 and bool(np.isnan(self.X.sum())))

    def means(self, index: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Per column, the mean of the values present in the chosen rows; 0 where there are none."""
        rows, sums, counts = np.arange(len(self.X))[index], np.zeros(self.X.shape[1]), 0
        for some in np.array_split(rows, 1 + len(rows) * self.X.shape[1] // _CHUNK_VALUES):
            X = self.X[some]
            present = ~np.isnan(X) if self.has_missing else np.ones((len(X), 1), dtype=bool)
            sums += (np.where(present, X, 0) if self.has_missing else X).sum(axis=0)
            counts += present.sum(axis=0)
        return sums / np.maximum(counts, 1)

    def mapped(self, function: Callable[..., np.ndarray], *arguments: Any) -> "FeatureMatrix":
        """`function(X, *arguments)`, computed once. It must take each row by itself, since folds share it."""
        return self.once((function, *arguments), lambda: FeatureMatrix(function(self.X, *arguments)))

    def filled(self, values: np.ndarray) -> "FeatureMatrix":
        return FeatureMatrix(np.where(np.isnan(self.X), values, self.X), self) if self.has_missing else self


@dataclass(frozen=True, eq=False)
class FeaturePipeline:
    """A feature set on some rows. `measured` is shared between folds, and models get only what `fit` returns."""

    features: "FeatureSet"
    measured: FeatureMatrix
    axis: np.ndarray | None = None  # `features.measured_axis`

    @classmethod
    def of(cls, features: "FeatureSet", data: Measurements) -> "FeaturePipeline":
        if not data.on_disk:
            return cls(features, FeatureMatrix(features.measure(data)), features.measured_axis(data))
        rows, files = zip(*data.X.by_recording(), strict=True)
        parts = [features.measure(data.take(own).changed(X=np.asarray(X))) for own, X in zip(rows, files, strict=True)]
        return cls(features, FeatureMatrix(np.concatenate(parts)[np.argsort(np.concatenate(rows))]))

    def take(self, rows: np.ndarray) -> "FeaturePipeline":
        return FeaturePipeline(self.features, FeatureMatrix(self.measured.X[rows]), self.axis)

    def fit(self, train: np.ndarray | slice = slice(None)) -> tuple[FeatureMatrix, Transform | None]:
        """All rows, with gaps filled and the step applied as the `train` rows teach; and the fitted step."""
        matrix = self.measured.filled(self.measured.means(train)) if self.measured.has_missing else self.measured
        if (step := self.features.step) is None:
            return matrix, None
        if isinstance(step, SharingStep):
            values, transform = step.fit_within(matrix, train)
            return FeatureMatrix(values), transform
        transform = step.fit(matrix.X[train], self.axis)
        return FeatureMatrix(transform(matrix.X)), transform

    def values(self) -> np.ndarray:
        """To look at, not to validate on: any step is fitted to all rows, and gaps stay open."""
        if self.features.step is None:
            return self.measured.X
        gaps, X = np.isnan(self.measured.X), self.fit()[0].X
        return np.where(gaps if gaps.shape == X.shape else gaps.all(axis=1, keepdims=True), np.nan, X)
