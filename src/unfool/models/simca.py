"""SIMCA: one PCA model per class, so that a row may belong to none, one or several."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from unfool.core.linear.discriminant import ABSENT
from unfool.core.simca.calibration import Calibrated, ClassModel, Recipe, calibrate
from unfool.core.simca.limits import LIMITS
from unfool.core.simca.outliers import calibrate_screened
from unfool.core.simca.subspace import Scaling
from unfool.errors import InputError, count, listing
from unfool.fitting.estimator import PathClassifier, Search, Setting, Shape
from unfool.fitting.fold_data import FoldData, Rows
from unfool.fitting.path import Path
from unfool.stored import stored

FEWEST_ROWS = 3
CATEGORIES = np.array(["regular", "extreme", "outlier"])


@stored("simca")
@dataclass(frozen=True, eq=False)
class ClassModels(Path):
    """A model per class, or None for a class without rows. All arrays are (row, class)."""

    models: tuple[ClassModel | None, ...]
    alpha: float

    def judge(self, X: np.ndarray) -> np.ndarray:
        """Three arrays: reduced distances, p-values, and closeness."""
        found = np.empty((3, len(X), len(self.models)))
        found[0], found[1], found[2] = np.inf, 0, ABSENT
        for k, model in enumerate(self.models):
            if model:
                h, q = model.distances(X)
                reduced = model.limit.reduced_distance(h, q, self.alpha)
                found[..., k] = reduced, model.limit.p_values(h, q), model.closeness(h, q)
        return found

    def reduced_distance(self, X: np.ndarray) -> np.ndarray:
        return self.judge(X)[0]

    def scores(self, test: Rows) -> np.ndarray:
        reduced, _, closeness = self.judge(test.X)
        return forced_scores(closeness, reduced <= 1)[None, None]


@dataclass(frozen=True, eq=False)
class SIMCAPath(Path):
    fits: list[list[ClassModels]]  # (labelling, setting)

    def scores(self, test: Rows) -> np.ndarray:
        return np.array([[fit.scores(test)[0, 0] for fit in fits] for fits in self.fits])

    def rule(self) -> ClassModels:
        return self.fits[0][0]


class SIMCA(PathClassifier):
    """Soft independent modelling of class analogy (Wold 1976). It works from one class alone.

    `accepts` gives membership. `predict` forces one class: the closest that accepts the row, or else the closest.
    `predict_proba` ranks classes but is not calibrated.

    Parameters
    ----------
    n_components : int, list or dict, optional
        One number, or one per class (a list is in the order of `classes_`). By default validation chooses each.
    scale : bool
        Whether to autoscale within each class.
    limits : {"held-out", "ddmoments", "ddrobust", "jm", "chisq", "wold"}
        The first finds the limit from members that the model had not seen. The others use training residuals, which
        rejects more members than `alpha` when rows are few.
    alpha : float
        The share of members that a class should reject.
    gamma : float
        The chance that a clean class has any outlier.
    exclude_outliers : bool, optional
        By default a robust screen finds outliers, also those that mask each other, and the held-out limits leave them
        out, but for one or two harmless ones; the classical limits keep them. True leaves out all, and then any that
        the refitted model finds. False keeps every row.
    n_folds : int
        The folds over which members are held out.
    wold_leverage : float, optional
        For Wold's test, a limit in multiples of the mean leverage.
    wold_dof : (float, float), optional
        For Wold's test, the degrees of freedom of F.

    Attributes
    ----------
    classes_, n_components_ : ndarray
        The labels, sorted, and each one's number of components.
    outliers_, excluded_ : ndarray
        The row numbers of all outliers, and of those among them that were left out.
    calibrated_ : list
        Each class's loadings, limit and distances.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(40, 5))
    >>> unfool.models.SIMCA(2).fit(X).accepts([[0, 0, 0, 0, 0], [9, 9, 9, 9, 9]]).tolist()
    [[True], [False]]
    """

    batched = False
    weighted = False
    rule_: ClassModels

    def __init__(
        self,
        n_components: Any = None,
        scale: bool = True,
        limits: str = "held-out",
        alpha: float = 0.05,
        gamma: float = 0.01,
        exclude_outliers: bool | None = None,
        n_folds: int = 10,
        wold_leverage: float | None = None,
        wold_dof: tuple[float, float] | None = None,
    ) -> None:
        self.n_components = n_components
        self.scale = scale
        self.limits = limits
        self.alpha = alpha
        self.gamma = gamma
        self.exclude_outliers = exclude_outliers
        self.n_folds = n_folds
        self.wold_leverage = wold_leverage
        self.wold_dof = wold_dof

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> SIMCAPath:
        if others := {name for setting in settings for name in setting} - {"n_components", "alpha"}:
            raise InputError(f"A search varies SIMCA's n_components or alpha, not {listing(others)}. Name two models.")
        counts, alphas = self.values("n_components", settings), self.values("alpha", settings)
        fits = []
        for labels in train.labels(labellings):
            found = self.calibrate(train.X, labels, train.subjects, train.classes, counts, name_outliers=False)
            fits.append([class_models(models, alpha) for *models, alpha in zip(*found, alphas, strict=True)])
        return SIMCAPath(fits)

    def fit(self, X: Any, y: Any = None, subjects: Any = None) -> Self:  # type: ignore[override]
        """Without `y`, all rows are of one class. Rows with the same `subjects` value are held out together."""
        train, _ = self._training(X, np.zeros(len(self._validated(X)), dtype=int) if y is None else y, None)
        subjects = train.subjects if subjects is None else np.asarray(subjects).astype(str)
        if subjects.shape != (len(train),):
            raise InputError(f"There are {len(train)} rows, but subjects has shape {subjects.shape}. Give one each.")
        require_rows(self.classes_, np.bincount(train.cell))
        found = [fits[0] for fits in self.calibrate(train.X, train.cell, subjects, self.classes_, [self.n_components])]
        self.calibrated_, self.rule_ = found, class_models(found, self.alpha)
        self.n_components_ = np.array([len(fit.model.subspace) for fit in found])
        members = [(np.flatnonzero(train.cell == k), fit) for k, fit in enumerate(found)]
        self.outliers_ = np.concatenate([rows[[*fit.excluded, *fit.outliers(self.gamma)]] for rows, fit in members])
        self.excluded_ = np.concatenate([rows[list(fit.excluded)] for rows, fit in members])
        for line in self.shortfalls(self.classes_, found):
            warnings.warn(line, stacklevel=2)
        return self

    def accepts(self, X: Any) -> np.ndarray:
        """Membership: Boolean (row, class), in the order of `classes_`."""
        return self.reach(X) <= 1

    def reach(self, X: Any) -> np.ndarray:
        """(row, class): the reduced distance, which is the distance as a multiple of the class's limit."""
        X = self._new(X)
        return self.rule_.reduced_distance(X)

    def p_values(self, X: Any) -> np.ndarray:
        """(row, class): the share of the class's members that lie farther out than the row."""
        X = self._new(X)
        return self.rule_.judge(X)[1]

    def distances(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """The score distance h (T2) and the orthogonal distance q (Q), each (row, class)."""
        X = self._new(X)
        h, q = np.transpose([fit.model.distances(X) for fit in self.calibrated_], (1, 2, 0))
        return h, q

    def categories(self, X: Any) -> np.ndarray:
        """(row, class): `"regular"`, `"extreme"` if rejected, or `"outlier"` if beyond the outlier limit too."""
        h, q = self.distances(X)
        far = [fit.outlier_distance(h[:, k], q[:, k], self.gamma) > 1 for k, fit in enumerate(self.calibrated_)]
        return CATEGORIES[~self.accepts(X) * (1 + np.transpose(far))]

    def calibrate(
        self,
        X: np.ndarray,
        labels: np.ndarray,
        subjects: np.ndarray,
        classes: np.ndarray,
        counts: Sequence[Any],
        name_outliers: bool = True,
    ) -> list[list[Any]]:
        """(class, count) `Calibrated` models, or None for a class without rows. `labels` are class codes.

        Without `name_outliers`, those that would be kept anyway are not looked for.
        """
        self._check()
        # A feature that is constant within a class is measured by its spread over all classes.
        overall = Scaling(True)(len(X), X.mean(axis=0), X.var(axis=0) * len(X))[1] if self.scale else 1.0
        recipe = Recipe(Scaling(self.scale, overall), self.limits, self.n_folds, self.wold_leverage, self.wold_dof)
        exclude = self.exclude_outliers
        if exclude is not None or self.limits != "held-out":
            exclude = bool(exclude)
        found: list[list[Any]] = []
        for k, own in enumerate(zip(*(_per_class(given, classes) for given in counts), strict=True)):
            if not (rows := labels == k).any():
                found.append([None] * len(own))
            elif exclude is False and not name_outliers:
                found.append(calibrate(X[rows], subjects[rows], own, recipe))
            else:
                found.append(calibrate_screened(X[rows], subjects[rows], own, recipe, self.gamma, exclude))
        return found

    def shortfalls(self, classes: np.ndarray, found: Sequence[Calibrated]) -> list[str]:
        """A sentence for each class that got fewer components than were asked for."""
        return [
            f"The data support only {len(fit.model.subspace)} of {wanted} components for class {str(name)!r}."
            for name, fit, wanted in zip(classes, found, _per_class(self.n_components, classes), strict=True)
            if wanted is not None and len(fit.model.subspace) < wanted
        ]

    def _new(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._validated(X, reset=False)

    def _check(self) -> None:
        if self.limits not in LIMITS:
            raise InputError(f"There are no limits called {self.limits!r}. Choose from {listing(LIMITS)}.")
        if self.limits != "wold" and (self.wold_leverage or self.wold_dof):
            raise InputError(f"The {self.limits} limits set their own leverage and degrees of freedom. Use wold.")
        for name in ("alpha", "gamma"):
            if not isinstance(level := getattr(self, name), Real) or not 0 < float(level) < 1:
                raise InputError(f"{name} must be a share between 0 and 1, such as 0.05, not {level!r}.")
        if not isinstance(self.n_folds, Integral) or self.n_folds < 2:
            raise InputError(f"n_folds must be a whole number, 2 or more, not {self.n_folds!r}.")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags


def class_models(found: Sequence[Calibrated | None], alpha: float) -> ClassModels:
    return ClassModels(tuple(fit.model if fit else None for fit in found), float(alpha))


def forced_scores(closeness: np.ndarray, accepted: np.ndarray) -> np.ndarray:
    """(row, class) closeness, but a class that accepts the row comes before every class that does not."""
    best = np.where(accepted, closeness, ABSENT).max(axis=1, keepdims=True)
    return np.where(accepted, closeness, np.minimum(closeness, np.where(best > ABSENT, best, np.inf)) - 1)


def require_rows(classes: np.ndarray, sizes: np.ndarray) -> None:
    if sizes.min() < FEWEST_ROWS:
        raise InputError(
            f"Class {str(classes[sizes.argmin()])!r} has {count(sizes.min(), 'sample')}, and a class model needs "
            f"{FEWEST_ROWS} or more. Add rows of that class, or leave it out."
        )


def simca_search(shape: Shape) -> Search:
    most = min(10, shape.n_features - 1, shape.n_rows // shape.n_classes - 2)
    # A classifier's report has no place to name rows that were left out.
    return Search(SIMCA(exclude_outliers=False), {"n_components": [None, *range(1, most + 1)]})


def _per_class(given: Any, classes: np.ndarray) -> list[int | None]:
    if isinstance(given, Mapping):
        named = {str(name): number for name, number in given.items()}
        if unknown := sorted(set(named) - set(map(str, classes))):
            raise InputError(f"Components are given for {listing(unknown)}, but the classes are {listing(classes)}.")
        given = [named.get(str(name)) for name in classes]
    counts = list(given) if np.ndim(given) else [given] * len(classes)
    if len(counts) != len(classes) or not all(n is None or (isinstance(n, Integral) and int(n) >= 0) for n in counts):
        raise InputError(
            f"The components must be a whole number, 0 or more, or one for each of {listing(classes)}, not {given!r}."
        )
    return counts
