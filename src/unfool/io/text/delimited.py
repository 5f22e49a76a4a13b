"""CSV, TSV and other text in columns."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from unfool.errors import InputError, count
from unfool.io.files import parsing, read_text
from unfool.io.options import Options
from unfool.io.table import Table
from unfool.io.text.dialect import SEPARATORS, Dialect, find_dialect, find_separator, records
from unfool.io.text.large import read_if_clean


def read(path: Path, options: Options) -> Table:
    with parsing(path, "a table"):
        if (table := read_if_clean(path, options)) is not None:
            return table
        notes: list[str] = []
        content = read_text(path, notes).encode()
        return parse(path, content, find_separator(path, content, options), options, notes)


def parse(path: Path, content: bytes, separator: str, options: Options, notes: list[str]) -> Table:
    """Every cell of `content`, which is UTF-8, as text."""
    if separator == " ":
        content = re.sub(rb"(?m)^ | (?=\r|$)", b"", re.sub(rb"  +", b" ", content))
    dialect = find_dialect(path, content, separator, options)
    columns = _columns(path, content, dialect)
    kept = _inside_margins(dialect, columns)
    return Table.of(
        path,
        dialect.names(kept),
        [columns[j] for j in kept],
        named=dialect.header is not None,
        decimal=dialect.decimal,
        notes=notes + dialect.notes,
        line=lambda row: dialect.line(content, row),
    )


def _columns(path: Path, content: bytes, dialect: Dialect) -> list[pa.ChunkedArray]:
    separator, width, offset = dialect.separator, dialect.width, dialect.offset
    names = [str(j) for j in range(width)]
    broken: list[pyarrow.csv.InvalidRow] = []

    def judge(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.replace(separator, "").strip() or row.text.startswith("#"):
            return "skip"
        broken.append(row)
        return "error"

    quoted = b'"' in content
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(content)[offset:],
            # Each block holds a piece of every column, so wide tables need large blocks.
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=min(max(2**20, width << 13), 2**30)
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted, invalid_row_handler=judge),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        if not broken:
            raise
        after = ((n, record) for n, end, record in records(content, separator) if end > offset)
        number = next((n for n, record in after if len(record) != width and not record[0].startswith("#")), 1)
        raise InputError(
            f"{path}, line {number} has {count(broken[0].actual_columns, 'cell')} where the table has {width}, "
            f"separated by {SEPARATORS.get(separator, 'nothing')}. The file may be cut short, or a cell may hold a "
            "stray separator or quote. Correct that line."
        ) from None
    if quoted and content.count(b'"') % 2 and len(table) and "\n" in (table.columns[-1][-1].as_py() or ""):
        number = content.count(b"\n", 0, content.rfind(b'"')) + 1
        raise InputError(f"{path}, line {number} opens a quote that is never closed. Close it, or remove it.")
    return _without_empty_rows(table).columns


def _is_blank(column: pa.ChunkedArray) -> np.ndarray:
    return pc.utf8_is_space(column).fill_null(True).to_numpy()


def _without_empty_rows(table: pa.Table) -> pa.Table:
    empty = np.ones(len(table), dtype=bool)
    for column in table.itercolumns():
        if not (empty := empty & _is_blank(column)).any():
            return table
    return table.filter(~empty)


def _inside_margins(dialect: Dialect, columns: list[pa.ChunkedArray]) -> range:
    """The columns, but for the empty and unnamed ones that spreadsheets leave on either side."""
    kept, header = range(len(columns)), dict(enumerate(dialect.header or ()))
    for end, rest in ((-1, slice(-1)), (0, slice(1, None))):
        while len(kept) > 1 and not header.get(kept[end]) and _is_blank(columns[kept[end]]).all():
            kept = kept[rest]
    return kept
