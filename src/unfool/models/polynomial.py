"""Constant, linear, quadratic and cubic class boundaries, and three ways to choose among them."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import comb

import numpy as np
from scipy.special import log_softmax

from unfool.core.learners.minimise import logistic
from unfool.core.linear.moments import with_ones
from unfool.features.pipeline import FeatureMatrix
from unfool.fitting.estimator import Search, Setting, Shape
from unfool.fitting.fold_data import FoldData, Rows
from unfool.fitting.looped import among_all, prior_weights, weighted_targets
from unfool.fitting.parameters import one_of, positive, share, whole
from unfool.fitting.path import Path
from unfool.fitting.pieces import piecewise
from unfool.fitting.reduction import Reduction, reduced
from unfool.fitting.validation import SelfValidating, part_of, subject_folds
from unfool.stored import stored


@stored("polynomial")
@dataclass(frozen=True, eq=False)
class PolynomialRule(Path):
    reduction: Reduction
    factors: np.ndarray  # (term, degree): what each term multiplies; 0 stands for the number 1, and k for axis k
    present: np.ndarray  # (class,); `coef` holds only these classes
    coef: np.ndarray  # (class, term)

    def scores(self, test: Rows) -> np.ndarray:
        def sums(rows: Rows) -> np.ndarray:
            return (self.coef @ _terms(self.reduction(rows.X), self.factors)).T

        return among_all(piecewise(sums, test, self.factors.size), self.present)


class Polynomial(SelfValidating):
    """Logistic regression on all products of the features up to a degree.

    Parameters
    ----------
    degree : int or {"validation", "charge", "mdl"}
        A number, or how to choose one: by the best score on held-out subjects; by the best on the training rows, less
        `charge` for each degree; or by the shortest two-part description, -log likelihood + coefficients log(rows) / 2.
        The last two take rows to be independent. The lowest degree wins a tie.
    max_degree : int
        The highest that may be chosen.
    charge : float
        What a degree costs, in units of the score.
    penalty : float
        The precision of a prior on the standardised terms.
    scale : bool
        Whether to autoscale the features. They are centred either way.
    max_terms : int
        Features are reduced so that there are at most this many terms.
    max_rows : int
        More rows than this are sampled.
    priors : {"uniform", "proportional"}
        Whether classes count equally, or by their size.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    degree_ : int
        The degree that was fitted.
    """

    def __init__(
        self,
        degree: int | str = "validation",
        max_degree: int = 3,
        charge: float = 0.01,
        penalty: float = 0.1,
        scale: bool = True,
        max_terms: int = 300,
        max_rows: int = 20_000,
        priors: str = "uniform",
    ) -> None:
        self.degree = degree
        self.max_degree = max_degree
        self.charge = charge
        self.penalty = penalty
        self.scale = scale
        self.max_terms = max_terms
        self.max_rows = max_rows
        self.priors = priors

    @property
    def degree_(self) -> int:
        """The degree that was fitted."""
        return self.rule_.factors.shape[1]  # type: ignore[attr-defined]

    def fit_rule(self, train: FoldData, labelling: np.ndarray, setting: Setting) -> PolynomialRule:
        if not isinstance(setting["degree"], str):
            return _fitted(train, labelling, whole(setting, "degree", 0), setting)
        method = one_of(setting, "degree", "validation", "charge", "mdl")
        degrees = np.arange(whole(setting, "max_degree", 0) + 1)
        labels, weights = train.labels(labelling), prior_weights(train, labelling, setting["priors"])
        if method == "validation" and (fold := subject_folds(train, labelling)).any():
            merits = (_held_out(train, labelling, fold, degrees, setting) == labels) @ weights / weights.sum()
            return _fitted(train, labelling, int(merits.round(10).argmax()), setting)
        rules = [_fitted(train, labelling, degree, setting) for degree in degrees.tolist()]
        scores = np.array([rule.scores(train)[0, 0] for rule in rules])
        if method == "charge":
            merits = (scores.argmax(axis=-1) == labels) @ weights / weights.sum() - share(setting, "charge") * degrees
        else:  # also where a single subject leaves nobody to validate on
            n_free = np.array([rule.coef[1:].size for rule in rules])
            likelihoods = log_softmax(scores, axis=-1)[:, np.arange(len(labels)), labels] @ weights
            merits = likelihoods - n_free * np.log(max(weights.sum(), 2)) / 2
        return rules[merits.round(10).argmax()]


def _held_out(
    train: FoldData, labelling: np.ndarray, fold: np.ndarray, degrees: np.ndarray, setting: Setting
) -> np.ndarray:
    """Predictions: (degree, row)."""
    predicted = np.empty((len(degrees), len(train)), dtype=int)
    for k in range(fold.max() + 1):
        part, test = part_of(train, np.flatnonzero(fold != k)), Rows(FeatureMatrix(train.X[fold == k]))
        for degree in degrees.tolist():
            predicted[degree, fold == k] = _fitted(part, labelling[part.cells], degree, setting).predict(test)[0, 0]
    return predicted


def _fitted(train: FoldData, labelling: np.ndarray, degree: int, setting: Setting) -> PolynomialRule:
    n_axes, most_terms = 1, whole(setting, "max_terms")
    while degree and comb(n_axes + 1 + degree, degree) <= most_terms:
        n_axes += 1
    reduction, X = reduced(train, labelling, setting["scale"], n_axes)
    rows, present, targets = weighted_targets(train, labelling, setting["priors"], whole(setting, "max_rows"))
    factors = np.array(list(combinations_with_replacement(range(X.shape[1] + 1), degree)), dtype=int)
    coef = logistic(_terms(X[rows], factors), targets, positive(setting, "penalty"))
    return PolynomialRule(reduction, factors, present, coef)


def _terms(X: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """(term, row)."""
    return with_ones(X)[factors].prod(axis=1)


def polynomial_search(shape: Shape) -> Search:
    settings = [{"degree": degree, "penalty": penalty} for degree in (1, 2, 3) for penalty in (10.0, 0.1)]
    return Search(Polynomial(max_rows=3000), [{"degree": 0}, *settings])
