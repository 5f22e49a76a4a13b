"""The fast way through a large, clean table: its numbers go straight from the file into one array.

Anything unexpected ends the attempt, and the full reader then handles it or explains it.
"""

import mmap
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from unfool.io import names, size_limits
from unfool.io.options import Options
from unfool.io.table import Table
from unfool.io.text.dialect import Dialect, find_dialect, find_separator

SMALLEST_BYTES = 2**22
_PIECE_BYTES, _PIECE_BYTES_A_COLUMN = 2**20, 2**12
_MISSING = ["", "NA", "N/A"]
_PLAIN = re.compile(r"[-+]?[0-9.]+([eE][-+]?[0-9]+)?|NA|N/A|nan|NaN|")


def read_if_clean(path: Path, options: Options) -> Table | None:
    if (size := path.stat().st_size) < SMALLEST_BYTES or path.suffix.lower() == ".gz":
        return None
    size_limits.require_room(path, size, copies=2)
    with path.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    head = content[: content.rfind(b"\n", 0, SMALLEST_BYTES) + 1]
    if not head.isascii() or b"\0" in head or head.count(b"\n", 0, 2**21) < 10:
        return None
    dialect = find_dialect(path, head, find_separator(path, head, options), options)
    columns = dialect.names(range(dialect.width))
    numeric = _numeric(dialect, columns, options)
    if dialect.separator == " " or dialect.decimal == "," or not numeric or not dialect.sample[0][-1]:
        return None
    try:
        block, text = _parse(content, dialect, numeric)
    except (pa.ArrowInvalid, _NotCleanError):
        return None
    arrays = dict(zip(numeric, block.T, strict=True)) | dict(
        zip(map(int, text.column_names), text.columns, strict=True)
    )
    return Table.of(
        path,
        columns,
        [arrays[j] for j in range(dialect.width)],
        named=dialect.header is not None,
        decimal=dialect.decimal,
        notes=dialect.notes,
        line=lambda row: dialect.line(content[:], row),
        block=block,
    )


class _NotCleanError(Exception):
    pass


def _numeric(dialect: Dialect, columns: list[str], options: Options) -> list[int]:
    """The columns that begin with plain numbers, but for those whose text may matter."""
    rows = [row for row in dialect.sample[:3] if len(row) == dialect.width]
    if len(rows) < 3 or len(set(columns)) < len(columns) or not any(row[0] for row in rows):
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


def _parse(content: mmap.mmap, dialect: Dialect, numeric: list[int]) -> tuple[np.ndarray, pa.Table]:
    types = dict.fromkeys(map(str, range(dialect.width)), pa.string()) | dict.fromkeys(map(str, numeric), pa.float64())
    others = sorted(set(range(dialect.width)) - set(numeric))
    settings = (
        pyarrow.csv.ReadOptions(column_names=list(types), use_threads=False, block_size=2**30),
        pyarrow.csv.ParseOptions(delimiter=dialect.separator),
        pyarrow.csv.ConvertOptions(column_types=types, null_values=_MISSING),
    )
    buffer = pa.py_buffer(content)

    def piece(span: slice) -> tuple[np.ndarray, pa.RecordBatch]:
        batches = pyarrow.csv.read_csv(buffer[span], *settings).combine_chunks().to_batches()
        if not batches:
            raise _NotCleanError
        values = batches[0].select(numeric).to_tensor(null_to_nan=True, row_major=False).to_numpy()
        text = batches[0].select(others)
        # A quote left open takes in the lines after it, and a row without any number may be an empty one.
        quoted = content.find(b'"', span.start, span.stop) >= 0
        if quoted and any(pc.any(pc.match_substring(column, "\n")).as_py() for column in text.columns):
            raise _NotCleanError
        if np.isinf(values).any() or np.isnan(values[np.isnan(values[:, 0])]).all(axis=1).any():
            raise _NotCleanError
        return values, text

    spans = list(_spans(content, dialect))
    block, texts, n_rows = np.empty((0, len(numeric))), [], 0
    pool = ThreadPoolExecutor(min(pa.cpu_count(), 4))
    try:
        for span, (values, text) in zip(spans, pool.map(piece, spans), strict=True):
            if (end := n_rows + len(values)) > len(block):
                # Room for the rest of the file at this rate, and to spare: memory that is never touched is free.
                room = np.empty((int(1.25 * end * len(content) / span.stop) + 1, len(numeric)))
                room[:n_rows], block = block[:n_rows], room
            block[n_rows:end], n_rows = values, end
            texts.append(text)
    finally:
        pool.shutdown(cancel_futures=True)
    return block[:n_rows], pa.Table.from_batches(texts)


def _spans(content: mmap.mmap, dialect: Dialect) -> Iterator[slice]:
    start, size = dialect.offset, max(_PIECE_BYTES, _PIECE_BYTES_A_COLUMN * dialect.width)
    while start < len(content):
        end = content.find(b"\n", start + size) + 1 or len(content)
        yield slice(start, end)
        start = end
