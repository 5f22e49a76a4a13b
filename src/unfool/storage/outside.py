"""Estimators from outside unfool in a model file: written by skops, and opened only on trust."""

import io
import json
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from unfool.archive import NotStorableError, zipped
from unfool.errors import InputError, listing
from unfool.io.size_limits import require_unpackable
from unfool.storage.trust import Trust, is_standard, listed_names

_SCHEMA = "schema.json"
_TIMINGS = {"refit_time_", "mean_fit_time", "std_fit_time", "mean_score_time", "std_score_time"}  # of a search
_NONE = {"__class__": "str", "__module__": "builtins", "__loader__": "JsonNode", "content": "null", "is_json": True}


def pack(estimator: Any) -> bytes:
    if not hasattr(estimator, "fit"):
        what = f"the function {estimator.title!r}" if hasattr(estimator, "title") else f"a {type(estimator).__name__}"
        raise NotStorableError(f"The model uses {what}, and a model file holds no code.")
    import skops.io

    try:
        content = _repeatable(skops.io.dumps(estimator))
        # skops writes a lambda or a local class by name, which nobody could open again.
        skops.io.loads(content, trusted=skops.io.get_untrusted_types(data=content))
    except Exception as error:
        raise NotStorableError(
            f"Only pickle could store this {type(estimator).__name__}: it holds a lambda, something defined inside a "
            f"function, or an object that skops does not know ({error})."
        ) from error
    return content


def unpack(contents: Sequence[bytes], path: Path, trust: Trust) -> list[Any]:
    """Nothing that the file names is imported without trust, and nothing is built until all of it has passed."""
    archives = [zipfile.ZipFile(io.BytesIO(content)) for content in contents]
    require_unpackable(path, sum(member.file_size for archive in archives for member in archive.infolist()))
    listed = listed_names(trust)
    if not trust:
        nodes = (node for archive in archives for node in _nodes(json.loads(archive.read(_SCHEMA))))
        names = dict.fromkeys(f"{node['__module__']}.{node['__class__']}" for node in nodes)
        raise InputError(
            f"{path} holds an estimator from outside unfool, made of "
            f"{listing([name for name in names if not name.startswith('builtins.')], 30)}. Opening it runs those "
            "libraries' code on the file's contents. If you trust its source, give --trust, or in Python "
            "unfool.load(path, trust=True)."
        )
    import skops.io

    try:
        needed = sorted({name for content in contents for name in skops.io.get_untrusted_types(data=content)})
        if others := [name for name in needed if name not in listed and not is_standard(name)]:
            raise InputError(
                f"{path} also needs {listing(others, 30)}, which trust in scikit-learn, LightGBM, NumPy and SciPy "
                "does not cover. If you know them to be safe, list them in Python: unfool.load(path, trust=[...])."
            )
        return [skops.io.loads(content, trusted=needed) for content in contents]
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"The estimator in {path} cannot be built here ({error}). Install the packages that it was saved with, "
            "in the same versions, and import or define any classes of your own first."
        ) from None


def _nodes(node: Any) -> Iterator[dict[str, Any]]:
    if isinstance(node, dict) and isinstance(node.get("__loader__"), str):
        yield node
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _nodes(child)


def _repeatable(content: bytes) -> bytes:
    """The same estimator as the same bytes, by which a lockbox knows it. skops writes addresses and times."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    schema, members = json.loads(archive.read(_SCHEMA)), {}
    numbers: dict[int, int] = {}
    files: dict[str, str] = {}
    for node in _nodes(schema):
        if node["__loader__"] == "DictNode":
            node["content"] |= {key: dict(_NONE) for key in _TIMINGS & node["content"].keys()}
        # Equal objects need be one only if they can change.
        if (address := node.pop("__id__", None)) and node["__loader__"] not in ("JsonNode", "TypeNode", "TupleNode"):
            node["__id__"] = numbers.setdefault(address, len(numbers) + 1)
        if old := node.get("file"):
            node["file"] = files.setdefault(old, f"{len(files)}{Path(old).suffix}")
            members[node["file"]] = _without_padding(archive.read(old)) if old.endswith(".npy") else archive.read(old)
    return zipped({_SCHEMA: json.dumps(schema).encode(), **members})


def _without_padding(content: bytes) -> bytes:
    """Between the fields of a tree's nodes lies whatever was in memory."""
    if (array := np.load(io.BytesIO(content))).dtype.names is None:
        return content
    clean = np.zeros(array.shape, array.dtype)
    for name in array.dtype.names:
        clean[name] = array[name]
    np.save(buffer := io.BytesIO(), clean)
    return buffer.getvalue()
