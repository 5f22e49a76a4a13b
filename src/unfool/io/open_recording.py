"""Opening recordings in any format."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from unfool.data import beats
from unfool.data.table import Table
from unfool.errors import InputError
from unfool.io import foreign, heartbeats, names, signals
from unfool.io.files import suffix
from unfool.io.formats import arrays, empatica
from unfool.io.grid import Grid
from unfool.io.inputs import WFDB_NOTES, as_opened
from unfool.io.layouts.transposed import AXIS_NAME
from unfool.io.open_table import open_table
from unfool.io.options import Options
from unfool.io.recording import Recording
from unfool.io.text.batches import grids_like

_LARGEST = 1e30
_JCAMP = (".jdx", ".dx", ".jcamp", ".jcm")
SOUNDS = (".wav", ".flac")
FORMATS = {
    **dict.fromkeys((".edf", ".bdf", ".rec"), "edf:read"),
    ".hea": "physionet:read",
    **dict.fromkeys(WFDB_NOTES, "physionet:read_beats"),
    ".hrm": "watches:read_hrm",
    ".fit": "watches:read_fit",
    **dict.fromkeys(_JCAMP, "jcamp:read"),
    **dict.fromkeys((".vhdr", ".set", ".fif", ".gdf"), "mne_files:read"),
    ".xdf": "xdf:read",
    ".acq": "biopac:read",
    **dict.fromkeys(SOUNDS, "sound:read"),
    **dict.fromkeys((".spc", ".spa", ".spg", ".sp", ".wdf"), "vendor_spectra:read"),
}
_READ_PACKED = (*_JCAMP, ".hrm", ".fif")
_OPUS = b"\n\n\xfe\xfe"


def reader_of(path: Path) -> str | None:
    """The function that reads a format of recordings; None for tables and arrays."""
    if (ending := suffix(path))[1:].isdigit() and os.path.isfile(path):  # OPUS numbers a sample's files: .0, .1
        with suppress(OSError), path.open("rb") as file:
            return FORMATS[".spc"] if file.read(4) == _OPUS else None
    if path.name.lower().endswith(".gz"):
        if path.name.endswith("_physio.tsv.gz") and path.name.startswith("sub-"):
            return "physio:read"
        if ending in (*FORMATS, *arrays.SUFFIXES) and ending not in _READ_PACKED:
            raise InputError(f"{path} is compressed, and this format is not read so. Unpack it first.")
    return FORMATS.get(ending)


def open_recordings(paths: Sequence[Path], options: Options) -> Iterator[Recording]:
    """In order. Once a file of plain numbers has been read, the rest are expected to be like it."""
    alike: Iterator[Grid | None] | None = None
    for number, path in enumerate(paths, 1):
        if alike is not None and (grid := next(alike)) is not None:
            yield from_grid(grid, options)
        elif options.held and path.name in options.held:
            yield _of_object(Path(path.name), options.held[path.name], options)
        elif path.is_dir():
            foreign.refuse(path)
            yield empatica.read(path, options)
        elif reader := reader_of(path := as_opened(path)):
            yield resolve_name(f"unfool.io.formats.{reader}")(path, options)
        elif suffix(path) in arrays.SUFFIXES:
            grid, rate = arrays.read_grid(path, options)
            recording = from_grid(grid, options)
            recording.rate = rate if recording.kind == "signal" else None
            yield recording
        else:
            table = open_table(path, options)
            grid = Grid.of(table, options)
            grid.notes += table.notes
            alike = alike or grids_like(grid, paths[number:])
            yield from_grid(grid, options)


def _of_object(path: Path, held: object, options: Options) -> Recording:
    if isinstance(held, Table):
        return from_grid(Grid.of(held, options), options)
    return resolve_name("unfool.io.formats.mne_files:read")(path, options, held)


def from_grid(grid: Grid, options: Options) -> Recording:
    if (absurd := np.abs(grid.values) > _LARGEST).any():
        column, sample = np.argwhere(absurd)[0]
        raise InputError(
            f"In {grid.path}, value {sample + 1} of {grid.names[column]!r} is {grid.values[column, sample]:g}, which "
            "is no measurement. If it marks an overload or a missing value, empty it."
        )
    match options.kind or _guess_kind(grid, options):
        case "rr":
            return heartbeats.intervals(grid, options)
        case "peaks":
            return heartbeats.peaks(grid, options)
        case "spectra":
            return signals.spectrum_in(grid)
        case _:
            return signals.signal(grid, options)


def _has_wavelengths(grid: Grid) -> bool:
    """By the name of the file or the first column; or by falling, as wavenumbers do and time does not."""
    if suffix(grid.path) == ".dpt" or names.says(AXIS_NAME, grid.names[0]):
        return True
    axis = grid.values[0]
    falls = len(axis) >= 50 and 500 < axis[0] < 20_000 and axis[-1] > 10 and (np.diff(axis) < 0).all()
    return bool(falls) and not names.says(names.CLOCK, grid.names[0])


def _guess_kind(grid: Grid, options: Options) -> str:
    if len(grid.names) == 1 and grid.values.shape[1] >= 10 and heartbeats.rises(grid.values[0]):
        raise InputError(
            f"The numbers in {grid.path} only rise. If they are positions of heart beats, pass --kind peaks and "
            "--rate HZ. If not, pass --kind signal."
        )
    if options.rate is not None:
        return "signal"
    if len(grid.names) == 2 and _has_wavelengths(grid):
        return "spectra"
    if named := heartbeats.names_intervals(grid):
        values = grid.column(named[0])
    elif len(grid.names) == 1 and not grid.named:
        values = grid.values[0]
    else:
        return "signal"
    rr_ms = beats.in_ms(values)
    # Nearly any positive numbers suit some species, so without a name only a person's beats are recognised.
    share = np.mean(beats.within_limits(rr_ms, beats.scale(rr_ms) if named else 1))
    return "rr" if share > (0.5 if named else 0.8) else "signal"
