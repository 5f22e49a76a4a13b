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
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), metavar="CSV", help="[default: print]")
def predict(model_path: Path, data: Path, per_window: bool, out: Path | None, **reading: Any) -> None:
    """Apply a saved model to new rows or raw recordings.

    DATA is a table, a manifest, a folder or one recording, and needs no labels. The kind, the rate and the
    columns are those of the training data, unless options say otherwise.
    """
    import numpy as np
    import pandas as pd

    from unfool.data.beats import FEWEST_BEATS
    from unfool.data.notes import Advice
    from unfool.data.windows import SOURCE
    from unfool.evaluation.model import usable_rows
    from unfool.io import input_files, read_measurements
    from unfool.storage.model_file import load
    from unfool.storage.runs import MODEL

    model = load(model_path)
    assumed = {name: value for name, value in _as_in_training(model, reading["kind"]).items() if not reading.get(name)}
    level = "row" if per_window else model.level
    rows = read_measurements(data, **reading | assumed, window=model.window if level == "row" else None)
    # Wrist devices leave some segments nearly without beats, which should not hold up the rest.
    usable = np.flatnonzero(usable_rows(rows)) if rows.kind == "rr" else np.arange(0)
    usable = usable if len(usable) else np.arange(len(rows))
    group = _groups(rows, data, level if level == "subject" or not model.window else None, reading)
    given = {} if group is None else {"groups": group[usable]}
    if getattr(model, "personal", None) or getattr(model, "adapt", None) is not None:
        given["subjects"] = _subjects(rows, data, reading)[usable]
    table = model.table(rows.take(usable), **given).set_axis(usable if group is None else pd.unique(group[usable]))
    described = rows.meta.drop(columns=[*table.columns, SOURCE], errors="ignore")
    if group is not None:
        by_group = described.groupby(group)
        described = by_group.first().loc[:, (by_group.nunique(dropna=False) == 1).all()]
    if len(table) < len(described) and hasattr(model, "classes_"):
        table = table.astype({"prediction": str})  # or class 1 would become 1.0
    write_table(described.join(table), out, sources=(model_path, model_path / MODEL, *input_files(data, rows)))
    notes = [note for note in rows.notes if not isinstance(note, Advice)]
    if model.window and level is None:
        notes.append(f"Each line is the mean of a recording's windows of {model.window:g} s. --per-window gives each.")
    if assumed.get("rate") and rows.rate:
        notes.append(f"The rate was taken as {assumed['rate']:g} Hz, as in training, unless a file gives its own.")
    if n_unusable := len(rows) - len(usable):
        notes.append(f"No prediction was made for {count(n_unusable, 'row')} with under {FEWEST_BEATS} possible beats.")
    say(notes, aside=True)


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


def _as_in_training(model: Any, given_kind: str | None) -> dict[str, Any]:
    """A model of heart beats has a rate only if it was trained on peak positions."""
    if preparation := getattr(model, "preparation", None):
        return {"preparation": preparation, "rate": preparation.raw_rate, "new": model.adapt or ()}
    rate = getattr(model, "rate", None)
    known = {"kind": "peaks" if model.kind == "rr" and rate else model.kind, "columns": model.columns}
    if model.kind == "rr":
        del known["columns"]
    known["new"] = getattr(model, "adapt", None) or ()
    return known | ({"rate": rate} if rate and (given_kind or known["kind"]) == known["kind"] else {})
