"""`record.unfool`: what a run's tables and plots need beyond `results.json`. It holds no measurements.

So that the file does not depend on the classes of the code, it is a tree of plain dicts, arrays and text.
"""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unfool import archive
from unfool.errors import InputError

VERSION = 1


def dumps(contents: Mapping[str, Any]) -> bytes:
    """Dataclasses become dicts of their fields."""
    return archive.dumps("record", {"version": VERSION, "contents": _plain(contents)})


def load(path: Path) -> dict[str, Any]:
    record = archive.load("record", path)
    if record["version"] > VERSION:
        raise InputError(f"{path} has version {record['version']}, and this unfool reads up to {VERSION}. Upgrade it.")
    return _restored(record["contents"])


def _plain(value: Any) -> Any:
    """Each dict gets a tag, so that no key of a user's can be mistaken for one."""
    if isinstance(value, pd.DataFrame):
        columns = [column.to_numpy() for _, column in value.items()]
        index = len(value) if value.index.equals(pd.RangeIndex(len(value))) else value.index.to_numpy()
        return {"table": _plain([list(value), columns, index, value.index.name, value.attrs])}
    if isinstance(value, np.ndarray):
        if value.dtype != object:
            return value
        codes, distinct = pd.factorize(value, use_na_sentinel=False)
        return {"coded": [codes.astype(np.min_scalar_type(len(distinct))), _plain(list(distinct))]}
    if isinstance(value, pd.Timestamp):
        return {"time": value.isoformat()}
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Mapping):
        return {"dict": {key: _plain(item) for key, item in value.items()}}
    if isinstance(value, tuple | list):
        return [*map(_plain, value)]
    return value if value is None or isinstance(value, str | int | float | np.number | np.bool_) else str(value)


def _restored(node: Any) -> Any:
    match node:
        case {"table": parts}:
            names, columns, index, name, attrs = _restored(parts)
            index = range(index) if isinstance(index, int) else index
            table = pd.DataFrame(dict(enumerate(columns)), index).set_axis(list(names), axis=1).rename_axis(name)
            table.attrs = attrs
            return table
        case {"coded": (codes, distinct)}:
            return np.fromiter(_restored(distinct), dtype=object)[codes]
        case {"time": text}:
            return pd.Timestamp(text)
        case {"dict": items}:
            return {key: _restored(item) for key, item in items.items()}
        case tuple():
            return tuple(map(_restored, node))
    return node
