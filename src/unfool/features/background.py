"""Removing what lies under and on top of a spectrum's bands: baselines and cosmic rays."""

import warnings
from dataclasses import dataclass

import numpy as np

from unfool.core.sampling import chunks
from unfool.core.series import corrections
from unfool.core.series.spikes import spikes
from unfool.data.kinds import VECTOR_KINDS
from unfool.errors import InputError
from unfool.features.preprocessing import Preprocessing
from unfool.stored import stored

_STIFFEST = 1e12  # Beyond it, the equations drown in rounding error.
_FEWEST_POINTS, _WIDEST_SPIKE = 4, 50


@dataclass(unsafe_hash=True)
class _Whittaker(Preprocessing):
    """Subtracts a smooth curve that keeps below the bands. `name` is also its method in pybaselines."""

    kinds = VECTOR_KINDS

    lam: float = 0.0

    def settings(self, n_points: int) -> dict[str, float]:
        """The penalty is on second differences, so the same curve through twice the points needs 16 times as much."""
        if not 0 <= self.lam <= _STIFFEST:
            raise InputError(f"{self.name} needs a lam from 0 to {_STIFFEST:g}, such as 1e6, not {self.lam:g}.")
        return {"lam": self.lam or float(np.clip(1e6 * (n_points / 1000) ** 4, 10, _STIFFEST / 10))}

    def details(self, n_points: int) -> str:
        return ", ".join(f"{key} = {x:.3g}" for key, x in self.settings(n_points).items())

    def correct(self, X: np.ndarray, axis: np.ndarray) -> np.ndarray:
        from pybaselines import Baseline
        from pybaselines.utils import ParameterWarning

        self._require(X, 2)
        X, settings = super().correct(X, axis), self.settings(len(axis))
        baselines = np.empty_like(X)
        # airPLS says so where it stops early, on a row that is all baseline. Threads share filters, so this one stays.
        warnings.filterwarnings("ignore", "almost all baseline points are below", ParameterWarning)
        for part in corrections.stretches(axis):
            baselines[:, part], fit = X[:, part].min(axis=1, keepdims=True), getattr(Baseline(), self.name)
            for row in np.flatnonzero(np.ptp(X[:, part], axis=1) > 0) if len(axis[part]) >= _FEWEST_POINTS else ():
                baselines[row, part] = fit(X[row, part], **settings)[0]
        return X - baselines


@stored("asls")
@dataclass(unsafe_hash=True)
class AsLS(_Whittaker):
    """Each row less its baseline by asymmetric least squares (Eilers & Boelens 2005).

    Parameters
    ----------
    lam : float
        The baseline's stiffness. 0 gives 1e6 for 1,000 points, and as stiff a curve for other numbers.
    p : float
        The weight of points above the baseline; those below have 1 - p.
    scale : {0, 1}
        Whether models autoscale the result as well as centre it. A scikit-learn pipeline leaves both to its next step.
    """

    name = "asls"
    title = "subtraction of the asymmetric least squares baseline of Eilers and Boelens"

    p: float = 0.01

    def settings(self, n_points: int) -> dict[str, float]:
        if not 0 < self.p < 1:
            raise InputError(f"asls needs a p between 0 and 1, such as 0.01, not {self.p:g}.")
        return super().settings(n_points) | {"p": self.p}


@stored("airpls")
@dataclass(unsafe_hash=True)
class AirPLS(_Whittaker):
    """Each row less its baseline by adaptive iteratively reweighted penalised least squares (Zhang et al. 2010).

    Parameters
    ----------
    lam : float
        The baseline's stiffness. 0 gives 1e6 for 1,000 points, and as stiff a curve for other numbers.
    scale : {0, 1}
        Whether models autoscale the result as well as centre it. A scikit-learn pipeline leaves both to its next step.
    """

    name = "airpls"
    title = "subtraction of the airPLS baseline of Zhang, Chen and Liang"


@stored("despike")
@dataclass(unsafe_hash=True)
class Despike(Preprocessing):
    """Replaces cosmic rays by a line between their neighbours. A narrow band has shoulders, and stays.

    Parameters
    ----------
    width : int
        The most points that one spike covers.
    threshold : float
        Its least height, in standard deviations of the noise around it.
    scale : {0, 1}
        Whether models autoscale the result as well as centre it. A scikit-learn pipeline leaves both to its next step.

    Examples
    --------
    >>> unfool.features.Despike().fit_transform([[1, 2, 3, 90, 5, 6, 7, 8, 9]])
    array([[1., 2., 3., 4., 5., 6., 7., 8., 9.]])
    """

    name = "despike"
    title = "interpolation over abrupt spikes"
    kinds = VECTOR_KINDS

    width: int = 3
    threshold: float = 6.0

    def details(self, n_points: int) -> str:
        return f"up to {self.width} points, above {self.threshold:g} noise sds"

    def correct(self, X: np.ndarray, axis: np.ndarray) -> np.ndarray:
        if not (1 <= self.width <= _WIDEST_SPIKE and self.threshold > 0):
            raise InputError(
                f"despike has width={self.width} and threshold={self.threshold:g}. Give a width from 1 to "
                f"{_WIDEST_SPIKE} points, and a threshold above 0."
            )
        X = super().correct(X, axis).copy()
        for part in (part for part in corrections.stretches(axis) if len(axis[part]) >= _FEWEST_POINTS):
            for rows in chunks(np.arange(len(X)), 16 * len(axis)):
                own = X[rows, part]
                X[rows, part] = corrections.bridged(
                    np.where(spikes(own, self.width, self.threshold), np.nan, own), axis[part]
                )
        return X
