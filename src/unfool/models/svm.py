"""Support vector machines: LIBSVM through scikit-learn, on kernels that the settings share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from unfool.core.linear.discriminant import ABSENT
from unfool.core.sampling import sampled
from unfool.features.pipeline import FeatureMatrix
from unfool.fitting.estimator import Search, Setting, Shape
from unfool.fitting.fold_data import FoldData, Rows
from unfool.fitting.kernels import Support, support
from unfool.fitting.looped import LoopedClassifier, prior_weights
from unfool.fitting.parameters import positive, whole
from unfool.fitting.path import Path
from unfool.fitting.pieces import piecewise
from unfool.stored import stored


@stored("svm")
@dataclass(frozen=True, eq=False)
class SVMRule(Path):
    """One-versus-one machines. A class scores half its margin against its strongest rival."""

    support: Support
    gamma: float
    owner: np.ndarray  # (point,) classes
    coef: np.ndarray  # (point, class): a point's weight for its own class against each other one
    intercept: np.ndarray  # (class, rival)

    def scores(self, test: Rows) -> np.ndarray:
        return piecewise(self._scores, test, len(self.owner) + self.intercept.size)[None, None]

    def _scores(self, test: Rows) -> np.ndarray:
        kernel = test.once((self.support, self.gamma), lambda: self.support.kernel(test, self.gamma))
        present, used = np.unique(self.owner), self.coef.any(axis=1)
        groups = [np.flatnonzero(used & (self.owner == c)) for c in present]
        pull = np.array([(kernel[:, points] @ self.coef[points][:, present]).T for points in groups])
        margins = pull - pull.swapaxes(0, 1) + self.intercept[np.ix_(present, present)][..., None]
        margins[np.diag_indices(len(present))] = np.inf if len(present) > 1 else 0
        scores = np.full((len(test), len(self.intercept)), ABSENT)
        scores[:, present] = margins.min(axis=1).T / 2
        return scores

    def rule(self) -> "SVMRule":
        used = np.count_nonzero(self.coef, axis=1) > 0
        used[0] |= not used.any()
        return replace(self, support=self.support.only(used), owner=self.owner[used], coef=self.coef[used])


class SVM(LoopedClassifier):
    """A support vector machine with the kernel exp(-gamma distance² / total variance).

    `predict_proba` ranks classes but is not calibrated.

    Parameters
    ----------
    C : float
        The cost of a row inside the margin.
    gamma : float
        It has no unit, and 1 is scikit-learn's "scale" on standardised features.
    scale : bool
        Whether to autoscale the features. They are centred either way.
    max_rows : int
        More rows than this are sampled.
    priors : {"uniform", "proportional"}
        Whether classes count equally, or by their size.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    """

    keeps_rows = True

    def __init__(
        self, C: float = 1.0, gamma: float = 1.0, scale: bool = True, max_rows: int = 10_000, priors: str = "uniform"
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.scale = scale
        self.max_rows = max_rows
        self.priors = priors

    def fit_rules(self, train: FoldData, labelling: np.ndarray, settings: Sequence[Setting]) -> list[SVMRule]:
        @lru_cache(1)
        def sample(scale: bool, max_rows: int, priors: str) -> tuple[Support, Rows, np.ndarray, np.ndarray]:
            chosen, weights = sampled(prior_weights(train, labelling, priors), max_rows)
            points, labels = support(train, scale), train.labels(labelling)[chosen]
            if len(chosen) == len(train):
                return points, train, labels, weights
            return points.only(chosen), Rows(FeatureMatrix(train.X[chosen])), labels, weights

        problems: dict[tuple[tuple[bool, int, str], float], list[int]] = {}
        for number, setting in enumerate(settings):
            rows = (setting["scale"], whole(setting, "max_rows", 2), setting["priors"])
            problems.setdefault((rows, positive(setting, "gamma")), []).append(number)
        rules = {}
        for (rows, gamma), numbers in problems.items():
            costs = [positive(settings[number], "C") for number in numbers]
            by_cost = _machines(*sample(*rows), len(train.classes), gamma, costs)
            rules.update({number: by_cost[cost] for number, cost in zip(numbers, costs, strict=True)})
        return [rules[number] for number in range(len(settings))]


def _machines(
    points: Support,
    rows: Rows,
    labels: np.ndarray,
    weights: np.ndarray,
    n_classes: int,
    gamma: float,
    costs: list[float],
) -> dict[float, SVMRule]:
    kernel, rules, bounded = points.kernel(rows, gamma), {}, True
    for cost in sorted(costs):
        # Once no weight reaches its bound, a higher cost changes nothing.
        if bounded:
            coef, intercept = _solve(kernel, labels, weights, n_classes, cost)
            bounded = bool(np.any(coef.max(axis=1) >= cost * weights * (1 - 1e-9)))
        rules[cost] = SVMRule(points, gamma, labels, coef, intercept)
    return rules


def _solve(
    kernel: np.ndarray, labels: np.ndarray, weights: np.ndarray, n_classes: int, cost: float
) -> tuple[np.ndarray, np.ndarray]:
    coef, intercept = np.zeros((len(labels), n_classes)), np.zeros((n_classes, n_classes))
    if np.all(labels == labels[0]):
        return coef, intercept
    with config_context(assume_finite=True, skip_parameter_validation=True):
        machine = SVC(C=cost, kernel="precomputed", random_state=0).fit(kernel, labels, sample_weight=weights)
    present, others = machine.classes_, np.arange(len(machine.classes_) - 1)
    rivals = present[others + (others >= np.searchsorted(present, labels[machine.support_])[:, None])]
    coef[machine.support_[:, None], rivals] = np.abs(machine.dual_coef_.T)
    first, second = np.triu_indices(len(present), 1)
    # With two classes, scikit-learn turns the sign round.
    intercept[present[first], present[second]] = machine.intercept_ * (-1 if len(present) == 2 else 1)
    return coef, intercept - intercept.T


def svm_search(shape: Shape) -> Search:
    pairs = [(1.0, 1.0), (1.0, 0.2), (10.0, 0.2), (10.0, 1.0), (100.0, 0.2), (100.0, 0.02), (10.0, 4.0)]
    return Search(SVM(max_rows=2000), [{"C": cost, "gamma": gamma} for cost, gamma in pairs])
