"""The region of score distance h and orthogonal distance q in which a class accepts a row.

Wold 1976, Pattern Recognit. 8:127; Pomerantsev & Rodionova 2014, J. Chemom. 28:429. A row's reduced distance
is its distance as a multiple of the limit, so it is accepted up to 1.
"""

from dataclasses import dataclass

import numpy as np

from unfool.core.simca.distributions import (
    ChiSquare,
    Cutoff,
    Distribution,
    Fisher,
    JacksonMudholkar,
    Observed,
    effective_dof,
    quartiles,
)
from unfool.core.simca.subspace import TINY
from unfool.stored import stored

LIMITS = ("held-out", "ddmoments", "ddrobust", "jm", "chisq", "wold")


@stored("triangle", distribution="law")
@dataclass(frozen=True, eq=False)
class Triangle:
    """One distribution for h / `h_unit` + q / `q_unit`."""

    h_unit: float
    q_unit: float
    distribution: Distribution

    def p_values(self, h: np.ndarray, q: np.ndarray) -> np.ndarray:
        return self.distribution.sf(h / self.h_unit + q / self.q_unit)

    def corners(self, level: float) -> tuple[float, float]:
        """The largest h and q that are accepted."""
        return self.h_unit * self.distribution.isf(level), self.q_unit * self.distribution.isf(level)

    def reduced_distance(self, h: np.ndarray, q: np.ndarray, level: float) -> np.ndarray:
        return (h / self.h_unit + q / self.q_unit) / self.distribution.isf(level)


@stored("rectangle", h_distribution="h_law", q_distribution="q_law")
@dataclass(frozen=True, eq=False)
class Rectangle:
    """A distribution for each distance. Each side rejects its own share, so together they reject up to twice that."""

    h_distribution: Distribution
    q_distribution: Distribution

    def p_values(self, h: np.ndarray, q: np.ndarray) -> np.ndarray:
        return np.minimum(self.h_distribution.sf(h), self.q_distribution.sf(q))

    def corners(self, level: float) -> tuple[float, float]:
        return self.h_distribution.isf(level), self.q_distribution.isf(level)

    def reduced_distance(self, h: np.ndarray, q: np.ndarray, level: float) -> np.ndarray:
        return np.maximum(h / self.h_distribution.isf(level), q / self.q_distribution.isf(level))


Limit = Triangle | Rectangle


def held_out_limits(h: np.ndarray, q: np.ndarray, subject: np.ndarray) -> tuple[Triangle, Triangle]:
    """From the distances of members to models that had not seen their subject: a limit, and one for outliers.

    The second ignores the members' ranks, by which not even the farthest could be an outlier.
    """
    h_unit, q_unit = _unit(h), _unit(q)
    distances = h / h_unit + q / q_unit
    fence = Observed.curve(distances, subject, len(h) // 4)
    n_blunders = int(np.sum(distances > fence.isf(0.01 / len(h))))
    distribution = Observed.of(distances, subject, max(len(h) // 20, n_blunders))
    return Triangle(h_unit, q_unit, distribution), Triangle(h_unit, q_unit, fence)


def data_driven_limit(h: np.ndarray, q: np.ndarray, robust: bool) -> Triangle:
    """DD-SIMCA, from the training distances."""
    of_h, of_q = map(ChiSquare.by_quartiles if robust else ChiSquare.by_moments, (h, q))
    return Triangle(of_h.unit, of_q.unit, ChiSquare(1.0, of_h.dof * h.any() + of_q.dof))


def jackson_mudholkar_limit(n: int, variances: np.ndarray, count: int) -> Rectangle:
    """`variances` are those of all components, of which the model keeps `count`."""
    return Rectangle(_hotelling(n, count), JacksonMudholkar.of(variances[count:]))


def chi_square_limit(q: np.ndarray, count: int) -> Rectangle:
    return Rectangle(_hotelling(len(q), count), ChiSquare.by_moments(q))


def wold_limit(q: np.ndarray, count: int, p: int, leverage: float | None, dof: tuple[float, float] | None) -> Rectangle:
    """The F-test on residual variance. With `leverage`, a row's may be at most so many times the training mean."""
    n, spare = len(q), max(len(q) - count - 1, 1)
    h_distribution = Cutoff() if leverage is None else Cutoff(max((leverage * (count + 1) - 1) * (n - 1) / n, TINY))
    return Rectangle(h_distribution, Fisher(q.sum() / spare, dof or (p - count, spare * (p - count))))


def outlier_level(gamma: float, n: int) -> float:
    """The level at which any of n members is an outlier with chance `gamma`."""
    return -np.expm1(np.log1p(-gamma) / n)


def _unit(distances: np.ndarray) -> float:
    """As in DD-SIMCA, so that the steadier distance counts for more; but one far row has little say."""
    low, _, high = quartiles(distances)
    tamed = np.minimum(distances, high + 4 * (high - low))
    return max(tamed.mean(), TINY) / max(effective_dof(tamed), 1)


def _hotelling(n: int, count: int) -> Distribution:
    return Fisher(count * (n - 1) / (n - count), (count, n - count)) if count else Cutoff()
