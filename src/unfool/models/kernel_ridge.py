"""Ridge regression with a Gaussian kernel, on class indicators or a number, for many labellings at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from unfool.core.linear.discriminant import ABSENT, best_classes
from unfool.features.pipeline import FeatureMatrix
from unfool.fitting.estimator import PathClassifier, PathRegressor, Search, Setting, Shape, class_priors
from unfool.fitting.fold_data import FoldData, Rows
from unfool.fitting.kernels import Support, support
from unfool.fitting.looped import sampled
from unfool.fitting.parameters import completed, positive, whole
from unfool.fitting.path import Path
from unfool.fitting.pieces import piecewise
from unfool.stored import stored

Points = tuple[Support, np.ndarray | None]  # with the training rows that they are, if any
_PAIRS = (1.0, 0.5), (0.1, 0.5), (10.0, 0.5), (1.0, 0.1), (0.1, 0.1), (0.003, 0.1), (1.0, 2.0), (0.1, 2.0)
SETTINGS = tuple({"penalty": penalty, "gamma": gamma} for penalty, gamma in _PAIRS)


@stored("kernel-ridge")
@dataclass(frozen=True, eq=False)
class KernelPath(Path):
    support: Support
    gammas: tuple[float, ...]  # per setting
    coef: np.ndarray  # (setting, labelling, output, point)
    intercept: np.ndarray  # (labelling, setting, output)

    def scores(self, test: Rows) -> np.ndarray:
        return self._sums(test).mT + self.intercept[:, :, None]

    def predict(self, test: Rows) -> np.ndarray:
        return best_classes(self._sums(test), np.ones_like(self.intercept), self.intercept, running=False)

    def _sums(self, test: Rows) -> np.ndarray:
        """(labelling, setting, class, row)."""
        return piecewise(lambda rows: self._piece(rows).T, test, len(self.support.points)).T

    def _piece(self, test: Rows) -> np.ndarray:
        kernels = {gamma: self.support.kernel(test, gamma).T for gamma in set(self.gammas)}
        sums = [
            (coef.reshape(-1, coef.shape[-1]) @ kernels[gamma]).reshape(*coef.shape[:2], -1)
            for coef, gamma in zip(self.coef, self.gammas, strict=True)
        ]
        return np.stack(sums, axis=1)


@dataclass(frozen=True, eq=False)
class _System:
    """One kernel's label-free part: (gram + alpha metric) coef = the classes' sums of `sides`."""

    gram: np.ndarray  # (point, point)
    metric: np.ndarray  # (point, point)
    sides: np.ndarray | None  # (cell, point); None where each row is a point, and has its own target
    sums: np.ndarray  # (cell, point): weighted sums of the rows' kernel values
    energy: float  # the weighted sum of squares about the mean, in the kernel's space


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
        members = train.membership(labellings)
        sizes = members @ train.cell_weights
        priors = class_priors(sizes, self.priors)
        # As in `core.linear.discriminant.ridge`, the priors take the place of the class shares.
        shares = members * (priors / np.where(sizes > 0, sizes, 1))[..., None]
        centre = shares.sum(axis=1)
        targets = (shares - priors[..., None] * centre[:, None]) * train.weights.sum()
        return _kernel_path(self, train, targets, centre, np.where(sizes > 0, priors, ABSENT), settings)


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
        means, centred = train.centred(labellings)
        return _kernel_path(
            self, train, centred, np.full((1, len(train.cells)), 1 / train.weights.sum()), means, settings
        )


def _kernel_path(
    model: Any, train: FoldData, targets: np.ndarray, centre: np.ndarray, base: np.ndarray, settings: Sequence[Setting]
) -> KernelPath:
    """Fits centred (labelling, output, cell) targets. At the mean of the rows by weights `centre`, it gives `base`."""
    settings, most = completed(model, settings, ("penalty", "gamma")), whole(vars(model), "max_points")
    points, rows = model._points(train, model.scale, most)
    gammas = tuple(positive(setting, "gamma") for setting in settings)
    coef, intercepts = np.empty((len(settings), *base.shape, len(points.points))), []
    for number, (setting, gamma) in enumerate(zip(settings, gammas, strict=True)):
        system = train.once((points, gamma), partial(_system, train, points, rows, gamma))
        alpha = positive(setting, "penalty") * system.energy / train.weights.sum()
        coef[number] = _solve(system, alpha, targets.reshape(base.size, -1), train.cell).reshape(coef.shape[1:])
        intercepts.append(base - (coef[number] @ (centre @ system.sums)[..., None])[..., 0])
    return KernelPath(points, gammas, coef, np.stack(intercepts, axis=1))


def _sampled_rows(train: FoldData, scale: bool, most: int) -> Points:
    rows, _ = sampled(train.weights, most)
    every = support(train, scale)
    return (every if len(rows) == len(train) else every.only(rows)), rows


def _system(train: FoldData, points: Support, rows: np.ndarray | None, gamma: float) -> _System:
    kernel, weights = points.kernel(train, gamma), train.weights
    sums = train.cell_sums(kernel)
    mean = sums.sum(axis=0) / weights.sum()
    overall = np.average(mean, weights=None if rows is None else weights[rows])
    energy = weights.sum() * max(1 - overall, 1e-6)
    if rows is not None and len(rows) == len(train):
        kernel -= mean
        kernel -= (mean - overall)[:, None]
        return _System(kernel, np.diag(1 / weights), None, sums, energy)
    metric = (_among(points, gamma) if rows is None else kernel[rows]) + 1e-8 * np.eye(len(mean))
    kernel -= mean
    kernel *= np.sqrt(weights)[:, None]
    gram = kernel.T @ kernel
    gram[np.diag_indices(len(mean))] += 1e-13 * gram.trace()
    return _System(gram, metric, sums, sums, energy)


def _among(points: Support, gamma: float) -> np.ndarray:
    unscaled = Support(np.zeros_like(points.mean), np.ones_like(points.mean), points.points)
    return unscaled.kernel(Rows(FeatureMatrix(points.points)), gamma)


def _solve(system: _System, alpha: float, targets: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """(target, point) coefficients, for (target, cell) values whose weighted sums are 0."""
    matrix = alpha * system.metric
    matrix += system.gram
    factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    by_cell = len(targets) > targets.shape[1]
    wanted = np.eye(targets.shape[1]) if by_cell else targets
    solved = cho_solve(
        factor, (wanted[:, cell] if system.sides is None else wanted @ system.sides).T, check_finite=False
    )
    return targets @ solved.T if by_cell else solved.T


def kernel_ridge_search(shape: Shape) -> Search:
    # Each fold holds (row, point) matrices.
    kind = KernelRidgeRegressor if shape.of_number else KernelRidge
    model = kind(max_points=int(np.clip(1e7 / shape.n_rows, 100, 600)))
    return Search(model, SETTINGS)
