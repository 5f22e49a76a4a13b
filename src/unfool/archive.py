"""Nested records as a zip of JSON and plain NumPy arrays. Reading one can build only `@stored` dataclasses."""

import io
import json
import zipfile
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from unfool.stored import STORED

DAMAGE = (OSError, EOFError, zipfile.BadZipFile, KeyError, TypeError, ValueError)


class NotStorableError(TypeError):
    """Only pickle could store this."""


def dumps(header: dict[str, Any]) -> bytes:
    arrays: list[np.ndarray] = []
    text = json.dumps({name: _encode(value, arrays) for name, value in header.items()})
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("model.json"), text)
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"arrays/{number}.npy"), "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)
    return buffer.getvalue()


def read(path: Path) -> dict[str, Any]:
    with zipfile.ZipFile(path) as archive:
        return {name: _decode(node, archive) for name, node in json.loads(archive.read("model.json")).items()}


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    if isinstance(value, np.ndarray) and value.dtype != object:
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, tuple | list):
        return [_encode(item, arrays) for item in value]
    if isinstance(value, dict):
        return {"pairs": _encode(list(value.items()), arrays)}
    names = [name for name, cls in STORED.items() if cls is type(value)]
    if not names:
        raise NotStorableError(f"A {type(value).__name__} cannot be stored without pickle.")
    return {"type": names[0], "fields": {f.name: _encode(getattr(value, f.name), arrays) for f in fields(value)}}


def _decode(node: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(node, list):
        return tuple(_decode(item, archive) for item in node)
    if not isinstance(node, dict):
        return node
    if "array" in node:
        return np.load(io.BytesIO(archive.read(f"arrays/{node['array']}.npy")), allow_pickle=False)
    if "pairs" in node:
        return dict(_decode(node["pairs"], archive))
    return STORED[node["type"]](**{name: _decode(value, archive) for name, value in node["fields"].items()})
