"""Regularised quadratic discriminant analysis."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from unfool.core.linear.gaussians import class_moments, mahalanobis, regularised, whitening
from unfool.fitting.estimator import Search, Setting, Shape
from unfool.fitting.fold_data import FoldData, Rows
from unfool.fitting.looped import LoopedClassifier, among_all, priors_of
from unfool.fitting.parameters import share, whole
from unfool.fitting.path import Path
from unfool.fitting.pieces import piecewise
from unfool.fitting.reduction import reduced
from unfool.fitting.steps import PipedPath
from unfool.stored import stored


@stored("quadratic")
@dataclass(frozen=True, eq=False)
class QuadraticRule(Path):
    present: np.ndarray  # (class,); the other arrays hold only these classes
    means: np.ndarray  # (class, axis)
    whiten: np.ndarray  # (class, axis, axis)
    offset: np.ndarray  # (class,)

    def scores(self, test: Rows) -> np.ndarray:
        distances = piecewise(lambda rows: mahalanobis(rows.X, self.means, self.whiten), test, self.means.size)
        return among_all(self.offset - distances / 2, self.present)


class QDA(LoopedClassifier):
    """One Gaussian per class, regularised after Friedman 1989.

    Parameters
    ----------
    pooling : float
        From 0 to 1: how far a class's covariance moves towards the pooled one W, so that 1 gives LDA.
    shrinkage : float
        From 0 to 1: how far it then moves towards mean(diag W) I.
    scale : bool
        Whether to autoscale the features. They are centred either way.
    max_axes : int
        More features than this are reduced to so many axes.
    priors : {"uniform", "proportional"}
        Whether classes count equally, or by their size.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    """

    def __init__(
        self,
        pooling: float = 0.2,
        shrinkage: float = 0.05,
        scale: bool = True,
        max_axes: int = 100,
        priors: str = "uniform",
    ) -> None:
        self.pooling = pooling
        self.shrinkage = shrinkage
        self.scale = scale
        self.max_axes = max_axes
        self.priors = priors

    def fit_rule(self, train: FoldData, labelling: np.ndarray, setting: Setting) -> PipedPath:
        reduction, X = reduced(train, labelling, setting["scale"], whole(setting, "max_axes"))
        compute = partial(class_moments, X, train.labels(labelling), train.weights)
        sizes, means, covariances = train.once((reduction, "class moments"), compute)
        covariances = regularised(sizes, covariances, share(setting, "pooling"), share(setting, "shrinkage"))
        whiten, log_det = whitening(covariances)
        priors = priors_of(train, labelling, setting["priors"])
        return PipedPath(reduction, QuadraticRule(priors > 0, means, whiten, log_det + np.log(priors[priors > 0])))


def qda_search(shape: Shape) -> Search:
    return Search(QDA(max_axes=60), {"pooling": [0.5, 0.9, 0.1], "shrinkage": [0.2, 0.6, 0.02, 1e-4]})
