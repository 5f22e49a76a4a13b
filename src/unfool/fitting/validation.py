"""For models that choose something within their own fit: folds of whole subjects."""

from typing import Any, Self

import numpy as np
import pandas as pd

from unfool.core.sampling import assign_folds
from unfool.errors import InputError
from unfool.features.pipeline import FeatureMatrix
from unfool.fitting.estimator import PathClassifier
from unfool.fitting.fold_data import FoldData, RowGroups
from unfool.fitting.looped import LoopedClassifier, merged

_FOLDS = 5


class SelfValidating(LoopedClassifier):
    def fit(self, X: Any, y: Any, sample_weight: Any = None, subjects: Any = None) -> Self:
        """`subjects` gives each row's, and keeps them whole in validation. Without it each row is its own."""
        train, _ = PathClassifier._training(self, X, y, sample_weight)
        if subjects is not None:
            if np.ndim(subjects) != 1 or len(subjects) != len(y) or pd.isna(subjects).any():
                raise InputError(f"subjects must name a subject for each of the {len(y):,} rows.")
            # A plain fit numbers the rows that it kept as its subjects.
            subjects = pd.factorize(np.asarray(subjects), sort=True)[0][train.subjects]
        train = merged(train, subjects)
        self.rule_ = self.fit_path(train, train.cells[None], [{}]).rule()
        return self


def subject_folds(train: FoldData, labelling: np.ndarray) -> np.ndarray:
    """Each row's fold, of up to five."""
    return assign_folds(train.subjects, _FOLDS, train.labels(labelling), np.random.default_rng(0))


def part_of(train: FoldData, rows: np.ndarray) -> FoldData:
    """Some of the rows. Its `cells` are positions in the whole's labellings."""
    return FoldData(FeatureMatrix(train.X), RowGroups(train.classes, train.weights, train.cell, train.subjects), rows)
