"""Columns of samples: what a recording in a table comes down to, before its kind is known."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from unfool.errors import InputError, listing
from unfool.io import names
from unfool.io.options import Options
from unfool.io.table import Table

_DAY = 86_400


@dataclass(eq=False)
class Grid:
    """`values` is (column, sample). `dated` names the columns that held dates or times of day, and now hold s."""

    path: Path
    names: tuple[str, ...]
    values: np.ndarray
    named: bool = True
    dated: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)
    texts: dict[str, np.ndarray] = field(default_factory=dict)  # the other columns, if events may be among them

    @classmethod
    def of(cls, table: Table, options: Options, without: Collection[str] = ()) -> "Grid":
        skipped = {*without, *(names.look_up(table.names, name) for name in names.as_list(options.ignore, table.names))}
        wanted = {names.find(table.names, name) for name in (*names.as_list(options.channels), *options.columns)}
        columns, dated, text = {}, [], []
        for name in (name for name in table.names if name not in skipped):
            values = table.numbers(name) if name in wanted else table.numbers_unless_text(name)
            if values is None and (values := _seconds(table.text(name))) is not None:
                dated.append(name)
            if values is None:
                text.append(name)
            else:
                columns[name] = values
        if len(columns) == len(dated):
            raise InputError(
                f"{table.path} has no column of numbers. Its columns are {listing(table.names)}. Check that it is "
                "the right file."
            )
        notes = [f"Columns of text are not channels: {listing(text)}."] if text else []
        texts = {name: table.text(name) for name in text if options.epoch or options.events}
        return cls(
            table.path, tuple(columns), np.array(list(columns.values())), table.named, tuple(dated), notes, texts
        )

    def column(self, name: str) -> np.ndarray:
        return self.values[self.names.index(name)]

    def clocks(self) -> list[str]:
        """The columns that tell the time, by their names or, without a header, by rising evenly."""
        if self.named or self.dated:
            return [*self.dated, *(name for name in _timely(self.names) if name not in self.dated)]
        first = self.values[0]
        if len(self.names) < 2 or len(first) < 8 or not first[0] < first[1] < first[2] < first[3]:
            return []
        steps = np.diff(first)
        even = steps.min() > 0 and np.mean(np.abs(steps / np.median(steps) - 1) < 0.05) > 0.95
        return [self.names[0]] if even else []


@lru_cache(maxsize=64)
def _timely(columns: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in columns if names.says(names.CLOCK, name))


def _seconds(text: np.ndarray) -> np.ndarray | None:
    """Time stamps in s from the first. Of dates in a local order only the time of day is used, which is unambiguous."""
    if ":" not in text[0]:
        return None
    stamps = pd.to_datetime(pd.Series(text), format="ISO8601", errors="coerce", utc=True)
    if stamps.notna().all():
        return (stamps - stamps[0]).dt.total_seconds().to_numpy()
    parts = pd.Series(text).str.replace(",", ".").str.extract(r"([0-9]+):([0-9]{2}):([0-9]{2}(?:\.[0-9]+)?)")
    if parts.isna().any(axis=None):
        return None
    seconds = parts.to_numpy(dtype=float) @ [3600, 60, 1]
    twelve_hours = text[0].upper().endswith(("AM", "PM"))
    return np.unwrap(seconds, period=_DAY / 2 if twelve_hours else _DAY) - seconds[0]
