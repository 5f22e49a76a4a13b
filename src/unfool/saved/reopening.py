"""`load_result`: a run's folder as a result again."""

import copy
import hashlib
import json
import os
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd

from unfool.audit.conclusion import Conclusion, p_text
from unfool.audit.findings import Finding
from unfool.audit.provenance import Provenance
from unfool.audit.record import OtherQuestion, SetAside
from unfool.errors import InputError, count
from unfool.evaluation.model import Predictor
from unfool.evaluation.outcomes import METRICS
from unfool.io.files import parsing
from unfool.report.verdict import figure, lockbox_lines, warning_lines
from unfool.result import RESULTS_FORMAT, Result
from unfool.saved.current import current_parts
from unfool.saved.older import lacking_in, older_parts
from unfool.saved.parts import MEASUREMENTS, UNKEPT, SavedScores, figures, number
from unfool.storage import model_file, record_file
from unfool.storage.files import earlier_runs
from unfool.storage.lockbox import Opening, StudyFingerprint
from unfool.storage.runs import MODEL, RECORD, RESULTS
from unfool.storage.trust import Trust

# What the first runs did not write, since it could be nothing else.
_FIRST_RUNS: dict[str, Any] = {
    "metric": "balanced",
    "level": "row",
    "outcome": "class",
    "n_repeats": 1,
    "other_questions": [],
    "question": {"unseen": "new subjects", "grouped_by": [], "new": [], "later": None, "personal": False, "levels": []},
}


def load_result(folder: str | os.PathLike[str], trust: Trust = False) -> Result:
    """Open a run that `unfool evaluate` or `Result.save` wrote, for its figures, tables, plots and model.

    The folder holds no measurements, so what needs them raises `InputError`. So does whatever an earlier version of
    unfool did not save.

    Parameters
    ----------
    folder : str or path-like
        The output folder, one of its `earlier/N`, or the `results.json` in either.
    trust : bool or list
        As for `load`. Only `model` needs it, and only if it holds an estimator from outside unfool.

    Returns
    -------
    Result
        With the figures as they were saved.
    """
    path = Path(folder) / RESULTS if Path(folder).is_dir() else Path(folder)
    if path.parent.is_dir() and path.name == RESULTS and not path.exists():
        raise InputError(f"{path.parent} has no {RESULTS}. Give a folder that `unfool evaluate` or `save` wrote.")
    if path.is_file() and path.suffix != ".json":
        raise InputError(f"{path} is not a {RESULTS}. Give the folder of the run; `unfool.load` opens a model.")
    with parsing(path, "the results of an evaluation"):
        written = json.loads(path.read_bytes())
        if not isinstance(written, dict) or not written.keys() >= {"unfool", "provenance", "ladder"}:
            raise InputError(f"{path} was not written by `unfool evaluate`. Give the folder of such a run.")
        if written["format"] > RESULTS_FORMAT:
            raise InputError(
                f"{path} has format {written['format']}, and this unfool reads up to {RESULTS_FORMAT}. Upgrade unfool."
            )
        found, record = _FIRST_RUNS | written, path.with_name(RECORD)
        if "record_sha256" not in found or not record.exists():
            lacking, parts = lacking_in(path.parent, found), older_parts(path.parent, found)
        elif _sha256(record) == found["record_sha256"]:
            lacking, parts = UNKEPT, current_parts(record_file.load(record), found)
        else:
            raise InputError(f"{record} is damaged, or is of another run than {path}. Copy the folder again.")
        parts |= _stated(found)
        return SavedResult(lacking, **parts, folder=path.parent.absolute(), written=written, trust=trust)


class SavedResult(SavedScores, Result):
    folder: Path
    written: dict[str, Any]  # results.json
    trust: Trust

    def __init__(self, *lacking: Any, **known: Any) -> None:
        super().__init__(*lacking, **known)
        del vars(self)["model"]

    @cached_property
    def model(self) -> Predictor:  # type: ignore[override]
        """Opened on first use. A later run may have moved it to `earlier` by then."""
        if (digest := self.written["model_sha256"]) is None:
            raise InputError(f"The run in {self.folder} was saved without its model. Evaluate again to get it.")
        for path in (run / MODEL for run in (self.folder, *reversed(earlier_runs(self.folder)))):
            if path.is_file() and _sha256(path) == digest:
                return model_file.load(path, self.trust)
        raise InputError(f"{self.folder / MODEL} is missing, or is not this run's model. Copy the folder again.")

    def __str__(self) -> str:
        lines = list(vars(self).get("lines") or self._brief())
        if self.lockbox is not None:  # It may have been tested since.
            now = [*lockbox_lines(self.lockbox), *warning_lines(self.lockbox.findings)]
            if not set(now) <= set(lines):
                lines = [line for line in lines if line not in now and not line.startswith("Lockbox")] + now
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        from unfool.report.notebook import cell

        try:
            return cell(self)
        except InputError:  # An older run may lack the ladder's interval.
            return cell(self, with_ladder=False)

    def to_dict(self) -> dict[str, Any]:
        return copy.deepcopy(self.written)

    def fold_model(self, fold: int) -> NoReturn:
        raise InputError(MEASUREMENTS.message)

    def save(self, folder: str | os.PathLike[str]) -> NoReturn:
        raise InputError(f"This run is saved already, and its report needs the measurements. Copy {self.folder}.")

    def _brief(self) -> list[str]:
        """The verdict, as far as `results.json` has it."""
        found, members = _FIRST_RUNS | self.written, self.selected["members"]
        what = METRICS[self.metric] + f" per {self.level}" * (self.level != "row")
        tested = (
            "Not tested against chance." if self.p_value is None else f"Against chance, p = {p_text(self.p_value)}."
        )
        sentence = found["verdict"]["sentence"] if "verdict" in found else tested
        return [
            f"Score on {found['question']['unseen']} ({what}): {figure(self)}; chance is {self.chance:.2f}.",
            sentence,
            *(f"Score on {one.unseen} (--new {one.new}): {figure(one)}." for one in self.other_questions),
            f"Data: {count(self.n_rows, 'row')} from {count(self.n_subjects, 'subject')}.",
            f"Model: {' + '.join('{model} on {features}'.format(**one) for one in members)}.",
            *([] if self.test is None else [f"Separate test set: {figure(self.test)}."]),
            *warning_lines(one for one in self.findings if one.message != sentence),
        ]


def _stated(found: dict[str, Any]) -> dict[str, Any]:
    """The attributes that `results.json` holds as they are."""
    aside, provenance = found["lockbox"], found["provenance"]
    if aside:
        aside = SetAside(**aside | {"ids": tuple(aside["ids"]), "tests": tuple(Opening(**t) for t in aside["tests"])})
    others = (
        OtherQuestion(**one | figures(one) | {"levels": [*map(_with_nan, one["levels"])]})
        for one in found["other_questions"]
    )
    known = figures(found) | {name: found[name] for name in ("p_value", "n_folds", "seed", "selected")}
    if "verdict" in found:
        known["conclusion"] = Conclusion(**found["verdict"])
    return known | {
        "dropped": tuple(found["dropped_classes"]),
        "notes": tuple(found["notes"]),
        "findings": tuple(Finding(**one) for one in found["findings"]),
        "other_questions": tuple(others),
        "by_model": pd.DataFrame(map(_with_nan, found["models"])),
        "by_level": pd.DataFrame(map(_with_nan, found["question"]["levels"])),
        "lockbox": aside,
        "provenance": Provenance(**provenance | {"portrait": StudyFingerprint(**provenance["portrait"])}),
    }


def _with_nan(line: dict[str, Any]) -> dict[str, Any]:
    return {name: number(value) if value is None else value for name, value in line.items()}


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
