"""A method that cannot work, and how tuning on the test score makes it win all the same.

It weights the Euclidean distance with a stretch of an arbitrary sequence, and tunes where the stretch starts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from unfool.core.linear.discriminant import ABSENT
from unfool.data.dataset import Dataset
from unfool.evaluation.design import Design
from unfool.evaluation.model import score_once
from unfool.evaluation.nested import Plan, final_model, nested
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.questions import Question
from unfool.fitting.estimator import PathClassifier, Search, Setting
from unfool.fitting.fold_data import FoldData, Rows
from unfool.fitting.path import Path

N_STUDIES, N_SERIES, N_FRESH, LENGTH, N_STARTS = 40, 40, 1000, 32, 200
LETTERS = "ACGT"  # they weigh 0, 1, 2 and 3
SEQUENCE = "".join(np.random.default_rng(0).choice(list(LETTERS), N_STARTS + LENGTH - 1))
_WEIGHTS = np.array([LETTERS.index(letter) for letter in SEQUENCE], dtype=float)


@dataclass(frozen=True, eq=False)
class _NearestPath(Path):
    X: np.ndarray
    is_class: np.ndarray  # (labelling, class, training row)
    weights: np.ndarray  # (setting, sample)

    def scores(self, test: Rows) -> np.ndarray:
        distances = (self.X[:, None] - test.X) ** 2 @ self.weights.T
        nearest = [[distances[rows].min(axis=0, initial=-ABSENT) for rows in one] for one in self.is_class]
        return -np.transpose(nearest, (0, 3, 2, 1))


class SequenceNeighbour(PathClassifier):
    """The nearest neighbour, with weights read from `SEQUENCE` at `start`; equal weights if that is None."""

    weighted = False

    def __init__(self, start: int | None = None) -> None:
        self.start = start

    def fit_path(self, train: FoldData, labellings: np.ndarray, settings: Sequence[Setting]) -> Path:
        starts = self.values("start", settings)
        weights = [np.ones(LENGTH) if start is None else _WEIGHTS[start : start + LENGTH] for start in starts]
        return _NearestPath(train.X, train.labels(train.membership(labellings)) > 0, np.array(weights))


def tuning_experiment(seed: int = 0) -> pd.DataFrame:
    """Per simulated study, cross-validated scores three ways, and the truth for both methods on fresh series."""
    rng, lines = np.random.default_rng(seed), []
    for contrast in np.linspace(0.15, 0.35, N_STUDIES):
        study, fresh = _noisy_waves(N_SERIES, contrast, rng), _noisy_waves(N_FRESH, contrast, rng)
        question = Question.of(study, Design.of(study.labels, study.subjects))
        plain, weighted = runs = [
            nested(study, question, Plan({"1-NN": model}, "raw", repeats=1), Workers())
            for model in (SequenceNeighbour(), Search(SequenceNeighbour(), {"start": range(N_STARTS)}))
        ]
        truths = (score_once(final_model(run), fresh).score for run in runs)
        lines.append((plain.result.score, weighted.result.final.scores[0].max(), weighted.result.score, *truths))
    return pd.DataFrame(lines, columns=["euclidean", "tuned_on_test", "nested", "euclidean_fresh", "weighted_fresh"])


def _noisy_waves(n: int, contrast: float, rng: np.random.Generator) -> Dataset:
    """A square wave or its negative, in noise. Every sample tells as much as any other."""
    labels, wave = np.arange(n) % 2, np.where(np.arange(LENGTH) % 16 < 8, contrast, -contrast)
    return Dataset(np.outer(2 * labels - 1, wave) + rng.standard_normal((n, LENGTH)), labels, subjects=None)
