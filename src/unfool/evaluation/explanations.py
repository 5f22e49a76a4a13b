"""Records of what explains a result. They hold numbers only, so plots can draw them without fitting."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from unfool.features.base import FeatureSet


@dataclass(frozen=True, eq=False)
class ErrorCurve:
    """The share of rows misclassified, pooled over the folds, at each number of components.

    The lowest test error was picked with the test rows, so it is too hopeful to report as a result.
    """

    n_components: np.ndarray
    train_error: np.ndarray
    test_error: np.ndarray


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """Scores on the evaluation's own held-out folds, when fewer subjects are trained on."""

    subjects: np.ndarray  # (size,) trained on, averaged over the folds
    score: np.ndarray
    low: np.ndarray
    high: np.ndarray
    chance: float
    unit: str  # what stands for a subject
    subsampled: bool  # whether only a sample of each subject's rows was used

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame({name: getattr(self, name) for name in ("subjects", "score", "low", "high")})


@dataclass(frozen=True, eq=False)
class Importance:
    """`views` maps "features", "channels" and the like to tables of `importance` and its `error`, largest first.

    The error is the standard error between the held-out subjects, and NaN if there was only one.
    """

    views: dict[str, pd.DataFrame]
    features: FeatureSet  # only the chosen models that use these were examined
    share: float  # their weight in the folds' choices
    n_subjects: int
    of_number: bool = False  # whether it is R² that is lost, and not the true class's probability

    def in_shares(self, view: str) -> bool:
        """Whether the losses are too large to be read as R².

        A model that is right loses at most 2 when it is given another real row. More comes from rows unlike any real
        one, as when a spectrum's ranges, whose large effects cancel, are taken from different samples.
        """
        return self.of_number and bool(self.views[view]["importance"].max() > 2)

    def readable(self, view: str) -> pd.DataFrame:
        """A view's table; if `in_shares`, as shares of all its losses together."""
        table = self.views[view]
        return table / table["importance"].clip(lower=0).sum() if self.in_shares(view) else table


@dataclass(frozen=True, eq=False)
class LatentWeights:
    """Which variables a latent model leans on."""

    title: str
    columns: Sequence[str]
    classes: np.ndarray
    vip: np.ndarray  # (variable,)
    coefficients: np.ndarray  # (class, variable): on the variables as the model scales them, adding up to 0

    @classmethod
    def of(cls, model: Any, title: str = "", columns: Sequence[str] = ()) -> "LatentWeights":
        """Of a fitted `PLSDA`, `PLSLDA`, `PCRLDA` or `CPPLSLDA`, or of such a regressor."""
        numbered = [str(j + 1) for j in range(len(model.mean_))]
        coef = model.rule_.coef / np.where(model.inverse_scale_ > 0, model.inverse_scale_, 1)
        names = list(columns) or list(getattr(model, "feature_names_in_", numbered))
        coef = coef - coef.mean(axis=0) * (len(coef) > 1)
        return cls(title or type(model).__name__, names, getattr(model, "classes_", np.empty(0)), model.vip_, coef)


@dataclass(frozen=True, eq=False)
class LatentView:
    """A latent model on its best features. The scores are of a sample of rows, from the fit without the first fold."""

    spec: int
    curve: ErrorCurve  # of 1 - score, or for a number of the RMSE
    weights: LatentWeights  # fitted to all subjects, with the best number of components
    scores: np.ndarray  # (row, component)
    explained: np.ndarray  # (component,): the share of the training rows' variance
    labels: np.ndarray
    held_out: np.ndarray


@dataclass(frozen=True, eq=False)
class Boundary:
    """The final model's probabilities over a grid of its two features, and a sample of the rows."""

    columns: Sequence[str]
    x: np.ndarray
    y: np.ndarray
    probabilities: np.ndarray  # (y, x, class)
    rows: np.ndarray
    points: np.ndarray  # (row, 2)
