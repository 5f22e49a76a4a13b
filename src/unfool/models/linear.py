"""Shrinkage LDA, ridge, and the constant classifier that any model should beat."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from unfool.core.linear.discriminant import log_priors, ridge, shrinkage_lda
from unfool.errors import InputError
from unfool.fitting.basis import principal_basis
from unfool.fitting.estimator import PathClassifier, PathModel, Search, Setting, Shape, class_priors
from unfool.fitting.fold_data import FoldData, Rows
from unfool.fitting.parameters import completed
from unfool.fitting.path import LinearPath, Path
from unfool.stored import stored


class LDA(PathClassifier):
    """Linear discriminant analysis with shrinkage.

    Parameters
    ----------
    shrinkage : float
        From 0 to 1. The covariance is (1 - shrinkage) W + shrinkage mean(diag W) I, where W is that within classes.
    scale : bool
        Whether to autoscale the features. They are centred either way.
    priors : {"uniform", "proportional"}
        Whether classes count equally, or by their size.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.

    Examples
    --------
    >>> unfool.models.LDA().fit([[0], [1], [4], [5]], [0, 0, 1, 1]).predict([[2], [3]])
    array([0, 1])
    """

    def __init__(self, shrinkage: float = 0.1, scale: bool = True, priors: str = "uniform") -> None:
        self.shrinkage = shrinkage
        self.scale = scale
        self.priors = priors

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> LinearPath:
        shrinkages = np.array(self.values("shrinkage", completed(self, settings, ["shrinkage"])), dtype=float)
        if not np.all((shrinkages >= 0) & (shrinkages <= 1)):
            raise InputError(f"shrinkage must lie between 0 and 1, not {shrinkages.tolist()}.")
        basis, members = principal_basis(train, self.scale), train.membership(labellings)
        sums, sizes = basis.covariances(train, members), members @ train.cell_weights
        priors = class_priors(sizes, self.priors)
        return LinearPath(basis.frame, *shrinkage_lda(basis.energy, sums, sizes, priors, shrinkages, train.n_features))


class Ridge(PathClassifier):
    """Ridge regression on class indicators.

    `predict_proba` ranks classes but is not calibrated; the model that `evaluate` hands over is.

    Parameters
    ----------
    penalty : float
        It has no unit: it is a multiple of a feature's mean sum of squares.
    scale : bool
        Whether to autoscale the features. They are centred either way.
    priors : {"uniform", "proportional"}
        Whether classes count equally, or by their size.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    """

    def __init__(self, penalty: float = 0.1, scale: bool = True, priors: str = "uniform") -> None:
        self.penalty = penalty
        self.scale = scale
        self.priors = priors

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> LinearPath:
        basis = principal_basis(train, self.scale)
        alphas = ridge_penalties(self, settings) * basis.energy.sum() / train.n_features
        members = train.membership(labellings)
        sums, sizes = basis.covariances(train, members), members @ train.cell_weights
        return LinearPath(basis.frame, *ridge(basis.energy, sums, sizes, class_priors(sizes, self.priors), alphas))


def ridge_penalties(model: PathModel, settings: Sequence[Setting]) -> np.ndarray:
    penalties = np.array(model.values("penalty", completed(model, settings, ["penalty"])), dtype=float)
    if not np.all(penalties >= 0):
        raise InputError(f"penalty must not be negative, but is {penalties.tolist()}.")
    return penalties


@stored("constant", fixed="log_priors")
@dataclass(frozen=True, eq=False)
class ConstantPath(Path):
    fixed: np.ndarray  # (labelling, setting, output)

    def scores(self, test: Rows) -> np.ndarray:
        return np.repeat(self.fixed[:, :, None], len(test), axis=2)


class Constant(PathClassifier):
    """Ignores the features, and always gives the same class.

    Parameters
    ----------
    priors : {"uniform", "proportional"}
        Whether it gives the first class, or the largest.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    """

    def __init__(self, priors: str = "uniform") -> None:
        self.priors = priors

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> ConstantPath:
        sizes = train.membership(labellings) @ train.cell_weights
        priors = [class_priors(sizes, setting["priors"]) for setting in completed(self, settings)]
        return ConstantPath(log_priors(np.stack(priors, axis=1)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags


def constant_search(shape: Shape) -> Search:
    return Search(Constant())


def lda_search(shape: Shape) -> Search:
    return Search(LDA(), {"shrinkage": [0.5, 0.9, 0.2, 0.05, 0.01, 1e-3, 1e-4, 1e-6]})


def ridge_search(shape: Shape) -> Search:
    # With more features than rows, each principal axis holds that many features' worth of variance.
    wide = max(0, round(np.log10(shape.n_features / shape.n_rows)))
    return Search(Ridge(), {"penalty": [10.0 ** (wide + power) for power in (0, 1, -1, -2, -3, -4, -5)]})
