"""Bringing the times of an event file onto a recording's clock, which starts with its first sample."""

import re
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from unfool.data import beats
from unfool.data.table import Table
from unfool.errors import InputError
from unfool.io import names, stamps
from unfool.io.bookkeeping import unix_unit
from unfool.io.files import suffix
from unfool.io.open_table import open_table
from unfool.io.options import Options
from unfool.io.recording import Event, Recording
from unfool.io.starts import DAY, Start

EDF = (".edf", ".bdf", ".rec")
_HEADERS = dict.fromkeys(EDF, "edf") | {".hea": "physionet"}
_TABLES = (".csv", ".tsv", ".txt", ".parquet", ".xlsx")
_UNITS = (1.0, 1e-3, 1e-6, 1e-9)


@dataclass(frozen=True)
class _Clock:
    """A recording's own. `unit` is the s in a unit of its numbers, and None where it gives dates or times of day."""

    start: Start
    unit: float | None = None

    @property
    def is_civil(self) -> bool:
        return self.unit is None or unix_unit(self.start.seconds) is not None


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
    lasting, (values, dated) = _lasting(recording), _times(table, column) or (table.numbers(column), None)
    if dated is not None and (wrong := np.isnan(values) & (table.text(column) != "")).any():
        raise InputError(f"{table.place(int(wrong.argmax()), column)} holds no time. Correct it.")
    elapsed = values * (unit_of(table, column) or 1) if dated is None else values

    def n_inside(onsets: np.ndarray) -> int:
        return int(np.sum((onsets >= 0) & (onsets <= lasting)))

    n = np.count_nonzero(~np.isnan(values))
    is_time = names.says(names.CLOCK, column) and not (dated is False and values[0] == 0)
    if not n or (not is_time and n_inside(elapsed) >= (1 if dated is None else n)):
        return elapsed
    is_unix = dated is None and unix_unit(np.nanmin(values))
    # Plain numbers say nothing about the time of day, in either file.
    if (clock := _clock(recording, column, options)) and (
        clock.unit if dated is None and not is_unix else clock.is_civil
    ):
        unit = 1 if dated is not None else unit_of(table, column) or is_unix or clock.unit or 1
        shared = np.array(
            [Start(at, dated is not False).after(clock.start, lasting) for at in (values * unit).tolist()]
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


def unit_of(table: Table, column: str) -> float | None:
    """The s in its unit, if the line of units or its name gives one."""
    return stamps.named_unit(table.units.get(column, ""), column)


def _lasting(recording: Recording) -> float:
    if recording.kind == "rr" and len(recording.values):
        return recording.first_beat_s + float(np.nanmax(beats.end_times(recording.values), initial=0)) / 1000
    return float(recording.times(np.array(recording.values.shape[-1:]))[0]) if recording.rate else DAY


def _header_start(path: Path) -> Start | None:
    module = _HEADERS.get(suffix(path))
    return resolve_name(f"unfool.io.formats.{module}:read_start")(path) if module else None


def _clock(recording: Recording, wanted: str, options: Options) -> _Clock | None:
    """Of a table's clocks, the one that has the `wanted` name, or else the first."""
    if suffix(recording.path) not in _TABLES:
        return _Clock(start) if (start := _header_start(recording.path)) else None
    table = open_table(recording.path, options)
    if not (column := (names.says(names.CLOCK, wanted) and names.find(table.names, wanted)) or clock_column(table)):
        return None
    values, dated = _times(table, column) or (np.full(1, np.nan), None)
    if np.isnan(first := np.fmin.reduce(values) if dated is not False else values[0]):
        return None
    if dated is not None:
        return _Clock(Start(first, dated))
    span = (np.nanmax(values) - first) / _lasting(recording)
    unit = unit_of(table, column) or unix_unit(first) or min(_UNITS, key=lambda one: abs(np.log(span * one + 1e-9)))
    return _Clock(Start(first * unit), unit)


def _times(table: Table, column: str) -> tuple[np.ndarray, bool | None] | None:
    """Numbers as they are; or stamps in s, and whether they have dates. Of a local date only the time is used."""
    if (numbers := table.numbers_unless_text(column)) is not None:
        return numbers, None
    if stamps.from_text(text := table.text(column)) is None:
        return None
    # Stamps count from the first, so one is put before them that says where 0 is.
    dated = bool(re.match("[0-9]{4}-", text[text != ""][0]))
    seconds = stamps.from_text(np.append("1970-01-01 00:00:00" if dated else "00:00:00", text))
    return None if seconds is None else (seconds[1:], dated)
