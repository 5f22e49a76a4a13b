"""LDA on the first 1..A scores of a projection, all from one fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from unfool.core.linear.discriminant import best_classes, nested_lda
from unfool.core.linear.latent import Components
from unfool.fitting.basis import Frame
from unfool.fitting.estimator import PathClassifier, Search, Setting, Shape, class_priors
from unfool.fitting.fold_data import FoldData, Rows
from unfool.fitting.parameters import completed
from unfool.fitting.path import LinearPath, LinearRule, Path
from unfool.models.projections import CPPLS, PCR, PLS, Projection

_MOST_COMPONENTS = 30


@dataclass(frozen=True, eq=False)
class LatentPath(Path):
    frame: Frame
    directions: np.ndarray  # (labelling, component, axis), white within classes
    centres: np.ndarray  # (labelling, component, class)
    offsets: np.ndarray  # (labelling, component, class)
    last: np.ndarray  # (setting,): the last component that each uses
    components: Components

    def scores(self, test: Rows) -> np.ndarray:
        steps = self.frame.along(self.directions, test)[:, :, None] * self.centres[..., None]
        for k in range(1, steps.shape[1]):
            steps[:, k] += steps[:, k - 1]
        steps += self.offsets[..., None]
        return steps[:, self.last].mT

    def predict(self, test: Rows) -> np.ndarray:
        z = self.frame.along(self.directions, test)[:, :, None]
        return best_classes(z, self.centres, self.offsets, running=True)[:, self.last]

    def rule(self) -> LinearRule:
        coef = self.centres.mT @ self.directions
        return LinearPath(self.frame, coef[:, None], self.offsets[:, -1:]).rule()


class LatentLDA(PathClassifier, Projection):
    """A projection followed by LDA. It predicts classes, and `transform` gives the scores."""

    def __init__(self, n_components: int = 2, scale: bool = True, priors: str = "uniform") -> None:
        self.n_components = n_components
        self.scale = scale
        self.priors = priors

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> LatentPath:
        counts = self.values("n_components", completed(self, settings, ["n_components"]))
        members = train.membership(labellings)
        return self._discriminate(train, members, counts, *self.extract(train, members, self._most(train, counts)))

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        return self._fit_classes(X, y, sample_weight)

    def _fit_classes(self, X: Any, y: Any, sample_weight: Any, **extras: Any) -> Self:
        train, labellings = self._training(X, y, sample_weight)
        members = train.membership(labellings)
        found = self.extract(train, members, self._most(train), **extras)
        return self.adopt(train, labellings, self._discriminate(train, members, [self.n_components], *found))._warned()

    def adopt(self, train: FoldData, labellings: np.ndarray, path: LatentPath) -> Self:
        """Become the fitted estimator that a path of one labelling and one setting stands for."""
        self._describe(train, train.membership(labellings)[0], path.frame, path.components)
        self.classes_, self.rule_ = train.classes, path.rule()
        return self

    def _discriminate(
        self, train: FoldData, members: np.ndarray, counts: list[int], frame: Frame, found: Components
    ) -> LatentPath:
        sizes = members @ train.cell_weights
        sums = self._covariances(train, members, frame) @ found.directions.mT
        whiten, centres, offsets = nested_lda(sums, sizes, class_priors(sizes, self.priors))
        last = np.minimum(counts, centres.shape[1]) - 1
        return LatentPath(frame, whiten @ found.directions, centres, offsets, last, found)


class PCRLDA(LatentLDA, PCR):
    """LDA on the first principal components. `transform` gives the scores.

    Parameters
    ----------
    n_components : int
        The number of scores.
    scale : bool
        Whether to autoscale the features. They are centred either way.
    priors : {"uniform", "proportional"}
        Whether classes count equally, or by their size.

    Attributes
    ----------
    classes_, vip_ : ndarray
        The labels, sorted; and each variable's importance in the projection.
    components_, weights_, x_loadings_, y_loadings_, explained_variance_ratio_, n_components_
        As for `PLS`.
    """


class PLSLDA(LatentLDA, PLS):
    """LDA on the first PLS scores. `transform` gives the scores.

    Parameters
    ----------
    n_components : int
        The number of scores.
    scale : bool
        Whether to autoscale the features. They are centred either way.
    priors : {"uniform", "proportional"}
        Whether classes count equally, or by their size.

    Attributes
    ----------
    classes_, vip_ : ndarray
        The labels, sorted; and each variable's importance in the projection.
    components_, weights_, x_loadings_, y_loadings_, explained_variance_ratio_, n_components_
        As for `PLS`.

    Examples
    --------
    >>> model = unfool.models.PLSLDA(1).fit([[0, 1], [1, 1], [4, 5], [5, 3]], [0, 0, 1, 1])
    >>> model.predict([[1, 0], [4, 4]])
    array([0, 1])
    """


class CPPLSLDA(LatentLDA, CPPLS):
    """LDA on the first CPPLS scores. `transform` gives the scores, and `fit` takes `extra` as `CPPLS.fit` does.

    Parameters
    ----------
    n_components : int
        The number of scores.
    scale : bool
        Whether to autoscale the features. They are centred either way.
    priors : {"uniform", "proportional"}
        Whether classes count equally, or by their size.
    power, truncate
        As for `CPPLS`.

    Attributes
    ----------
    classes_, vip_ : ndarray
        The labels, sorted; and each variable's importance in the projection.
    components_, weights_, x_loadings_, y_loadings_, explained_variance_ratio_, n_components_, powers_
        As for `CPPLS`.
    """

    def __init__(
        self,
        n_components: int = 2,
        scale: bool = True,
        priors: str = "uniform",
        power: Any = 0.5,
        truncate: bool = False,
    ) -> None:
        super().__init__(n_components, scale, priors)
        self.power = power
        self.truncate = truncate

    def fit(self, X: Any, y: Any, sample_weight: Any = None, extra: Any = None) -> Self:  # type: ignore[override]
        return self._fit_classes(X, y, sample_weight, extra=extra)


def component_grid(shape: Shape) -> dict[str, range]:
    return {"n_components": range(1, min(_MOST_COMPONENTS, shape.n_features, shape.n_rows - 1) + 1)}


def pcr_search(shape: Shape) -> Search:
    return Search(PCRLDA(), component_grid(shape))


def pls_search(shape: Shape) -> Search:
    return Search(PLSLDA(), component_grid(shape))


def cppls_search(shape: Shape) -> Search:
    return Search(CPPLSLDA(), component_grid(shape))
