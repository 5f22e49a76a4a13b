"""Telling a file's subjects, labels and features apart."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unfool.data import beats
from unfool.data.dataset import Dataset, Measurements
from unfool.errors import InputError, count, listing


def read(
    path: str | os.PathLike[str],
    *,
    label: str | None = None,
    subject: str | None = None,
    independent: bool = False,
    recording: str | None = None,
    ignore: str | Sequence[str] = (),
    kind: str | None = None,
    rate: float | None = None,
    window: float | None = None,
) -> Dataset:
    """Read a table, or a manifest (`file,subject,label`) of recordings."""
    path = Path(path)
    table = _table(path)
    if subject and independent:
        raise InputError("--subject and --independent contradict each other. Give one of them.")
    label, subject = label or "label", subject or ("subject" if "subject" in table else None)
    recording = recording or ("recording" if "recording" in table else None)
    ignored = ignore.split(",") if isinstance(ignore, str) else list(ignore)
    roles = [name for name in (label, subject, recording, *ignored) if name]
    if missing := [name for name in roles if name not in table]:
        raise InputError(f"{path} has no column {listing(missing)}. Its columns are {listing(table.columns, 30)}.")
    if subject is None and not independent:
        likely = [name for name in table if name != label and not table[name].str.contains(r"^-?\d*\.\d+$").any()]
        raise InputError(
            f"{path} has no subject column. Name it with --subject (it could be {listing(likely)}), or pass "
            "--independent if every row is from a different subject."
        )
    rows = _measurements(path, table, roles, kind, rate)
    data = Dataset(
        rows.X,
        table[label],
        subjects=None if independent else table[subject],
        recordings=table[recording] if recording else table.get("file"),
        **{name: getattr(rows, name) for name in ("kind", "rate", "columns", "meta", "notes")},
    )
    return data if window is None else data.windows(window)


def read_measurements(
    path: str | os.PathLike[str],
    *,
    kind: str | None = None,
    rate: float | None = None,
    columns: Sequence[str] = (),
) -> Measurements:
    """Read rows that need no labels, for a model that takes `columns`."""
    table = _table(Path(path))
    return _measurements(Path(path), table, [n for n in table if n not in columns], kind, rate)


def _table(path: Path) -> pd.DataFrame:
    try:
        return pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""])
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as a table ({error}).") from None


def _measurements(path: Path, table: pd.DataFrame, roles: list[str], kind: Any, rate: Any) -> Measurements:
    if "file" in table:
        return _recordings(path, table, kind, rate)
    numbers = table.drop(columns=roles).apply(pd.to_numeric, errors="coerce").dropna(axis=1, how="all")
    numbers = numbers.loc[:, ~(numbers.diff().iloc[1:] == 1).all()]
    meta = table.drop(columns=numbers.columns)
    notes = tuple(f"The column {name!r} is text or a row number, not a feature." for name in meta if name not in roles)
    return Measurements(numbers, kind=kind or "table", rate=rate, meta=meta, notes=notes)


def _recordings(path: Path, table: pd.DataFrame, kind: Any, rate: Any) -> Measurements:
    series, columns = [], ()
    for name in table["file"]:
        frame = _table(path.parent / name)
        try:
            header = np.array([frame.columns], dtype=float)
        except ValueError:
            header, columns = np.empty((0, frame.shape[1])), tuple(frame.columns)
        series.append(np.vstack([header, frame.to_numpy(dtype=float)]).T)
    if kind == "peaks":
        if rate is None:
            raise InputError("Peak positions need the sampling rate. Give it with --rate HZ.")
        return Measurements([np.diff(one[0]) * 1000 / rate for one in series], kind="rr", rate=rate, meta=table)
    if kind == "rr":
        note = f"{count(sum(beats.in_seconds(one[0]) for one in series), 'file')} held seconds; the rest, ms."
        return Measurements([one[0] for one in series], kind="rr", meta=table, notes=(note,))
    return Measurements(series, kind="signal", rate=rate, columns=columns, meta=table)
