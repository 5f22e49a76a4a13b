"""What `evaluate` returns: its record, and the ways to show and save it."""

import hashlib
import os
import warnings
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from unfool.archive import NotStorableError
from unfool.audit.findings import in_order
from unfool.audit.keeping import kept
from unfool.audit.paper import paper_record
from unfool.audit.provenance import earlier_scores, repeated_analysis
from unfool.audit.record import Record
from unfool.evaluation.model import Predictor
from unfool.evaluation.nested import fold_model
from unfool.evaluation.scored import Scored
from unfool.report.collector import only_new_garbage
from unfool.report.verdict import verdict
from unfool.storage import model_file, record_file
from unfool.storage.export import to_csv, to_json
from unfool.storage.files import locked, publish
from unfool.storage.runs import LOCKBOX_PREDICTIONS, MODEL, PREDICTIONS, RECORD, REPORT, RESULTS, TEST_PREDICTIONS
from unfool.version import __version__

RESULTS_FORMAT = 1


@dataclass(frozen=True, eq=False, repr=False)
class Result(Record):
    """What `evaluate` found. `print` it for the verdict.

    Attributes
    ----------
    score, chance : float
        The `metric` on held-out subjects, averaged over `n_repeats` splits; and what guessing scores.
    interval : tuple of float
        The 95% interval of the score.
    p_value : float or None
        Of the permutation test, if there was one.
    conclusion : Conclusion
        The verdict's `sentence`, and its `kind`: "better", "borderline", "chance", "explained" or "untested".
    accuracy, kappa : float
        The plain share of predictions that were right, and Cohen's kappa.
    rmse, mae, bias : float
        For a number, in its units. `agreement` also says how much lies between subjects and how much within.
    level, levels : str, list of str
        What gets one prediction in these figures, and what else could. `at(level)` gives the figures there.
    model : Model
        The final model, with `predict`, `predict_proba` and `classes_`. `selected` says what it consists of.
    findings, notes : tuple
        The audit's findings, and what was guessed or filled in.
    predictions, confusion, by_subject, by_model, ladder, three_sets, findings_table : DataFrame
        The held-out predictions, and tables of them.
    by_level : DataFrame
        The score at each site, session or period that was held out.
    other_questions : tuple
        The scores for a new site or session, where the data have one and it was not asked about.
    test : Scored or None
        The separate test set's `score`, `interval`, `accuracy` and `predictions`.
    """

    def __str__(self) -> str:
        return "\n".join(verdict(self))

    def _repr_html_(self) -> str:
        from unfool.report.notebook import cell

        return cell(self)

    def at(self, level: str) -> Scored:
        """With one row, and one prediction, for each "row", "recording" or "subject" that was tested."""
        if level not in self._at_level:  # A report asks some twenty times.
            self._at_level[level] = super().at(level)
        return self._at_level[level]

    @cached_property
    def _at_level(self) -> dict[str, Scored]:
        return {}

    def fold_model(self, fold: int) -> Predictor:
        """The model that predicted one fold, fitted again without that fold's subjects."""
        return fold_model(self, self.model, fold)

    def to_dict(self) -> dict[str, Any]:
        """The contents of `results.json`."""
        question = self.question
        return {
            "format": RESULTS_FORMAT,
            "unfool": __version__,
            **_figures(self),
            "metric": self.metric,
            "level": self.level,
            "verdict": asdict(self.conclusion),
            "outcome": self.outcome.kind,
            "question": {
                name: getattr(question, name) for name in ("unseen", "grouped_by", "within", "later", "personal")
            }
            | {
                "new": question.new_columns,
                "adapt": question.adapt is not None,
                "levels": self.by_level.to_dict("records"),
            },
            "other_questions": [asdict(one) for one in self.other_questions],
            "p_value": self.p_value,
            "n_permutations": len(self.permutation.null) if self.permutation else 0,
            "n_folds": self.n_folds,
            "n_repeats": self.n_repeats,
            "seed": self.seed,
            "classes": [] if self.is_number else self.design.classes,
            "dropped_classes": self.dropped,
            "selected": self.selected,
            "models": self.by_model.to_dict("records"),
            "test": self.test and _figures(self.test),
            "findings": [asdict(finding) for finding in self.findings],
            "ladder": self.ladder.to_dict("records"),
            "three_sets": None if self.three_sets is None else self.three_sets.to_dict("records"),
            "lockbox": self.lockbox and asdict(self.lockbox),
            "notes": self.notes,
            **paper_record(self),
            "provenance": asdict(self.provenance),
        }

    @only_new_garbage()
    def save(self, folder: str | os.PathLike[str]) -> "Result":
        """Write `report.html`, `results.json`, `predictions.csv`, `model.unfool` and `record.unfool`.

        Parameters
        ----------
        folder : path
            An earlier run in it moves to `earlier/N`.

        Returns
        -------
        Result
            As it was written: with the number of analyses of these data and this label that the folder has seen.
        """
        from unfool.report.page import render

        try:
            model = model_file.dumps(self.model)
        except NotStorableError as error:
            model = None
            warnings.warn(f"model.unfool was not written. {error} It is in `result.model`.", stacklevel=2)
        with locked(Path(folder)):
            counted = self._counted(Path(folder))
            record = record_file.dumps(kept(counted, verdict(counted)))
            digests = {"model_sha256": model and _sha256(model), "record_sha256": _sha256(record)}
            files = {
                MODEL: model,
                RECORD: record,
                PREDICTIONS: to_csv(self.predictions),
                TEST_PREDICTIONS: None if self.test is None else to_csv(self.test.predictions),
                LOCKBOX_PREDICTIONS: None,
                REPORT: render(counted).encode(),
                RESULTS: to_json(counted.to_dict() | digests),
            }
            publish(Path(folder), files)
        return counted

    def _counted(self, folder: Path) -> "Result":
        classes = () if self.is_number else self.design.classes
        scores = [*earlier_scores(folder, self.provenance, classes), (self.metric, self.score)]
        others = [finding for finding in self.findings if "analyses" not in finding.evidence]
        findings = in_order([*others, *repeated_analysis(scores)])
        return replace(self, findings=findings, provenance=replace(self.provenance, analyses=len(scores)))


def _figures(scored: Scored) -> dict[str, Any]:
    return scored.figures | {"n_subjects": scored.n_subjects, "n_rows": scored.n_rows}


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
