"""Kernel ridge regression whose kernels sit on made-up points, so that it keeps no training row."""

from functools import lru_cache, partial

import numpy as np

from unfool.fitting.basis import principal_basis
from unfool.fitting.estimator import Search, Shape
from unfool.fitting.fold_data import FoldData
from unfool.fitting.kernels import Support
from unfool.models.kernel_ridge import SETTINGS, KernelRidge, KernelRidgeRegressor, Points

_SPREAD = 0.7  # of the landmarks, against the rows'. Nearer the centre, each reaches more rows.
_MOST_AXES = 500


class _OnLandmarks:
    keeps_rows = False

    def _points(self, train: FoldData, scale: bool, most: int) -> Points:
        return train.once(("landmarks", scale, most), partial(_landmarks, train, scale, most))


class LandmarkRidge(_OnLandmarks, KernelRidge):
    """`KernelRidge` with its kernels on `max_points` random landmarks, which are no one's row.

    They are drawn from a Gaussian, and depend on the training rows only through their mean and covariance. Time grows
    in step with the rows.

    Parameters
    ----------
    penalty, gamma, scale, priors
        As for `KernelRidge`.
    max_points : int
        The number of landmarks.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    """

    def __init__(
        self,
        penalty: float = 1.0,
        gamma: float = 0.5,
        scale: bool = True,
        max_points: int = 300,
        priors: str = "uniform",
    ) -> None:
        super().__init__(penalty, gamma, scale, max_points, priors)


class LandmarkRidgeRegressor(_OnLandmarks, KernelRidgeRegressor):
    """`KernelRidgeRegressor` on random landmarks, which are no one's row.

    Parameters
    ----------
    penalty, gamma, scale, max_points
        As for `LandmarkRidge`.
    """

    def __init__(self, penalty: float = 1.0, gamma: float = 0.5, scale: bool = True, max_points: int = 300) -> None:
        super().__init__(penalty, gamma, scale, max_points)


def _landmarks(train: FoldData, scale: bool, n_points: int) -> Points:
    """Normal numbers times the symmetric root of the covariance, which the signs of its axes do not change."""
    if min(len(train), train.n_features) > _MOST_AXES:  # More would cost far more than the fit.
        train = train.sample(_MOST_AXES, np.zeros(len(train), dtype=int))
    basis = principal_basis(train, scale)
    total, n_axes = basis.energy.sum() or train.weights.sum(), len(basis.energy)
    # All the axes of wide rows would span just these rows, and so tell who was among them.
    n_kept = -(-2 * n_axes // 3) if len(train) <= train.n_features else n_axes
    axes = basis.frame.in_features(np.eye(n_kept, n_axes))
    points = (_normal(n_points, train.n_features) @ axes.T * np.sqrt(basis.energy[:n_kept] / total)) @ axes
    factor = basis.frame.inverse_scale * np.sqrt(train.weights.sum() / total)
    return Support(basis.frame.mean, factor, _SPREAD * points), None


@lru_cache(maxsize=4)
def _normal(n_points: int, n_features: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((n_points, n_features))


def landmark_ridge_search(shape: Shape) -> Search:
    # Each fold holds (row, point) matrices.
    kind = LandmarkRidgeRegressor if shape.of_number else LandmarkRidge
    return Search(kind(max_points=int(np.clip(min(shape.n_rows / 2, 1e7 / shape.n_rows), 100, 600))), SETTINGS)
