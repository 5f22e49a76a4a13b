"""Ridge regression on convolutions of series."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from unfool.features.convolutions import Hydra
from unfool.features.minirocket import FilterRecipe
from unfool.fitting.estimator import PathClassifier, PathModel, PathRegressor, Search, Setting, Shape
from unfool.fitting.fold_data import FoldData, Rows
from unfool.fitting.parameters import completed, positive, whole
from unfool.fitting.path import AffinePath, LinearRule
from unfool.fitting.ridge_system import System, Targets
from unfool.fitting.series import SeriesModel
from unfool.fitting.steps import PipedPath
from unfool.models.linear import Ridge
from unfool.models.regression import RidgeRegressor

_MOST_PAIRED = 3_000  # rows, all of whose products the folds may share


class MiniRocketClassifier(SeriesModel, PathClassifier):
    """`unfool.features.MiniRocket`, then `Ridge`. The biases come from the training rows alone.

    Parameters
    ----------
    penalty : float
        As for `Ridge`.
    n_features, max_dilations, random_state
        As for `unfool.features.MiniRocket`.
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
        n_features: int = 10_000,
        max_dilations: int = 32,
        priors: str = "uniform",
        random_state: Any = None,
    ) -> None:
        self.penalty = penalty
        self.n_features = n_features
        self.max_dilations = max_dilations
        self.priors = priors
        self.random_state = random_state

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> PipedPath:
        return _filtered(self, Ridge(priors=self.priors), train, labellings, settings)


class MiniRocketRegressor(SeriesModel, PathRegressor):
    """`unfool.features.MiniRocket`, then `RidgeRegressor`.

    Parameters
    ----------
    penalty, n_features, max_dilations, random_state
        As for `MiniRocketClassifier`.
    """

    def __init__(
        self, penalty: float = 1.0, n_features: int = 10_000, max_dilations: int = 32, random_state: Any = None
    ) -> None:
        self.penalty = penalty
        self.n_features = n_features
        self.max_dilations = max_dilations
        self.random_state = random_state

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> PipedPath:
        return _filtered(self, RidgeRegressor(), train, labellings, settings)


def _filtered(
    model: Any, ridge: PathModel, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]
) -> PipedPath:
    recipe = FilterRecipe(model.n_features, model.max_dilations, model.random_state)
    penalties = [{"penalty": setting["penalty"]} for setting in completed(model, settings, ["penalty"])]
    filters = train.once(recipe, lambda: recipe.fit(train.X))
    transformed = train.once(filters, lambda: train.with_values(filters(train.X)))
    return PipedPath(filters, ridge.fit_path(transformed, labellings, penalties))


def _products(A: np.ndarray, B: np.ndarray | None = None) -> np.ndarray:
    """They depend on each pair of series alone, so all folds share them."""
    return A @ (A if B is None else B).T


@dataclass(frozen=True, eq=False)
class RocketPath(AffinePath):
    hydra: Hydra
    support: FoldData | None  # the training rows' convolutions, if the weights are on the products with those
    coef: np.ndarray  # (labelling, setting, output, training row or convolution)
    intercept: np.ndarray  # (labelling, setting, output)

    def rule(self) -> PipedPath:
        coef = self.coef[0, 0] if self.support is None else self.coef[0, 0] @ self.support.X
        return PipedPath(self.hydra, LinearRule(np.zeros(coef.shape[1]), coef, self.intercept[0, 0]))

    def sums(self, test: Rows) -> np.ndarray:
        mapped = test.mapped(self.hydra)
        X = mapped.X if self.support is None else mapped.pairwise(self.support, _products)
        return (self.coef.reshape(-1, X.shape[1]) @ X.T).reshape(*self.intercept.shape, -1)


class RocketClassifier(SeriesModel, PathClassifier):
    """Ridge regression on `unfool.features.Convolutions(levels=True)`, through products that folds share.

    Parameters
    ----------
    penalty : float
        It has no unit: it is a multiple of a row's mean square.
    span : int, optional
        The samples that the widest kernels cover; by default about those of the longest training series.
    groups : int
        Groups of kernels for each dilation and view.
    priors : {"uniform", "proportional"}
        Whether classes count equally, or by their size.
    random_state : int or None
        The kernels' seed. None counts as 0.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    """

    def __init__(
        self,
        penalty: float = 0.01,
        span: int | None = None,
        groups: int = 48,
        priors: str = "uniform",
        random_state: int | None = 0,
    ) -> None:
        self.penalty = penalty
        self.span = span
        self.groups = groups
        self.priors = priors
        self.random_state = random_state

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> RocketPath:
        return _ridge(self, train, Targets.of_classes(train, labellings, self.priors), settings)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.poor_score = True  # on tables: it is blind to a row's level and size
        return tags


class RocketRegressor(SeriesModel, PathRegressor):
    """Ridge regression of a number on `unfool.features.Convolutions`. It is blind to a series' level and size.

    Parameters
    ----------
    penalty, span, groups, random_state
        As for `RocketClassifier`.
    """

    def __init__(
        self, penalty: float = 0.01, span: int | None = None, groups: int = 48, random_state: int | None = 0
    ) -> None:
        self.penalty = penalty
        self.span = span
        self.groups = groups
        self.random_state = random_state

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> RocketPath:
        return _ridge(self, train, Targets.of_numbers(train, labellings), settings)


def _ridge(model: Any, train: FoldData, targets: Targets, settings: Sequence[Setting]) -> RocketPath:
    penalties = [positive(setting, "penalty") for setting in completed(model, settings, ["penalty"])]
    span = _span(train.X) if model.span is None else whole(vars(model), "span")
    hydra = Hydra(span, whole(vars(model), "groups"), int(model.random_state or 0), levels=True)
    system, support = train.once(("system", hydra), lambda: _system(train.mapped(hydra)))
    coef, intercepts = zip(*(system.fit(targets, penalty, train.cell) for penalty in penalties), strict=True)
    return RocketPath(hydra, support, np.stack(coef, axis=1), np.stack(intercepts, axis=1))


def _system(train: FoldData) -> tuple[System, FoldData | None]:
    """The smaller of the two that give the same fit."""
    if len(train) > train.n_features:
        return System.on_features(train), None
    if train.n_all > _MOST_PAIRED:
        train = train.with_values(train.X)
    return System.on_rows(train.pairwise(train, _products), train), train


def _span(X: np.ndarray) -> int:
    """Unequal lengths are rounded, so that folds agree on the kernels and can share their products."""
    lengths = {series.shape[1] for series in X}
    return lengths.pop() if len(lengths) == 1 else 2 ** round(np.log2(max(lengths)))


def minirocket_search(shape: Shape) -> Search:
    return Search(
        MiniRocketClassifier() if not shape.of_number else MiniRocketRegressor(),
        {"penalty": [1.0, 10.0, 0.1, 100.0, 1000.0]},
    )


def rocket_search(shape: Shape) -> Search:
    # Convolutions cost in step with the samples, and a fit with the cube of the rows or the features, if fewer.
    n = shape.n_rows
    groups = int(np.clip(min(30_000 / n, 2e7 / (n * max(shape.length, 1))), 16, 48))
    groups = groups if n <= 2_000 else int(np.clip(25_000 / n, 2, 6))
    if shape.of_number:
        return Search(RocketRegressor(groups=groups, random_state=None), {"penalty": [0.3, 0.01, 3.0, 30.0]})
    return Search(RocketClassifier(groups=groups, random_state=None), {"penalty": [0.1, 0.01, 0.5, 2.0]})
