"""Spectral corrections one after another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unfool.data.dataset import Measurements
from unfool.data.kinds import VECTOR_KINDS
from unfool.errors import InputError
from unfool.features.pipeline import Step, Transform
from unfool.features.preprocessing import Preprocessing
from unfool.stored import stored


@stored("chain")
@dataclass
class Chain(Preprocessing):
    """Corrections in turn, as `"despike/asls/norm"` names them. Each knows the axis that the last has left.

    Those ahead of the first fitted one (MSC or EMSC) are computed once, and the rest inside each fold.

    Parameters
    ----------
    corrections : sequence of Preprocessing
        In order.
    scale : {0, 1}
        Whether models autoscale the result as well as centre it, as they also do if any of the corrections asks.

    Examples
    --------
    >>> from unfool.features import Chain, Despike, Normalise
    >>> Chain([Despike(), Normalise("max")]).fit_transform([[1, 2, 3, 90, 5, 6, 7, 8, 10]])
    array([[0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1. ]])
    """

    name = "chain"
    kinds = VECTOR_KINDS

    corrections: Sequence[Preprocessing] = ()

    def __hash__(self) -> int:
        return hash(self.links)

    @property
    def links(self) -> tuple[Preprocessing, ...]:
        if not self.corrections or not all(isinstance(one, Preprocessing) for one in self.corrections):
            raise InputError("A Chain takes a list of corrections, as in Chain([Despike(), AsLS(), SNV()]).")
        return tuple(link for one in self.corrections for link in one.links)

    @property
    def autoscale(self) -> bool:
        return bool(self.scale) or any(one.autoscale for one in self.corrections)

    @property
    def step(self) -> Step | None:
        shared, rest = self._halves()
        return shared[-1].step and _Rest(shared[-1].step, rest)

    def correct(self, X: np.ndarray, axis: np.ndarray) -> np.ndarray:
        for link in self._halves()[0]:
            X, axis = link.correct(X, axis), axis[link.kept(axis)]
        return X

    def kept(self, axis: np.ndarray) -> np.ndarray:
        return _kept(self.links, axis)

    def measured_names(self, data: Measurements) -> list[str]:
        return [data.columns[j] for j in _kept(self._halves()[0], self.given_axis(data))]

    def measured_axis(self, data: Measurements) -> np.ndarray:
        axis = self.given_axis(data)
        return axis[_kept(self._halves()[0], axis)]

    def _halves(self) -> tuple[tuple[Preprocessing, ...], tuple[Preprocessing, ...]]:
        """Up to and with the first that is fitted, and those after it."""
        links = self.links
        cut = next((i + 1 for i, link in enumerate(links) if link.step), len(links))
        return links[:cut], links[cut:]


def _kept(links: Sequence[Preprocessing], axis: np.ndarray) -> np.ndarray:
    kept = np.arange(len(axis))
    for link in links:
        kept = kept[link.kept(axis[kept])]
    return kept


@stored("chain-link")
@dataclass(frozen=True, eq=False)
class AlongAxis:
    correction: Preprocessing
    axis: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return self.correction.correct(X, self.axis)


@stored("chain-fitted")
@dataclass(frozen=True, eq=False)
class InTurn:
    transforms: tuple[Transform, ...]

    def __call__(self, X: np.ndarray) -> np.ndarray:
        for transform in self.transforms:
            X = transform(X)
        return X


@dataclass(frozen=True)
class _Rest:
    first: Step
    links: tuple[Preprocessing, ...]

    def fit(self, X: np.ndarray, axis: np.ndarray | None) -> InTurn:
        axis = np.arange(float(X.shape[1])) if axis is None else axis
        transforms, n_applied = [self.first.fit(X, axis)], 0
        for link in self.links:
            transforms.append(AlongAxis(link, axis))
            axis = axis[link.kept(axis)]
            if link.step:
                X, n_applied = InTurn(tuple(transforms[n_applied:]))(X), len(transforms)
                transforms.append(link.step.fit(X, axis))
        return InTurn(tuple(transforms))
