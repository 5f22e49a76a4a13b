"""From a path to its `Source`, and from there to the layout that it has."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from unfool.data import numerals
from unfool.data.dataset import groups
from unfool.data.table import Table
from unfool.errors import InputError, listing
from unfool.io import bids, devices, foreign, names, open_recording
from unfool.io.files import require_file, suffix
from unfool.io.formats import archives, arff, arrays, empatica
from unfool.io.inputs import without_companions
from unfool.io.layouts import Laid, listed_paths, wide
from unfool.io.layouts.long import lay_samples, run_marks
from unfool.io.layouts.manifest import lay_files
from unfool.io.open_table import is_workbook, open_table
from unfool.io.options import BEAT_KINDS, Options
from unfool.io.patterns import file_names, list_folder
from unfool.io.roles import Roles
from unfool.io.source import Source

_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet")
_MEDIA = (".mp3", ".png", ".jpg", ".jpeg", ".tif", ".tiff")
_RECORDINGS = (*_TABLES, *arrays.SUFFIXES, *open_recording.FORMATS)


def open_source(path: Path, options: Options) -> Source:
    if path.is_dir():
        return _folder(path, options)
    require_file(path := open_recording.as_opened(path))
    ending = suffix(path)
    if open_recording.reader_of(path):
        return _alone(path)
    if ending in arrays.SUFFIXES:
        return arrays.read_source(path, options) or _alone(path)
    if ending in (".ts", ".arff"):
        return (archives.read_ts if ending == ".ts" else arff.read)(path, options)
    return source_of(open_table(path, options), options)


def source_of(table: Table, options: Options) -> Source:
    if archives.is_ucr(table):
        return archives.read_ucr(table)
    if _is_manifest(table, options):
        return Source(table, lists_files=True)
    return _alone(table.path) if _is_one_recording(table, options) else Source(table)


def lay_out(source: Source, roles: Roles, options: Options) -> Laid:
    table = source.table
    if source.rate and options.rate and not np.isclose(source.rate, options.rate):
        raise InputError(
            f"{table.path} is sampled at {source.rate:g} Hz, and {options.rate:g} Hz is expected. Resample it, or "
            "correct --rate."
        )
    if source.lists_files:
        options = replace(
            options, sheet=None if is_workbook(table.path) else options.sheet, event_label=source.event_label
        )
        return lay_files(table, roles, options.preparing(source.kind) if source.kind else options)
    if options.epoch or options.events:
        raise InputError(
            f"{table.path} holds rows that are cut already, or several subjects' samples. For --epoch and --events, "
            "give a file for each recording, listed in a manifest."
        )
    options = replace(options, kind=options.kind or source.kind, rate=options.rate or source.rate)
    if source.series is not None:
        return Laid(wide.series_rows(table, source.series, options))
    if options.kind is None and (options.window or options.layout == "long"):
        options = replace(options, layout=options.layout or "long")
    elif options.kind in ("signal", *BEAT_KINDS) and options.layout is None and not source.features:
        options = replace(options, layout="wide" if _has_series_in_lines(table, roles, options) else "long")
    return lay_samples(table, roles, options) if options.layout == "long" else wide.lay_table(source, roles, options)


def _alone(path: Path) -> Source:
    return Source(Table.of(path, ["file"], [[path.name]]), lists_files=True)


def _folder(folder: Path, options: Options) -> Source:
    foreign.refuse(folder)
    if empatica.is_session(folder):
        return Source(Table.of(folder, ["file"], [["."]]), lists_files=True)
    if options.pattern:
        return Source(list_folder(folder, options.pattern, options.kind in BEAT_KINDS), lists_files=True)
    if (manifest := folder / "manifest.csv").is_file():
        source = open_source(manifest, options)
        source.table.notes.append(f"Read the folder by its {manifest.name}.")
        return source
    if bids.is_root(folder):
        return bids.read_root(folder, options)
    present = file_names(folder)
    files = [name for name in present if _is_recording(folder / name)]
    if not (files := without_companions(folder, files, options.kind in BEAT_KINDS)):
        for name in present[:100]:
            foreign.refuse((folder / name).parent)
            foreign.refuse(folder / name)
        raise InputError(f"{folder} holds no recordings ({listing(present, 3) or 'no files at all'}). Check the path.")
    return Source(Table.of(folder, ["file"], [files]), lists_files=True)


def _is_recording(path: Path) -> bool:
    is_named = suffix(path) in _RECORDINGS or open_recording.reader_of(path) is not None
    return is_named and path.stem.lower() not in ("readme", "license", "licence")


def _is_manifest(table: Table, options: Options) -> bool:
    """A table of features may also have a column `file`, which names its images or sounds."""
    if not (name := names.find(table.names, "file")) or options.kind == "table":
        return False
    if options.kind in ("signal", *BEAT_KINDS):
        return True
    if len(wide.axis_columns(table.names)) >= wide.FEWEST_WAVELENGTHS:
        return False
    paths = listed_paths(table.path, table.text(name)[:20])
    n_numeric = sum(not len(numerals.parse(table.column(name, 20), table.decimal)[1]) for name in table.names[:50])
    if any(os.path.isfile(open_recording.as_opened(path)) or empatica.is_session(path) for path in paths):
        if suffix(paths[0]) in open_recording.SOUNDS and not options.window and _has_measurements(table, options):
            table.notes.append("The columns were read, and not the sounds in 'file'. --kind signal reads those.")
            return False
        listed = n_numeric == 0 or suffix(paths[0]) not in _MEDIA
        if listed and n_numeric > 4:
            table.notes.append(
                "The files in the column 'file' were read. --kind table reads the other columns instead."
            )
        return listed
    return n_numeric < (8 if suffix(paths[0]) in _RECORDINGS else 2)


def _has_measurements(table: Table, options: Options) -> bool:
    """Whether the numbers beside the files are more than a manifest has: codes, an age, the label and the times."""
    roles = (options.label or "label", options.subject or "subject", "recording", "start_s", "end_s")
    aside = {names.look_up(table.names, name) for name in (*roles, *names.as_list(options.confound, table.names))}
    parsed = [numerals.parse(table.column(name, 20), table.decimal) for name in table.names[:50] if name not in aside]
    numbers = [values for values, wrong in parsed if not len(wrong)]
    return len(numbers) > 4 or any((values % 1 > 0).any() for values in numbers)


def _is_one_recording(table: Table, options: Options) -> bool:
    """Samples with nothing to say whose they are."""
    given = (options.label, options.subject, options.recording, options.layout)
    if any(one is not None for one in given) or any(names.find(table.names, role) for role in ("label", "recording")):
        return False
    if options.kind not in ("table", "spectra") and devices.recognise(table, options).device:
        return True
    if any(names.says(names.SUBJECT, name) for name in table.names[:100]) or run_marks(table, options):
        return False
    if options.kind == "spectra":
        return len(table.names) <= 2 and len(table) > 2
    if options.kind is None:
        return not options.columns and (
            len(table.names) == 1 or any(names.says(names.INTERVALS, n) for n in table.names[:5])
        )
    return options.kind != "table" and not _has_series_in_lines(
        table, Roles(None, None, None, False, frozenset()), options
    )


def _has_series_in_lines(table: Table, roles: Roles, options: Options) -> bool:
    """Whether a line is a whole series rather than one sample: it is, if it is longer than a run of lines."""
    free = [name for name in table.names if name not in roles.aside]
    if len(free) < 8 or any(names.says(names.CLOCK, name) for name in free[:100]):
        return False
    if options.columns:
        return len(options.columns) == 1 and not names.find(free, options.columns[0]) and len(free) >= 16
    if wide.axis_columns(free) or (roles.independent and not roles.recording):
        return True
    keys = [table.text(name) for name in (roles.subject, roles.recording, roles.label) if name]
    return len(table) / (groups(np.zeros(len(table)), *keys).max() + 1) < len(free)
