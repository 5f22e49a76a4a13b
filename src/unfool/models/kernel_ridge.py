"""Ridge regression with a Gaussian kernel, on class indicators or a number, for many labellings at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from unfool.core.sampling import sampled
from unfool.features.pipeline import FeatureMatrix
from unfool.fitting.estimator import PathClassifier, PathRegressor, Search, Setting, Shape
from unfool.fitting.fold_data import FoldData, Rows
from unfool.fitting.kernels import Support, support
from unfool.fitting.parameters import completed, positive, whole
from unfool.fitting.path import AffinePath
from unfool.fitting.pieces import piecewise
from unfool.fitting.ridge_system import System, Targets
from unfool.stored import stored

Points = tuple[Support, np.ndarray | None]  # with the training rows that they are, if any
_PAIRS = (1.0, 0.5), (0.1, 0.5), (10.0, 0.5), (1.0, 0.1), (0.1, 0.1), (0.003, 0.1), (1.0, 2.0), (0.1, 2.0)
SETTINGS = tuple({"penalty": penalty, "gamma": gamma} for penalty, gamma in _PAIRS)


@stored("kernel-ridge")
@dataclass(frozen=True, eq=False)
class KernelPath(AffinePath):
    support: Support
    gammas: tuple[float, ...]  # per setting
    coef: np.ndarray  # (setting, labelling, output, point)
    intercept: np.ndarray  # (labelling, setting, output)

    def sums(self, test: Rows) -> np.ndarray:
        return piecewise(lambda rows: self._piece(rows).T, test, len(self.support.points)).T

    def _piece(self, test: Rows) -> np.ndarray:
        kernels = {gamma: self.support.kernel(test, gamma).T for gamma in set(self.gammas)}
        sums = [
            (coef.reshape(-1, coef.shape[-1]) @ kernels[gamma]).reshape(*coef.shape[:2], -1)
            for coef, gamma in zip(self.coef, self.gammas, strict=True)
        ]
        return np.stack(sums, axis=1)


class _OnRows:
    keeps_rows = True

    def _points(self, train: FoldData, scale: bool, most: int) -> Points:
        return train.once(("points", scale, most), partial(_sampled_rows, train, scale, most))


class KernelRidge(_OnRows, PathClassifier):
    """Ridge regression on class indicators, with the kernel exp(-gamma distance² / total variance).

    `predict_proba` ranks classes but is not calibrated.

    Parameters
    ----------
    penalty : float
        It has no unit: it is a multiple of a row's mean square in the kernel's space.
    gamma : float
        The higher, the narrower the kernel. It has no unit.
    scale : bool
        Whether to autoscale the features. They are centred either way.
    max_points : int
        Beyond this many rows, all are fitted but only so many carry a kernel (Nyström's method).
    priors : {"uniform", "proportional"}
        Whether classes count equally, or by their size.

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
        max_points: int = 2000,
        priors: str = "uniform",
    ) -> None:
        self.penalty = penalty
        self.gamma = gamma
        self.scale = scale
        self.max_points = max_points
        self.priors = priors

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> KernelPath:
        return _kernel_path(self, train, Targets.of_classes(train, labellings, self.priors), settings)


class KernelRidgeRegressor(_OnRows, PathRegressor):
    """Ridge regression with the kernel exp(-gamma distance² / total variance).

    Parameters
    ----------
    penalty, gamma, scale, max_points
        As for `KernelRidge`.
    """

    def __init__(self, penalty: float = 1.0, gamma: float = 0.5, scale: bool = True, max_points: int = 2000) -> None:
        self.penalty = penalty
        self.gamma = gamma
        self.scale = scale
        self.max_points = max_points

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> KernelPath:
        return _kernel_path(self, train, Targets.of_numbers(train, labellings), settings)


def _kernel_path(model: Any, train: FoldData, targets: Targets, settings: Sequence[Setting]) -> KernelPath:
    settings, most = completed(model, settings, ("penalty", "gamma")), whole(vars(model), "max_points")
    points, rows = model._points(train, model.scale, most)
    gammas = tuple(positive(setting, "gamma") for setting in settings)
    systems = [train.once((points, gamma), partial(_system, train, points, rows, gamma)) for gamma in gammas]
    coef, intercepts = zip(
        *(
            system.fit(targets, positive(one, "penalty"), train.cell)
            for system, one in zip(systems, settings, strict=True)
        ),
        strict=True,
    )
    return KernelPath(points, gammas, np.array(coef), np.stack(intercepts, axis=1))


def _sampled_rows(train: FoldData, scale: bool, most: int) -> Points:
    rows, _ = sampled(train.weights, most)
    every = support(train, scale)
    return (every if len(rows) == len(train) else every.only(rows)), rows


def _system(train: FoldData, points: Support, rows: np.ndarray | None, gamma: float) -> System:
    kernel = points.kernel(train, gamma)
    if rows is None:
        return System.on_points(kernel, _among(points, gamma), train, None)
    if len(rows) == len(train):
        return System.on_rows(kernel, train)
    return System.on_points(kernel, kernel[rows], train, train.weights[rows])


def _among(points: Support, gamma: float) -> np.ndarray:
    unscaled = Support(np.zeros_like(points.mean), np.ones_like(points.mean), points.points)
    return unscaled.kernel(Rows(FeatureMatrix(points.points)), gamma)


def kernel_ridge_search(shape: Shape) -> Search:
    # Each fold holds (row, point) matrices.
    kind = KernelRidgeRegressor if shape.of_number else KernelRidge
    model = kind(max_points=int(np.clip(1e7 / shape.n_rows, 100, 600)))
    return Search(model, SETTINGS)
