"""A table as it was written, whose columns become text or numbers only on request."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unfool.data import numerals
from unfool.data.spelling import plain_spelling, same_letters, same_numbers
from unfool.errors import InputError, count, listing

_WITH_UNIT = r"^([$€£<>≤≥] ?-?[0-9][0-9.,]*|-?[0-9]+(([.,][0-9]+)?( ?[%€]| [^0-9 ]+)|[.,][0-9]+[^0-9 .,]+))$"
_SAMPLE, _MOST_NAMES = 1000, 20_000
# The apostrophe with which CSV files, ours included, keep spreadsheets from running text as a formula.
GUARDED = r"^'('*[=+\-@])"


@dataclass(eq=False)
class Table:
    """`named` says whether the file has a header, and `line` finds a row's line in the file.

    Columns that were parsed while reading are views of `block`, and hold nothing but numbers and NaN.
    `preamble` has the lines above the header, and `units` the line below it, by column. Columns that share a name are
    told apart by their positions, as in `Other (4)`, and `repeated` gives the name that each of them had.
    `heading` has the cells of all lines above the data. In a table that was `turned`, rows are the file's columns.
    """

    path: Path
    columns: dict[str, pa.ChunkedArray | np.ndarray]
    named: bool = True
    decimal: str | None = "."
    notes: list[str] = field(default_factory=list)
    line: Callable[[int], int] | None = None
    block: np.ndarray | None = None
    preamble: tuple[str, ...] = ()
    units: dict[str, str] = field(default_factory=dict)
    repeated: dict[str, str] = field(default_factory=dict)
    heading: Sequence[Sequence[str]] = ()
    turned: bool = False
    index: pd.Index | None = None  # of a pandas frame
    _codings: dict[str, tuple[pa.Array, pa.Array, bool]] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls, path: Path, names: Sequence[str], columns: Sequence[object], units: Sequence[str] = (), **details: object
    ) -> "Table":
        n_called, own, repeated = Counter(names), list(names), {}
        for j, name in enumerate(names):
            while n_called[name] > 1 and own[j] in n_called:
                own[j] += f" ({j + 1})"
            if own[j] != name:
                repeated[own[j]] = name
        details |= {"repeated": repeated, "units": {name: unit for name, unit in zip(own, units, strict=False) if unit}}
        ready = (pa.ChunkedArray, np.ndarray) if "block" in details else pa.ChunkedArray
        arrays = [one if isinstance(one, ready) else pa.chunked_array([pa.array(one)]) for one in columns]
        if not arrays or not len(arrays[0]):
            raise InputError(f"{path} has no rows of data. Export or copy it again.")
        return cls(path, dict(zip(own, arrays, strict=True)), **details)  # type: ignore[arg-type]

    def __len__(self) -> int:
        return len(self.columns[self.names[0]])

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.columns)

    def called(self, wanted: str) -> list[str]:
        """The columns that share this name in the file, if several do."""
        return [own for own, name in self.repeated.items() if plain_spelling(name) == plain_spelling(wanted)]

    def require_single(self, wanted: Iterable[object]) -> None:
        """Columns may share a name only as long as none of them is asked for by it."""
        if self.repeated and (twice := [name for name in wanted if self.called(str(name))]):
            raise InputError(
                f"In {self.path}, several columns are called {listing(dict.fromkeys(twice))}. Give each its own name."
            )

    def place(self, row: int, name: str | None = None) -> str:
        if self.turned:
            return f"{self.path}, spectrum {row + 1}" + (f", line {name!r}" if name else "")
        where = f"line {self.line(row)} (row {row + 1} of the data)" if self.line else f"row {row + 1}"
        return f"{self.path}, {where}" + (f", column {name!r}" if name else "")

    def take(self, rows: np.ndarray) -> "Table":
        """Some rows, which still know their lines."""
        block, line = None if self.block is None else self.block[rows], self.line
        views = iter(() if block is None else block.T)
        columns = {
            name: next(views) if isinstance(column, np.ndarray) else column.take(rows)
            for name, column in self.columns.items()
        }
        index = None if self.index is None else self.index[rows]
        return replace(
            self, columns=columns, block=block, index=index, line=line and (lambda row: line(int(rows[row])))
        )

    def column(self, name: str, most: int | None = None) -> pa.ChunkedArray:
        column = self.columns[name][:most]
        return pa.chunked_array([pa.array(column)]) if isinstance(column, np.ndarray) else column

    def text(self, name: str) -> np.ndarray:
        """The cells as written, but trimmed, and with one spelling for each number. An empty cell is ''."""
        texts, codes, _ = self._coded(name)
        return texts.to_numpy(zero_copy_only=False)[codes.to_numpy()]

    def distinct(self, name: str) -> np.ndarray:
        return self._coded(name)[0].unique().to_numpy(zero_copy_only=False)

    def filled(self, name: str, what: str, rows: np.ndarray | None = None) -> np.ndarray:
        """Text that every row, or each of `rows`, must have."""
        text = self.text(name) if rows is None else self.text(name)[rows]
        if self._coded(name)[0].index("").as_py() >= 0 and (empty := text == "").any():
            row = int(empty.argmax() if rows is None else rows[empty.argmax()])
            others = f", like {count(int(empty.sum()) - 1, 'other row')}" if empty.sum() > 1 else ""
            raise InputError(f"{self.place(row, name)} has no {what}{others}. Fill it in, or delete the row.")
        return text

    def frame(self, names: Sequence[str]) -> pd.DataFrame:
        """Columns of text, with empty cells missing."""
        columns = {}
        for name in names:
            texts, codes, untouched = self._coded(name)
            column = self.column(name) if untouched else pc.if_else(pc.equal(texts, ""), None, texts).take(codes)
            columns[name] = column.to_pandas()
        return pd.DataFrame(columns, index=range(len(self)), copy=False)

    def matrix(self, columns: Sequence[np.ndarray]) -> np.ndarray:
        """Columns of numbers side by side. No copy is made of those that are so already."""
        views = [id(column) for column in self.columns.values() if isinstance(column, np.ndarray)]
        if self.block is not None and list(map(id, columns)) == views:
            return self.block
        X = np.empty((len(self), len(columns)))
        # In tiles that stay in the cache, which is several times faster than `np.column_stack`.
        for top, left in product(range(0, len(X), 2048), range(0, len(columns), 64)):
            tile = [column[top : top + 2048] for column in columns[left : left + 64]]
            X[top : top + 2048, left : left + 64] = np.transpose(tile)
        return X

    def numbers(self, name: str) -> np.ndarray:
        """A column that must hold numbers. NaN marks a missing one."""
        if isinstance(column := self.columns[name], np.ndarray):
            return column
        return self._checked(name, *numerals.parse(column, self.decimal))

    def numbers_unless_text(self, name: str) -> np.ndarray | None:
        """None for a column of text. One with several measurements, or mostly numbers, is numeric but mistyped."""
        if isinstance(column := self.columns[name], np.ndarray):
            return column
        if len(column) > 4 * _SAMPLE and numerals.is_word(str(column[0].as_py()).strip()):
            values, wrong = numerals.parse(sample := _spread(column), self.decimal)
            if len(wrong) > 0.9 * len(sample) and not self._has_numerals(sample, wrong):
                return None
        values, wrong = numerals.parse(column, self.decimal)
        if len(wrong) and not self._has_numerals(column, wrong):
            numbers = values[np.isfinite(values)]
            if len(np.unique(numbers[numbers % 1 > 0])) < 3 and len(wrong) > len(numbers):
                return None
            # Grades such as 1, 2, 3a and 3b: a slip is not made again and again.
            n_each = np.unique(self.text(name)[wrong], return_counts=True)[1]
            if n_each.min() >= 3 and not (numbers % 1).any() and len(np.unique(numbers)) <= 6:
                return None
        return self._checked(name, values, wrong)

    def _has_numerals(self, column: pa.ChunkedArray, rows: np.ndarray) -> bool:
        """Whether these cells are meant as numbers, though they cannot be read as they stand."""
        sample = pc.utf8_trim_whitespace(pc.cast(column.take(rows[:50]), pa.string()))
        with_unit = pc.match_substring_regex(sample, _WITH_UNIT).to_pylist()
        return all(unit or numerals.is_number(cell) for unit, cell in zip(with_unit, sample.to_pylist(), strict=True))

    def _checked(self, name: str, values: np.ndarray, wrong: np.ndarray) -> np.ndarray:
        if len(wrong):
            cell = self.text(name)[row := int(wrong[0])]
            if numerals.is_number(cell):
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

    def _coded(self, name: str) -> tuple[pa.Array, pa.Array, bool]:
        """The texts that occur, trimmed, each row's position among them, and whether the column is so already."""
        if name not in self._codings:
            column = self.column(name)
            if pa.types.is_floating(column.type):
                column = pc.if_else(pc.is_nan(column), None, column)
            coded = pc.cast(column, pa.string()).fill_null("").dictionary_encode().combine_chunks()
            texts = pc.utf8_trim_whitespace(pc.replace_substring_regex(coded.dictionary, r'^ +"(.*)" *$', r"\1"))
            texts = pc.replace_substring_regex(texts, GUARDED, r"\1")
            written = texts.to_pylist() if len(texts) <= _MOST_NAMES else []
            if same := same_numbers(written) | same_letters(written):
                texts = pa.array([same.get(text, text) for text in written])
            untouched = column.type == pa.string() and texts.equals(coded.dictionary) and texts.index("").as_py() < 0
            self._codings[name] = texts, coded.indices, untouched
        return self._codings[name]


def _spread(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cells from the start, the middle and the end."""
    parts = [column.slice(start, _SAMPLE // 4) for start in np.linspace(0, len(column) - _SAMPLE // 4, 4, dtype=int)]
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks])
