"""Linear regressors: ridge, and least squares on the first 1..A scores of a projection, all from one fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from unfool.core.linear.latent import Components, partial_least_squares
from unfool.fitting.basis import Frame, principal_basis, response_axes
from unfool.fitting.estimator import PathRegressor, Search, Setting, Shape
from unfool.fitting.fold_data import FoldData
from unfool.fitting.parameters import completed
from unfool.fitting.path import LinearPath, Path
from unfool.models.latent import component_grid
from unfool.models.linear import ConstantPath, ridge_penalties
from unfool.models.projections import CPPLS, PCR, PLS, Projection

_MOST_POWERED = 12


class RidgeRegressor(PathRegressor):
    """Ridge regression.

    Parameters
    ----------
    penalty : float
        It has no unit: it is a multiple of a feature's mean sum of squares.
    scale : bool
        Whether to autoscale the features. They are centred either way.

    Examples
    --------
    >>> unfool.models.RidgeRegressor(penalty=0).fit([[0], [1], [2]], [1, 3, 5]).predict([[3]]).round(6)
    array([7.])
    """

    def __init__(self, penalty: float = 0.1, scale: bool = True) -> None:
        self.penalty = penalty
        self.scale = scale

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> LinearPath:
        basis = principal_basis(train, self.scale)
        alphas = ridge_penalties(self, settings) * basis.energy.sum() / train.n_features
        means, centred = train.centred(labellings)
        coef = basis.covariances(train, centred)[:, None] / (basis.energy + alphas[:, None, None])
        return LinearPath(basis.frame, coef, np.broadcast_to(means[:, None], coef.shape[:3]))


class MeanRegressor(PathRegressor):
    """Ignores the features."""

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> Path:
        return ConstantPath(np.repeat(train.centred(labellings)[0][:, None], len(settings), axis=1))


@dataclass(frozen=True, eq=False)
class ComponentPath(LinearPath):
    components: Components


class LatentRegressor(PathRegressor, Projection):
    """A projection followed by least squares. It predicts a number, and `transform` gives the scores."""

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> ComponentPath:
        counts = self.values("n_components", completed(self, settings, ["n_components"]))
        means, centred = train.centred(labellings)
        frame, found, covariances = self._fitted(train, centred, self._most(train, counts))
        # The scores are orthonormal, so each component adds its own term.
        terms = found.directions @ covariances.mT * found.directions
        coef = terms.cumsum(axis=1)[:, np.minimum(counts, terms.shape[1]) - 1, None]
        return ComponentPath(frame, coef, np.broadcast_to(means[:, None], coef.shape[:3]), found)

    def _fitted(self, train: FoldData, centred: np.ndarray, n: int) -> tuple[Frame, Components, np.ndarray]:
        frame, found = self.extract(train, centred, n)
        return frame, found, self._covariances(train, centred, frame)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:  # type: ignore[override]
        train, labellings = self._training(X, y, sample_weight)
        return self.adopt(train, labellings, self.fit_path(train, labellings, [{}]))._warned()

    def adopt(self, train: FoldData, labellings: np.ndarray, path: ComponentPath) -> Self:
        """Become the fitted estimator that a path of one labelling and one setting stands for."""
        self._describe(train, labellings, path.frame, path.components)
        self.rule_ = path.rule()
        self.coef_ = self.rule_.coef[0]
        self.intercept_ = float(self.rule_.intercept[0] - self.mean_ @ self.coef_)
        return self


class PCRRegressor(LatentRegressor, PCR):
    """Principal component regression. `transform` gives the scores.

    Parameters
    ----------
    n_components : int
        The number of scores.
    scale : bool
        Whether to autoscale the features. They are centred either way.

    Attributes
    ----------
    coef_, intercept_, vip_
        As for `PLSRegressor`.
    """


class PLSRegressor(LatentRegressor, PLS):
    """Partial least squares regression of one number. `transform` gives the scores.

    Parameters
    ----------
    n_components : int
        The number of scores.
    scale : bool
        Whether to autoscale the features. They are centred either way.

    Attributes
    ----------
    coef_, intercept_ : ndarray, float
        On the features as they were given.
    vip_ : ndarray
        Each variable's importance in the projection. The rest is as for `PLS`.
    """

    def _fitted(self, train: FoldData, centred: np.ndarray, n: int) -> tuple[Frame, Components, np.ndarray]:
        if len(centred) > 1:
            return super()._fitted(train, centred, n)
        frame, energy, covariances = response_axes(train, self.scale, centred[0, 0], n)
        return frame, partial_least_squares(energy, covariances[None, None], n), covariances[None, None]


class CPPLSRegressor(LatentRegressor, CPPLS):  # type: ignore[misc]
    """Canonical powered PLS regression of one number. With a power of 0.5 it is PLS.

    Parameters
    ----------
    n_components : int
        The number of scores.
    scale : bool
        Whether to autoscale the features. They are centred either way.
    power, truncate
        As for `CPPLS`.

    Attributes
    ----------
    coef_, intercept_, vip_
        As for `PLSRegressor`.
    """

    @property
    def batched(self) -> bool:  # type: ignore[override]
        return self._ranges() == [(0.5, 0.5)]


def mean_search(shape: Shape) -> Search:
    return Search(MeanRegressor())


def ridge_search(shape: Shape) -> Search:
    # Spectra need the faintest axes, and noise none at all.
    powers = sorted(np.arange(-7, 3.1, 0.5), key=lambda power: abs(power + 0.5))
    wide = max(0, round(np.log10(shape.n_features / shape.n_rows)))
    return Search(RidgeRegressor(), {"penalty": [float(f"{10 ** (wide + power):.0e}") for power in powers]})


def pcr_search(shape: Shape) -> Search:
    return Search(PCRRegressor(), component_grid(shape))


def pls_search(shape: Shape) -> Search:
    return Search(PLSRegressor(), component_grid(shape))


def cppls_search(shape: Shape) -> Search:
    counts = component_grid(shape)["n_components"][:_MOST_POWERED]
    return Search(CPPLSRegressor(power=(0.1, 0.9)), {"n_components": counts})
