"""Ridge regression on convolutions of series."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from unfool.core.linear.discriminant import best_classes
from unfool.errors import InputError
from unfool.features.convolutions import Hydra
from unfool.features.minirocket import FilterRecipe
from unfool.fitting.dual import System, Targets
from unfool.fitting.estimator import PathClassifier, PathModel, PathRegressor, Search, Setting, Shape
from unfool.fitting.fold_data import FoldData, Rows
from unfool.fitting.parameters import completed, positive, whole
from unfool.fitting.path import LinearRule, Path
from unfool.fitting.series import SeriesModel
from unfool.fitting.steps import PipedPath
from unfool.models.linear import Ridge
from unfool.models.regression import RidgeRegressor

_MOST_ROWS = 10_000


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
class RocketPath(Path):
    hydra: Hydra
    train: FoldData  # of convolutions
    coef: np.ndarray  # (labelling, setting, output, training row)
    intercept: np.ndarray  # (labelling, setting, output)

    def scores(self, test: Rows) -> np.ndarray:
        return self._sums(test).mT + self.intercept[:, :, None]

    def predict(self, test: Rows) -> np.ndarray:
        return best_classes(self._sums(test), np.ones_like(self.intercept), self.intercept, running=False)

    def rule(self) -> PipedPath:
        coef = self.coef[0, 0] @ self.train.X
        return PipedPath(self.hydra, LinearRule(np.zeros(coef.shape[1]), coef, self.intercept[0, 0]))

    def _sums(self, test: Rows) -> np.ndarray:
        products = test.mapped(self.hydra).pairwise(self.train, _products)
        return (self.coef.reshape(-1, len(self.train)) @ products.T).reshape(*self.intercept.shape, -1)


class RocketClassifier(SeriesModel, PathClassifier):
    """Ridge regression on `unfool.features.Convolutions(levels=True)`, through one matrix of products that folds share.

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
        return _dual(self, train, Targets.of_classes(train, labellings, self.priors), settings)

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
        return _dual(self, train, Targets.of_numbers(train, labellings), settings)


def _dual(model: Any, train: FoldData, targets: Targets, settings: Sequence[Setting]) -> RocketPath:
    penalties = [positive(setting, "penalty") for setting in completed(model, settings, ["penalty"])]
    span = _span(train.X) if model.span is None else whole(vars(model), "span")
    hydra = Hydra(span, whole(vars(model), "groups"), int(model.random_state or 0), levels=True)
    mapped = train.mapped(hydra)
    # Among identical series, centring leaves only rounding error.
    system = train.once(hydra, lambda: System.on_rows(mapped.pairwise(mapped, _products), train, 1e-6))
    coef, intercepts = zip(*(system.fit(targets, penalty, train.cell) for penalty in penalties), strict=True)
    return RocketPath(hydra, mapped, np.stack(coef, axis=1), np.stack(intercepts, axis=1))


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
    if shape.n_rows > _MOST_ROWS:
        raise InputError(
            f"The model 'rocket' compares every pair of rows, and {shape.n_rows:,} are more than the {_MOST_ROWS:,} "
            "that it can take. Use --features convolutions:groups=8 --models ridge, or a longer --window."
        )
    # The convolutions cost in step with the samples, and their products with the square of the rows.
    groups = int(np.clip(min(48 * 600 / shape.n_rows, 1e7 / (shape.n_rows * max(shape.length, 1))), 16, 48))
    if shape.of_number:
        return Search(RocketRegressor(groups=groups, random_state=None), {"penalty": [0.3, 0.01, 3.0, 30.0]})
    return Search(RocketClassifier(groups=groups, random_state=None), {"penalty": [0.1, 0.01, 0.5, 2.0]})
