"""Forests of extremely randomised trees, or of Breiman's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from unfool.core.learners import trees
from unfool.core.linear.discriminant import ABSENT
from unfool.fitting.estimator import PathRegressor, Search, Setting, Shape
from unfool.fitting.fold_data import FoldData, Rows
from unfool.fitting.looped import LoopedClassifier, Rules, merged, prior_weights
from unfool.fitting.parameters import completed, one_of, whole
from unfool.fitting.path import Path
from unfool.fitting.pieces import piecewise
from unfool.stored import stored


@stored("forest")
@dataclass(frozen=True, eq=False)
class ForestRule(Path):
    """Nodes as `core.learners.trees` lays them out."""

    n_trees: int
    feature: np.ndarray
    threshold: np.ndarray
    child: np.ndarray
    shares: np.ndarray
    present: np.ndarray  # (class,)

    def votes(self, X: np.ndarray, asked: np.ndarray) -> np.ndarray:
        """(row, class), from the trees that `asked`, (tree, row), marks."""
        # Trees differ minutely in their say, so that ties are not settled by the classes' names.
        say = asked * (1 + 1e-7 / np.sqrt(np.arange(self.n_trees) + 1))[:, None]
        return trees.votes(X, self.feature, self.threshold, self.child, self.shares, say)

    def all_votes(self, test: Rows) -> np.ndarray:
        return piecewise(lambda rows: self.votes(rows.X, np.ones((self.n_trees, len(rows)))), test, self.n_trees)

    def scores(self, test: Rows) -> np.ndarray:
        return np.where(self.present, np.log(self.all_votes(test) + 0.5), ABSENT)[None, None]


@stored("forest-means")
@dataclass(frozen=True, eq=False)
class ForestMeans(Path):
    forest: ForestRule
    ends: np.ndarray  # the two numbers that its classes stand for

    def scores(self, test: Rows) -> np.ndarray:
        votes = self.forest.all_votes(test)
        return (votes @ self.ends / votes.sum(axis=1))[None, None, :, None]


class Forest(LoopedClassifier):
    """Extremely randomised trees. `Forest(cuts="best", bootstrap=True)` is Breiman's random forest.

    Parameters
    ----------
    n_trees : int
        The size of the forest.
    cuts : {"random", "best"}
        Where a feature is cut.
    bootstrap : bool
        Whether each tree gets its own resample of the rows.
    n_tried : int, optional
        The features that each split tries; by default the root of their number.
    min_split : int
        A node with fewer rows is a leaf.
    max_rows : int, optional
        A tree sees at most about this many rows.
    priors : {"uniform", "proportional"}
        Whether classes count equally, or by their size.
    random_state : int or None
        The seed.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    oob_error_ : float
        With `bootstrap`, the share of rows that the trees grown without them get wrong. That takes rows to be
        independent, and is too low if several come from one subject.
    """

    def __init__(
        self,
        n_trees: int = 100,
        cuts: str = "random",
        bootstrap: bool = False,
        n_tried: int | None = None,
        min_split: int = 2,
        max_rows: int | None = None,
        priors: str = "uniform",
        random_state: int | None = 0,
    ) -> None:
        self.n_trees = n_trees
        self.cuts = cuts
        self.bootstrap = bootstrap
        self.n_tried = n_tried
        self.min_split = min_split
        self.max_rows = max_rows
        self.priors = priors
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        train, (labelling,) = self._training(X, y, sample_weight)
        self.rule_, weights = _grown(train, labelling, self.get_params())
        if self.bootstrap:
            votes = self.rule_.votes(train.X, weights == 0)
            judged = train.weights * votes.any(axis=1)
            wrong = votes.argmax(axis=1) != train.labels(labelling)
            self.oob_error_ = float(judged @ wrong / judged.sum()) if judged.any() else np.nan
        return self

    def fit_rule(self, train: FoldData, labelling: np.ndarray, setting: Setting) -> ForestRule:
        return _grown(train, labelling, setting)[0]


class ForestRegressor(PathRegressor):
    """Extremely randomised regression trees.

    Parameters
    ----------
    n_trees, min_split, max_rows, random_state
        As for `Forest`.
    n_tried : int, optional
        The features that each split tries; by default a third, and at most twice the root of their number.
    """

    batched = False

    def __init__(
        self,
        n_trees: int = 100,
        n_tried: int | None = None,
        min_split: int = 5,
        max_rows: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.n_trees = n_trees
        self.n_tried = n_tried
        self.min_split = min_split
        self.max_rows = max_rows
        self.random_state = random_state

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> Rules:
        settings = completed(self, settings)
        return Rules([[_grown_to_values(train, y, one) for one in settings] for y in train.labels(labellings)])

    def _training(self, X: Any, y: Any, sample_weight: Any) -> tuple[FoldData, np.ndarray]:
        train, labellings = super()._training(X, y, sample_weight)
        return merged(train), labellings


def _grown_to_values(train: FoldData, y: np.ndarray, setting: Setting) -> ForestMeans:
    """Each row enters twice, as a low and a high class, weighted by its value. Gini impurity is then the variance."""
    rng, reach = np.random.default_rng(setting["random_state"]), np.ptp(y) or 1.0
    high = (y - y.min() + reach) / (3 * reach)
    weights = _tree_weights(train.weights, {**setting, "bootstrap": False}, rng)
    usual = min(-(-train.n_features // 3), round(2 * train.n_features**0.5))
    nodes = trees.grow(
        _teams(train, setting),
        np.repeat([0, 1], len(y)),
        np.hstack([weights * (1 - high), weights * high]),
        2,
        usual if setting["n_tried"] is None else whole(setting, "n_tried"),
        2 * whole(setting, "min_split", 2),
        False,
        int(rng.integers(1 << 62)),
    )
    return ForestMeans(ForestRule(len(weights), *nodes, np.ones(2, dtype=bool)), y.min() + reach * np.array([-1, 2]))


def _grown(train: FoldData, labelling: np.ndarray, setting: Setting) -> tuple[Any, np.ndarray]:
    """The forest, and its (tree, row) weights."""
    rng, n_classes = np.random.default_rng(setting["random_state"]), len(train.classes)
    weights = _tree_weights(prior_weights(train, labelling, setting["priors"]), setting, rng)
    labels = train.labels(labelling)
    feature, threshold, child, shares = trees.grow(
        _teams(train, setting),
        labels,
        weights,
        n_classes,
        round(train.n_features**0.5) if setting["n_tried"] is None else whole(setting, "n_tried"),
        whole(setting, "min_split", 2),
        one_of(setting, "cuts", "random", "best") == "best",
        int(rng.integers(1 << 62)),
    )
    # Pure leaves of a class whose rows still weigh more get a larger say. The full ratio overshoots.
    mass, counts = (np.bincount(labels, values.sum(axis=0), n_classes) for values in (weights, weights > 0))
    shares[:n_classes] *= np.sqrt(mass / mass.sum() * counts.sum() / np.maximum(counts, 1))
    present = np.bincount(labelling, minlength=n_classes) > 0
    return ForestRule(len(weights), feature, threshold, child, shares, present), weights


def _teams(train: FoldData, setting: Setting) -> trees.Teams:
    seed = setting["random_state"]
    return train.once(("teams", seed), lambda: trees.Teams.of(train.X, np.random.default_rng(seed)))


def _tree_weights(weights: np.ndarray, setting: Setting, rng: np.random.Generator) -> np.ndarray:
    """A pure leaf votes alike whatever its weight, so light rows are left out of some trees instead."""
    shape = (whole(setting, "n_trees"), len(weights))
    chance = np.minimum(1, weights / np.average(weights, weights=weights))
    if setting["max_rows"] is not None:
        chance *= min(1, whole(setting, "max_rows") / chance.sum())
    counts = rng.poisson(chance, shape) if setting["bootstrap"] else rng.random(shape) < chance
    counts[~counts.any(axis=1)] = 1
    return counts * (weights / chance)


def forest_search(shape: Shape) -> Search:
    return Search(ForestRegressor(max_rows=1_500) if shape.of_number else Forest(max_rows=10_000))
