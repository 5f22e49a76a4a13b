"""Frozen records of predictions. Scores, tables and plots all derive from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from unfool.data.dataset import Dataset
from unfool.evaluation import metrics
from unfool.evaluation.candidates import Candidates
from unfool.evaluation.cross_validate import FoldContext
from unfool.evaluation.design import Design
from unfool.evaluation.model import Model, fit_model, prediction_table
from unfool.evaluation.nested import Nested
from unfool.evaluation.permutation import PermutationTest
from unfool.features.catalogue import describe


@dataclass(frozen=True, eq=False, repr=False)
class Scored:
    """Class probabilities for rows that the model had not seen."""

    data: Dataset
    design: Design
    probabilities: np.ndarray  # (row, class)

    def __repr__(self) -> str:
        low, high = self.interval
        return (
            f"{type(self).__name__}(score={self.score:.3f}, interval=({low:.3f}, {high:.3f}), chance={self.chance:.3f})"
        )

    @cached_property
    def predicted(self) -> np.ndarray:
        """Class codes: positions in `design.classes`."""
        return self.probabilities.argmax(axis=1)

    @cached_property
    def recalls(self) -> np.ndarray:
        """Per block."""
        return metrics.block_recalls(self.design, self.predicted)

    @property
    def score(self) -> float:
        return metrics.score(self.design, self.recalls)

    @property
    def interval(self) -> tuple[float, float]:
        return metrics.interval(self.design, self.recalls)

    @property
    def chance(self) -> float:
        return 1 / len(self.design.classes)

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
    """A nested, subject-wise evaluation, and the model that it chose."""

    candidates: Candidates
    nested: Nested
    permutation: PermutationTest | None
    model: Model
    test: Scored | None  # a separate set, scored once
    dropped: tuple[str, ...]  # classes that occur in one subject only
    notes: tuple[str, ...]
    seed: int

    @property
    def p_value(self) -> float | None:
        return None if self.permutation is None else self.permutation.p_value

    @property
    def fold(self) -> np.ndarray:
        """Each row's fold."""
        return self.nested.fold[self.design.subject]

    @property
    def n_folds(self) -> int:
        return len(self.nested.inner)

    @property
    def selected(self) -> dict[str, Any]:
        """The final model's leading candidate, and under `members` every one that it averages."""
        members = [
            {
                "model": (entry := self.candidates.specs[pick.entry]).name,
                "features": describe(entry.features),
                "setting": dict(entry.settings[pick.setting]),
                "weight": pick.weight,
            }
            for pick in self.nested.outer.members
        ]
        return {**members[0], "members": members}

    @property
    def predictions(self) -> pd.DataFrame:
        table = super().predictions
        table.insert(table.columns.get_loc("label"), "fold", self.fold)
        return table

    def spec_recalls(self, entry: int) -> np.ndarray:
        """Per block, for one entry alone with its setting chosen inside the folds."""
        return metrics.block_recalls(self.design, self.nested.spec_predicted[entry])

    @cached_property
    def by_model(self) -> pd.DataFrame:
        """Each model's own nested score and interval, and the share of the folds' choices it made up."""
        shares = np.zeros(len(self.candidates.specs))
        for pick in (pick for ballot in self.nested.inner for pick in ballot.members):
            shares[pick.entry] += pick.weight / self.n_folds
        lines = []
        for number, entry in enumerate(self.candidates.specs):
            recalls = self.spec_recalls(number)
            figures = (
                metrics.score(self.design, recalls),
                *metrics.interval(self.design, recalls),
                shares[number],
            )
            lines.append((entry.name, describe(entry.features), *figures))
        return pd.DataFrame(lines, columns=["model", "features", "score", "low", "high", "chosen"])

    def fold_model(self, fold: int) -> Model:
        """The model that predicted one fold: chosen and fitted without that fold's subjects."""
        arena = FoldContext.of(self.candidates, self.design)
        return fit_model(arena, self.data, self.nested.inner[fold].members, self.nested.fold != fold)
