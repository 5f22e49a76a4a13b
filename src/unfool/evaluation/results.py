"""What a nested cross-validation and a permutation test found."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from unfool.evaluation.outcomes import with_priors
from unfool.evaluation.questions import Question
from unfool.evaluation.scored import Scored, probability_columns
from unfool.evaluation.selection import Selection
from unfool.features.catalogue import describe

if TYPE_CHECKING:
    from unfool.evaluation.candidates import Candidates

ALPHA = 0.05
_MOST_LEVELS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Scored):
    """A nested cross-validation. No prediction had a say in the selection that made it.

    The repeat whose score is most typical comes first.
    """

    question: Question
    candidates: "Candidates"
    spec_decisions: np.ndarray  # (spec, repeat, tested row): each spec alone, with its setting chosen inside the folds
    spec_merits: np.ndarray  # (spec, block)
    row_score: tuple[float, float, float]  # with its limits: by row, and in the metric that folds add up
    all_selections: list[list[Selection]]  # per repeat and fold, from its training subjects
    final: Selection  # from all folds: it gives the final model, and its scores are too hopeful to report
    train_scores: list[np.ndarray]  # per spec: (setting,), on the rows fitted, averaged over the folds
    seed: int
    # For the table of a later period's probabilities, where the study's own class shares would tell of the future.
    early_shares: np.ndarray | None = field(default=None, kw_only=True)

    @property
    def fold(self) -> np.ndarray:
        """Each row's."""
        return self.folds[0]

    @property
    def selections(self) -> list[Selection]:
        return self.all_selections[0]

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
        if self.early_shares is not None:
            past = with_priors(self.held_out[0, self.tested], self.early_shares)
            table = table.assign(**probability_columns(self.design.classes, past))
        asked = {name: self.data.meta[name].to_numpy() for name in self.question.levels if name not in table}
        for name, values in (asked | {"fold": self.fold}).items():
            table.insert(table.columns.get_loc("label"), name, values[self.tested])
        return table

    @cached_property
    def by_level(self) -> pd.DataFrame:
        """The score at each site, session or period that the question names. NaN where the label has one value."""
        lines = []
        for column, names in self.question.levels.items():
            order = np.argsort(self.fold, kind="stable") if self.question.later else np.arange(self.n_rows)
            levels = pd.unique(names[order[self.tested[order]]])
            for level in levels if len(levels) <= _MOST_LEVELS else ():
                own = self.take(self.tested & (names == level))
                figures = (own.score, *own.interval) if np.ptp(own.design.truth) else (np.nan,) * 3
                error = {"rmse": own.rmse} if self.is_number else {"accuracy": own.accuracy}
                lines.append(
                    {"column": column, "level": str(level), "subjects": own.n_subjects, "rows": own.n_rows}
                    | dict(zip(("score", "low", "high"), figures, strict=True))
                    | error
                )
        return pd.DataFrame(lines)

    @property
    def spec_weights(self) -> np.ndarray:
        """(repeat, fold, spec): each one's weight in that fold's selection."""
        weights = np.zeros((self.n_repeats, self.n_folds, len(self.candidates.specs)))
        for repeat, fold in np.ndindex(self.n_repeats, self.n_folds):
            for member in self.all_selections[repeat][fold].members:
                weights[repeat, fold, member.spec] = member.weight
        return weights

    @cached_property
    def by_model(self) -> pd.DataFrame:
        """Each model's own nested score and interval, and the share of the folds' choices it made up."""
        outcome = self.answers.outcome
        lines = [
            (spec.name, describe(spec.features), outcome.score(merits), *outcome.interval(merits))
            for spec, merits in zip(self.candidates.specs, self.spec_merits, strict=True)
        ]
        table = pd.DataFrame(lines, columns=["model", "features", "score", "low", "high"])
        return table.assign(chosen=self.spec_weights.mean(axis=(0, 1)))


@dataclass(frozen=True, eq=False)
class PermutationTest:
    """The statistic is the best non-nested balanced accuracy or R² among the `tested` specs."""

    observed: float
    null: np.ndarray  # in the order drawn; shorter than asked for if the test stopped early
    p_value: float
    floor: float  # the smallest p that these subjects can give
    tested: tuple[str, ...]
    n_repeats: int
