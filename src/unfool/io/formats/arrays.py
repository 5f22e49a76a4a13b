"""NumPy and MATLAB files, as one recording or as a whole study."""

import zipfile
from pathlib import Path

import numpy as np

from unfool.errors import InputError, listing
from unfool.io import size_limits
from unfool.io.files import parsing, suffix
from unfool.io.formats import matlab
from unfool.io.grid import Grid
from unfool.io.names import choose, find, unnamed
from unfool.io.options import Options
from unfool.io.source import Source
from unfool.io.table import Table

SUFFIXES = (".npy", ".npz", ".mat")
_ALIASES = {"label": ("labels", "y"), "subject": ("subjects", "groups"), "recording": ("recordings",)}
_RATES = ("rate", "fs", "srate", "sfreq", "sampling_rate")

Arrays = dict[str, np.ndarray]


def read_grid(path: Path, options: Options) -> tuple[Grid, float | None]:
    """One recording, and its rate if the file gives it. The longer axis is time."""
    arrays = _load(path)
    name = _main(path, arrays, options)
    values = np.atleast_2d(np.squeeze(_numbers(path, name, arrays[name])))
    if values.ndim > 2:
        raise InputError(f"{path} has shape {values.shape}. Give one recording a file, as (samples, channels).")
    values = values.T if len(values) >= values.shape[1] else values
    notes = ["The longer axis of the array is time."] if len(values) > 1 else []
    return Grid(path, tuple(map(unnamed, range(len(values)))), values, named=False, notes=notes), _rate(arrays)


def read_source(path: Path, options: Options) -> Source | None:
    """`X` has one entry a row, and each vector of that length is a column beside it. None for a lone recording."""
    arrays = _load(path)
    name = _main(path, arrays, options)
    X = arrays[name]
    X = X.ravel() if X.dtype == object else X
    beside = {
        key: one.ravel()
        for key, one in arrays.items()
        if key != name and one.size == max(one.shape, default=0) == len(X)
    }
    series_wanted = options.kind in ("signal", "rr", "peaks") and options.label is None and options.layout is None
    if X.dtype != object and (X.ndim == 1 or (X.ndim == 2 and not beside and (series_wanted or 1 in X.shape))):
        return None
    notes = [f"The measurements are the array {name!r}."] if len(arrays) > 1 else []
    for role, aliases in _ALIASES.items():
        alias = next(filter(None, (find(list(beside), alias) for alias in aliases)), None)
        if alias and getattr(options, role) is None and not find(list(beside), role):
            beside[role] = beside.pop(alias)
            notes.append(f"The array {alias!r} gives each row's {role}.")
    columns = {key: _column(one) for key, one in beside.items()}
    if X.dtype == object or X.ndim == 3:
        series = [np.atleast_2d(_numbers(path, name, one)) for one in X]
        if X.dtype == object:
            series = [one.T if len(one) > one.shape[1] else one for one in series]
        else:
            notes.append(f"The array was read as (rows, channels, samples) = {X.shape}.")
        columns = columns or {"row": np.arange(1, len(X) + 1)}
        return Source(Table.of(path, list(columns), list(columns.values()), notes=notes), series, rate=_rate(arrays))
    if X.ndim != 2:
        raise InputError(f"{path} has shape {X.shape}. Give (rows, columns) or (rows, channels, samples).")
    values = _numbers(path, name, X).T
    names = [f"x{j + 1}" if beside else unnamed(j) for j in range(len(values))]
    table = Table.of(path, [*names, *columns], [*values, *columns.values()], named=bool(beside), notes=notes)
    return Source(table, rate=_rate(arrays), features=tuple(names) if beside else ())


def _load(path: Path) -> Arrays:
    if suffix(path) == ".mat":
        with parsing(path, "a MATLAB file"):
            return matlab.load(path)
    with parsing(path, "a NumPy file of numbers and text, without Python objects"):
        if not zipfile.is_zipfile(path):
            # Mapping checks the declared shape against the file's size before any memory is taken.
            mapped = np.lib.format.open_memmap(path, mode="r")
            size_limits.require_room(path, 8 * mapped.size, copies=2)
            return {"X": np.array(mapped)}
        with size_limits.open_archive(path) as archive:
            return {name.removesuffix(".npy"): size_limits.read_npy(archive.read(name)) for name in archive.namelist()}


def _main(path: Path, arrays: Arrays, options: Options) -> str:
    if options.sheet is not None:
        return choose(path, list(arrays), options.sheet, "array")
    numeric = [name for name, one in arrays.items() if one.dtype.kind in "biufO" and one.size > 1]
    matrices = [name for name in numeric if arrays[name].size > max(arrays[name].shape)]
    for likely in ([name for name in numeric if name.lower() in ("x", "data")], matrices, numeric):
        if len(likely) == 1:
            return likely[0]
    raise InputError(
        f"It is not clear which array of {path} holds the measurements: it has {listing(arrays) or 'none'}. "
        "Call it X, or name it with --sheet."
    )


def _numbers(path: Path, name: str, array: np.ndarray) -> np.ndarray:
    if (array := np.asarray(array)).dtype.kind not in "biuf" or array.size == 0:
        raise InputError(f"In {path}, {name!r} is empty or holds other things than real numbers. Save numbers only.")
    if np.isinf(array).any():
        place = tuple(np.argwhere(np.isinf(array))[0].tolist())
        raise InputError(f"In {path}, {name!r} is infinite at index {place}. Correct it, or use NaN if it is missing.")
    return array.astype(float)


def _column(values: np.ndarray) -> np.ndarray | list[str]:
    if values.dtype.kind in "biuf":
        return values.astype(values.dtype.newbyteorder("="))
    return ["".join(map(_text, np.ravel(item))) for item in values]


def _text(item: object) -> str:
    return (
        item.decode(errors="replace")
        if isinstance(item, bytes)
        else f"{item:.15g}"
        if isinstance(item, float)
        else str(item)
    )


def _rate(arrays: Arrays) -> float | None:
    rates = [
        one for name, one in arrays.items() if name.lower() in _RATES and one.size == 1 and one.dtype.kind in "iuf"
    ]
    return float(rates[0].item()) if rates and 0 < rates[0].item() < np.inf else None
