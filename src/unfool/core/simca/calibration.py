"""Calibrating the model of one class: its subspace, its number of components, its limit and its outliers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from unfool.core.sampling import assign_folds
from unfool.core.simca import limits
from unfool.core.simca.distributions import quartiles
from unfool.core.simca.limits import Limit
from unfool.core.simca.subspace import TINY, Folded, HeldOut, Scaling, Subspace, units
from unfool.stored import stored

MOST_COMPONENTS = 20


@stored("class-model")
@dataclass(frozen=True, eq=False)
class ClassModel:
    subspace: Subspace
    limit: Limit
    noise: float  # a typical member's q, per residual dimension

    def distances(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's h and q."""
        h, q = self.subspace.distances(X)
        return h[-1], q[-1]

    def closeness(self, h: np.ndarray, q: np.ndarray) -> np.ndarray:
        """Minus the log squared distance, in the class's shape scaled to unit volume. Classes compare by it."""
        subspace, p = self.subspace, len(self.subspace.mean)
        volume = np.log(subspace.variances / self.noise).sum() - 2 * np.log(subspace.inverse_scale).sum()
        return -volume / p - np.log(h * self.noise + q)


@dataclass(frozen=True, eq=False)
class Calibrated:
    """A class model, with the distances by which it judges its own rows: held-out ones, if its limit is."""

    model: ClassModel
    fence: Limit  # the limit for outliers
    rows: np.ndarray  # those of the class's rows that it was fitted to
    h: np.ndarray
    q: np.ndarray
    losses: np.ndarray | None  # (count,): the mean held-out loss, if that chose the number of components
    excluded: tuple[int, ...] = ()  # outliers that were left out, in the order in which they were found
    suspects: tuple[int, ...] = ()  # outliers that the robust screen found, but that were kept
    apart: np.ndarray = field(default_factory=lambda: np.arange(0))  # rows that the screen took for a second mode

    def outlier_distance(self, h: np.ndarray, q: np.ndarray, gamma: float) -> np.ndarray:
        """The distance as a multiple of the outlier limit."""
        return self.fence.reduced_distance(h, q, limits.outlier_level(gamma, len(self.rows)))

    def outliers(self, gamma: float) -> np.ndarray:
        """The outliers among `rows`: the suspects, then any others beyond the limit, the farthest first."""
        beyond = self.rows[farthest(self.outlier_distance(self.h, self.q, gamma))]
        return np.array(list(dict.fromkeys([*self.suspects, *beyond])), dtype=int)


@dataclass(frozen=True, eq=False)
class Recipe:
    """`limits` is one of `limits.LIMITS`. `leverage` and `dof` are options of Wold's."""

    scaling: Scaling
    limits: str = "held-out"
    n_folds: int = 10
    leverage: float | None = None
    dof: tuple[float, float] | None = None


class Calibrator:
    """The decompositions of one class's rows, which models of every size up to `most` share."""

    def __init__(self, X: np.ndarray, subject: np.ndarray, most: int, recipe: Recipe) -> None:
        self.X, self.recipe = X, recipe
        self.subject = units(subject)
        self.fold = assign_folds(self.subject, recipe.n_folds)
        wanted = min(X.shape) if recipe.limits == "jm" else most + 1
        self._folded = Folded(X, self.fold, recipe.scaling)
        self.leading, self.total_variance = self._folded.subspace(wanted)
        self.subspace = self.leading.first(min(most, max(len(self.leading) - 1, 0)))  # A residual must remain.
        self.h, self.q = self.subspace.distances(X)

    def calibrate(self, count: int | None) -> Calibrated:
        """With `count` components, or as many as the rows allow. None leaves the choice to validation."""
        losses = None if count is not None else self.held_out.loss.mean(axis=1)
        count = self._best_count() if count is None else min(count, len(self.subspace))
        recipe, (n, p) = self.recipe, self.X.shape
        h, q = self.h[count], self.q[count]
        limit: Limit
        fence = None
        if recipe.limits == "held-out":
            count = min(count, len(self.held_out.h) - 1)
            h, q = self.held_out.h[count], self.held_out.q[count] / self._pessimism
            limit, fence = limits.held_out_limits(h, q, self.subject)
        elif recipe.limits == "jm":
            limit = limits.jackson_mudholkar_limit(n, self.leading.variances, count)
        elif recipe.limits == "chisq":
            limit = limits.chi_square_limit(q, count)
        elif recipe.limits == "wold":
            limit = limits.wold_limit(q, count, p, recipe.leverage, recipe.dof)
            q = q * n / max(n - count - 1, 1)  # The model was fitted to these rows.
        else:
            limit = limits.data_driven_limit(h, q, robust=recipe.limits == "ddrobust")
        model = ClassModel(self.subspace.first(count), limit, quartiles(q)[1] / (p - count))
        return Calibrated(model, fence or limit, np.arange(n), h, q, losses)

    @cached_property
    def held_out(self) -> HeldOut:
        if len(self.X) < 2:
            return HeldOut(self.h, self.q, self.h)
        return self._folded.held_out(len(self.subspace))

    def _best_count(self) -> int:
        """The fewest components, but at least one, that leave little of the held-out loss to be gained.

        Little is a standard error, or a tenth of the whole gain: real spectra gain a trifle without end.
        """
        loss = self.held_out.loss
        if len(loss) < 3:
            return len(loss) - 1
        by_subject = np.array([np.bincount(self.subject, row) for row in loss]) / np.bincount(self.subject)
        excess = by_subject - by_subject[1 + by_subject[1:].mean(axis=1).argmin()]
        little = np.maximum(excess.std(axis=1, ddof=1) / np.sqrt(excess.shape[1]), excess[0].mean() / 10)
        best = 1 + int(np.argmax((excess.mean(axis=1) <= little + 1e-9)[1:]))
        if self.recipe.limits == "held-out":
            return best
        # Classical limits shrink with every component, so stop before they reject many more held-out members.
        h, q = self.held_out.h, self.held_out.q
        rejected = np.array(
            [np.mean(self.calibrate(a).model.limit.reduced_distance(h[a], q[a], 0.05) > 1) for a in range(1, best + 1)]
        )
        return 1 + int(np.flatnonzero(rejected <= rejected.min() + 0.05)[-1])

    @cached_property
    def _pessimism(self) -> float:
        """The factor by which q is larger because a fold's mean and scales rest on fewer rows.

        It is near 1, but with thousands of features q varies so little that one percent matters. The
        errors fall as 1 / rows, so the gaps between held-out and training rows give it (after Burman
        1989, Biometrika 76:503).
        """
        if len(self.X) < 2:
            return 1.0
        n_folds = self.fold.max() + 1
        standard = (self.X - self.subspace.mean) * self.subspace.inverse_scale
        others = np.arange(n_folds)[:, None] != self.fold
        standard -= (others / others.sum(axis=1, keepdims=True) @ standard)[self.fold]
        mean_held_out = np.einsum("ij,ij->i", standard, standard) + TINY
        for_mean, for_scales = np.log(mean_held_out / self.q[0]), np.log(self.held_out.q[0] / mean_held_out)
        return np.exp(np.median(for_mean) / (2 * n_folds - 1) + np.median(for_scales) / n_folds)


def calibrate(X: np.ndarray, subject: np.ndarray, counts: Sequence[int | None], recipe: Recipe) -> list[Calibrated]:
    """A model of all the rows for each count."""
    most = max(MOST_COMPONENTS if count is None else count for count in counts)
    calibrator = Calibrator(X, subject, most, recipe)
    return [calibrator.calibrate(count) for count in counts]


def farthest(reduced_distance: np.ndarray) -> np.ndarray:
    """The rows beyond their limit, the farthest first."""
    return np.argsort(-reduced_distance, kind="stable")[: np.sum(reduced_distance > 1)]
