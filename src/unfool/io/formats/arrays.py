"""NumPy and MATLAB files, as one recording or as a whole study."""

import io
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from unfool.data.table import Table
from unfool.errors import InputError, listing
from unfool.io import size_limits
from unfool.io.files import parsing, suffix
from unfool.io.formats import matlab
from unfool.io.grid import Grid
from unfool.io.names import choose, find, unnamed
from unfool.io.options import Options
from unfool.io.source import Source
from unfool.io.text.cells import is_monotonic

SUFFIXES = (".npy", ".npz", ".mat")
_ALIASES = {"label": ("labels", "y"), "subject": ("subjects", "groups"), "recording": ("recordings",)}
_MAIN = ("x", "data", "trial")
_RATES = ("rate", "fs", "srate", "sfreq", "sampling_rate", "fsample")
_CHANNELS = ("channels", "ch_names", "channel_names", "labels", "label")
_AXES = ("wavelengths", "wavelength", "wavenumbers", "wavenumber", "wl", "wn", "raman_shift")
_CONVERT = {
    ".mat": "a MATLAB table, string or other object, which only MATLAB reads. Convert it with table2array, cellstr "
    "or double, or save a table with writetable",
    ".npz": "an array of Python objects, which could run code when loaded. Convert it with .astype(str) or "
    ".astype(float)",
}

Arrays = dict[str, np.ndarray]


@dataclass
class _Content:
    """`name` is that of the measurements, `X`."""

    name: str
    X: np.ndarray
    others: Arrays
    notes: list[str] = field(default_factory=list)

    def vectors(self, length: int) -> Arrays:
        return {key: one.ravel() for key, one in self.others.items() if one.size == max(one.shape or [0]) == length}

    def among(self, candidates: tuple[str, ...], length: int) -> np.ndarray | None:
        return next((one for key, one in self.vectors(length).items() if key.lower() in candidates), None)

    def channels(self, length: int) -> tuple[str, ...]:
        """Their names, if an array gives them. Unlike labels, those all differ."""
        found = self.among(_CHANNELS, length)
        texts = [text.strip() for text in _column(found)] if found is not None and found.dtype.kind in "OSU" else []
        return tuple(texts) if len(set(texts)) == length else ()

    @property
    def rate(self) -> float | None:
        rates = [one for key, one in self.others.items() if key.lower() in _RATES and one.size == 1]
        rates = [one for one in rates if one.dtype.kind in "iuf"]
        return float(rates[0].item()) if rates and 0 < rates[0].item() < np.inf else None


def read_grid(path: Path, options: Options) -> tuple[Grid, float | None]:
    """One recording, and its rate if the file gives it. The longer axis is time."""
    found = _load(path, options)
    values = np.atleast_2d(np.squeeze(_numbers(path, found.name, found.X)))
    if values.ndim > 2:
        raise InputError(f"{path} has shape {values.shape}. Give one recording a file, as (samples, channels).")
    values = values.T if len(values) >= values.shape[1] else values
    notes = ["The longer axis of the array is time."] if len(values) > 1 else []
    labels = found.channels(len(values)) if len(values) > 1 else ()
    columns = labels or tuple(map(unnamed, range(len(values))))
    return Grid(path, columns, values, named=bool(labels), notes=notes), found.rate


def read_source(path: Path, options: Options) -> Source | None:
    """`X` has one entry a row, and each vector of that length is a column beside it. None for a lone recording."""
    found = _load(path, options)
    name, notes = found.name, found.notes
    X = found.X.ravel() if found.X.dtype == object else _rows_first(found, options)
    beside = found.vectors(len(X)) if X.ndim else {}
    if X.dtype == object:  # The cells of a struct array's other fields may hold whole signals too.
        beside = {key: one for key, one in beside.items() if not any(map(_is_series, one))}
    series_wanted = options.kind in ("signal", "rr", "peaks") and options.label is None and options.layout is None
    if X.dtype != object and X.ndim <= 2:
        timed = found.rate and X.ndim == 2 and found.channels(min(X.shape)) and not _roles(found, max(X.shape), options)
        if X.ndim < 2 or timed or (not beside and (series_wanted or 1 in X.shape)):
            return None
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
        return Source(Table.of(path, list(columns), list(columns.values()), notes=notes), series, rate=found.rate)
    if X.ndim != 2:
        raise InputError(f"{path} has shape {X.shape}. Give (rows, columns) or (rows, channels, samples).")
    values = _numbers(path, name, X).T
    axis = _wavelengths(found, len(values)) if beside and options.kind in (None, "spectra") else ()
    names = axis or [f"x{j + 1}" if beside else unnamed(j) for j in range(len(values))]
    table = Table.of(path, [*names, *columns], [*values, *columns.values()], named=bool(beside), notes=notes)
    return Source(table, kind="spectra" if axis else None, rate=found.rate, features=tuple(names) if beside else ())


def _rows_first(found: _Content, options: Options) -> np.ndarray:
    """MATLAB's habit is to put trials last. The labels and the subjects tell, and where they fit it, the first axis."""
    X = found.X
    axis = next((axis for axis in range(X.ndim) if _roles(found, X.shape[axis], options)), None)
    # New data have no labels, but the model knows how many columns or channels they have.
    if axis is None and (X.ndim == 3 or (X.ndim == 2 and options.kind in ("table", "spectra"))):
        axis = X.ndim - 1 if X.shape[0] == len(options.columns) != X.shape[1] else 0
    if not axis:
        return X
    found.notes.append(f"The rows were taken to lie along axis {axis + 1} of the array {X.shape}.")
    X = np.moveaxis(X, axis, 0)
    if X.ndim == 3 and not found.channels(X.shape[1]) and (found.channels(X.shape[2]) or X.shape[1] > 2 * X.shape[2]):
        return X.swapaxes(1, 2)
    return X


def _roles(found: _Content, length: int, options: Options) -> list[str]:
    """The arrays of this length that say what, or whose, a row is."""
    vectors = list(found.vectors(length)) if length > 1 else []
    present = list(filter(None, (find(vectors, name) for name in _role_names(options))))
    return [name for name in present if not (name.lower() in _CHANNELS and found.channels(length))]


def _role_names(options: Options) -> list[str]:
    given = {role: getattr(options, role) for role in _ALIASES}
    return [name for role, own in given.items() for name in ([role, *_ALIASES[role]] if own is None else [str(own)])]


def _wavelengths(found: _Content, length: int) -> tuple[str, ...]:
    axis = found.among(_AXES, length)
    if axis is None or axis.dtype.kind not in "iuf" or length < 2 or not is_monotonic(axis.astype(float)):
        return ()
    return tuple(f"{x:.10g}" for x in axis)


def _is_series(cell: object) -> bool:
    return isinstance(cell, np.ndarray) and cell.dtype.kind in "biuf" and cell.size > 1


def _load(path: Path, options: Options) -> _Content:
    if suffix(path) == ".mat":
        with parsing(path, "a MATLAB file"):
            found = matlab.load(path)
    else:
        with parsing(path, "a NumPy file"):
            found = _numpy(path)
    arrays = {name: one for name, one in found.items() if one is not None}
    unread = [name for name in found if name not in arrays]
    wanted = (*_role_names(options), *_MAIN) if options.sheet is None else (*_role_names(options), options.sheet)
    missed = next(filter(None, (find(unread, name) for name in wanted if not find(list(arrays), name))), None)
    if missed or (unread and all(one.size <= 1 for one in arrays.values())):
        convert = _CONVERT.get(suffix(path), _CONVERT[".npz"])
        raise InputError(f"In {path}, {missed or unread[0]!r} is {convert}.")
    name = _main(path, arrays, options)
    notes = [f"The measurements are the array {name!r}."] if len(arrays) > 1 else []
    notes += [f"These are objects, and were not read: {listing(unread)}."] * bool(unread)
    return _Content(name, arrays.pop(name), arrays, notes)


def _numpy(path: Path) -> matlab.Variables:
    """None stands for an array of objects."""
    with path.open("rb") as file:
        if not (start := file.read(2**16)).startswith(b"PK"):
            if size_limits.npy_header(io.BytesIO(start))[1].hasobject:
                return {"X": None}
            # Mapping checks the declared shape against the file's size before any memory is taken.
            mapped = np.lib.format.open_memmap(path, mode="r")
            size_limits.require_room(path, 8 * mapped.size, copies=2)
            return _fields("X", np.array(mapped))
    found: matlab.Variables = {}
    with size_limits.open_archive(path) as archive:
        for member in (name for name in archive.namelist() if name.endswith(".npy")):
            content, name = archive.read(member), member.removesuffix(".npy")
            has_objects = size_limits.npy_header(io.BytesIO(content))[1].hasobject
            found |= {name: None} if has_objects else _fields(name, size_limits.read_npy(content))
    return found


def _fields(name: str, array: np.ndarray) -> matlab.Variables:
    """The fields of a structured array count as arrays."""
    return {key: array[key] for key in array.dtype.names} if array.dtype.names else {name: array}


def _main(path: Path, arrays: Arrays, options: Options) -> str:
    if options.sheet is not None:
        return choose(path, list(arrays), options.sheet, "array")
    numeric = [
        name
        for name, one in arrays.items()
        if one.size > 1 and (one.dtype.kind in "biuf" or (one.dtype == object and _is_series(one.flat[0])))
    ]
    matrices = [name for name in numeric if arrays[name].size > max(arrays[name].shape)]
    for likely in ([name for name in numeric if name.lower() in _MAIN], matrices, numeric):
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
