"""The main job: evaluate, audit, and hand over."""

import hashlib
import os
import reprlib
import warnings
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from unfool.archive import NotStorableError
from unfool.audit.findings import in_order
from unfool.audit.lockbox.protocol import open_lockbox
from unfool.audit.paper import paper_record
from unfool.audit.provenance import Origin, earlier_scores, repeated_analysis
from unfool.audit.run import Audited, parts, run_audited
from unfool.data.dataset import Dataset
from unfool.errors import InputError
from unfool.evaluation.parallel.workers import Progress, workers_for
from unfool.evaluation.results import Scored
from unfool.report.stamp import stamped
from unfool.report.verdict import lockbox_lines, verdict, warning_lines
from unfool.storage import model_file
from unfool.storage.export import to_csv, to_json
from unfool.storage.files import locked, publish, write_file
from unfool.storage.runs import LOCKBOX_PREDICTIONS, MODEL, PREDICTIONS, REPORT, RESULTS, TEST_PREDICTIONS, recorded_run
from unfool.version import __version__

RESULTS_FORMAT = 1


@dataclass(frozen=True, eq=False, repr=False)
class Result(Audited):
    """What `evaluate` found. `print` it for the verdict."""

    def __str__(self) -> str:
        return "\n".join(verdict(self))

    def _repr_html_(self) -> str:
        from unfool.report.notebook import cell

        return cell(self)

    def to_dict(self) -> dict[str, Any]:
        """The contents of `results.json`."""
        return {
            "format": RESULTS_FORMAT,
            "unfool": __version__,
            **_figures(self),
            "p_value": self.p_value,
            "n_permutations": len(self.permutation.null) if self.permutation else 0,
            "n_folds": self.n_folds,
            "seed": self.seed,
            "classes": self.design.classes,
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

    def save(self, folder: str | os.PathLike[str]) -> "Result":
        """Write `report.html`, `results.json`, `predictions.csv` and `model.unfool`.

        An earlier run in `folder` moves to `earlier/N`. Returns the result as it was written: with
        the number of analyses of these data that the folder has seen.
        """
        from unfool.report.page import render

        try:
            model = model_file.dumps(self.model)
        except NotStorableError:
            model = None
            warnings.warn(
                "model.unfool was not written: the chosen estimator is from outside unfool, and only pickle "
                "could store it. It is in `result.model`.",
                stacklevel=2,
            )
        with locked(Path(folder)):
            counted = self._counted(Path(folder))
            files = {
                MODEL: model,
                PREDICTIONS: to_csv(self.predictions),
                TEST_PREDICTIONS: None if self.test is None else to_csv(self.test.predictions),
                LOCKBOX_PREDICTIONS: None,
                REPORT: render(counted).encode(),
                RESULTS: to_json(counted.to_dict() | {"model_sha256": model and hashlib.sha256(model).hexdigest()}),
            }
            publish(Path(folder), files)
        return counted

    def _counted(self, folder: Path) -> "Result":
        scores = [*earlier_scores(folder, self.provenance.portrait), self.score]
        others = [finding for finding in self.findings if "analyses" not in finding.evidence]
        findings = in_order([*others, *repeated_analysis(scores)])
        return replace(self, findings=findings, provenance=replace(self.provenance, analyses=len(scores)))


def evaluate(
    data: Dataset,
    models: Any = "auto",
    features: Any = "auto",
    permutations: int = 199,
    seed: int = 0,
    n_jobs: int = -1,
    *,
    folds: Any = None,
    test: Dataset | None = None,
    confound: Any = None,
    scheduler: str | None = None,
    checkpoints: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
    origin: Origin | None = None,
) -> Result:
    """Estimate how well the labels of `data` can be predicted for new subjects, and fit the model.

    `models` takes names, or a dict from names to scikit-learn estimators or `unfool.models.Search`
    grids; `features` takes names. The choice among them is made inside the folds. `folds` is a
    number, `"subject"` to leave one out at a time, or each row's fold. `permutations=0` skips the
    test against chance. `test` is a separate set of subjects, scored once by the final model.
    `confound` names a column, such as the site, or gives its value for each row; it is checked
    against the label, and is no feature. `scheduler` is the address of a Dask scheduler to run on.
    With `checkpoints`, a folder, an interrupted run resumes where it stopped. `origin` is how the
    command tells where it was run. Subjects in a lockbox are left out.
    """
    if not isinstance(data, Dataset) or not isinstance(test, Dataset | None):
        raise InputError(
            "evaluate takes a Dataset. Make one with unfool.read or unfool.Dataset(X, labels, subjects=...)."
        )
    if n_jobs == 0:
        raise InputError("n_jobs must be a number of workers, or -1 for one per core.")
    for given in filter(None, (data, test)):
        given.require_squarable()
    asked = {"models": models, "features": features, "permutations": permutations, "seed": seed}
    asked |= {"folds": folds, "test": test, "confound": confound}
    with workers_for(n_jobs, progress, scheduler, checkpoints) as workers:
        audited = run_audited(data, origin=origin or Origin(_call(data, asked), data.source), workers=workers, **asked)
    return Result(**parts(audited))


def score_lockbox(data: Dataset, origin: Origin, force: bool = False) -> list[str]:
    """Score the model in `origin.out` on the locked subjects, mark its report, and return the verdict."""
    out = Path(origin.out or "")
    with locked(out):
        opening, aside, scored = open_lockbox(data, origin, force)
        record = recorded_run(out) or {}
        others = [finding for finding in record["findings"] if "lockbox_tests" not in finding["evidence"]]
        record |= {"lockbox": asdict(aside), "findings": [*map(asdict, aside.findings), *others]}
        if scored is not None:
            write_file(out / LOCKBOX_PREDICTIONS, to_csv(scored.predictions))
        if (out / REPORT).exists():
            write_file(out / REPORT, stamped((out / REPORT).read_text("utf-8"), aside).encode())
        write_file(out / RESULTS, to_json(record))
    again = [] if scored else [f"This model was tested on {opening.when[:10]}. That result stands:"]
    return [*again, *lockbox_lines(aside)[1:], *warning_lines(aside.findings)]


def _call(data: Dataset, asked: dict[str, Any]) -> str:
    brief = reprlib.Repr()
    brief.maxlist = brief.maxdict = 30
    brief.maxstring = brief.maxother = 200
    given = [f"{name}={brief.repr(value)}" for name, value in asked.items() if value is not None]
    return " ".join(f"unfool.evaluate({data!r}, {', '.join(given)})".split())


def _figures(scored: Scored) -> dict[str, Any]:
    names = ("score", "interval", "chance", "accuracy", "n_subjects", "n_rows")
    return {name: getattr(scored, name) for name in names}
