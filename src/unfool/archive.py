"""Nested records as a zip of JSON, plain NumPy arrays and a checksum.

Reading builds only `@stored` dataclasses. Other objects are opaque members, which the caller packs and unpacks.
"""

import hashlib
import io
import json
import pkgutil
import zipfile
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from unfool.errors import InputError
from unfool.io.files import parsing
from unfool.io.size_limits import open_archive, read_npy
from unfool.stored import STORED, StoredType
from unfool.version import __version__

FORMAT = 5
_CHECKSUM = "sha256"
_OUTSIDE = "outside/"
_HOMES = ("features", "fitting", "models", "distances", "evaluation", "signal")


class NotStorableError(TypeError):
    """The record holds an object from outside unfool, which only pickle could store."""


def _refuse(value: Any) -> bytes:
    raise NotStorableError(f"A {type(value).__name__} cannot be stored without pickle.")


def dumps(name: str, record: Any, pack: Callable[[Any], bytes] = _refuse) -> bytes:
    """The same record always gives the same bytes. `name` says what it is, such as "model"."""
    members: dict[str, bytes] = {}
    header = {"format": FORMAT, "unfool": __version__, name: _encode(record, members, pack)}
    members = {f"{name}.json": json.dumps(header, indent=1).encode(), **members}
    return zipped({**members, _CHECKSUM: checksum(members)})


def zipped(members: Mapping[str, bytes]) -> bytes:
    """Without the time of day."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for member, content in members.items():
            archive.writestr(zipfile.ZipInfo(member), content)
    return buffer.getvalue()


def load(name: str, path: Path, unpack: Callable[[list[bytes]], list[Any]] | None = None) -> Any:
    """`unpack` gets all that `dumps` had packed, before anything else is built."""
    with parsing(path, f"an unfool {name}"), open_archive(path) as archive:
        header = json.loads(archive.read(f"{name}.json"))
        if header["format"] > FORMAT:
            raise InputError(
                f"{path} has format {header['format']}, and this unfool reads up to {FORMAT}. Upgrade unfool."
            )
        members = {member: archive.read(member) for member in archive.namelist() if not member.endswith("/")}
        # Compiled code trusts a model's shapes and indices, so nothing that was changed may reach it.
        if members.pop(_CHECKSUM, None) != checksum(members):
            raise InputError(
                f"{path} is damaged, or was changed after it was saved. Use the original, or fit it again."
            )
        packed = {member: members.pop(member) for member in list(members) if member.startswith(_OUTSIDE)}
        unpacked = dict(zip(packed, unpack([*packed.values()]), strict=True)) if packed and unpack else {}
        return _decode(header[name], members | unpacked, path)


def checksum(members: Mapping[str, bytes]) -> bytes:
    """As `sha256sum` would list the members."""
    return "".join(f"{hashlib.sha256(members[name]).hexdigest()}  {name}\n" for name in sorted(members)).encode()


def _encode(value: Any, members: dict[str, bytes], pack: Callable[[Any], bytes]) -> Any:
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"objects": [_encode(item, members, pack) for item in value]}
    if isinstance(value, np.ndarray):
        np.save(buffer := io.BytesIO(), value, allow_pickle=False)
        members[f"arrays/{len(members)}.npy"] = buffer.getvalue()
        return {"array": len(members) - 1}
    if isinstance(value, np.generic):
        return _encode(value.item(), members, pack)
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, tuple | list):
        return [_encode(item, members, pack) for item in value]
    if isinstance(value, dict):
        return {"pairs": _encode(list(value.items()), members, pack)}
    for name, known in STORED.items():
        if known.cls is type(value):
            fields = {
                key: _encode(getattr(value, attribute), members, pack) for key, attribute in known.attributes.items()
            }
            return {"type": name, "fields": fields}
    members[f"{_OUTSIDE}{len(members)}.skops"] = pack(value)
    return {"outside": len(members) - 1}


def _decode(node: Any, members: dict[str, Any], path: Path) -> Any:
    if isinstance(node, list):
        return tuple(_decode(item, members, path) for item in node)
    if not isinstance(node, dict):
        return node
    if "array" in node:
        # Each array is used once, so a small file cannot ask for many copies of a large one.
        return read_npy(members.pop(f"arrays/{node['array']}.npy"))
    if "outside" in node:
        return members.pop(f"{_OUTSIDE}{node['outside']}.skops")
    if "float" in node:
        return float(node["float"])
    if "objects" in node:
        return np.fromiter((_decode(item, members, path) for item in node["objects"]), dtype=object)
    if "pairs" in node:
        return dict(_decode(node["pairs"], members, path))
    known = _stored_type(node["type"], path)
    return known.cls(**{known.attributes[key]: _decode(value, members, path) for key, value in node["fields"].items()})


def _stored_type(name: str, path: Path) -> StoredType:
    """Import our own modules until one has registered `name`, beginning with those that are called like it."""
    if name not in STORED:
        homes = [import_module(f"unfool.{home}") for home in _HOMES]
        modules = [found.name for home in homes for found in pkgutil.walk_packages(home.__path__, f"{home.__name__}.")]
        for module in sorted(modules, key=lambda module: module.rpartition(".")[2][:5] not in name):
            import_module(module)
            if name in STORED:
                break
        else:
            raise InputError(f"{path} holds a {name[:40]!r}, which this unfool does not know. Upgrade unfool.")
    return STORED[name]
