"""Reading a study: open the source, give its columns their roles, lay out the rows, and describe them."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from unfool.data.dataset import Dataset, Measurements
from unfool.data.prepared import M, preparation_of, prepared, without_rejected
from unfool.data.windows import windowed, with_advice
from unfool.errors import InputError
from unfool.io import spectra
from unfool.io.labelling import described, in_classes, labelled
from unfool.io.layouts import Laid
from unfool.io.layouts.wide import FEWEST_WAVELENGTHS
from unfool.io.objects import open_object
from unfool.io.opening import lay_out, open_source
from unfool.io.options import Column, Columns, Options
from unfool.io.roles import Roles, ask_for_label, ask_for_subject, assign
from unfool.io.source import Source
from unfool.io.unread import Unread
from unfool.signal.preparation import Preparation


@dataclass(frozen=True)
class Survey:
    """What could be read. `needs` says how to give the `label` or the `subject`, where `data` has only stand-ins."""

    data: Dataset
    needs: dict[str, str]


def read(
    path: Any,
    *,
    label: Column | None = None,
    subject: Column | None = None,
    independent: bool = False,
    recording: Column | None = None,
    ignore: Columns = (),
    confound: Columns = (),
    new: Columns = (),
    later: str | None = None,
    outcome: str | None = None,
    kind: str | None = None,
    rate: float | None = None,
    window: float | None = None,
    pattern: str | None = None,
    channels: Columns = (),
    layout: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    columns: Sequence[str] = (),
    range: str | Sequence[Any] | None = None,
    epoch: str | tuple[float, float] | None = None,
    events: str | os.PathLike[str] | None = None,
    classes: str | Mapping[Any, str] | None = None,
    band: str | tuple[float | None, float | None] | None = None,
    notch: str | float | None = None,
    resample: float | None = None,
    reference: str | Sequence[str] | None = None,
    reject: str | float | None = None,
    preparation: Preparation | None = None,
    executor: Executor | None = None,
    cache: str | os.PathLike[str] | None = None,
) -> Dataset:
    """Read a table, a manifest (`file,subject,label`) of recordings, or a folder of them.

    Columns go by name, or by position from 1 (-1 is the last).

    Parameters
    ----------
    path : str, path-like, data frame, or MNE's Raw or Epochs
        The file or folder. A pandas, polars or pyarrow frame is read as its CSV file would be. A list of MNE's objects
        has one for each subject, and a dict also names the subjects.
    label, subject, recording : str or int, optional
        The columns that say what to predict, whose row it is, and what it was cut from. By default those so named.
    independent : bool
        States that every row has its own subject.
    ignore, confound : column or list of columns
        Kept out of the features. Like all such columns, they end up in `data.meta`.
    new, later : str, optional
        The columns that `evaluate` will be asked about, if they could be taken for channels or features.
    outcome : {"class", "number"}, optional
        What the label is, where its values do not settle that.
    kind : {"table", "spectra", "signal", "rr", "peaks", "ecg", "ppg", "eeg", "emg", "multimodal"}, optional
        What a row is. The last five are raw recordings, which are prepared as their field does.
    rate : float, optional
        The sampling rate of signals or peak positions, in Hz.
    window : float, optional
        Cut recordings into rows of so many seconds.
    pattern : str, optional
        Such as `{subject}/{label}_*.csv`, matched to a folder's files or to the `subject` column.
    channels : column or list of columns
        Read only these channels or columns.
    layout : {"wide", "long"}, optional
        Whether a line is a whole series or one sample.
    sheet : str, optional
        The sheet of a workbook, or the array of a NumPy or MATLAB file.
    encoding : str, optional
        Of all text files, a manifest's too, such as "cp1250". Else UTF-8, UTF-16 and Windows-1252 are recognised.
    columns : list of str
        The `columns` of data read earlier, so that a test set gets the same features. Spectra on a slightly
        different axis are interpolated to theirs.
    range : (float, float), list of those, or str, optional
        The parts of spectra to use, ends included, as in `"600:1800,2800:3100"`. None leaves a side open.
    epoch : (float, float) or str, optional
        A row for each event, between these seconds from it.
    events : str or path-like, optional
        A marker channel, a manifest's column of event files, a file, or the ending of one beside each recording.
    classes : dict or str, optional
        The codes or labels that count, each with its class, as in `"1=other,2=target"`.
    band : (float, float) or str, optional
        The pass band in Hz, in place of the kind's. None leaves a side open, and "off" both.
    notch : float or "off", optional
        The mains frequency. By default both 50 and 60 Hz are removed.
    resample : float, optional
        The rate of the rows. By default the lowest of the recordings'.
    reference : "average", str or list of str, optional
        The channels whose mean is subtracted.
    reject : float or "off", optional
        The largest peak-to-peak amplitude of a row, in the recordings' unit.
    preparation : Preparation, optional
        That of a model or of data read earlier, in place of `kind` and the options from `epoch` to here.
    executor : concurrent.futures.Executor, optional
        Where the files of a large study are read, such as a Dask client's `get_executor()`. By default on threads.
    cache : path, optional
        A folder in which a large study's rows and features are kept for the next run.

    Returns
    -------
    Dataset
        Its `notes` list every guess that was made.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("study.csv").write_text("patient;pulse;state\\n01;61,5;rest\\n01;88;run\\n02;70;rest\\n")
    >>> unfool.read("study.csv", label="state", subject="patient")
    Dataset(table: 3 rows, 2 subjects, 2 classes)
    """
    keywords = {name: value for name, value in locals().items() if name not in ("path", "executor", "cache")}
    options = Options.of(**keywords | {"events": events and os.fspath(events)})
    return _survey(path, options, True, executor, None if cache is None else Path(cache)).data


def survey(path: str | os.PathLike[str], **options: Any) -> Survey:
    """As `read`, but carrying on when the label or the subject is not known."""
    return _survey(path, Options.of(**options), strict=False)


def read_measurements(path: Any, **options: Any) -> Measurements:
    """Rows that need no labels: a table, a manifest, a folder or one recording. The keywords are those of `read`."""
    return _measurements(*_opened(path, Options.of(**options, labelled=False)))


def read_readable(path: Path, require: Callable[[Measurements], object], **options: Any) -> tuple[Measurements, Unread]:
    """As `read_measurements`, without the listed files that cannot be read or fail `require`, unless all do."""
    source, chosen = _opened(path, Options.of(**options, labelled=False))
    if not source.lists_files:
        return _measurements(source, chosen), Unread()

    def read_lines(lines: np.ndarray) -> Measurements:
        table = replace(source.table.take(lines), notes=list(source.table.notes))
        require(rows := _measurements(replace(source, table=table), chosen))
        return rows

    try:
        return read_lines(np.arange(len(source.table))), Unread()
    except InputError:
        unread = Unread.among(source.table, read_lines)
        if unread.lines.empty or not len(unread.others):
            raise
    return read_lines(unread.others), unread


def _measurements(source: Source, options: Options) -> Measurements:
    source, roles = assign(source, options)
    return _in_rows(described(_laid(source, roles, options), source.table, options), options)


def _opened(path: Any, options: Options) -> tuple[Source, Options]:
    if isinstance(path, str | os.PathLike):
        return open_source(Path(path), options), options
    return open_object(path, options)


def _survey(
    path: Any, options: Options, strict: bool, executor: Executor | None = None, cache: Path | None = None
) -> Survey:
    source, options = _opened(path, options)
    source, roles = assign(source, options)
    table, needs = source.table, {}
    if roles.label is None:
        needs["label"] = ask_for_label(table, roles)
    if roles.subject is None and not roles.independent:
        needs["subject"] = ask_for_subject(table, roles)
    # A missing label may yet come from the recordings' annotations.
    if strict and ("subject" in needs or (needs and not source.lists_files)):
        raise InputError(" ".join(needs.values()))
    laid = _laid(source, roles, options)
    if laid.labels is not None:
        del needs["label"]
    if strict and needs:
        raise InputError(needs["label"])
    data = labelled(laid, table, roles, options).changed(source=None if options.held else Path(path).resolve())
    if options.classes and "label" not in needs and (laid.labels is not None or not options.epoch):
        data = in_classes(data, options.classes)
    if data.recorded:
        data = data.changed(recorded=replace(data.recorded, cache=cache))
    return Survey(_in_rows(data, options, executor), needs)


def _laid(source: Source, roles: Roles, options: Options) -> Laid:
    """Spectra are then on the axis of earlier data, or else cut to the ranges."""
    table = source.table
    if options.range and options.columns:
        spectra.require_within(options.columns, options.range)
    free = [name for name in table.names if name not in roles.aside]
    # Without a kind, a few numeric headers are a table's.
    may_be_spectra = options.kind == "spectra" or (not options.kind and len(options.columns) >= FEWEST_WAVELENGTHS)
    if may_be_spectra and not source.lists_files and spectra.other_axis(free, options.columns):
        laid = lay_out(source, roles, replace(options, kind="spectra", columns=(), channels=()))
        rows = spectra.like(laid.rows, options.columns, str(table.path))
    else:
        rows = (laid := lay_out(source, roles, options)).rows
        if options.range and not options.columns:
            rows = spectra.in_ranges(rows, options.range, str(table.path))
    if rows.kind != "spectra":
        return laid
    table.notes += rows.notes
    rows = rows.changed(unit=rows.unit or spectra.header_unit(laid.used))
    return replace(laid, rows=rows, extra=laid.extra | {name: own.to_numpy() for name, own in rows.meta.items()})


def _in_rows(data: M, options: Options, executor: Executor | None = None) -> M:
    """Prepared and cut, as far as either is asked for."""
    preparation = data.preparation or options.preparation
    if preparation is None and options.settings:
        preparation = preparation_of(data, replace(options.settings, kind=options.settings.kind or "signal"))
    if options.window:
        return windowed(data, options.window, not options.labelled, preparation, executor)
    if preparation is not None:
        data = without_rejected(prepared(data, preparation, executor=executor)[0])
    return with_advice(data)
