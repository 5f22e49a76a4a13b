"""Columns of samples: what a recording in a table comes down to, before its kind is known."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from unfool.data import numerals
from unfool.data.table import Table
from unfool.errors import InputError, listing
from unfool.io import bookkeeping, devices, names, stamps
from unfool.io.channels import LeftOut
from unfool.io.options import Options

_STACKED = ("channel", "axis", "sensor", "variable", "lead", "electrode")


@dataclass(eq=False)
class Grid:
    """`values` is (column, sample). `dated` names the columns that held dates or times of day, and now hold s.

    `rate` and `units` are as the file states them, and `aside` and `sorts` as in `devices.Export`.
    """

    path: Path
    names: tuple[str, ...]
    values: np.ndarray
    named: bool = True
    dated: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)
    texts: dict[str, np.ndarray] = field(default_factory=dict)  # the other columns, if events may be among them
    rate: float | None = None
    units: dict[str, str] = field(default_factory=dict)
    aside: dict[str, str] = field(default_factory=dict)
    sorts: dict[str, str] = field(default_factory=dict)
    settled: dict[str, str] | None = None  # `roles`, where more than these samples has shown them
    expected_rate: float | None = None  # that of other samples of the same file

    @classmethod
    def of(cls, table: Table, options: Options, without: Collection[str] = ()) -> "Grid":
        export = devices.recognise(table, options)
        table.notes[:] = export.table.notes
        table = export.table
        ignored = [
            name
            for one in names.as_list(options.ignore, table.names)
            for name in table.called(one) or [names.look_up(table.names, one) or ""]
            if name and name not in without
        ]
        wanted = {names.find(table.names, name) for name in (*names.as_list(options.channels), *options.columns)}
        columns, text = {}, []
        for name in (name for name in table.names if name not in without and name not in ignored):
            if name != export.remarks and (values := _numbers(export, name, name in wanted)) is not None:
                columns[name] = values
            else:
                text.append(name)
        require_unstacked(table, text)
        if not columns:
            raise InputError(
                f"{table.path} has no column of numbers. Its columns are {listing(table.names)}. Check that it is "
                "the right file."
            )
        # A line with a remark and no sample is no step in time.
        rows = ~np.isnan(list(columns.values())).all(axis=0) if export.remarks else None
        day = next((name for name in text if stamps.is_date(str(table.column(name, 1)[0].as_py()).strip())), None)
        dates = table.text(day) if day else None
        dated = {name: x for name in text if (x := stamps.from_text(table.text(name), dates)) is not None}
        text = [name for name in text if name not in dated and not (dated and name == day)]
        columns = {name: both[name] for both in [columns | dated] for name in table.names if name in both}
        notes = [f"Columns of text are not channels: {listing(text)}."] if text else []
        notes += [f"This is an export of {export.device}."] * bool(export.device)
        grid = cls(
            table.path,
            tuple(columns),
            np.array(list(columns.values())),
            table.named,
            tuple(dated),
            [*notes, *LeftOut.as_asked(ignored)],
            {name: table.text(name) for name in text if options.epoch or options.events},
            export.rate,
            {name: unit.strip("[]() ") for name, unit in table.units.items()},
            export.aside,
            export.sorts,
        )
        return grid if rows is None or not rows.any() else grid._with_remarks_at(np.flatnonzero(rows))

    def _with_remarks_at(self, rows: np.ndarray) -> "Grid":
        """Only these rows. The text of any other goes to the next of them."""
        texts = {name: np.full(len(rows), "", dtype=object) for name in self.texts}
        for name, text in self.texts.items():
            at = np.flatnonzero(text != "")
            texts[name][np.searchsorted(rows, at).clip(max=len(rows) - 1)] = text[at]
        return replace(self, values=self.values[:, rows], texts=texts)

    def take(self, rows: np.ndarray) -> "Grid":
        return replace(self, values=self.values[:, rows], texts={name: text[rows] for name, text in self.texts.items()})

    def roles(self, without: Collection[str] = ()) -> dict[str, str]:
        """The columns whose values are those of a clock, a counter or a trigger, and which."""
        if self.settled is not None:
            return self.settled
        suspects = {self.names[j]: self.values[j] for j in bookkeeping.suspects(self.values)}
        unsure = ((name, x) for name, x in suspects.items() if name not in without and self._may_keep_books(name))
        return {name: role for name, x in unsure if (role := bookkeeping.role_of(x))}

    def _may_keep_books(self, name: str) -> bool:
        if name in self.dated or name in self.aside or self.sorts.get(name) or names.says(names.MARKER, name):
            return False
        return bookkeeping.may_be(name) and bookkeeping.may_be(self.units.get(name, ""))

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


def require_unstacked(table: Table, among: Collection[str]) -> None:
    if stacked := [name for name in among if names.words(name) in _STACKED and len(table.column(name).unique()) > 1]:
        raise InputError(
            f"{table.path} seems to stack its channels, by the column {stacked[0]!r}. Give each channel a column of "
            "its own, or pass that name to --ignore if it means something else."
        )


@lru_cache(maxsize=64)
def _timely(columns: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in columns if names.says(names.CLOCK, name))


def _numbers(export: devices.Export, name: str, wanted: bool) -> np.ndarray | None:
    table = export.table
    if export.remarks and export.sorts.get(name) == "other":  # The logarithm of a band without power is -inf.
        values, wrong = numerals.parse(table.column(name), table.decimal)
        if not len(wrong):
            return np.where(np.isinf(values), np.nan, values)
    return table.numbers(name) if wanted else table.numbers_unless_text(name)
