"""How far from its model a member of a class may lie: distributions of one distance.

Each gives `sf`, the share of members beyond a distance, and its inverse `isf`.
"""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy import special

from unfool.core.simca.subspace import TINY
from unfool.stored import stored

_HALF_TRUSTED = 20  # subjects, at which the ranks and the smooth curve have an equal say


class Distribution(Protocol):
    def sf(self, distance: np.ndarray) -> np.ndarray: ...

    def isf(self, share: float) -> float: ...


@stored("chi-square")
@dataclass(frozen=True)
class ChiSquare:
    """`unit` times a chi-square variable. Fits follow Pomerantsev 2008, J. Chemom. 22:601."""

    unit: float
    dof: float

    @classmethod
    def by_moments(cls, distances: np.ndarray) -> "ChiSquare":
        dof = float(np.clip(np.rint(effective_dof(distances)), 1, 250))
        return cls(max(distances.mean(), TINY) / dof, dof)

    @classmethod
    def by_quartiles(cls, distances: np.ndarray) -> "ChiSquare":
        low, median, high = quartiles(distances)
        ratio = (high - low) / max(median, TINY)
        if ratio > 2.685592117 or ratio < 0.194565995:
            dof = 1.0 if ratio > 1 else 100.0
        else:
            dof = float(np.rint(np.exp((1.380948 * np.log(2.68631 / ratio)) ** 1.185785)))
        upper, middle, lower = special.chdtri(dof, [0.25, 0.5, 0.75])
        return cls(max((median / middle + (high - low) / (upper - lower)) / 2, TINY), dof)

    def sf(self, distance: np.ndarray) -> np.ndarray:
        return special.chdtrc(self.dof, distance / self.unit)

    def isf(self, share: float) -> float:
        return self.unit * special.chdtri(self.dof, share)


@stored("fisher")
@dataclass(frozen=True)
class Fisher:
    """`unit` times an F variable."""

    unit: float
    dof: tuple[float, float]

    def sf(self, distance: np.ndarray) -> np.ndarray:
        return special.fdtrc(*self.dof, distance / self.unit)

    def isf(self, share: float) -> float:
        return self.unit * special.fdtri(*self.dof, 1 - share)


@stored("jackson-mudholkar")
@dataclass(frozen=True)
class JacksonMudholkar:
    """(q / `total`) ** `power` is normal (Technometrics 21:341). As in mdatools, the power is at least 0.001."""

    total: float
    variation: float  # theta2 / theta1^2
    power: float

    @classmethod
    def of(cls, variances: np.ndarray) -> "JacksonMudholkar":
        """From the variances of all the components that the model leaves out."""
        variances = variances if len(variances) else np.full(1, TINY)
        second, third = (np.sum((variances / variances.sum()) ** k) for k in (2, 3))
        return cls(variances.sum(), second, max(0.001, 1 - 2 * third / (3 * second**2)))

    def sf(self, distance: np.ndarray) -> np.ndarray:
        raised = np.expm1(self.power * np.log(distance / self.total)) / self.power
        return special.ndtr((self.variation * (self.power - 1) - raised) / np.sqrt(2 * self.variation))

    def isf(self, share: float) -> float:
        raised = self.variation * (self.power - 1) - special.ndtri(share) * np.sqrt(2 * self.variation)
        return self.total * np.exp(np.log1p(max(self.power * raised, 1e-15 - 1)) / self.power)


@stored("cutoff")
@dataclass(frozen=True)
class Cutoff:
    """One limit at every level."""

    limit: float = np.inf

    def sf(self, distance: np.ndarray) -> np.ndarray:
        return (distance <= self.limit).astype(float)

    def isf(self, share: float) -> float:
        return self.limit


@stored("observed")
@dataclass(frozen=True, eq=False)
class Observed:
    """The distances that held-out members had, with no assumption about their shape where they are many.

    A smooth curve, Student's prediction distribution for the log distance, gives a tail share. A broken line
    through (`smooth`, `actual`) then bends those shares towards the members' ranks. So the ranks
    correct for heavy tails, and the curve reaches levels beyond the farthest member.
    """

    centre: float
    spread: float
    dof: float
    smooth: np.ndarray
    actual: np.ndarray

    @classmethod
    def curve(cls, distances: np.ndarray, subject: np.ndarray, n_tamed: int) -> "Observed":
        """The smooth curve alone. Up to `n_tamed` far rows are pulled in, so that a blunder cannot widen it."""
        # A distance of nearly 0 has a wild logarithm, though it says nothing about the far tail.
        typical = quartiles(distances[distances > 1e-24 * distances.max()])[1]
        logs, ends = np.log(np.maximum(distances, typical / 50)), np.array([0.0, 1.0])
        low, median, high = quartiles(logs)
        tamed = np.minimum(logs, max(np.sort(logs)[-1 - n_tamed], median + 3 * (high - low) / 1.349))
        return cls(*_prediction(tamed, subject), ends, ends)

    @classmethod
    def of(cls, distances: np.ndarray, subject: np.ndarray, n_tamed: int) -> "Observed":
        """`subject` numbers the units that were held out, from 0. Each weighs the same."""
        n, sizes, order = len(distances), np.bincount(subject), np.argsort(-distances)
        curve = cls.curve(distances, subject, n_tamed)
        weights = n / len(sizes) / sizes[subject[order]]
        ranks = (weights.cumsum() + (1 - weights) / 2) / (n + 1)
        smooth, trust = curve.sf(distances[order]), len(sizes) / (len(sizes) + _HALF_TRUSTED)
        actual = trust * ranks + (1 - trust) * smooth
        return replace(curve, smooth=np.hstack([0, smooth, 1]), actual=np.hstack([0, actual, 1]))

    def sf(self, distance: np.ndarray) -> np.ndarray:
        share = special.stdtr(self.dof, (self.centre - np.log(distance)) / self.spread)
        return np.interp(np.maximum(share, TINY), self.smooth, self.actual)

    def isf(self, share: float) -> float:
        quantile = special.stdtrit(self.dof, max(np.interp(share, self.actual, self.smooth), TINY))
        return np.exp(np.clip(self.centre - self.spread * quantile, -200, 200))


def effective_dof(distances: np.ndarray) -> float:
    """Of the scaled chi-square distribution with the same mean and variance; 1 if nothing varies."""
    variance = np.var(distances / max(distances.mean(), TINY), ddof=1) if len(distances) > 1 else 0
    return 2 / variance if variance > 1e-20 else 1.0


def quartiles(values: np.ndarray) -> np.ndarray:
    """As `np.percentile`, at a tenth of its overhead."""
    return np.interp(np.array([0.25, 0.5, 0.75]) * (len(values) - 1), np.arange(len(values)), np.sort(values))


def _prediction(values: np.ndarray, subject: np.ndarray) -> tuple[float, float, float]:
    """Centre, spread and Satterthwaite's degrees of freedom, for one row of a new subject."""
    sizes = np.bincount(subject)
    n, groups = len(values), len(sizes)
    if groups < 2:
        return values.mean(), 1.0, 1.0
    means = np.bincount(subject, values) / sizes
    within = np.mean(np.bincount(subject, (values - means[subject]) ** 2) / sizes)
    # Held-out subjects are measured from each other, which correlates them by 1 / (groups - 1)^2.
    between = means.var(ddof=1) / (1 - max(groups - 1, 2) ** -2)
    between = max(between, within * groups / max(n - groups, 1), 1e-20)
    dof = (between + within) ** 2 / (between**2 / (groups - 1) + within**2 / max(n - groups, 1))
    return means.mean(), np.sqrt(within + between * groups / (groups - 1)), dof
