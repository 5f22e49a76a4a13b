"""Giving laid-out rows their labels, subjects and describing columns."""

import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from unfool.data import numerals
from unfool.data.dataset import Dataset, Measurements
from unfool.data.labels import MOST_CLASSES, as_numbers, guess_outcome
from unfool.data.missing_codes import missing_codes
from unfool.data.notes import ColumnsLeftOut, RowsLeftOut
from unfool.data.spelling import namesakes, one_spelling, plain_spelling, spelled_like
from unfool.data.table import Table
from unfool.errors import InputError, count, listing
from unfool.io import names
from unfool.io.layouts import Laid
from unfool.io.options import Options, plain_code
from unfool.io.roles import Roles

UNLABELLED = "unlabelled"


def in_classes(data: Dataset, classes: Mapping[str, str]) -> Dataset:
    position, written = pd.factorize(data.labels)
    codes = [*map(plain_code, spelled_like(written, classes))]
    named = np.array([classes.get(code, "") for code in codes], dtype=object)
    if not any(named):
        raise InputError(
            f"No label is among the codes of --classes. The labels are {listing(sorted(written), 30)}. Use those."
        )
    labels, notes = named[position], list(data.notes)
    if absent := sorted(classes.keys() - set(codes)):
        notes.append(f"These codes of --classes do not occur: {listing(absent)}.")
    if len(others := written[named == ""]):
        notes.append(
            RowsLeftOut(f"Left out {count(int(np.sum(labels == '')), 'row')} not in --classes: {listing(others)}.")
        )
    return data.changed(labels=labels, notes=tuple(notes)).take(labels != "")


def labelled(laid: Laid, table: Table, roles: Roles, options: Options) -> Dataset:
    def of_rows(name: str | None, what: str) -> np.ndarray | None:
        return None if name is None else table.filled(name, what, laid.lines)

    labels = of_rows(roles.label, "label") if laid.labels is None else laid.labels
    if labels is None:
        labels = np.full(len(laid.rows), UNLABELLED, dtype=object)
    subjects, outcome = (
        of_rows(roles.subject, "subject"),
        "class" if options.classes and not options.epoch else options.outcome,
    )
    values = _numbers(table, roles.label, laid.lines, subjects, outcome) if roles.label else None
    if laid.labels is not None and options.label and not (outcome or options.classes):  # a column of BIDS events
        owners = np.arange(len(labels)) if subjects is None else subjects
        is_number = guess_outcome(numbers := as_numbers(labels), owners, names.words(str(options.label))) == "number"
        values = numbers if is_number else None
    labels = _classes(labels, table, roles, options.codes) if values is None else values
    if roles.subject and (families := namesakes(one_spelling(table.distinct(roles.subject))[0])):
        table.notes.append(
            f"These count as different subjects, but may be the same: {listing(map(' and '.join, families), 3)}. "
            "No split separates them. If they are the same, spell them alike."
        )
    rows, ignored = described(laid, table, options), roles.ignored
    asked = [ColumnsLeftOut(f"Not a feature, as asked: {listing(ignored)}.")] * bool(ignored)
    data = Dataset(
        labels=labels,
        subjects=subjects,
        outcome="number" if values is not None else outcome or "class",
        recordings=of_rows(roles.recording, "recording") if laid.recordings is None else laid.recordings,
        ignored=ignored,
        label_name=roles.label or "",
        chosen=tuple(rows.columns) if options.channels and rows.kind == "table" else (),
        **rows.changed(notes=(*rows.notes, *asked)).unlabelled,
    )
    return _without_coded_labels(data, table.distinct(roles.label), options.codes) if roles.label else data


def _without_coded_labels(data: Dataset, written: np.ndarray, named: Sequence[str]) -> Dataset:
    """Among classes 99 or 999 may be "other", so there only the negative codes count."""
    if data.outcome == "number":
        values = data.labels
    elif any(label.startswith("-") for label in written):
        values = as_numbers(data.labels)
    else:
        return data
    codes = missing_codes(values[:, None]).get(0, np.empty(0))
    codes = codes[
        (data.outcome == "number") | (codes <= -99) & ~np.isin(codes, as_numbers(np.array(named, dtype=object)))
    ]
    if not (coded := np.isin(values, codes)).any() or coded.all():
        return data
    shown = ", ".join(f"{code:g}" for code in codes)
    note = RowsLeftOut(
        f"Left out {count(int(coded.sum()), 'row')} whose label is a code for a missing value ({shown})."
    )
    return data.changed(notes=(*data.notes, note)).take(~coded)


def _numbers(
    table: Table, name: str, lines: np.ndarray | None, subjects: np.ndarray | None, outcome: str | None
) -> np.ndarray | None:
    """The labels, if they are a number. A slip or a gap among many numbers does not make them classes."""
    if outcome == "class" or (not outcome and len(table.distinct(name)) <= MOST_CLASSES // 2):
        return None
    lines = np.arange(len(table)) if lines is None else lines
    values = numerals.parse(table.column(name), table.decimal)[0][lines]
    known = np.isfinite(values)
    if not outcome:
        if known.mean() < 0.5:
            return None
        owners = np.arange(len(values)) if subjects is None else subjects
        real = known & ~np.isin(values, missing_codes(values[:, None]).get(0, ()))
        if guess_outcome(values[real], owners[real], names.words(name)) == "class":
            if len(np.unique(values[real])) > MOST_CLASSES:
                table.notes.append(f"The values of {name!r} were taken as class codes. Else give --outcome number.")
            return None
    if not known.all():
        line = int(lines[known.argmin()])
        raise InputError(
            f"{table.place(line, name)} holds {table.text(name)[line][:40]!r}, and the label must be a number. "
            "Correct it, delete the row, or give --outcome class."
        )
    return values


def _classes(labels: np.ndarray, table: Table, roles: Roles, named: Sequence[str]) -> np.ndarray:
    classes = pd.Series(sorted(table.distinct(roles.label) if roles.label else set(labels)))
    if not all(unicodedata.is_normalized("NFC", name) for name in classes):  # The same letters, encoded otherwise.
        labels = pd.Series(labels).str.normalize("NFC").to_numpy(dtype=object)
        classes = classes.str.normalize("NFC").drop_duplicates()
    if len(alike := classes[classes.map(plain_spelling).str.rstrip(".").duplicated(keep=False) & ~classes.isin(named)]):
        table.notes.append(
            f"These labels differ only in letter case, spaces or a full stop, and were kept apart: {listing(alike)}."
        )
    return labels


def described(laid: Laid, table: Table, options: Options) -> Measurements:
    used = set(laid.used)
    meta = table.frame([name for name in table.names if name not in used])
    meta = meta if laid.lines is None else meta.iloc[laid.lines].reset_index(drop=True)
    # A confound is looked up later under the name or position that the user gave.
    given = {names.choose(table.path, table.names, name): name for name in names.as_list(options.confound, table.names)}
    meta = meta.rename(columns=given).assign(**laid.extra)
    lines = np.arange(len(laid.rows)) if laid.lines is None else laid.lines
    index = None if table.index is None else table.index[lines]
    source = None if options.held else table.path
    return laid.rows.changed(meta=meta, notes=tuple(table.notes), source=source, lines=lines, index=index)
