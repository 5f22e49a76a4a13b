import sys
import warnings
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import click

from unfool.cli.console import say, write_table
from unfool.cli.options import some_reading_options
from unfool.errors import InputError, count


@click.command()
@click.argument("model_path", metavar="MODEL", type=click.Path(path_type=Path))
@click.argument("data", type=click.Path(path_type=Path))
@some_reading_options(
    *("kind", "rate", "label", "subject", "recording", "ignore", "pattern", "channels", "layout", "sheet", "encoding"),
    *("events", "range"),
)
@click.option("--per-window", is_flag=True, help="One line per window or row, not per recording or subject.")
@click.option(
    "--prevalence", metavar="CLASS=SHARE,...", help="How common classes are here.  [default: as in the study]"
)
@click.option("--no-check", is_flag=True, help="Predict even rows that are flat, short or far from the training data.")
@click.option("--trust", is_flag=True, help="Open a model that holds a scikit-learn or LightGBM estimator.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), metavar="CSV", help="[default: print]")
def predict(
    model_path: Path,
    data: Path,
    per_window: bool,
    trust: bool,
    prevalence: str | None,
    no_check: bool,
    out: Path | None,
    **reading: Any,
) -> None:
    """Apply a saved model to new rows or raw recordings.

    DATA is a table, a manifest, a folder or one recording, and needs no labels. The kind, the rate and the
    columns are those of the training data, unless options say otherwise. A row that the model cannot judge gets a
    reason in place of a prediction.
    """
    from unfool.audit.lockbox.keeping import without_locked
    from unfool.data.missing_codes import CODED
    from unfool.data.notes import Advice
    from unfool.data.windows import SOURCE
    from unfool.evaluation.doubts import WithheldWarning
    from unfool.evaluation.matching import conformed, reading_options
    from unfool.io import input_files, read_readable
    from unfool.storage.model_file import load
    from unfool.storage.runs import MODEL

    model = load(model_path, trust)
    trained = reading_options(model)
    if reading["kind"] and reading["kind"] != trained.get("kind", reading["kind"]):  # Its rate is another kind's.
        del trained["rate"]
    assumed = {name: value for name, value in trained.items() if not reading.get(name)}
    level = "row" if per_window else model.level
    window = model.window if level == "row" else None
    conform = lru_cache(1)(partial(conformed, model))  # Reading a manifest has done it already, to try the files.
    read, unread = read_readable(data, conform, **reading | assumed, window=window)
    rows = without_locked(read, data, model=model_path / MODEL if model_path.is_dir() else model_path)
    group = _groups(rows, data, level if level == "subject" or not model.window else None, reading)
    subjects = _subjects(rows, data, reading) if model.personal or model.adapt is not None else None
    with warnings.catch_warnings(action="ignore", category=WithheldWarning):
        table = model.table(conform(rows), group, subjects, check=not no_check, prevalence=prevalence)
    if out is None and _on_terminal():
        table = _for_the_eye(table)
    described = rows.meta.drop(columns=[*table.columns, SOURCE, CODED], errors="ignore")
    if group is not None:
        by_group = described.groupby(group)
        described = by_group.first().loc[:, (by_group.nunique(dropna=False) == 1).all()]
    table = unread.added_to(described.join(table))
    write_table(table, out, sources=(model_path, model_path / MODEL, *input_files(data, read, unread.lines)))
    notes = [note for note in rows.notes if not isinstance(note, Advice)]
    if model.window and level is None:
        notes.append(f"Each line is the mean of a recording's windows of {model.window:g} s. --per-window gives each.")
    if assumed.get("rate") and rows.rate:
        notes.append(f"The rate was taken as {assumed['rate']:g} Hz, as in training, unless a file gives its own.")
    withheld = table["prediction"].isna()
    for mask, what in ((withheld, "No prediction"), (table["unusual"] & ~withheld, "Marked as unusual")):
        if mask.any():
            notes.append(
                f"{what}: {mask.sum():,} of {count(len(table), 'line')}. The first: {table['reason'][mask].iloc[0]}."
            )
    say(notes, aside=True)


def _on_terminal() -> bool:
    return sys.stdout.isatty()


def _for_the_eye(table: Any) -> Any:
    """Probabilities to four decimals, and numbers to six digits. Files and pipes get every digit."""
    rounded = {
        name: column.round(4) if name.startswith("p_") else column.map(lambda value: float(f"{value:.6g}"))
        for name, column in table.select_dtypes(float).items()
    }
    return table.assign(**rounded)


def _subjects(rows: Any, path: Path, reading: dict[str, Any]) -> Any:
    from unfool.io import names

    wanted = "subject" if reading["pattern"] else str(reading["subject"] or "subject")
    if (column := names.find(list(rows.meta), wanted)) is None:
        raise InputError(
            f"This model must know whose rows it is given, and {path} has no column {wanted!r}. Name it with "
            "--subject. List recordings, even one, in a manifest with the columns file and subject."
        )
    return rows.meta[column].to_numpy()


def _groups(rows: Any, path: Path, level: str | None, reading: dict[str, Any]) -> Any:
    """Per row, the number of its subject or recording; None if each row gets its own prediction."""
    from unfool.data.dataset import groups
    from unfool.io import names

    if level not in ("subject", "recording") or len(rows) == 1:
        return None
    known = list(rows.meta)
    subject, recording = (names.find(known, str(reading[role] or role)) for role in ("subject", "recording"))
    subject = names.find(known, "subject") if reading["pattern"] else subject
    recording = recording or names.find(known, "file")
    if (subject if level == "subject" else recording) is None:
        raise InputError(
            f"This model gives one prediction per {level}, and {path} has no column {reading[level] or level!r}. Name "
            f"it with --{level}, or give --per-window for a line per row."
        )
    return groups(*(rows.meta[name].to_numpy() for name in (subject, level == "recording" and recording) if name))
