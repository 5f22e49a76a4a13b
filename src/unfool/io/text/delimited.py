"""CSV, TSV and other text in columns."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from unfool.data.table import Table
from unfool.errors import InputError, count
from unfool.io import names, size_limits
from unfool.io.files import COPIES_OF_TEXT, parsing, read_utf8
from unfool.io.options import Options
from unfool.io.text.dialect import REMARKS, SEPARATORS, Dialect, find_dialect, find_separator, records
from unfool.io.totals import without_total_rows

LARGE_BYTES = 2**22
_LINE_END = re.compile(rb"\n")
_PLAIN = re.compile(r"[-+]?[0-9.]+([eE][-+]?[0-9]+)?|NA|N/A|nan|NaN|")


def read(path: Path, options: Options) -> Table:
    with parsing(path, "a table"):
        notes: list[str] = []
        content = read_utf8(path, options.encoding, notes)
        return parse(path, content, find_separator(path, content, options), options, notes)


def parse(path: Path, content: bytes, separator: str, options: Options, notes: list[str]) -> Table:
    """The table in `content`, which is UTF-8."""
    if separator == " ":
        content = re.sub(rb"(?m)^ | (?=\r|$)", b"", re.sub(rb"  +", b" ", content))
    dialect = find_dialect(path, content, separator, options)
    columns, block = _columns(path, content, dialect, _numeric(path, content, dialect, options))
    kept = _inside_margins(dialect, columns) if block is None else range(dialect.width)
    # A large file is read again if a message needs one of its lines, rather than held in memory.
    written = partial(bytes, content) if block is None else path.read_bytes
    table = Table.of(
        path,
        dialect.names(kept),
        [columns[j] for j in kept],
        named=dialect.header is not None,
        decimal=dialect.decimal,
        notes=notes + dialect.notes,
        line=lambda row: dialect.line(written(), row),
        block=block,
        preamble=dialect.preamble,
        units=dialect.units[kept[0] :],
        heading=[line[kept[0] :] for line in dialect.heading],
    )
    table.require_single([*names.as_list(options.channels), *options.columns])
    return without_total_rows(table)


def split(
    body: bytes | memoryview,
    separator: str,
    width: int,
    numeric: Sequence[int],
    missing: Sequence[str] = (),
    quoted: bool = False,
    judge: Callable[[pyarrow.csv.InvalidRow], str] | None = None,
) -> tuple[np.ndarray, pa.Table]:
    """The `numeric` columns as (row, column), and the others as text. Raises `ArrowInvalid` for what does not fit."""
    types = dict.fromkeys(map(str, range(width)), pa.string()) | dict.fromkeys(map(str, numeric), pa.float64())
    # Each block holds a piece of every column, so wide tables need large blocks.
    block_size, others = max(2**20, width << 12), sorted(set(range(width)) - set(numeric))
    options = (
        pyarrow.csv.ReadOptions(column_names=list(types), use_threads=False, block_size=2 * block_size),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted, invalid_row_handler=judge),
        pyarrow.csv.ConvertOptions(
            check_utf8=False, column_types=types, null_values=missing, strings_can_be_null=not numeric
        ),
    )
    if not numeric:
        return np.empty((0, 0)), pyarrow.csv.read_csv(pa.py_buffer(body), *options)

    def piece(start: int, stop: int) -> tuple[np.ndarray, pa.Table]:
        lines = memoryview(body)[start:stop]
        if quoted and np.count_nonzero(np.frombuffer(lines, np.uint8) == ord('"')) % 2:
            raise pa.ArrowInvalid("a quoted cell runs on")
        table = pyarrow.csv.read_csv(pa.py_buffer(lines), *options)
        batches = table.select(numeric).combine_chunks().to_batches()
        values = batches[0].to_tensor(null_to_nan=True, row_major=False).to_numpy() if batches else block[:0]
        if np.isinf(values).any() or np.isnan(values[np.isnan(values[:, 0])]).all(axis=1).any():
            raise pa.ArrowInvalid("only the text can explain an infinite value, or a row without any number")
        return values, table.select(others)

    ends = (_LINE_END.search(body, at) for at in range(block_size, len(body), block_size))
    cuts = sorted({0, *(end.end() for end in ends if end), len(body)})
    block, texts, n_rows = np.empty((0, len(numeric))), [], 0
    with ThreadPoolExecutor(min(pa.cpu_count(), 4)) as threads:
        for values, text in threads.map(piece, cuts, cuts[1:]):
            if (end := n_rows + len(values)) > len(block):
                # Room for the whole file at this rate, and to spare: memory that is never touched is free.
                room = np.empty((end + int(1.25 * len(values) * len(cuts)), len(numeric)))
                room[:n_rows], block = block[:n_rows], room
            block[n_rows:end], n_rows = values, end
            texts.append(text)
    return block[:n_rows], pa.concat_tables(texts)


def _numeric(path: Path, content: bytes, dialect: Dialect, options: Options) -> list[int]:
    """The columns to convert while parsing. That loses how a number was spelled, so it is for large, plain files."""
    head = content[:LARGE_BYTES] if LARGE_BYTES <= len(content) == path.stat().st_size else b""
    if head.count(b"\n", 0, 2**21) < 10 or not head.isascii():
        return []
    columns, rows = (
        dialect.names(range(dialect.width)),
        [row for row in dialect.sample[:3] if len(row) == dialect.width],
    )
    if (
        len(rows) < 3
        or dialect.separator == " "
        or dialect.decimal == ","
        or not rows[0][-1]
        or not any(row[0] for row in rows)
    ):
        return []
    given = (options.label, options.subject, options.recording, *names.as_list(options.confound, columns))
    roles = {names.look_up(columns, name) for name in (*given, *names.as_list(options.ignore, columns)) if name}
    return [
        j
        for j, (name, *cells) in enumerate(zip(columns, *rows, strict=True))
        if all(map(_PLAIN.fullmatch, cells))
        and (j > 0 or (dialect.header and "." in cells[0]))
        and name not in roles
        and not names.says(names.IDENTIFIER, name)
        and not names.says(names.MARKER, name)
    ]


def _columns(path: Path, content: bytes, dialect: Dialect, numeric: list[int]) -> tuple[list, np.ndarray | None]:
    """Each column, and the array of which the `numeric` ones are views. If they are not clean, all are text."""
    separator, width, offset, quoted = dialect.separator, dialect.width, dialect.offset, b'"' in content
    broken: list[pyarrow.csv.InvalidRow] = []

    def judge(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.replace(separator, "").strip() or (row.text.startswith(REMARKS) and row.text[0] != separator):
            return "skip"
        broken.append(row)
        return "error"

    size_limits.require_room(path, len(content), 2 if numeric else COPIES_OF_TEXT)
    missing = ["", "NA", "N/A"] if numeric else [""]
    try:
        block, text = split(memoryview(content)[offset:], separator, width, numeric, missing, quoted, judge)
    except pa.ArrowInvalid:
        if broken and not numeric:
            after = ((n, record) for n, end, record in records(content, separator) if end > offset)
            number = next((n for n, record in after if len(record) != width and not record[0].startswith("#")), 1)
            raise InputError(
                f"{path}, line {number} has {count(broken[0].actual_columns, 'cell')} where the table has {width}, "
                f"separated by {SEPARATORS.get(separator, 'nothing')}. The file may be cut short, or a cell may hold a "
                "stray separator or quote. Correct that line."
            ) from None
        if not numeric:
            raise
    else:
        may_be_open = quoted and width - 1 not in numeric and len(text)
        if may_be_open and "\n" in (text.columns[-1][-1].as_py() or "") and content.count(b'"') % 2:
            number = content.count(b"\n", 0, content.rfind(b'"')) + 1
            raise InputError(f"{path}, line {number} opens a quote that is never closed. Close it, or remove it.")
        if not numeric:
            return _without_empty_rows(text).columns, None
        views = dict(zip(numeric, block.T, strict=True))
        return [views[j] if j in views else text[str(j)] for j in range(width)], block
    return _columns(path, content, dialect, [])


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
