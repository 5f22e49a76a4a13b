"""Held-out predictions, and the figures and tables that follow from them."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from unfool.core.sampling import representatives
from unfool.data.dataset import Dataset
from unfool.errors import InputError
from unfool.evaluation.agreement import Agreement
from unfool.evaluation.design import Design
from unfool.evaluation.levels import averaged, level_groups
from unfool.evaluation.metrics import block_recalls
from unfool.evaluation.outcomes import Outcome, with_priors


@dataclass(frozen=True, eq=False, repr=False)
class Scored:
    """Class probabilities, or numbers, for rows that the model had not seen.

    Every figure is of the `level`, and averaged over the repeats of the split. What is given row by row is of the
    first repeat.
    """

    data: Dataset
    outcome: Outcome
    held_out: np.ndarray  # (repeat, row, output)
    folds: np.ndarray  # (repeat, row); -1 for one that was only learned from
    level: str
    # The class shares that `probabilities` assume, if `held_out` is for equal ones.
    prevalence: np.ndarray | None = field(default=None, kw_only=True)

    @classmethod
    def once(
        cls,
        data: Dataset,
        outcome: Outcome,
        outputs: np.ndarray,
        level: str = "row",
        prevalence: np.ndarray | None = None,
    ) -> "Scored":
        """By a single model."""
        return cls(data, outcome, outputs[None], np.zeros((1, len(data)), dtype=int), level, prevalence=prevalence)

    def __repr__(self) -> str:
        low, high = self.interval
        return (
            f"{type(self).__name__}(score={self.score:.3f}, interval=({low:.3f}, {high:.3f}), chance={self.chance:.3f})"
        )

    def at(self, level: str) -> "Scored":
        """With one row, and one prediction, for each "row", "recording" or "subject" that was tested."""
        if not self.tested.all():
            return self.take(self.tested).at(level)
        if level == "row":
            return (
                self
                if self.level == "row"
                else Scored(self.data, self.outcome, self.held_out, self.folds, level, prevalence=self.prevalence)
            )
        group = level_groups(self.data, self.design, level)
        first, held_out = self.take(representatives(group)), [averaged(one, group) for one in self.held_out]
        return Scored(first.data, first.outcome, np.array(held_out), first.folds, "row", prevalence=self.prevalence)

    def take(self, rows: np.ndarray) -> "Scored":
        """Some rows, without their values."""
        data = self.data.changed(X=np.empty((self.n_rows, 0))).take(rows)
        return Scored(
            data,
            self.outcome.take(rows),
            self.held_out[:, rows],
            self.folds[:, rows],
            self.level,
            prevalence=self.prevalence,
        )

    @property
    def answers(self) -> "Scored":
        """One row for each prediction that is scored."""
        return self if self.level == "row" and self.tested.all() else self._answers

    @cached_property
    def tested(self) -> np.ndarray:
        return self.folds[0] >= 0

    @property
    def is_number(self) -> bool:
        return self.outcome.kind == "number"

    @property
    def design(self) -> Design:
        return self.outcome.design

    @property
    def metric(self) -> str:
        return self.outcome.metric

    @property
    def probabilities(self) -> np.ndarray:
        self.require("class", "Probabilities")
        return with_priors(self.held_out[0], self.prevalence)

    @cached_property
    def decisions(self) -> np.ndarray:
        """(repeat, row) numbers, or class codes: positions in `design.classes`."""
        return self.outcome.decide(self.held_out)

    @property
    def predicted(self) -> np.ndarray:
        return self.decisions[0]

    @cached_property
    def repeat_merits(self) -> np.ndarray:
        """(repeat, block), as `Outcome.merits`."""
        own = self.answers
        return np.array([*map(own.outcome.merits, own.decisions, own.held_out, own.folds)])

    @property
    def merits(self) -> np.ndarray:
        return self.repeat_merits.mean(axis=0)

    @cached_property
    def recalls(self) -> np.ndarray:
        """Per block, the share of its predictions that were right."""
        return np.mean([block_recalls(self.answers.design, codes) for codes in self.answers.decisions], axis=0)

    @property
    def score(self) -> float:
        return self.answers.outcome.score(self.merits)

    @cached_property
    def interval(self) -> tuple[float, float]:
        return self.answers.outcome.interval(self.merits)

    @property
    def chance(self) -> float:
        return self.answers.outcome.chance

    @property
    def above_chance(self) -> bool:
        """Whether the interval excludes chance, also as it is printed."""
        return round(self.interval[0], 2) > round(self.chance, 2)

    @property
    def accuracy(self) -> float:
        """The plain share of predictions that are right. Large classes and long recordings dominate it."""
        self.require("class", "Accuracies")
        return float(np.mean(self.answers.decisions == self.answers.design.labels))

    @property
    def kappa(self) -> float:
        """Cohen's: how much of the way was made from the agreement expected by chance to full agreement."""
        counts = self._counts()
        expected = counts.sum(axis=0) @ counts.sum(axis=1) / counts.sum() ** 2
        return float((self.accuracy - expected) / (1 - expected)) if expected < 1 else float("nan")

    @cached_property
    def agreement(self) -> Agreement:
        self.require("number", "Errors in the label's units")
        return Agreement.of(self.answers.outcome, self.answers.decisions)

    @property
    def rmse(self) -> float:
        return self.agreement.rmse

    @property
    def mae(self) -> float:
        return self.agreement.mae

    @property
    def bias(self) -> float:
        return self.agreement.bias

    @property
    def figures(self) -> dict[str, Any]:
        """The score, and what goes with its kind of label."""
        own = asdict(self.agreement) if self.is_number else {"accuracy": self.accuracy, "kappa": self.kappa}
        return {"score": self.score, "interval": self.interval, "chance": self.chance} | own

    @property
    def n_subjects(self) -> int:
        return len(self.design.subjects)

    @property
    def n_rows(self) -> int:
        return len(self.data)

    @property
    def n_repeats(self) -> int:
        return len(self.held_out)

    @property
    def predictions(self) -> pd.DataFrame:
        own = self.at("row")
        data = own.data
        table = pd.DataFrame({"subject": data.subjects, "recording": data.recordings, "label": data.labels})
        if "window_start_s" in data.meta:
            table.insert(2, "window_start_s", data.meta["window_start_s"])
        if self.is_number:
            rmse = np.mean((own.decisions - data.labels) ** 2, axis=0) ** 0.5
            return table.assign(prediction=own.predicted, **({"rmse": rmse} if self.n_repeats > 1 else {}))
        stated = probability_columns(classes := self.design.classes, own.probabilities)
        table = pd.concat([table, pd.DataFrame({"prediction": classes[own.predicted]} | stated)], axis=1)
        right = np.mean(own.decisions == own.design.labels, axis=0)
        return table.assign(share_right=right) if self.n_repeats > 1 else table

    @property
    def confusion(self) -> pd.DataFrame:
        """Predictions counted by true label (index) and predicted class (columns), rounded over the repeats."""
        counts, classes = np.diff(self._counts().cumsum(axis=1).round().astype(int), prepend=0), self.design.classes
        return pd.DataFrame(counts, pd.Index(classes, name="label"), pd.Index(classes, name="prediction"))

    @property
    def by_subject(self) -> pd.DataFrame:
        """Each subject's rows, mean recall over its own classes and plain accuracy; or its means and its RMSE."""
        design, own = self.answers.design, self.answers
        sizes = design.block_sizes

        def mean(per_block: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
            weights = np.ones(len(sizes)) if weights is None else weights
            return np.bincount(design.block_subject, per_block * weights) / np.bincount(design.block_subject, weights)

        table = {"rows": np.bincount(self.at("row").design.subject)}
        if self.is_number:
            table["label"], table["prediction"] = (
                mean(design.block_means(one)) for one in (design.truth, own.decisions.mean(axis=0))
            )
            table["rmse"] = mean(self.merits) ** 0.5
        else:
            table |= {"score": mean(self.recalls), "accuracy": mean(self.recalls, sizes)}
        return pd.DataFrame(table, pd.Index(design.subjects, name="subject"))

    @cached_property
    def _answers(self) -> "Scored":
        return self.at(self.level)

    def require(self, kind: str, what: str) -> None:
        if self.outcome.kind != kind:
            needed, found = ("classes", "a number") if kind == "class" else ("a number", "classes")
            raise InputError(f"{what} need {needed}, and this result is of {found}. --outcome says which a label is.")

    def _counts(self) -> np.ndarray:
        self.require("class", "Counts of right and wrong predictions")
        n = len(self.design.classes)
        pairs = self.answers.design.labels * n + self.answers.decisions
        return np.bincount(pairs.ravel(), minlength=n * n).reshape(n, n) / self.n_repeats


def probability_columns(classes: np.ndarray, probabilities: np.ndarray) -> dict[str, np.ndarray]:
    return {f"p_{name}": column for name, column in zip(classes, probabilities.T, strict=True)}
