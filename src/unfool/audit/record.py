"""All that a run found, as numbers and tables. Plots, pages and files derive from this, and fit nothing."""

from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from unfool.audit.conclusion import Conclusion, conclude
from unfool.audit.findings import Finding
from unfool.audit.probabilities import Estimate
from unfool.audit.provenance import Provenance
from unfool.errors import count
from unfool.evaluation.explanations import Boundary, Importance, LatentView, LearningCurve
from unfool.evaluation.levels import distinct_levels
from unfool.evaluation.results import Evaluation, PermutationTest
from unfool.evaluation.scored import Scored
from unfool.evaluation.signal_view import SignalView
from unfool.storage.lockbox import Opening

if TYPE_CHECKING:
    from unfool.evaluation.model import Predictor


@dataclass(frozen=True)
class SetAside:
    """What lockboxes keep from one data set."""

    ids: tuple[str, ...]
    n_subjects: int
    n_rows: int
    analyses_before: int  # of all the data, made before locking
    tests: tuple[Opening, ...]

    @property
    def findings(self) -> list[Finding]:
        remedy = "Report every test of the lockbox. Only subjects that nobody has looked at can give a clean one."
        messages = []
        if self.analyses_before:
            seen = count(self.analyses_before, "analysis", "analyses")
            messages.append(f"The lockbox was made after {seen} had used its subjects, so its test may be too hopeful.")
        if len(self.tests) > 1:
            messages.append(
                f"The lockbox was forced: {len(self.tests)} different models were tested on it. Only the first "
                "score is a clean test."
            )
        evidence = {"lockbox_tests": len(self.tests), "analyses_before": self.analyses_before}
        return [Finding("repeated-analysis", "warning", message, remedy, evidence) for message in messages]

    @property
    def account(self) -> list[str]:
        """Every test of the lockbox, as a paper should tell of it."""
        return [
            f"{'A further model, forced past the first test,' if number else 'One model'} was tested on the lockbox on "
            f"{test.when[:10]}, and scored {Estimate(test.score, (test.interval[0], test.interval[1]))}."
            for number, test in enumerate(self.tests)
        ]


@dataclass(frozen=True)
class OtherQuestion:
    """The answer to a question that was not asked."""

    new: str  # the value of --new that asks it
    unseen: str
    score: float
    interval: tuple[float, float]
    chance: float
    levels: list[dict[str, Any]]  # as `by_level`


@dataclass(frozen=True, eq=False, repr=False)
class Record(Evaluation):
    permutation: PermutationTest | None
    model: "Predictor"
    test: Scored | None  # a separate set, scored once
    dropped: tuple[str, ...]  # classes that occur in one subject only
    missing: dict[str, np.ndarray]  # by feature set, if it has gaps: their share of each class's values
    notes: tuple[str, ...]
    findings: tuple[Finding, ...]  # warnings first
    other_questions: tuple[OtherQuestion, ...]
    ladder: pd.DataFrame
    three_sets: pd.DataFrame | None
    importance: Importance
    learning_curve: LearningCurve
    latent: dict[str, LatentView]  # by model, the best first
    subsets: dict[str, pd.DataFrame]  # by subset search, the best first: (fold, feature), whether it was kept
    boundary: Boundary | None
    signal: SignalView | None  # of rows that were prepared
    lockbox: SetAside | None
    provenance: Provenance

    @property
    def p_value(self) -> float | None:
        return None if self.permutation is None else self.permutation.p_value

    @property
    def conclusion(self) -> Conclusion:
        return conclude(self)

    @cached_property
    def levels(self) -> list[str]:
        """Those of "row", "recording" and "subject" that differ in these data."""
        return distinct_levels(self.data, self.design, self.level)

    @property
    def findings_table(self) -> pd.DataFrame:
        return pd.DataFrame(map(asdict, self.findings), columns=[field.name for field in fields(Finding)])
