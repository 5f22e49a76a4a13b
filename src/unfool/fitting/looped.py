"""What the models share that are fitted one labelling at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from unfool.core.linear.discriminant import ABSENT
from unfool.core.sampling import sampled
from unfool.features.pipeline import FeatureMatrix
from unfool.fitting.estimator import PathClassifier, Setting, class_priors
from unfool.fitting.fold_data import FoldData, RowGroups, Rows
from unfool.fitting.parameters import completed
from unfool.fitting.path import Path


@dataclass(frozen=True, eq=False)
class Rules(Path):
    rules: Sequence[Sequence[Path]]  # [labelling][setting]

    def scores(self, test: Rows) -> np.ndarray:
        return np.array([[rule.scores(test)[0, 0] for rule in line] for line in self.rules])

    def rule(self) -> Path:
        return self.rules[0][0].rule()


class LoopedClassifier(PathClassifier):
    """Fits one rule per labelling and setting."""

    batched = False

    def fit_rule(self, train: FoldData, labelling: np.ndarray, setting: Setting) -> Path:
        """The setting names every parameter."""
        raise NotImplementedError

    def fit_rules(self, train: FoldData, labelling: np.ndarray, settings: Sequence[Setting]) -> Sequence[Path]:
        return [self.fit_rule(train, labelling, setting) for setting in settings]

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> Rules:
        settings = completed(self, settings)
        return Rules([self.fit_rules(train, labelling, settings) for labelling in labellings])

    def _training(self, X: Any, y: Any, sample_weight: Any) -> tuple[FoldData, np.ndarray]:
        train = merged(super()._training(X, y, sample_weight)[0])
        return train, train.cells[None]


def merged(train: FoldData, subjects: np.ndarray | None = None) -> FoldData:
    """A plain fit's rows, sorted and with copies merged, so that random draws take a weight of 2 as two copies."""
    keys = [train.X, train.cells[train.cell], *([] if subjects is None else [subjects])]
    _, first, position = np.unique(np.column_stack(keys), axis=0, return_index=True, return_inverse=True)
    weights = np.bincount(position.ravel(), train.weights)
    subjects = np.arange(len(first)) if subjects is None else subjects[first]
    return FoldData(FeatureMatrix(train.X[first]), RowGroups(train.classes, weights, keys[1][first], subjects))


def priors_of(train: FoldData, labelling: np.ndarray, priors: str) -> np.ndarray:
    """(class,), with 0 for those that have no rows here."""
    return class_priors(np.bincount(labelling, train.cell_weights, len(train.classes)), priors)


def prior_weights(train: FoldData, labelling: np.ndarray, priors: str) -> np.ndarray:
    """Row weights with the same total, under which each class weighs as its prior."""
    labels = train.labels(labelling)
    shares = np.bincount(labels, train.weights) / train.weights.sum()
    return train.weights * (priors_of(train, labelling, priors)[labels] / shares[labels])


def weighted_targets(
    train: FoldData, labelling: np.ndarray, priors: str, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Up to `most` rows, a mask of their classes, and (masked class, row) targets: each row's weight at its class."""
    rows, weights = sampled(prior_weights(train, labelling, priors), most)
    targets = (train.labels(labelling)[rows] == np.arange(len(train.classes))[:, None]) * weights
    present = np.count_nonzero(targets, axis=1) > 0
    return rows, present, targets[present]


def among_all(scores: np.ndarray, present: np.ndarray) -> np.ndarray:
    """(row, class) scores of the `present` classes, as those of a whole path."""
    every = np.full((1, 1, len(scores), len(present)), ABSENT)
    every[..., present] = np.maximum(scores, ABSENT / 10)
    return every
