"""A table as it was written, whose columns become text or numbers only on request."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unfool.data.readers import cells
from unfool.errors import InputError, count, listing

_WITH_UNIT = r"^([$€£] ?-?[0-9][0-9.,]*|-?[0-9]+(([.,][0-9]+)?( ?[%€]| [^0-9 ]+)|[.,][0-9]+[^0-9 .,]+))$"
_SAMPLE = 1000


@dataclass(eq=False)
class Table:
    """`named` says whether the file has a header, and `line` finds a row's line in the file."""

    path: Path
    columns: dict[str, pa.ChunkedArray]
    named: bool = True
    decimal: str | None = "."
    notes: list[str] = field(default_factory=list)
    line: Callable[[int], int] | None = None

    @classmethod
    def of(cls, path: Path, names: Sequence[str], columns: Sequence[object], **details: object) -> "Table":
        if twice := [name for name, n in Counter(names).items() if n > 1]:
            raise InputError(f"In {path}, several columns are called {listing(twice)}. Give each its own name.")
        arrays = [one if isinstance(one, pa.ChunkedArray) else pa.chunked_array([pa.array(one)]) for one in columns]
        if not arrays or not len(arrays[0]):
            raise InputError(f"{path} has no rows of data. Export or copy it again.")
        return cls(path, dict(zip(names, arrays, strict=True)), **details)  # type: ignore[arg-type]

    def __len__(self) -> int:
        return len(self.columns[self.names[0]])

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.columns)

    def place(self, row: int, name: str | None = None) -> str:
        where = f"line {self.line(row)} (row {row + 1} of the data)" if self.line else f"row {row + 1}"
        return f"{self.path}, {where}" + (f", column {name!r}" if name else "")

    def text(self, name: str) -> np.ndarray:
        """The cells as written, but for spaces around them. An empty cell is ''."""
        coded = self._text(name).combine_chunks().dictionary_encode()
        return coded.dictionary.to_numpy(zero_copy_only=False)[coded.indices.to_numpy()]

    def filled(self, name: str, what: str, rows: np.ndarray | None = None) -> np.ndarray:
        """Text that every row, or each of `rows`, must have."""
        text = self.text(name) if rows is None else self.text(name)[rows]
        if (empty := text == "").any():
            row = int(empty.argmax() if rows is None else rows[empty.argmax()])
            raise InputError(
                f"{self.place(row, name)} has no {what} ({count(int(empty.sum()), 'such row')} in all). Fill it in, "
                "or delete the row."
            )
        return text

    def frame(self, names: Sequence[str]) -> pd.DataFrame:
        return pd.DataFrame({name: self._text(name).to_pandas() for name in names}, index=range(len(self)))

    def numbers(self, name: str) -> np.ndarray:
        """A column that must hold numbers. NaN marks a missing one."""
        return self._checked(name, *cells.parse(self.columns[name], self.decimal))

    def numbers_unless_text(self, name: str) -> np.ndarray | None:
        """None for a column of text. A column with as many numbers as words is one of numbers, mistyped."""
        column = self.columns[name]
        if len(column) > 4 * _SAMPLE:
            values, wrong = cells.parse(sample := _spread(column), self.decimal)
            if len(wrong) > 0.9 * len(sample) and not self._has_numerals(sample, wrong):
                return None
        values, wrong = cells.parse(column, self.decimal)
        if len(wrong) > np.count_nonzero(~np.isnan(values)) and not self._has_numerals(column, wrong):
            return None
        return self._checked(name, values, wrong)

    def _has_numerals(self, column: pa.ChunkedArray, rows: np.ndarray) -> bool:
        """Whether these cells are meant as numbers, though they cannot be read as they stand."""
        sample = pc.utf8_trim_whitespace(pc.cast(column.take(rows[:50]), pa.string()))
        with_unit = pc.match_substring_regex(sample, _WITH_UNIT).to_pylist()
        return all(unit or cells.is_number(cell) for unit, cell in zip(with_unit, sample.to_pylist(), strict=True))

    def _checked(self, name: str, values: np.ndarray, wrong: np.ndarray) -> np.ndarray:
        if len(wrong):
            cell = self.text(name)[row := int(wrong[0])]
            if cells.is_number(cell):
                raise InputError(
                    f"{self.place(row, name)} holds {cell!r}, whose decimal mark is ambiguous or unlike the "
                    "others. Write all numbers with one decimal mark, and without thousands separators."
                )
            others = f", like {count(len(wrong) - 1, 'other cell')}" if len(wrong) > 1 else ""
            raise InputError(
                f"{self.place(row, name)} holds {cell[:40]!r}, which is not a number{others}. Correct it, empty it "
                "if the value is missing, or leave the column out with --ignore."
            )
        if (infinite := np.isinf(values)).any():
            raise InputError(
                f"{self.place(int(infinite.argmax()), name)} is infinite. Correct it, or empty it if the value is "
                "missing."
            )
        return values

    def _text(self, name: str) -> pa.ChunkedArray:
        column = self.columns[name]
        if pa.types.is_floating(column.type):
            column = pc.if_else(pc.is_nan(column), None, column)
        text = pc.cast(column, pa.string()).fill_null("")
        if pc.any(pc.match_substring(text, '"')).as_py():
            text = pc.replace_substring_regex(text, r'^ +"(.*)" *$', r"\1")
        text = pc.utf8_trim_whitespace(text)
        if pc.any(pc.starts_with(text, "'")).as_py():
            text = pc.replace_substring_regex(text, GUARDED, r"\1")
        return text


# The apostrophe with which CSV files, ours included, keep spreadsheets from running text as a formula.
GUARDED = r"^'('*[=+\-@])"


def _spread(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cells from the start, the middle and the end."""
    parts = [column.slice(start, _SAMPLE // 4) for start in np.linspace(0, len(column) - _SAMPLE // 4, 4, dtype=int)]
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks])
