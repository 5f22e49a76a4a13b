"""Frozen records of predictions. Scores, tables and plots all derive from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from unfool.data.dataset import Dataset
from unfool.evaluation.design import Design
from unfool.evaluation.outcomes import Outcome
from unfool.evaluation.questions import Question
from unfool.evaluation.selection import Selection
from unfool.features.catalogue import describe

if TYPE_CHECKING:
    from unfool.evaluation.candidates import Candidates


@dataclass(frozen=True, eq=False, repr=False)
class Scored:
    """Class probabilities for rows that the model had not seen."""

    data: Dataset
    outcome: Outcome
    probabilities: np.ndarray  # (row, class)

    def __repr__(self) -> str:
        low, high = self.interval
        return (
            f"{type(self).__name__}(score={self.score:.3f}, interval=({low:.3f}, {high:.3f}), chance={self.chance:.3f})"
        )

    @property
    def design(self) -> Design:
        return self.outcome.design

    @cached_property
    def predicted(self) -> np.ndarray:
        """Class codes: positions in `design.classes`."""
        return self.probabilities.argmax(axis=1)

    @cached_property
    def recalls(self) -> np.ndarray:
        """Per block."""
        return self.outcome.merits(self.predicted)

    @property
    def score(self) -> float:
        return self.outcome.score(self.recalls)

    @property
    def interval(self) -> tuple[float, float]:
        return self.outcome.interval(self.recalls)

    @property
    def chance(self) -> float:
        return self.outcome.chance

    @property
    def accuracy(self) -> float:
        """The plain share of rows that are right. Large classes and long recordings dominate it."""
        return float(np.mean(self.predicted == self.design.labels))

    @property
    def n_subjects(self) -> int:
        return len(self.design.subjects)

    @property
    def n_rows(self) -> int:
        return len(self.data)

    @property
    def predictions(self) -> pd.DataFrame:
        data = self.data
        table = pd.DataFrame({"subject": data.subjects, "recording": data.recordings, "label": data.labels})
        if "window_start_s" in data.meta:
            table.insert(2, "window_start_s", data.meta["window_start_s"])
        return pd.concat([table, prediction_table(self.design.classes, self.probabilities)], axis=1)

    @property
    def confusion(self) -> pd.DataFrame:
        """Rows counted by true label (index) and prediction (columns)."""
        n, classes = len(self.design.classes), self.design.classes
        counts = np.bincount(self.design.labels * n + self.predicted, minlength=n * n).reshape(n, n)
        return pd.DataFrame(counts, pd.Index(classes, name="label"), pd.Index(classes, name="prediction"))

    @property
    def by_subject(self) -> pd.DataFrame:
        """Each subject's rows, mean recall over its own classes, and plain accuracy."""
        design = self.design
        n_rows = np.bincount(design.subject)
        table = {
            "rows": n_rows,
            "score": np.bincount(design.block_subject, self.recalls) / np.bincount(design.block_subject),
            "accuracy": np.bincount(design.subject, self.predicted == design.labels) / n_rows,
        }
        return pd.DataFrame(table, pd.Index(design.subjects, name="subject"))


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Scored):
    """A nested cross-validation. No prediction had a say in the selection that made it."""

    question: Question
    candidates: "Candidates"
    fold: np.ndarray  # (row,)
    spec_predicted: np.ndarray  # (spec, row): each spec alone, with its setting chosen inside the folds
    selections: list[Selection]  # per fold, from its training subjects
    final: Selection  # from all folds: it gives the final model, and its scores are too hopeful to report
    train_scores: list[np.ndarray]  # per spec: (setting,), on the rows fitted, averaged over the folds
    seed: int

    @property
    def n_folds(self) -> int:
        return len(self.selections)

    @property
    def selected(self) -> dict[str, Any]:
        """The final model's leading candidate, and under `members` every one that it averages."""
        members = [
            {
                "model": (spec := self.candidates.specs[member.spec]).name,
                "features": describe(spec.features),
                "setting": dict(spec.settings[member.setting]),
                "weight": member.weight,
            }
            for member in self.final.members
        ]
        return {**members[0], "members": members}

    @property
    def predictions(self) -> pd.DataFrame:
        table = super().predictions
        table.insert(table.columns.get_loc("label"), "fold", self.fold)
        return table

    def spec_recalls(self, spec: int) -> np.ndarray:
        """Per block, for one spec alone with its setting chosen inside the folds."""
        return self.outcome.merits(self.spec_predicted[spec])

    @property
    def spec_weights(self) -> np.ndarray:
        """(fold, spec): each one's weight in that fold's selection."""
        weights = np.zeros((self.n_folds, len(self.candidates.specs)))
        for fold, selection in enumerate(self.selections):
            weights[fold, [member.spec for member in selection.members]] = [one.weight for one in selection.members]
        return weights

    @cached_property
    def by_model(self) -> pd.DataFrame:
        """Each model's own nested score and interval, and the share of the folds' choices it made up."""
        lines = []
        for number, spec in enumerate(self.candidates.specs):
            recalls = self.spec_recalls(number)
            figures = self.outcome.score(recalls), *self.outcome.interval(recalls)
            lines.append((spec.name, describe(spec.features), *figures))
        table = pd.DataFrame(lines, columns=["model", "features", "score", "low", "high"])
        return table.assign(chosen=self.spec_weights.mean(axis=0))


@dataclass(frozen=True, eq=False)
class PermutationTest:
    """The statistic is the best non-nested score among the `tested` specs."""

    ENOUGH: ClassVar[int] = 10  # permuted statistics that reach the observed one, after which more change nothing

    observed: float
    null: np.ndarray  # in the order drawn; shorter than asked for if the test stopped early
    floor: float  # the smallest p that these subjects can give
    tested: tuple[str, ...]

    @property
    def p_value(self) -> float:
        """Sequential, after Besag & Clifford 1991."""
        n_reached = int(np.sum(self.null >= self.observed - 1e-10))
        p = n_reached / len(self.null) if n_reached == self.ENOUGH else (n_reached + 1) / (len(self.null) + 1)
        return max(p, self.floor)


def prediction_table(classes: np.ndarray, probabilities: np.ndarray) -> pd.DataFrame:
    table = pd.DataFrame(probabilities, columns=[f"p_{name}" for name in classes])
    table.insert(0, "prediction", classes[probabilities.argmax(axis=1)])
    return table
