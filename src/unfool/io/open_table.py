"""Any file that holds one table."""

import os
from pathlib import Path
from pkgutil import resolve_name

import pandas as pd

from unfool.data.table import Table
from unfool.io import foreign
from unfool.io.files import suffix
from unfool.io.options import Options

_FORMATS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"), "formats.workbook"),
    **dict.fromkeys((".parquet", ".pq"), "formats.parquet"),
}


def is_workbook(path: Path) -> bool:
    return _FORMATS.get(suffix(path)) == "formats.workbook"


def open_table(path: Path, options: Options) -> Table:
    foreign.refuse(path)
    return resolve_name(f"unfool.io.{_FORMATS.get(suffix(path), 'text.delimited')}:read")(path, options)


def read_table(path: str | os.PathLike[str], encoding: str | None = None) -> pd.DataFrame:
    """Every cell as trimmed text, '' where empty. Decimal commas become points, so that `float` reads them."""
    table = open_table(Path(path), Options(encoding=encoding))
    frame = table.frame(table.names).fillna("")
    if table.decimal == ",":
        return frame.replace(r"^([-+]?[0-9]*),([0-9]+(?:[eE][-+]?[0-9]+)?)$", r"\1.\2", regex=True)
    return frame
