"""The right score for predictions that were made anywhere, and a check of the split that made them."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unfool.audit.findings import Finding
from unfool.audit.probabilities import present_classes, two_class
from unfool.data.dataset import Dataset, groups
from unfool.data.labels import as_numbers, guess_outcome
from unfool.data.magnitudes import LARGEST
from unfool.data.missing_codes import missing_codes
from unfool.data.spelling import identity
from unfool.errors import InputError, count, listing
from unfool.evaluation.design import Design, evaluable
from unfool.evaluation.outcomes import Outcome
from unfool.evaluation.scored import Scored
from unfool.io.names import words
from unfool.io.open_table import read_table

RECORD_FORMAT = 1
_ROLES = {
    **dict.fromkeys(["train", "training"], "training"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_OTHER = "(no label)"


@dataclass(frozen=True, eq=False, repr=False)
class ScoredPredictions(Scored):
    """It scores and plots like an evaluation. Its data have no features, and missing probabilities are NaN."""

    codes: np.ndarray  # (row,) the predicted class or number
    findings: tuple[Finding, ...]

    @property
    def decisions(self) -> np.ndarray:
        return self.codes[None]

    @property
    def predictions(self) -> pd.DataFrame:
        return super().predictions.assign(prediction=self.codes if self.is_number else self.design.classes[self.codes])

    @property
    def leaky(self) -> bool:
        """Whether a subject was on both sides of a split, so that the score is not one for new subjects."""
        return any(finding.id == "subject-leakage" for finding in self.findings)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": RECORD_FORMAT,
            **self.figures,
            **{name: getattr(self, name) for name in ("metric", "n_subjects", "n_rows", "leaky")},
            "two_class": asdict(two_class(self)) if len(present_classes(self)) == 2 else None,
            "findings": [asdict(finding) for finding in self.findings],
        }


def score_predictions(
    predictions: pd.DataFrame | str | os.PathLike[str],
    *,
    subject: str | None = "subject",
    label: str = "label",
    prediction: str = "prediction",
    fold: str | None = None,
    new: str | None = None,
    outcome: str | None = None,
    encoding: str | None = None,
) -> ScoredPredictions:
    """Score held-out predictions that were made anywhere, and check their split.

    Parameters
    ----------
    predictions : data frame or path
        A line per prediction. Columns `p_LABEL` may hold probabilities.
    subject : str or None
        The column that says whose row it is. None states that every row has its own subject.
    label, prediction : str
        The columns of the true and the predicted class or number.
    fold : str, optional
        The column of the fold in which each row was tested; by default `fold`. It, or a column `split`, may instead
        say "train", "validation" or "test"; then only the test rows are scored.
    new : str, optional
        A column, such as the session or the time, whose levels the folds held out in place of whole subjects.
    outcome : {"class", "number"}, optional
        What the label is, where its values and the predictions' do not settle that.
    encoding : str, optional
        Of text files, such as "cp1250". By default UTF-8, UTF-16 and Windows-1252 are recognised.

    Returns
    -------
    ScoredPredictions
        The `score` with its `interval`, the `findings`, and whether the split was `leaky`.

    Examples
    --------
    >>> table = pd.DataFrame({"subject": list("AABB"), "label": list("xyxy"), "prediction": list("xyxx")})
    >>> unfool.audit.score_predictions(table).score
    0.75
    """
    is_frame = isinstance(predictions, pd.DataFrame)
    table = predictions if isinstance(predictions, pd.DataFrame) else read_table(Path(predictions), encoding)
    try:
        return _scored(table.reset_index(drop=True).rename(columns=str), subject, label, prediction, fold, new, outcome)
    except InputError as error:
        raise error if is_frame else InputError(f"{predictions}: {error}") from None


def _scored(
    table: pd.DataFrame,
    subject: str | None,
    label: str,
    guess: str,
    fold: str | None,
    new: str | None,
    kind: str | None,
) -> ScoredPredictions:
    subjects = None if subject is None else _column(table, subject, "--subject, or say --independent")
    folds, roles = _split(table, fold)
    wholes = subjects
    if new is not None:
        levels = _column(table, new, "--new")
        wholes = levels if subjects is None else subjects + f" in {new} " + levels
    # Validation rows have had a say in the model, so they count only where there are no test rows.
    tested = (roles == ("test" if (roles == "test").any() else "validation")).to_numpy()
    if not tested.any():
        raise InputError("No row holds a held-out prediction. Give those that the model was not trained on.")
    written = _column(table[tested], label, "--label"), _column(table[tested], guess, "--prediction")
    owners = None if subjects is None else subjects[tested]
    if numeric := _numbers(*written, owners, kind):
        data = Dataset(np.zeros((tested.sum(), 1)), numeric[0], subjects=owners, outcome="number")
        evaluable(data)
        findings, numbers = _split_findings(wholes, folds, roles, tested), groups(folds[tested].to_numpy())[None]
        outcome = Outcome.of(Design.of_data(data))
        return ScoredPredictions(data, outcome, numeric[1][None, :, None], numbers, "row", numeric[1], tuple(findings))
    labels, guesses = _spelled_alike(*written)
    data = Dataset(np.zeros((len(labels), 1)), labels, subjects=owners, outcome=kind or "class")
    keep, lonely = _evaluable(data, crossed=folds[tested].nunique() > 1)
    findings = [*_split_findings(wholes, folds, roles, tested), *lonely, *_strange_predictions(labels, guesses)]
    data, guesses = data.take(keep), guesses[keep]
    classes = np.sort(pd.unique(data.labels))
    codes = pd.Index(classes).get_indexer(guesses)
    probabilities = _probabilities(table[tested][keep], classes)
    if codes.min() < 0:
        classes, probabilities = np.append(classes, _OTHER), np.pad(probabilities, ((0, 0), (0, 1)))
    outcome = Outcome.of(Design.of(data.labels, data.subjects, classes=classes))
    numbers = groups(folds[tested][keep].to_numpy())[None]
    return ScoredPredictions(data, outcome, probabilities[None], numbers, "row", codes % len(classes), tuple(findings))


def _numbers(labels: pd.Series, guesses: pd.Series, subjects: Any, kind: str | None) -> list[np.ndarray] | None:
    """Both as numbers, if they are. Predictions that mostly lie between the labels show that, beyond two of them."""
    values, predicted = (as_numbers(text.str.replace(",", ".").to_numpy()) for text in (labels, guesses))
    if kind is None and (known := ~np.isnan(values)).mean() > 0.5:
        owners = np.arange(len(values)) if subjects is None else subjects.to_numpy()
        between = len(np.unique(values)) > 2 and np.mean(~np.isin(predicted, values) & ~np.isnan(predicted)) > 0.5
        kind = "number" if between else guess_outcome(values[known], owners[known], words(str(labels.name)))
    if kind != "number":
        return None
    for text, numbers in ((labels, values), (guesses, predicted)):
        if (wrong := ~(np.abs(numbers) < LARGEST)).any():
            raise InputError(
                f"Row {text.index[wrong.argmax()] + 1} has {text.iloc[wrong.argmax()]!r} in the column {text.name!r}, "
                "which is no number, or too large. Correct it, or give --outcome class."
            )
        if len(codes := missing_codes(numbers[:, None]).get(0, ())):
            row = np.isin(numbers, codes).argmax()
            raise InputError(
                f"Row {text.index[row] + 1} has {text.iloc[row]!r} in the column {text.name!r}, which is a code for a "
                "missing value. Fill it in: leaving out the rows that a model failed on would flatter it."
            )
    return [values, predicted]


def _column(table: pd.DataFrame, name: str, option: str) -> pd.Series:
    """As text, without the spaces around it."""
    found = [one for one in table.columns if one == name]
    found = found or [one for one in table.columns if one.strip().casefold() == name.casefold()]
    if len(found) != 1:
        problem = f"There are {len(found)} columns" if found else "There is no column"
        raise InputError(f"{problem} called {name!r} among {listing(table.columns)}. Name the right one with {option}.")
    cells = table[found[0]]
    text = cells.astype(str).str.strip()
    if (empty := cells.isna() | (text == "")).any():
        raise InputError(
            f"Row {empty.idxmax() + 1} has nothing in the column {found[0]!r}. Fill it in: leaving out the rows "
            "that a model failed on would flatter it."
        )
    return text


def _split(table: pd.DataFrame, fold: str | None) -> tuple[pd.Series, pd.Series]:
    """Each row's fold, and its role in that fold. A table may give either, or both."""
    names = {name.strip().casefold() for name in table.columns}
    folds, roles = pd.Series("", table.index), pd.Series("test", table.index)
    for name in [*names & {"split"}, *([fold] if fold else names & {"fold"})]:
        cells = _column(table, name, "--fold")
        if (words := cells.str.casefold().map(_ROLES)).notna().any():
            roles, cells = words.fillna("test"), cells.where(words.isna(), "")
        folds = cells if cells.nunique() > 1 else folds
    return folds, roles


def _spelled_alike(labels: pd.Series, guesses: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """A prediction "1.0" means the label "1", and "true" the label "True", unless it is a label itself."""

    def meaning(text: str) -> float | str:
        try:
            return float(text) if text.casefold() != "nan" else text
        except ValueError:
            return text.casefold()

    known = set(labels.unique())
    by_meaning = {meaning(name): name for name in sorted(known)}
    spelling = {text: text if text in known else by_meaning.get(meaning(text), text) for text in guesses.unique()}
    return labels.to_numpy(dtype=object), guesses.map(spelling).to_numpy(dtype=object)


def _evaluable(data: Dataset, crossed: bool) -> tuple[np.ndarray, list[Finding]]:
    """In cross-validation a class of one subject is left out, as in `evaluate`. In a test set it counts."""
    n_subjects = pd.Series(data.subjects).groupby(data.labels).nunique()
    if len(n_subjects) > max(20, len(data) / 2):
        raise InputError(
            f"There are {len(n_subjects):,} labels in {len(data):,} rows, so not classes. Check --label and --outcome."
        )
    lonely, keep = n_subjects.index[n_subjects < 2].tolist(), np.ones(len(data), dtype=bool)
    outcome = "so the interval says little about them"
    if crossed or len(n_subjects) < 2:
        keep, outcome = evaluable(data)[0], "and were left out"
    message = f"These classes occur in one subject each, {outcome}: {listing(lonely)}."
    finding = Finding("unevaluable-class", "warning", message, "Add subjects with these classes.", {"classes": lonely})
    return keep, [finding] if lonely else []


def _split_findings(
    subjects: pd.Series | None, folds: pd.Series, roles: pd.Series, tested: np.ndarray
) -> list[Finding]:
    if subjects is None or folds.nunique() == roles.nunique() == 1:
        message = "Nothing here shows that the model was trained without these subjects."
        remedy = "Give each row's subject and fold, or add the training rows with the fold 'train'."
        return [Finding("unverifiable-split", "note", message, remedy)]
    # "S01" in training and "s01" in the test are one person more often than two.
    person = subjects.map({name: " ".join(identity(name)) for name in subjects.unique()})
    divided = roles.groupby([person, folds]).transform("nunique") > 1
    if not (roles == "training").groupby(folds).any().all():
        # Where a fold's training rows are not listed, they are those of the other folds.
        divided |= folds.groupby(person).transform("nunique") > 1
    findings = []
    if shared := subjects[tested & divided].unique().tolist():
        message = (
            f"{len(shared):,} of {count(subjects[tested].nunique(), 'tested subject')} had rows on both sides of a "
            f"split: {listing(shared, 5)}. The model may have recognised them, so the score can be far too high."
        )
        remedy = "Train again with all of a subject's rows in one fold. Audit repeats of a cross-validation one by one."
        remedy += " If the folds hold out sessions or times, give --new their column."
        findings.append(Finding("subject-leakage", "warning", message, remedy, {"subjects": shared}))
    if not (roles == "test").any():
        message = "There are no test rows, so the validation rows were scored. Tuning on them makes the score too high."
        findings.append(Finding("selection-bias", "note", message, "Test once on subjects that had no say."))
    return findings


def _strange_predictions(labels: np.ndarray, guesses: np.ndarray) -> list[Finding]:
    strange = guesses[~pd.Series(guesses).isin(pd.unique(labels)).to_numpy()]
    if not len(strange):
        return []
    names = pd.unique(strange)
    message = f"{len(strange):,} of {count(len(guesses), 'prediction')} match no label: {listing(names, 5)}."
    remedy = f"Write predictions as the labels are written ({listing(pd.unique(labels), 5)}), not as probabilities."
    if 2 * len(strange) > len(guesses):
        raise InputError(f"{message} {remedy}")
    evidence = {"rows": len(strange), "predictions": names[:100].tolist()}
    return [Finding("unknown-prediction", "warning", f"{message} They count as wrong.", remedy, evidence)]


def _probabilities(table: pd.DataFrame, classes: np.ndarray) -> np.ndarray:
    """(row, class), or NaN. Of two classes, one column is enough."""
    # Our own files put an apostrophe before a label that a spreadsheet would run, but not after "p_".
    names = [f"p_{name}" if f"p_{name}" in table else "p_" + name.removeprefix("'") for name in classes]
    given = [name in table for name in names]
    if not all(given) and given not in ([True, False], [False, True]):
        return np.broadcast_to(np.nan, (len(table), len(classes)))
    columns = list(np.compress(given, names))
    values = table[columns].apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if len(bad := np.argwhere(~((values >= 0) & (values <= 1 + 1e-6)))):
        raise InputError(
            f"Row {table.index[bad[0, 0]] + 1} has no probability between 0 and 1 in the column "
            f"{str(columns[bad[0, 1]])!r}. Correct it, or remove the columns that begin with 'p_'."
        )
    return values if all(given) else np.where(given, values, 1 - values)
