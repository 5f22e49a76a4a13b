"""Bringing the times of an event file onto a recording's clock, which starts with its first sample."""

from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd

from unfool.data import beats
from unfool.errors import InputError
from unfool.io import names
from unfool.io.bookkeeping import unix_unit
from unfool.io.files import suffix
from unfool.io.open_table import open_table
from unfool.io.options import Options
from unfool.io.recording import Event, Recording
from unfool.io.starts import DAY, Start
from unfool.io.table import Table

EDF = (".edf", ".bdf", ".rec")
_HEADERS = dict.fromkeys(EDF, "edf") | {".hea": "physionet"}
_TABLES = (".csv", ".tsv", ".txt", ".parquet", ".xlsx")
_UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}


@dataclass(frozen=True)
class _Clock:
    """A recording's own. `unit` is the s in a unit of its numbers, and None where it gives dates or times of day."""

    start: Start
    unit: float | None = None


def in_recording(events: tuple[Event, ...], path: Path, recording: Recording) -> tuple[Event, ...]:
    """Events that count from the start in their own file's header. If either start is unknown, they are the same."""
    own, theirs, lasting = _header_start(path), _header_start(recording.path), _lasting(recording)
    # Where no dates tell, a file that starts shortly before a long recording does so on the same day.
    if not (own and theirs and events and (shift := own.after(theirs, min(lasting, DAY - 7200)))):
        return events
    if not any(start + shift < lasting and end + shift >= 0 for start, end, _ in events):
        raise InputError(
            f"{path} starts at {own}, and {recording.path} at {theirs}, so none of its annotations lies in the "
            "recording. Check that they belong together. If so, give both the same start, or list the events in a "
            "table with 'onset' in seconds."
        )
    return tuple((round(start + shift, 9), round(end + shift, 9), code) for start, end, code in events)


def onsets_in(table: Table, column: str, recording: Recording, options: Options) -> np.ndarray:
    """In s. An onset is the time since the recording began, and a time is on its clock, unless only the other fits."""
    lasting, (values, dated) = _lasting(recording), _times(table, column)
    elapsed = values * (named_unit(column) or 1) if dated is None else values

    def n_inside(onsets: np.ndarray) -> int:
        return int(np.sum((onsets >= 0) & (onsets <= lasting)))

    n, is_time = np.count_nonzero(~np.isnan(values)), dated is not None or names.says(names.CLOCK, column)
    if not n or (n_inside(elapsed) and not is_time):
        return elapsed
    is_unix = dated is None and unix_unit(np.nanmin(values))
    if clock := _clock(recording, options):
        unit = 1 if dated is not None else named_unit(column) or is_unix or clock.unit or 1
        shared = np.array(
            [Start(one * unit, dated is not False).after(clock.start, lasting) for one in values.tolist()]
        )
        if dated is False and lasting > DAY:
            shared += DAY * np.cumsum(np.diff(shared, prepend=0) < -DAY / 2)
        # Between a Unix time and a local one lies an unknown time zone.
        alike = (dated is None) == (clock.unit is not None)
        if n_inside(shared) == n or (alike and n_inside(shared) and n_inside(elapsed) < n):
            return shared
    if not n_inside(elapsed) and (is_unix or dated is not None):
        raise InputError(
            f"The times in {table.path}, column {column!r}, cannot be placed in {recording.path}, which "
            f"{f'starts at {clock.start}' if clock else 'does not say when it starts'}. Check the time zone, or give "
            "'onset' in seconds since the recording began."
        )
    return elapsed


def clock_column(table: Table) -> str | None:
    """A date without the time of day is none."""
    return next((name for name in table.names if names.says(names.CLOCK, name) and names.words(name) != "date"), None)


def named_unit(column: str) -> float | None:
    return _UNITS.get(names.words(column).rpartition(" ")[2])


def _lasting(recording: Recording) -> float:
    if recording.kind == "rr" and len(recording.values):
        return recording.first_beat_s + float(np.nanmax(beats.end_times(recording.values), initial=0)) / 1000
    return float(recording.times(np.array(recording.values.shape[-1:]))[0]) if recording.rate else DAY


def _header_start(path: Path) -> Start | None:
    module = _HEADERS.get(suffix(path))
    return resolve_name(f"unfool.io.formats.{module}:read_start")(path) if module else None


def _clock(recording: Recording, options: Options) -> _Clock | None:
    if suffix(recording.path) not in _TABLES:
        return _Clock(start) if (start := _header_start(recording.path)) else None
    if not (column := clock_column(table := open_table(recording.path, options))):
        return None
    values, dated = _times(table, column)
    if np.isnan(first := np.fmin.reduce(values) if dated is not False else values[0]):
        return None
    if dated is not None:
        return _Clock(Start(first, dated))
    span = (np.nanmax(values) - first) / _lasting(recording)
    unit = (
        named_unit(column) or unix_unit(first) or min(_UNITS.values(), key=lambda one: abs(np.log(span * one + 1e-9)))
    )
    return _Clock(Start(first * unit), unit)


def _times(table: Table, column: str) -> tuple[np.ndarray, bool | None]:
    """Numbers as they are; or stamps in s, and whether they have dates. Of a local date only the time is used."""
    if (numbers := table.numbers_unless_text(column)) is not None:
        return numbers, None
    text = pd.Series(table.text(column))
    if (stamps := pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True))[text != ""].notna().all():
        return (stamps - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy(), True
    parts = text.str.replace(",", ".").str.extract(r"(?i)([0-9]+):([0-9]{2}):([0-9]{2}(?:\.[0-9]+)?) ?([ap]m)?")
    if parts[0][text != ""].isna().any():
        return table.numbers(column), None
    seconds, half = parts[[0, 1, 2]].to_numpy(dtype=float) @ [3600, 60, 1], parts[3].str.lower()
    return np.where(half.isna(), seconds, seconds % (DAY / 2) + (half == "pm") * DAY / 2), False
