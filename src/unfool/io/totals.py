"""The totals and means that people add below and beside a table."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from unfool.data import numerals
from unfool.data.notes import ColumnsLeftOut, RowsLeftOut
from unfool.data.table import Table
from unfool.errors import count, listing
from unfool.io import names

_TOTALS = "(sub ?|grand )?totals?|totale|totaal|sum|summe|somme|suma|soma|gesamt|gesamtergebnis|ergebnis"
_MEANS = "means?|averages?|avg|mittel|mittelwert|durchschnitt|moyenne|media|média|promedio|gemiddelde"
_SPREADS = "sd|std|std? ?dev|standard deviation|stabw"
_STATISTICS: dict[str, list[Callable[[np.ndarray], Any]]] = {
    _TOTALS: [np.sum, np.mean],  # A pivot table calls its means totals.
    _MEANS: [np.mean],
    _SPREADS: [np.std, partial(np.std, ddof=1)],
    "sem?": [lambda values: np.std(values, ddof=1) / np.sqrt(len(values))],
    "var|variance": [np.var, partial(np.var, ddof=1)],
    "median": [np.median],
    "min|minimum": [np.min],
    "max|maximum": [np.max],
    "n|count": [len],
}
_WORD = r"(?i)^(.* )?({})( .*|[.:=]+)?$"
_ANY_WORD = re.compile(_WORD.format("|".join(_STATISTICS)))
_PLAIN = re.compile(rf"(row |overall )?({_TOTALS}|{_MEANS}|{_SPREADS})( spectrum)?")
_ENDS, _COLUMNS, _MOST_SUSPECTS = 12, 40, 5000


def without_total_rows(table: Table) -> Table:
    """A word is not enough, since Max may be a subject and "average" a grade. The rest of the row must bear it out."""
    if len(table) < 3 or not 0 < len(suspects := _suspects(table)) < min(_MOST_SUSPECTS, len(table) - 1):
        return table
    others = np.setdiff1d(np.arange(len(table)), list(suspects))
    body = _Body.of(table, others)
    totals: dict[str, list[int]] = {}
    for word, rows in pd.Series(suspects).groupby(suspects).groups.items():
        if all(body.is_summed_up_by(row, str(word)) for row in rows):
            totals[str(word)] = list(rows)
    # Max and N are names too, and count only beside other such rows or where they describe nobody.
    if len(totals) < 2 and not any(_is_plain(word) or body.gaps(rows[0]) for word, rows in totals.items()):
        return table
    gone = np.concatenate(list(totals.values()))
    named = f": {listing(filter(None, totals))}" if any(totals) else ""
    table.notes.append(RowsLeftOut(f"Left out {count(len(gone), 'row')} of totals, means or the like{named}."))
    return table.take(np.setdiff1d(np.arange(len(table)), gone))


def total_columns(columns: Mapping[str, np.ndarray], notes: list[str]) -> list[str]:
    """Those that are called a total or a mean, and are that of all the others."""
    suspects = [name for name in columns if names.says(_PLAIN, name)]
    if not suspects or len(columns) - len(suspects) < 2:
        return []
    rows = pd.DataFrame({name: values[:200] for name, values in columns.items() if name not in suspects})
    found = [rows.sum(axis=1), rows.mean(axis=1), rows.std(axis=1), rows.std(axis=1, ddof=0)]
    totals = [
        name
        for name in suspects
        if np.ptp(own := np.nan_to_num(columns[name][:200]))
        and any(np.mean(np.abs(one - own) <= 0.02 * own.std() + _rounding(own)) > 0.95 for one in found)
    ]
    if totals:
        notes.append(ColumnsLeftOut(f"Left out, being the total, mean or spread of the others: {listing(totals)}."))
    return totals


@dataclass(frozen=True, eq=False)
class _Body:
    """A table's first columns, and the `rows` that are surely data."""

    rows: np.ndarray
    numbers: list[np.ndarray]
    texts: list[np.ndarray]  # those that describe every such row

    @classmethod
    def of(cls, table: Table, rows: np.ndarray) -> "_Body":
        body = cls(rows, [], [])
        for name in table.names[:_COLUMNS]:
            values = numerals.parse(table.column(name), table.decimal)[0]
            if not (names.says(names.IDENTIFIER, name) or name.lower() == "label" or np.isnan(values[rows]).all()):
                body.numbers.append(values)
            elif (text := table.text(name))[rows].all():
                body.texts.append(text)
        return body

    def gaps(self, row: int) -> bool:
        return not all(text[row] for text in self.texts)

    def is_summed_up_by(self, row: int, word: str) -> bool:
        if names.says(_PLAIN, word) and self.gaps(row):  # Whatever its numbers, which may be out of date.
            return True
        given = [values for values in self.numbers if np.isfinite(values[row])]
        # A small whole number or two agree with a mean by chance.
        if len(given) < 3 and not any(values[row] % 1 or values[row] > values[self.rows].max() for values in given):
            return False
        kinds = [kind for kind in _STATISTICS if re.match(_WORD.format(kind), word)] or [_TOTALS]
        return any(
            np.mean([_agrees(values[row], values[span], statistic) for values in given]) > 0.7
            for span in self._spans(row)
            for kind in kinds
            for statistic in _STATISTICS[kind]
        )

    def _spans(self, row: int) -> Iterator[np.ndarray]:
        """All rows, those just above it, and those of the class or the subject that it names."""
        yield self.rows
        if len(above := self.rows[: np.searchsorted(self.rows, row)]):
            yield above[np.flatnonzero(np.diff(above, prepend=-2) > 1)[-1] :]
        yield from (self.rows[text[self.rows] == text[row]] for text in self.texts)


def _suspects(table: Table) -> dict[int, str]:
    """Rows with a telling word, if one lies near an end; and a last row that lacks its first cell."""
    first = (table.columns[name] for name in table.names[:4])
    texts = [column for column in first if isinstance(column, pa.ChunkedArray) and pa.types.is_string(column.type)]
    found = {len(table) - 1: ""} if texts and texts[0][0].as_py() and not texts[0][-1].as_py() else {}
    for column in reversed(texts):
        if any(_ANY_WORD.match((cell or "").strip()) for cell in (column[0].as_py(), *column[-_ENDS:].to_pylist())):
            column = pc.utf8_trim_whitespace(column)
            rows = np.flatnonzero(pc.match_substring_regex(column, _ANY_WORD.pattern).fill_null(False).to_numpy())
            # One that fills the column is a class.
            if len(rows) <= _ENDS or len(rows) < len(table) / 3:
                found |= zip(rows.tolist(), column.take(rows).to_pylist(), strict=True)
    return found


def _is_plain(word: str) -> bool:
    return any(re.match(_WORD.format(kind), word) for kind in (_TOTALS, _MEANS, _SPREADS))


def _agrees(value: float, values: np.ndarray, statistic: Callable[[np.ndarray], Any]) -> bool:
    known = values[np.isfinite(values)]
    return len(known) > 1 and abs(statistic(known) - value) <= _rounding(np.array([value]))


def _rounding(values: np.ndarray) -> float:
    """Half a unit of the last decimal that they were written with."""
    return 0.51 * 10.0 ** -next((n for n in range(6) if (np.abs(values.round(n) - values) < 1e-9).all()), 6)
