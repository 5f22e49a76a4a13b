"""Parquet tables."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from unfool.data.table import Table
from unfool.errors import InputError
from unfool.io import size_limits
from unfool.io.files import parsing
from unfool.io.options import Options

_IN_A_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


def read(path: Path, options: Options) -> Table:
    with parsing(path, "a Parquet file"), path.open("rb") as stream:
        file = pyarrow.parquet.ParquetFile(stream)
        about = file.metadata
        unpacked = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        size_limits.require_unpackable(path, max(unpacked, about.num_rows * about.num_columns))
        size_limits.require_room(path, 8 * about.num_rows * about.num_columns, copies=3)
        table = file.read()
        table.validate(full=True)
        names = [name.strip().replace("__index_level_0__", "index") for name in table.column_names]
        columns = [_plain(path, *pair) for pair in zip(names, table.columns, strict=True)]
        return Table.of(path, names, columns, ["s" * pa.types.is_duration(one.type) for one in table.columns])


def _plain(path: Path, name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_nested(column.type):
        raise InputError(f"In {path}, the column {name!r} holds lists or records. Give each value its own column.")
    if pa.types.is_duration(column.type):
        return pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), _IN_A_SECOND[column.type.unit])
    numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type) or pa.types.is_boolean(column.type)
    return column if numeric else column.cast(pa.string())
