"""Epsilon-complexity (Darkhovsky and Piryatinska, arXiv:1303.1777): how fast downsampling loses a series."""

import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from unfool.core.series import bsplines, complexity
from unfool.data.dataset import Measurements
from unfool.data.kinds import SERIES_KINDS
from unfool.errors import InputError, count, listing
from unfool.features.base import FeatureSet
from unfool.features.channels import as_series, as_signals, batches, channel_names, per_channel
from unfool.stored import stored

METHODS = ("cspline", "bspline", "lift", "all")
_RELIABLE = 100  # samples


@dataclass(frozen=True, eq=False)
class ComplexityFit:
    """The line ln(error) = intercept + slope * ln(share of samples kept), for each series.

    `intercept`, `slope` and `r_squared` have the shape of the input without its samples: plain
    numbers for one series. Sliding windows add a last axis, and `starts` holds their first samples.
    """

    intercept: Any
    slope: Any
    r_squared: Any
    errors: np.ndarray  # (..., level), of the series rescaled to [0, 1]
    levels: np.ndarray  # level k keeps every k-th sample
    starts: np.ndarray | None = None

    @classmethod
    def of(cls, errors: np.ndarray, starts: np.ndarray | None = None) -> "ComplexityFit":
        levels = np.arange(2, errors.shape[-1] + 2)
        x, y = -np.log(levels), np.log(np.where(errors > 0, errors, np.nan))
        dx, dy = x - x.mean(), y - y.mean(axis=-1, keepdims=True)
        slope = dy @ dx / (dx @ dx)
        r_squared = slope**2 * (dx @ dx) / (np.vecdot(dy, dy) + 1e-300)
        return cls(y.mean(axis=-1) - slope * x.mean(), slope, r_squared, errors, levels, starts)


def epsilon_complexity(
    X: Any,
    method: str = "cspline",
    norm: str = "mae",
    max_level: int = 6,
    max_degree: int = 5,
    *,
    window: int | None = None,
    step: int | None = None,
) -> ComplexityFit:
    """The line ln(error) = intercept + slope ln(share of samples kept), for each series (Darkhovsky and Piryatinska).

    A series that is constant, has gaps, is too short or is reconstructed exactly has no coefficients.
    Among others it gets NaN and a warning; alone, all but the last are errors.

    Parameters
    ----------
    X : array-like
        One series, an array with samples on its last axis, or a list of unequal series.
    method : {"cspline", "bspline", "lift", "all"}
        Cubic splines, least-squares splines, interpolating subdivision, or the least of their errors at each level.
    norm : {"mae", "mse", "max"}
        How the error is measured.
    max_level : int
        Every k-th sample is kept, for k from 2 to this.
    max_degree : int
        The highest degree, up to 5, that "bspline" and "lift" try.
    window, step : int, optional
        Measure each series in windows of so many samples, which start `step` apart; by default without overlap.

    Returns
    -------
    ComplexityFit
        With `intercept`, `slope` and `r_squared`, each shaped as `X` without its samples. Windows add a last axis.

    Examples
    --------
    >>> rough, smooth = (unfool.simulate.fbm(1000, hurst) for hurst in (0.2, 0.8))
    >>> slopes = unfool.features.epsilon_complexity([rough, smooth]).slope
    >>> bool(slopes[0] > slopes[1])
    True
    """
    chosen, X = Complexity(method, norm, max_level, max_degree), as_series(X)
    if window is None and X.ndim == 1 and X.dtype != object and (len(X) < chosen.shortest or not np.ptp(X) > 0):
        problem = "is too short" if len(X) < chosen.shortest else "has gaps" if np.isnan(X).any() else "is constant"
        raise InputError(f"The series {problem}. Give {chosen.shortest} samples or more that vary, without NaN.")
    if window is None and step is not None:
        raise InputError("`step` is the distance between windows. Give `window` too.")
    errors, starts = (chosen.errors(X), None) if window is None else _sliding(chosen, X, window, step)
    fit = ComplexityFit.of(errors, starts)
    if n_lost := int(np.isnan(fit.slope).sum()):
        warnings.warn(
            f"{count(n_lost, 'series', 'series')} of {np.size(fit.slope):,} got NaN coefficients: constant, with gaps, "
            f"under {chosen.shortest} samples, or so smooth that only rounding error is left.",
            stacklevel=2,
        )
    elif (window or (min(one.shape[-1] for one in X) if X.dtype == object else X.shape[-1])) < _RELIABLE:
        warnings.warn(f"Coefficients from under {_RELIABLE} samples are imprecise.", stacklevel=2)
    return fit


@stored("complexity")
@dataclass(frozen=True)
class Complexity(FeatureSet):
    """Per channel, the intercept and slope of `epsilon_complexity`.

    Gaps are closed first. A flat or too short channel gives NaN, which is filled inside the fold.

    Parameters
    ----------
    method, norm, max_level, max_degree
        As for `epsilon_complexity`.
    """

    name = "complexity"
    kinds = SERIES_KINDS

    method: str = "cspline"
    norm: str = "mae"
    max_level: int = 6
    max_degree: int = 5

    def __post_init__(self) -> None:
        for option, value, known in (("method", self.method, METHODS), ("norm", self.norm, complexity.NORMS)):
            if value not in known:
                raise InputError(f"Complexity has no {option} {value!r}. Choose from {listing(known)}.")
        highest = max(complexity.SUBDIVISIONS) if self._uses("lift") else 100
        for option, low, high in (("max_level", 3, highest), ("max_degree", 1, 5)):
            if not isinstance(number := getattr(self, option), Integral) or not low <= int(number) <= high:
                raise InputError(f"With {self.method}, {option} is a whole number from {low} to {high}, not {number}.")

    def measure(self, data: Measurements) -> np.ndarray:
        fit = ComplexityFit.of(per_channel(as_signals(data).X, self.errors, self.max_level - 1))
        return np.stack([fit.intercept, fit.slope], axis=2).reshape(len(data), -1)

    def names(self, data: Measurements) -> list[str]:
        return channel_names(data, ("complexity_intercept", "complexity_slope"))

    @property
    def shortest(self) -> int:
        """The fewest samples that can be measured."""
        margin = complexity.SUBDIVISIONS[self.max_level][1] if self._uses("lift") else 0
        return max(4 * self.max_level, 2 * margin + 2 * self.max_level)

    def errors(self, X: np.ndarray) -> np.ndarray:
        """(..., level) of (..., sample). It is NaN where a series cannot be measured, and 0 where it is exact."""
        if X.ndim == 1 and X.dtype != object:
            return self.errors(X[None])[0]
        errors = np.empty((*(X.shape[:-1] if X.dtype != object else (len(X), *X[0].shape[:-1])), self.max_level - 1))
        for rows, batch in batches(X):
            errors[rows] = self._errors(batch.reshape(-1, batch.shape[-1])).reshape(*batch.shape[:-1], -1)
        return errors

    def _errors(self, series: np.ndarray) -> np.ndarray:
        errors = np.full((len(series), self.max_level - 1), np.nan)
        low, high = series.min(axis=1, keepdims=True), series.max(axis=1, keepdims=True)
        usable = (high > low)[:, 0]
        if series.shape[1] < self.shortest or not usable.any():
            return errors
        scaled, low, high = series[usable], low[usable], high[usable]
        scaled -= low
        scaled *= 1 / (high - low)
        found = np.column_stack([self._at_level(scaled, k) for k in range(2, self.max_level + 1)])
        rounding = 1e-14 * np.maximum(high, -low) / (high - low)
        rounding = {"mae": rounding, "mse": rounding**2, "max": 10 * rounding / series.shape[1]}[self.norm]
        errors[usable] = np.where(found > rounding, found, 0)
        return errors

    def _at_level(self, scaled: np.ndarray, k: int) -> np.ndarray:
        norm, by_phase = complexity.NORMS.index(self.norm), []
        if self._uses("cspline"):
            by_phase.append(complexity.cubic_errors(scaled, k, norm))
        if self._uses("bspline"):
            by_phase.append(bsplines.bspline_errors(scaled, k, norm, self.max_degree))
        if self._uses("lift"):
            by_phase.append(complexity.subdivision_errors(scaled, k, norm, self.max_degree))
        return np.array(by_phase).mean(axis=2).min(axis=0)

    def _uses(self, method: str) -> bool:
        return self.method in (method, "all")


def _sliding(chosen: Complexity, X: np.ndarray, window: int, step: int | None) -> tuple[np.ndarray, np.ndarray]:
    """(..., window, level) errors, and each window's first sample."""
    if X.dtype == object:
        raise InputError("These series differ in length, so their windows do not line up. Measure one at a time.")
    views, starts = windows_of(X, window, window if step is None else step, chosen.shortest)
    errors = [chosen.errors(views[place]) for place in np.ndindex(X.shape[:-1])]
    return np.reshape(errors, (*views.shape[:-1], -1)), starts


def windows_of(X: np.ndarray, window: int, step: int, shortest: int) -> tuple[np.ndarray, np.ndarray]:
    """A (..., window, sample) view of (..., sample), and each window's first sample."""
    whole = isinstance(window, Integral) and isinstance(step, Integral)
    if not whole or step < 1 or not shortest <= window <= X.shape[-1]:
        raise InputError(
            f"A window holds from {shortest} samples up to the series' {X.shape[-1]:,}, and moves by 1 or more. "
            f"Choose whole numbers other than {window} and {step}."
        )
    return sliding_window_view(X, window, axis=-1)[..., ::step, :], np.arange(0, X.shape[-1] - window + 1, step)
