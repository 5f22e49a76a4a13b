"""The files that a study was read from, and those that belong to a recording."""

import os
import re
from collections.abc import Iterator
from itertools import count, takewhile
from pathlib import Path

from unfool.data.dataset import Measurements
from unfool.io import bids, names
from unfool.io.files import suffix

WFDB_NOTES = (".atr", ".qrs", ".ecg", ".ann", ".wqrs", ".gqrs")
EVENT_FILES = ("_events.tsv", "_events.csv", "-events.csv", ".events.csv", ".eve", "-eve.txt")
_SIDECARS = ("events.tsv", "channels.tsv", "physio.json")
_HEADERS = {"": (".hea",), ".dat": (".hea", ".vhdr"), ".eeg": (".vhdr",), ".vmrk": (".vhdr",), ".fdt": (".set",)}
_LONGEST_HEADER = 2**22


def input_files(path: str | os.PathLike[str], data: Measurements) -> list[Path]:
    """The files that `data` came from, which no output may replace."""
    from unfool.io.layouts.manifest import listed_paths  # It reads recordings, which need `companions`.

    def listed(wanted: str) -> list[Path]:
        column = names.find(list(data.meta), wanted)
        return listed_paths(Path(path), data.meta[column].dropna().astype(str).unique()) if column else []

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
            yield from (path.parent / name for name in _named(path, r"(?:Data|Marker)File *= *(.*\S)"))
            yield from map(path.with_suffix, (".eeg", ".vmrk"))
        case ".set":
            yield path.with_suffix(".fdt")
        case ".fif":
            yield from takewhile(os.path.isfile, (path.with_name(f"{stem(path)}-{n}.fif") for n in count(1)))
            yield from fif_events(path)
        case ending if ending in WFDB_NOTES:
            yield path.with_suffix(".hea")


def fif_events(path: Path) -> list[Path]:
    """The names that MNE's users give to the event file of `x_raw.fif`."""
    bases = dict.fromkeys((stem(path), re.sub(r"[-_.](raw|eeg)$", "", stem(path))))
    return [path.with_name(base + ending) for base in bases for ending in ("-eve.fif", "_eve.fif")]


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
