"""The parts of a run that has no `record.unfool`, from `results.json` and `predictions.csv` alone."""

from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from unfool.audit.probabilities import Estimate
from unfool.data.dataset import groups
from unfool.errors import InputError
from unfool.evaluation.agreement import Agreement
from unfool.evaluation.design import Design
from unfool.evaluation.explanations import LearningCurve
from unfool.evaluation.levels import LEVELS, distinct_levels, level_groups
from unfool.evaluation.outcomes import Outcome
from unfool.io.files import parsing
from unfool.saved.parts import Lacking, SavedCandidates, SavedScores, SavedSpec, figures, number, without_values
from unfool.storage.export import from_csv
from unfool.storage.runs import PREDICTIONS, RECORD, RESULTS, TEST_PREDICTIONS

_ROW_PARTS = ("data", "outcome", "held_out", "folds", "predictions")
_RATES = ("auc", "sensitivity", "specificity")
_NUMBERS = ("window_start_s", "share_right", "rmse")


def lacking_in(folder: Path, found: dict[str, Any]) -> Lacking:
    if "record_sha256" in found:
        return Lacking(f"This needs {folder / RECORD}, which is missing. Copy the whole folder, or see report.html.")
    return Lacking(f"The run in {folder} is from an earlier unfool, which did not save this. Evaluate again.")


def older_parts(folder: Path, found: dict[str, Any]) -> dict[str, Any]:
    """By the names of a result's attributes. `found` is `results.json`."""
    lacking, test = lacking_in(folder, found), found["test"]
    parts = _scores(folder / PREDICTIONS, found, found, found["n_repeats"], lacking)
    rows = SavedScores(lacking, **parts)
    if "levels" in found:
        parts["recorded_levels"] = _levels(rows, found, lacking)
        parts["answers"] = parts["recorded_levels"][found["level"]]
        parts["confusion"] = vars(parts["answers"])["confusion"]
        parts["levels"] = list(found["levels"])
    elif not isinstance(parts["data"], Lacking):
        parts["levels"] = distinct_levels(rows.data, rows.design, "row")
    if (two := found["two_class"]) and two["auc"]:
        rates = {name: Estimate(two[name]["value"], (*two[name]["interval"],)) for name in _RATES}
        parts["two_class"] = SimpleNamespace(positive=two["positive"], **rates)  # For the ROC curve's legend.
    curve = pd.DataFrame(found["learning_curve"], columns=["subjects", "score", "low", "high"], dtype=float)
    by_row, chance = found.get("levels", {}).get("row", found), found["classes"] and 1 / len(found["classes"])
    points: dict[str, Any] = {name: column.to_numpy() for name, column in curve.items()}
    return parts | {
        "test": test and SavedScores(lacking, **_scores(folder / TEST_PREDICTIONS, found, test, 1, lacking)),
        "candidates": SavedCandidates(
            [SavedSpec(one["model"], f"{one['model']} on {one['features']}") for one in found["models"]]
        ),
        "row_score": (by_row["score"], *by_row["interval"]) if found["metric"] in ("balanced", "r2") else lacking,
        "ladder": pd.DataFrame(found["ladder"]),
        "three_sets": found["three_sets"] and pd.DataFrame(found["three_sets"]),
        "learning_curve": LearningCurve(**points, chance=chance or 0.0, unit="subject", subsampled=False),
        "permutation": None if found["p_value"] is None else lacking,
    }


def _scores(path: Path, found: dict[str, Any], own: dict[str, Any], n_repeats: int, lacking: Lacking) -> dict[str, Any]:
    """Of the run or its test set, whose figures are `own`."""
    known = _figures(own, found) | {"n_subjects": own["n_subjects"], "n_rows": own["n_rows"], "n_repeats": n_repeats}
    known |= {"level": found["level"]}
    try:
        with parsing(path, "a table of predictions"):
            return _rows(path, found, own, n_repeats, lacking) | known
    except InputError as error:  # The figures and the other tables are still of use.
        return dict.fromkeys(_ROW_PARTS, Lacking(str(error))) | known


def _rows(path: Path, found: dict[str, Any], own: dict[str, Any], n_repeats: int, lacking: Lacking) -> dict[str, Any]:
    table = _table(path, found)
    labels, subjects = table["label"].to_numpy(), table["subject"].to_numpy()
    data = without_values(labels, found["outcome"], subjects=subjects, recordings=table["recording"].to_numpy())
    data = data.changed(independent=False)
    fold = table["fold"].to_numpy() if "fold" in table else np.zeros(len(table), dtype=int)
    # Cages and the like are not written down, but each lies in one fold.
    together = fold if found["question"]["grouped_by"] and fold.any() else None
    if found["outcome"] == "number":
        design, outputs = Design.of_data(data, together), table[["prediction"]].to_numpy()
        predicted = outputs[:, 0]
    else:
        design = Design.of(labels, subjects, together, np.array(found["classes"], dtype=labels.dtype))
        outputs = table[[f"p_{name}" for name in design.classes]].to_numpy()
        predicted = pd.Index(design.classes).get_indexer(table["prediction"])
    design = _by_levels(design, table, found["question"]) if "fold" in table else design
    outcome = Outcome.of(design, found["metric"])
    parts = {"data": data, "outcome": outcome, "folds": fold[None], "predictions": table, "predicted": predicted}
    # Newer runs write probabilities for the study's class shares. Those are not the ones that were scored.
    as_scored = "record_sha256" not in found and np.array_equal(outcome.decide(outputs), predicted)
    if found["outcome"] == "class":
        parts["probabilities"] = outputs if as_scored else lacking
        if found["metric"] != "accuracy":  # The probabilities that were scored are for equally common classes.
            parts["prevalence"] = np.full(len(design.classes), 1 / len(design.classes))
    if n_repeats == 1:
        parts["decisions"] = predicted[None]
        parts["held_out"] = outputs[None] if as_scored or found["outcome"] == "number" else lacking
    if found["level"] == "row":  # Each row's mean over the repeats is written down.
        if found["outcome"] == "number":
            merits = design.block_means(table.get("rmse", default=predicted - design.truth) ** 2)
        else:
            merits = parts["recalls"] = design.block_means(table.get("share_right", default=predicted == design.labels))
        if found["metric"] != "auc":
            parts["merits"] = merits
            if not np.isclose(outcome.score(merits), number(own["score"]), equal_nan=True):
                raise InputError(f"{path} does not give the score in {RESULTS}. If it was edited, use the original.")
            # A number's mean prediction is then that of the table's one split.
            one_split = parts | {"decisions": predicted[None], "level": "row"}
            parts["by_subject"] = SavedScores(lacking, **one_split).by_subject
    return parts


def _table(path: Path, found: dict[str, Any]) -> pd.DataFrame:
    """Labels get the type that `results.json` gives the classes. Names are numbers only if nothing is lost by that."""
    table, classes = from_csv(path), {str(name): name for name in found["classes"]}
    for name, column in table.items():
        if name in ("label", "prediction") and classes:
            if not (known := column.isin(classes)).all():
                raise InputError(
                    f"{path} has the {name} {column[~known].iloc[0]!r}, which is no class in {RESULTS}. If a "
                    "spreadsheet saved it, use the original."
                )
            table[name] = column.map(classes)
        elif name in ("label", "prediction", *_NUMBERS, *(f"p_{one}" for one in classes)):
            table[name] = column.replace("", "nan").to_numpy().astype(float)
        elif column.str.fullmatch(r"0|-?[1-9]\d{0,17}").all():
            table[name] = column.astype(int)
    return table


def _by_levels(design: Design, table: pd.DataFrame, question: dict[str, Any]) -> Design:
    """Divided as the question divided it, since every site, session or period weighs the same."""
    if question["later"]:
        return design.by(table["fold"].to_numpy())
    if not (wide := [groups(table[name]) for name in question["new"] if name not in question["grouped_by"]]):
        return design
    level = min(wide, key=np.max)
    return design.by(groups(design.subject, level) if question["personal"] else level)


def _levels(rows: SavedScores, found: dict[str, Any], lacking: Lacking) -> dict[str, SavedScores]:
    """Of levels that are the same in these data, only one was recorded."""
    levels = {name: _level(rows, name, found, lacking) for name in found["levels"]}
    by_size = {one.n_rows: one for one in levels.values()}
    for name in set(LEVELS) - set(levels):
        with suppress(InputError, KeyError):
            levels[name] = by_size[level_groups(rows.data, rows.design, name).max() + 1]
    return levels


def _level(rows: SavedScores, name: str, found: dict[str, Any], lacking: Lacking) -> SavedScores:
    own = found["levels"][name]
    known = _figures(own, found) | {"n_rows": own["n"], "n_repeats": found["n_repeats"], "level": "row"}
    if "confusion" in own:
        axes = (pd.Index(found["classes"], name=axis) for axis in ("label", "prediction"))
        known["confusion"] = pd.DataFrame(own["confusion"], *axes)
    else:
        known["confusion"] = Lacking("A confusion matrix needs classes, and this result is of a number.")
    if name == "row":
        # The run's own count includes subjects who were only learned from.
        return SavedScores(lacking, **{k: v for k, v in vars(rows).items() if k != "n_subjects"} | known)
    try:
        pooled = rows.at(name)
    except InputError as error:
        return SavedScores(Lacking(str(error)), **known)
    # The table does not say which stretch of a recording a window was cut from.
    same = np.isclose(pooled.score, known["score"]) and pooled.n_rows == own["n"]
    return SavedScores(lacking, **(vars(pooled) if same else {}) | known)


def _figures(own: dict[str, Any], found: dict[str, Any]) -> dict[str, Any]:
    known = figures(own) | {"metric": found["metric"], "is_number": found["outcome"] == "number"}
    if "rmse" in own:
        agreement = {f.name: number(own[f.name]) for f in fields(Agreement) if f.name != "limits"}
        known["agreement"] = Agreement(limits=(own["limits"][0], own["limits"][1]), **agreement)
    return known
