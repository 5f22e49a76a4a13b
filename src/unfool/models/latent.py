"""LDA on the first 1..A scores of a projection, all from one fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from unfool.core.linear.discriminant import best_classes, nested_lda
from unfool.core.linear.latent import Components
from unfool.fitting.basis import Frame, principal_basis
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
        self._describe(train, members[0], *found)
        self.rule_ = self._discriminate(train, members, [self.n_components], *found).rule()
        return self

    def _discriminate(
        self, train: FoldData, members: np.ndarray, counts: list[int], frame: Frame, found: Components
    ) -> LatentPath:
        if frame.rotation is None:
            cell_sums = train.cell_sums(frame.standardise(train.X))
        else:
            cell_sums = principal_basis(train, self.scale).cell_sums
        sizes = members @ train.cell_weights
        sums = members @ cell_sums @ found.directions.mT
        whiten, centres, offsets = nested_lda(sums, sizes, class_priors(sizes, self.priors))
        last = np.minimum(counts, centres.shape[1]) - 1
        return LatentPath(frame, whiten @ found.directions, centres, offsets, last)


class PCRLDA(LatentLDA, PCR):
    """LDA on the first `n_components` principal components."""


class PLSLDA(LatentLDA, PLS):
    """LDA on the first `n_components` PLS scores."""


class CPPLSLDA(LatentLDA, CPPLS):
    """LDA on the first `n_components` CPPLS scores. See `CPPLS` for `power`, `truncate` and `extra`."""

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
