"""MATLAB files of every version, as arrays by name."""

import io
from collections.abc import Iterator
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from unfool.errors import InputError
from unfool.io import size_limits
from unfool.io.files import extra
from unfool.io.isolated import isolated
from unfool.memory import require_memory

# MATLAB keeps tables, strings, categoricals and dates in an undocumented form. Their place holds this number.
_OBJECT = 0xDD000000

Variables = dict[str, np.ndarray | None]


def load(path: Path) -> Variables:
    """The variables, and the fields of structs, by name. None stands for an object that only MATLAB can read."""
    return isolated(_load, path, _library(path))


def number(path: Path, name: str) -> float | None:
    return isolated(partial(_number, name=name), path, _library(path))


def _library(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(128)
    if start.startswith((b"# Created by Octave", b"Octave-1-")):
        raise InputError(f"{path} is in Octave's own format, which is not read. Save it with save -v7.")
    return extra("pymatreader", path).__name__ if _is_hdf5(start) else "scipy.io"


def _is_hdf5(start: bytes) -> bool:
    return start[124:128] in (b"\0\2IM", b"\2\0MI")


def _number(path: Path, name: str) -> float | None:
    return None if (found := _load(path).get(name)) is None else float(found.item())


def _load(path: Path) -> Variables:
    with path.open("rb") as file:
        found = _version_7_3(path) if _is_hdf5(file.read(128)) else dict(_earlier(path, file))
    return _flat({name: one for name, one in found.items() if not name.startswith(("__", "#"))})


def _version_7_3(path: Path) -> dict[str, Any]:
    import h5py
    from pymatreader import read_mat

    sizes = []
    with h5py.File(path) as file:
        file.visititems(lambda _, one: sizes.append(8 * (getattr(one, "size", 0) or 0)))
    size_limits.require_unpackable(path, sum(sizes))
    return read_mat(path, ignore_fields=["#subsystem#"])


def _earlier(path: Path, file: io.BufferedReader) -> Iterator[tuple[str, Any]]:
    """One variable at a time, since SciPy cannot list a file that has an object in it, and names only the last."""
    from scipy.io import matlab

    size_limits.require_room(path, path.stat().st_size, copies=4)
    file.seek(0)
    n_bytes = 0
    for name, part in matlab.varmats_from_mat(file) if matlab.matfile_version(file)[0] else [("all", file)]:
        try:
            n_bytes += sum(8 * prod(shape) for _, shape, _ in matlab.whosmat(part))
        except TypeError:
            found = matlab.loadmat(part)
            yield found["None"][0][0].decode() if "None" in found else name, None
            continue
        size_limits.require_unpackable(path, n_bytes)
        yield from matlab.loadmat(part).items()


def _flat(variables: dict[str, Any]) -> Variables:
    """The fields of a struct give way to variables of the same name that lie further out."""
    plain = {name: _plain(one) for name, one in sorted(variables.items())}
    flat = {name: one for name, one in plain.items() if not isinstance(one, dict)}
    for name in sorted(plain.keys() - flat.keys()):
        flat |= {f"{name}.{key}" if key in flat else key: one for key, one in _flat(plain[name]).items()}
    return flat


def _plain(value: Any) -> Any:
    """An array, a dict for a struct, or None. A struct array has a cell array for each field."""
    from scipy import sparse
    from scipy.io.matlab import MatlabFunction, MatlabOpaque

    if value is None or isinstance(value, MatlabOpaque | MatlabFunction):
        return None
    if isinstance(value, dict):
        return value
    if sparse.issparse(value):
        require_memory(8 * prod(value.shape), "Filling a sparse matrix", "Keep fewer rows or columns.")
        return value.toarray()
    if isinstance(value, list):
        value = np.fromiter(value, object)
    if fields := (array := np.asarray(value)).dtype.names:
        return {key: array[key].item() if array.size == 1 else array[key] for key in fields}
    if array.dtype == object:
        cells = [_plain(one) for one in array.ravel()]
        if len(cells) == 1:
            return cells[0]
        if cells and all(isinstance(one, dict) and one.keys() == cells[0].keys() for one in cells):
            return {key: [one[key] for one in cells] for key in cells[0]}
        return None if any(one is None for one in cells) else np.fromiter(cells, object).reshape(array.shape)
    return None if array.dtype == np.uint32 and array.size and array.flat[0] == _OBJECT else array
