"""Spectral preprocessing. Each class is a feature set, and also a scikit-learn transformer."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from unfool.core.series import corrections
from unfool.data.dataset import Measurements
from unfool.data.frames import check_column_order
from unfool.data.kinds import SIGNAL_KINDS, VECTOR_KINDS
from unfool.errors import InputError, count, listing
from unfool.features.base import FeatureSet, Raw
from unfool.io import axes
from unfool.stored import stored

_SIZES = {"vector": "Euclidean length", "area": "area", "max": "maximum"}


@dataclass(unsafe_hash=True, kw_only=True)  # Not frozen, since scikit-learn sets parameters in place.
class Preprocessing(FeatureSet, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Corrects each row along its axis: the column names if they are numbers, else their positions.

    Models then centre the columns, and autoscale them too if `scale` is 1. In a scikit-learn
    pipeline that is left to the next step.
    """

    kinds: ClassVar[tuple[str, ...]] = (*VECTOR_KINDS, *SIGNAL_KINDS)
    title: ClassVar[str] = ""  # for a paper; empty if the name says all

    scale: int = 0

    @property
    def autoscale(self) -> bool:
        return bool(self.scale)

    @property
    def links(self) -> tuple["Preprocessing", ...]:
        return (self,)

    @property
    def needs_wavelengths(self) -> bool:
        return False

    def details(self, n_points: int) -> str:
        """What a paper should add to the `title`, for rows of so many points."""
        return ""

    def measure(self, data: Measurements) -> np.ndarray:
        X = Raw().measure(data)
        return self.correct(X.reshape(-1, data.X.shape[-1]), self.given_axis(data)).reshape(len(X), -1)

    def names(self, data: Measurements) -> list[str]:
        if data.kind not in VECTOR_KINDS:
            return Raw().names(data)
        return [data.columns[j] for j in self.kept(self.given_axis(data))]

    def given_axis(self, data: Measurements) -> np.ndarray:
        if data.kind in VECTOR_KINDS and (axis := axes.wavelengths(data.columns)) is not None:
            return axis
        if needy := [link.name for link in self.links if link.needs_wavelengths]:
            raise InputError(
                f"{needy[0]} is given wavelengths, and the columns are not named by theirs ({listing(data.columns, 3)})"
                ". Name them so. In a scikit-learn pipeline, pass a data frame to a Chain of the corrections."
            )
        return np.arange(float(data.X.shape[-1]))

    def measured_axis(self, data: Measurements) -> np.ndarray:
        return self.given_axis(data)

    def kept(self, axis: np.ndarray) -> np.ndarray:
        """The columns that are left, by index."""
        return np.arange(len(axis))

    def correct(self, X: np.ndarray, axis: np.ndarray) -> np.ndarray:
        """The part that needs no other row."""
        return corrections.bridged(X, axis)

    def fit(self, X: Any, y: Any = None) -> Self:
        data = self._rows(X, reset=True)
        corrected, self.kept_ = self.measure(data), self.kept(self.given_axis(data))
        self.fitted_step_ = self.step and self.step.fit(corrected, self.measured_axis(data))
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        corrected = self.measure(self._rows(X, reset=False))
        return self.fitted_step_(corrected) if self.fitted_step_ else corrected

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The wavelengths, where a data frame gave them, so that `set_output` hands them to the next step."""
        names = super().get_feature_names_out(input_features)
        if self.columns_ and input_features is None:
            names = np.array([*map(str, self.columns_)], dtype=object)
        return names[self.kept_]

    def _rows(self, X: Any, reset: bool) -> Measurements:
        if reset:
            self.columns_ = tuple(getattr(X, "columns", ()))
        check_column_order(self, X, reset)
        X = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")
        return Measurements(X, kind="spectra", columns=self.columns_)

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
    title = "the standard normal variate"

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
    def fit(self, X: np.ndarray, axis: np.ndarray | None) -> ScatterReference:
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
    title = "multiplicative scatter correction, to the mean of the training rows"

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
    title = "subtraction of a least-squares polynomial"

    degree: int = 2
    snv: int = 0

    def details(self, n_points: int) -> str:
        return f"degree {self.degree}"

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
    title = "a Savitzky-Golay filter"

    derivative: int = 1
    window: int = 15
    degree: int = 2
    snv: int = 0

    def details(self, n_points: int) -> str:
        return f"derivative {self.derivative}, {min(self.window, n_points)} points, degree {self.degree}"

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


@stored("emsc-reference")
@dataclass(frozen=True, eq=False)
class ExtendedReference:
    reference: np.ndarray
    polynomials: np.ndarray  # (wavelength, degree + 1), orthonormal

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return corrections.emsc(X, self.reference, self.polynomials)


@dataclass(frozen=True)
class _ExtendedMean:
    degree: int

    def fit(self, X: np.ndarray, axis: np.ndarray | None) -> ExtendedReference:
        axis = np.arange(float(X.shape[1])) if axis is None else axis
        return ExtendedReference(np.nanmean(X, axis=0), corrections.polynomials(axis, min(self.degree, len(axis) - 2)))


@stored("emsc")
@dataclass(unsafe_hash=True)
class EMSC(Preprocessing):
    """Extended MSC: each row gets the scale and the polynomial baseline of the mean training row.

    Parameters
    ----------
    degree : int
        Of the baseline; 0 is MSC.
    scale : {0, 1}
        Whether models autoscale the result as well as centre it. A scikit-learn pipeline leaves both to its next step.
    """

    name = "emsc"
    title = "extended multiplicative signal correction, to the mean of the training rows"
    kinds = VECTOR_KINDS

    degree: int = 2

    def details(self, n_points: int) -> str:
        return f"degree {self.degree}"

    @property
    def step(self) -> _ExtendedMean:
        if self.degree < 0:
            raise InputError(f"emsc needs a degree of 0 or more, not {self.degree}.")
        return _ExtendedMean(self.degree)

    def correct(self, X: np.ndarray, axis: np.ndarray) -> np.ndarray:
        self._require(X, 2)
        return super().correct(X, axis)


@stored("norm")
@dataclass(unsafe_hash=True)
class Normalise(Preprocessing):
    """Each row divided by its size, or by that of one band. A row of size 0 stays as it is.

    Parameters
    ----------
    by : {"vector", "area", "max"}
        The Euclidean length, or of the absolute values the area by the trapezoidal rule or the largest.
    band : str
        Where on the axis the size is taken, as in `"1430-1470"`. By default everywhere.
    scale : {0, 1}
        Whether models autoscale the result as well as centre it. A scikit-learn pipeline leaves both to its next step.

    Examples
    --------
    >>> unfool.features.Normalise().fit_transform([[3, 4]])
    array([[0.6, 0.8]])
    """

    name = "norm"
    title = "normalisation"
    kinds = VECTOR_KINDS

    by: str = "vector"
    band: str = ""

    @property
    def needs_wavelengths(self) -> bool:
        return bool(self.band)

    def details(self, n_points: int) -> str:
        return f"by the {_SIZES[self.by]}" + (f" within {self.band}" if self.band else "")

    def correct(self, X: np.ndarray, axis: np.ndarray) -> np.ndarray:
        if self.by not in _SIZES:
            raise InputError(f"norm cannot go by {self.by!r}. Choose from {listing(_SIZES)}.")
        X, used = super().correct(X, axis), _points("norm:band", self.band, axis) if self.band else slice(None)
        size = corrections.sizes(X[:, used], axis[used], self.by)
        return X / np.where(size > 0, size, 1)[:, None]


@stored("range")
@dataclass(unsafe_hash=True)
class Range(Preprocessing):
    """Part of the axis. Unlike the option `range` of `read`, it can follow corrections that need the whole.

    Parameters
    ----------
    keep : str
        As in `"600-1800"` or `"600-1800+2800-3100"`, ends included.
    scale : {0, 1}
        Whether models autoscale the result as well as centre it. A scikit-learn pipeline leaves both to its next step.
    """

    name = "range"
    kinds = VECTOR_KINDS

    keep: str = ""

    @property
    def needs_wavelengths(self) -> bool:
        return True

    def kept(self, axis: np.ndarray) -> np.ndarray:
        return _points("range:keep", self.keep, axis)

    def correct(self, X: np.ndarray, axis: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(X[:, self.kept(axis)])


def _points(option: str, text: str, axis: np.ndarray) -> np.ndarray:
    problem = f"Write {option}=LO-HI, as in {option}=600-1800, with a plus between several; not {text!r}."
    return np.flatnonzero(axes.within(axis, axes.ranges(text, problem), option))
