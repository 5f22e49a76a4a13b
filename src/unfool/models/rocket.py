"""Ridge regression on convolutions of series."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils.validation import check_consistent_length, validate_data

from unfool.errors import InputError, listing
from unfool.features.minirocket import FilterRecipe, validated_series
from unfool.models.base import PathClassifier, Search, Setting, Shape
from unfool.models.linear import Ridge
from unfool.models.rows import Training
from unfool.models.steps import Piped, PipedPath


class RocketClassifier(PathClassifier):
    """`unfool.features.MiniRocket`, then `Ridge`. The biases come from the training rows alone."""

    takes = "series"

    def __init__(
        self,
        penalty: float = 1.0,
        n_features: int = 10_000,
        max_dilations: int = 32,
        priors: str = "uniform",
        random_state: Any = None,
    ) -> None:
        self.penalty = penalty
        self.n_features = n_features
        self.max_dilations = max_dilations
        self.priors = priors
        self.random_state = random_state

    def fit_path(self, train: Training, labellings: np.ndarray, settings: Sequence[Setting]) -> PipedPath:
        if fixed := sorted({name for setting in settings for name in setting} - {"penalty"}):
            raise InputError(f"A search over RocketClassifier can vary only its penalty, not {listing(fixed)}.")
        recipe = FilterRecipe(self.n_features, self.max_dilations, self.random_state)
        return Piped(recipe, Ridge(self.penalty, priors=self.priors)).fit_path(train, labellings, settings)

    def _validated(self, X: Any, y: Any = "no_validation", reset: bool = True) -> Any:
        if isinstance(y, str):
            return validated_series(self, X, reset)
        y = validate_data(self, y=y)
        X = validated_series(self, X, reset)
        check_consistent_length(X, y)
        return X, y


def minirocket_search(shape: Shape) -> Search:
    return Search(RocketClassifier(), {"penalty": [1.0, 10.0, 0.1, 100.0, 1000.0]})
