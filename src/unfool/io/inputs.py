"""The files that a study was read from, and those that belong to a recording."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from unfool.data.dataset import Measurements
from unfool.io import bids, names
from unfool.io.files import suffix
from unfool.io.layouts import listed_paths

WFDB_NOTES = (".atr", ".qrs", ".ecg", ".ann", ".wqrs", ".gqrs")
EVENT_FILES = ("_events.tsv", "_events.csv", "-events.csv", ".events.csv", ".eve", "-eve.txt")
_SIDECARS = ("events.tsv", "channels.tsv", "physio.json")
_HEADERS = {"": (".hea",), ".dat": (".hea", ".vhdr"), ".eeg": (".vhdr",), ".vmrk": (".vhdr",), ".fdt": (".set",)}
_LONGEST_HEADER = 2**22


def input_files(path: str | os.PathLike[str], data: Measurements, unread: pd.DataFrame | None = None) -> list[Path]:
    """The files that `data` came from, and those in a manifest's `unread` lines. No output may replace them."""
    meta = data.meta if unread is None or unread.empty else pd.concat([data.meta, unread])

    def listed(wanted: str) -> list[Path]:
        column = names.find(list(meta), wanted)
        return listed_paths(Path(path), meta[column].dropna().astype(str).unique()) if column else []

    files = listed("file")
    found = [Path(path), *(Path(path) / name for name in ("manifest.csv", *bids.ROOT_FILES)), *files]
    found += [*listed("annotations"), *listed("events"), *(one for file in files for one in companions(file))]
    if events := data.preparation and data.preparation.events:
        found += [Path(events), *listed(events)]
        found += [file.parent / (start + events) for file in files for start in ("", stem(file), f"{stem(file)}.")]
    return found


def companions(path: Path) -> list[Path]:
    """The other files that exist and belong to a recording: its samples, header, markers, events and sidecars."""
    if path.is_dir():
        return sorted(path.glob("*.csv"))
    main = as_opened(path)
    beside = (main.parent / (stem(main) + ending) for ending in EVENT_FILES)
    found = [main, *parts(main), *beside, *(bids.sidecar(main, ending) for ending in _SIDECARS)]
    return [one for one in dict.fromkeys(found) if one and one != path and os.path.isfile(one)]


def without_companions(folder: Path, files: list[str], beats: bool = False) -> list[str]:
    """One name for each recording. If `beats` are wanted, a WFDB record goes by the first of its annotation files."""
    present, others = set(files), set[str]()
    for name in (name for name in files if name.lower().endswith((".hea", ".vhdr", ".set", ".fif", ".fif.gz"))):
        others.update(Path(os.path.relpath(part, folder)).as_posix() for part in parts(folder / name))
    if events := {name for name in files if name.endswith(EVENT_FILES)}:
        bases = {os.path.splitext(name.removesuffix(".gz"))[0] for name in present - events}
        others.update(base + ending for base in bases for ending in EVENT_FILES)
    for base in {os.path.splitext(name)[0] for name in files if name.endswith(WFDB_NOTES)}:
        first, *later = (base + ending for ending in WFDB_NOTES if base + ending in present)
        others.update(later)
        if beats and not first.endswith(".atr"):  # A header leads to that one by itself.
            others.add(f"{base}.hea")
            others.discard(first)
    return [name for name in files if name not in others]


def as_opened(path: Path) -> Path:
    """A recording in several files also goes by that of its samples, and a WFDB record by no ending at all."""
    for ending in _HEADERS.get(path.suffix.lower(), ()) if path.name else ():
        if os.path.isfile(header := path.with_suffix(ending)):
            return header
    return path


def stem(path: Path) -> str:
    return path.name.removesuffix(".gz").rpartition(".")[0]


def parts(path: Path) -> Iterator[Path]:
    """Where the format keeps the rest of a recording. Not all of these need exist."""
    match suffix(path):
        case ".hea":
            yield from _wfdb_parts(path)
            yield from map(path.with_suffix, WFDB_NOTES)
        case ".vhdr":
            yield from brainvision_parts(path)
            yield from map(path.with_suffix, (".eeg", ".vmrk"))
        case ".set":
            yield path.with_suffix(".fdt")
        case ".fif":
            yield from _fif_splits(path)
            yield from fif_events(path)
        case ending if ending in WFDB_NOTES:
            yield path.with_suffix(".hea")


def brainvision_parts(header: Path) -> list[Path]:
    return [header.parent / name for name in _named(header, r"(?:Data|Marker)File *= *(.*\S)")]


def fif_events(path: Path) -> list[Path]:
    """The names that MNE's users give to the event file of `x_raw.fif`."""
    bases = dict.fromkeys((stem(path), re.sub(r"[-_.](raw|eeg)$", "", stem(path))))
    return [path.with_name(base + ending) for base in bases for ending in ("-eve.fif", "_eve.fif")]


def _fif_splits(path: Path) -> Iterator[Path]:
    """A long recording goes on in further files, and each part ends with the name of the next."""
    seen = {path}
    while found := re.findall(rb"\0\0\0\x76\0\0\0\x0a.{8}([^\0]+?\.fif)", _end(path), re.DOTALL):
        if (path := path.parent / os.path.basename(os.fsdecode(found[-1]))) in seen:
            return
        seen.add(path)
        yield path


def _end(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - 512))
            return file.read()
    except OSError:
        return b""


def _wfdb_parts(header: Path, segments: bool = True) -> Iterator[Path]:
    """After the record's own line, each names a signal file, or a segment that has a header of its own."""
    for name in dict.fromkeys(_named(header, r"([^#\s]\S*)")[1:]):
        yield header.parent / name
        if segments and os.path.isfile(segment := header.parent / f"{name}.hea"):
            yield from (segment, *_wfdb_parts(segment, segments=False))


def _named(header: Path, pattern: str) -> list[str]:
    """A header that cannot be read names nothing; its reader says why."""
    try:
        with header.open("rb") as file:
            return re.findall(rf"(?m)^[ \t]*{pattern}", os.fsdecode(file.read(_LONGEST_HEADER)))
    except (OSError, ValueError):
        return []
