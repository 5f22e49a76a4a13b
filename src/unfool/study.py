"""The main job: evaluate, audit, and hand over."""

import os
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from unfool.audit.run import Audited, parts, run_audited
from unfool.data.dataset import Dataset
from unfool.errors import InputError
from unfool.evaluation.results import Scored
from unfool.evaluation.workers import Progress, workers_for
from unfool.report.verdict import verdict
from unfool.storage import model_file
from unfool.storage.files import publish
from unfool.storage.tables import to_csv, to_json
from unfool.version import __version__

RESULTS_FORMAT = 1


@dataclass(frozen=True, eq=False, repr=False)
class Result(Audited):
    """What `evaluate` found. `print` it for the verdict."""

    def __str__(self) -> str:
        return "\n".join(verdict(self))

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
            "notes": self.notes,
        }

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write `report.html`, `results.json`, `predictions.csv` and `model.unfool`.

        An earlier run in `folder` moves to `earlier/N`.
        """
        from unfool.report.page import render

        try:
            model = model_file.dumps(self.model)
        except model_file.NotStorableError:
            model = None
            warnings.warn(
                "model.unfool was not written: the chosen estimator is from outside unfool, and only pickle "
                "could store it. It is in `result.model`.",
                stacklevel=2,
            )
        files = {
            "model.unfool": model,
            "predictions.csv": to_csv(self.predictions),
            "test_predictions.csv": None if self.test is None else to_csv(self.test.predictions),
            "report.html": render(self).encode(),
            "results.json": to_json(self.to_dict()),
        }
        publish(Path(folder), files)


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
    scheduler: str | None = None,
    checkpoints: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Result:
    """Estimate how well the labels of `data` can be predicted for new subjects, and fit the model.

    `models` takes names, or a dict from names to scikit-learn estimators or `unfool.models.Search`
    grids; `features` takes names. The choice among them is made inside the folds. `folds` is a
    number, `"subject"` to leave one out at a time, or each row's fold. `permutations=0` skips the
    test against chance. `test` is a separate set of subjects, scored once by the final model.
    `scheduler` is the address of a Dask scheduler to run on. With `checkpoints`, a folder, an
    interrupted run resumes where it stopped.
    """
    if not isinstance(data, Dataset) or not isinstance(test, Dataset | None):
        raise InputError(
            "evaluate takes a Dataset. Make one with unfool.read or unfool.Dataset(X, labels, subjects=...)."
        )
    if n_jobs == 0:
        raise InputError("n_jobs must be a number of workers, or -1 for one per core.")
    with workers_for(n_jobs, progress, scheduler, checkpoints) as workers:
        audited = run_audited(
            data,
            models=models,
            features=features,
            folds=folds,
            permutations=permutations,
            test=test,
            seed=seed,
            workers=workers,
        )
    return Result(**parts(audited))


def _figures(scored: Scored) -> dict[str, Any]:
    names = ("score", "interval", "chance", "accuracy", "n_subjects", "n_rows")
    return {name: getattr(scored, name) for name in names}
