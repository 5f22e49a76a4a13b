"""Spectral preprocessing. Each class is a feature set, and also a scikit-learn transformer."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from unfool.core.series import corrections
from unfool.data.dataset import SIGNAL_KINDS, VECTOR_KINDS, Measurements
from unfool.errors import InputError, count
from unfool.features.base import FeatureSet, Raw
from unfool.stored import stored


@dataclass(unsafe_hash=True, kw_only=True)  # Not frozen, since scikit-learn sets parameters in place.
class Preprocessing(FeatureSet, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Corrects each row along its axis: the column names if they are numbers, else their positions.

    Models then centre the columns, and autoscale them too if `scale` is 1. In a scikit-learn
    pipeline that is left to the next step.
    """

    kinds = (*VECTOR_KINDS, *SIGNAL_KINDS)

    scale: int = 0

    @property
    def autoscale(self) -> bool:
        return bool(self.scale)

    def measure(self, data: Measurements) -> np.ndarray:
        X = Raw().measure(data)
        width = data.X.shape[-1]
        axis = corrections.wavelengths(data.columns) if data.kind in VECTOR_KINDS else None
        corrected = self.correct(X.reshape(-1, width), np.arange(float(width)) if axis is None else axis)
        return corrected.reshape(X.shape)

    def names(self, data: Measurements) -> list[str]:
        return Raw().names(data)

    def correct(self, X: np.ndarray, axis: np.ndarray) -> np.ndarray:
        """The part that needs no other row."""
        return corrections.bridged(X, axis)

    def fit(self, X: Any, y: Any = None) -> Self:
        corrected = self._corrected(X, reset=True)
        self.fitted_step_ = self.step and self.step.fit(corrected)
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        corrected = self._corrected(X, reset=False)
        return self.fitted_step_(corrected) if self.fitted_step_ else corrected

    def _corrected(self, X: Any, reset: bool) -> np.ndarray:
        if reset:
            self.columns_ = tuple(getattr(X, "columns", ()))
        X = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")
        return self.measure(Measurements(X, kind="spectra", columns=self.columns_))

    def _require(self, X: np.ndarray, columns: int) -> None:
        if X.shape[1] < columns:
            raise InputError(
                f"{self.name} needs {columns} columns or more, and these data have {count(X.shape[1], 'column')} "
                f"(n_features = {X.shape[1]}). Choose other --features."
            )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


@stored("centred")
@dataclass(unsafe_hash=True)
class Centred(Preprocessing):
    """The values as they are, so that models centre them without scaling.

    Parameters
    ----------
    scale : {0, 1}
        Whether models autoscale the result as well as centre it. A scikit-learn pipeline leaves both to its next step.
    """

    name = "centred"

    def correct(self, X: np.ndarray, axis: np.ndarray) -> np.ndarray:
        return X


@stored("snv")
@dataclass(unsafe_hash=True)
class SNV(Preprocessing):
    """Standard normal variate: each row gets mean 0 and standard deviation 1.

    Parameters
    ----------
    scale : {0, 1}
        Whether models autoscale the result as well as centre it. A scikit-learn pipeline leaves both to its next step.

    Examples
    --------
    >>> unfool.features.SNV().fit_transform([[10, 20, 30]])
    array([[-1.,  0.,  1.]])
    """

    name = "snv"

    def correct(self, X: np.ndarray, axis: np.ndarray) -> np.ndarray:
        return corrections.snv(super().correct(X, axis))


@stored("scatter-reference")
@dataclass(frozen=True, eq=False)
class ScatterReference:
    reference: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return corrections.msc(X, self.reference)


@dataclass(frozen=True)
class _MeanReference:
    def fit(self, X: np.ndarray) -> ScatterReference:
        return ScatterReference(np.nanmean(X, axis=0))


@stored("msc")
@dataclass(unsafe_hash=True)
class MSC(Preprocessing):
    """Multiplicative scatter correction: each row gets the offset and slope of the mean training row.

    Parameters
    ----------
    scale : {0, 1}
        Whether models autoscale the result as well as centre it. A scikit-learn pipeline leaves both to its next step.
    """

    name = "msc"

    @property
    def step(self) -> _MeanReference:
        return _MeanReference()


@stored("detrend")
@dataclass(unsafe_hash=True)
class Detrend(Preprocessing):
    """Each row less a polynomial baseline.

    Parameters
    ----------
    degree : int
        Of the baseline.
    snv : {0, 1}
        Whether SNV comes first.
    scale : {0, 1}
        Whether models autoscale the result as well as centre it. A scikit-learn pipeline leaves both to its next step.
    """

    name = "detrend"

    degree: int = 2
    snv: int = 0

    def correct(self, X: np.ndarray, axis: np.ndarray) -> np.ndarray:
        if self.degree < 0:
            raise InputError(f"detrend needs a degree of 0 or more, not {self.degree}.")
        self._require(X, 2)
        X = super().correct(X, axis)
        # A polynomial through every point would leave nothing.
        return corrections.detrend(corrections.snv(X) if self.snv else X, axis, min(self.degree, len(axis) - 2))


@stored("savgol")
@dataclass(unsafe_hash=True)
class SavitzkyGolay(Preprocessing):
    """A derivative or a smoothed copy of each row, from local polynomials.

    Parameters
    ----------
    derivative : int
        Its order; 0 only smooths.
    window : int
        An odd number of points. It shrinks to fit a short row.
    degree : int
        Of the polynomials.
    snv : {0, 1}
        Whether SNV comes first.
    scale : {0, 1}
        Whether models autoscale the result as well as centre it. A scikit-learn pipeline leaves both to its next step.
    """

    name = "savgol"

    derivative: int = 1
    window: int = 15
    degree: int = 2
    snv: int = 0

    def correct(self, X: np.ndarray, axis: np.ndarray) -> np.ndarray:
        if not 0 <= self.derivative <= self.degree < self.window or self.window < 3 or self.window % 2 == 0:
            raise InputError(
                f"savgol has derivative={self.derivative}, degree={self.degree} and window={self.window}. Give an odd "
                "window of 3 or more, a degree below the window, and a derivative from 0 up to the degree."
            )
        self._require(X, max(2, self.derivative + 1))
        X, window = super().correct(X, axis), min(self.window, len(axis))
        X = corrections.snv(X) if self.snv else X
        return corrections.savitzky_golay(X, axis, window, min(self.degree, window - 1), self.derivative)
