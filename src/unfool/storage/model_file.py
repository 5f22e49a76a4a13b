"""Model files: a zip archive of `model.json` and plain NumPy arrays."""

import io
import json
import os
import zipfile
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from unfool.errors import InputError
from unfool.evaluation.model import Model
from unfool.lazy import import_all
from unfool.stored import STORED
from unfool.version import __version__

FORMAT = 1


class NotStorableError(TypeError):
    """The model holds an estimator from outside unfool, which only pickle could store."""


def dumps(model: Model) -> bytes:
    """The same model always gives the same bytes."""
    arrays: list[np.ndarray] = []
    header = {"format": FORMAT, "unfool": __version__, "model": _encode(model, arrays)}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("model.json"), json.dumps(header, indent=1))
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"arrays/{number}.npy"), "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)
    return buffer.getvalue()


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model that `unfool evaluate` or `Result.save` wrote."""
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read("model.json"))
            if header["format"] > FORMAT:
                raise InputError(
                    f"{path} has format {header['format']}, and this unfool reads up to {FORMAT}. Upgrade unfool."
                )
            return _decode(header["model"], archive)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path} cannot be opened ({error.strerror}). Check the path.") from None
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or is not an unfool model ({error}). Save the model again.") from None


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"objects": [_encode(item, arrays) for item in value]}
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, np.generic):
        return _encode(value.item(), arrays)
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, tuple | list):
        return [_encode(item, arrays) for item in value]
    names = [name for name, cls in STORED.items() if cls is type(value)]
    if not names or not is_dataclass(value):
        raise NotStorableError(f"A {type(value).__name__} cannot be stored without pickle.")
    return {
        "type": names[0],
        "fields": {f.name: _encode(getattr(value, f.name), arrays) for f in fields(value)},
    }


def _decode(node: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(node, list):
        return tuple(_decode(item, archive) for item in node)
    if not isinstance(node, dict):
        return node
    if "array" in node:
        return np.load(io.BytesIO(archive.read(f"arrays/{node['array']}.npy")), allow_pickle=False)
    if "float" in node:
        return float(node["float"])
    if "objects" in node:
        return np.fromiter((_decode(item, archive) for item in node["objects"]), dtype=object)
    if node["type"] not in STORED:
        for package in ("features", "distances", "models"):
            import_all(f"unfool.{package}")
    return STORED[node["type"]](**{name: _decode(value, archive) for name, value in node["fields"].items()})
