"""Data frames and MNE's objects, in place of files."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from unfool.data import frames, mne_objects
from unfool.data.alignment import index_of
from unfool.data.table import Table
from unfool.errors import InputError
from unfool.io import names
from unfool.io.opening import source_of
from unfool.io.options import Options
from unfool.io.source import Source
from unfool.io.totals import without_total_rows


def open_object(given: Any, options: Options) -> tuple[Source, Options]:
    """The options come to hold the recordings, under the names that the source lists as files."""
    if objects := mne_objects.objects_in(given):
        return _of_mne(objects, list(given) if isinstance(given, Mapping) else range(1, len(objects) + 1), options)
    if not isinstance(frame := frames.as_pandas(given), pd.DataFrame):
        raise InputError(
            f"`read` takes a path, a data frame, or MNE's Raw or Epochs, and this is a {type(given).__name__}. For "
            "arrays, use unfool.Dataset(X, labels, subjects=...)."
        )
    frame = frames.with_index_columns(frame)
    table = frames.as_table(frame, frames.headers(frame), index_of(given))
    table.require_single([*names.as_list(options.channels), *options.columns])
    # A row that is to be predicted must not go missing.
    table = without_total_rows(table) if options.labelled else table
    return source_of(table, options), replace(options, held={table.path.name: table})


def _of_mne(objects: list[Any], subjects: Any, options: Options) -> tuple[Source, Options]:
    held = {mne_objects.name_of(one, number): one for number, one in enumerate(objects, 1)}
    table = Table.of(Path("<recordings>"), ["file", "subject"], [list(held), list(map(str, subjects))])
    if options.labelled and not options.independent:
        table.notes.append("Each of MNE's objects counts as one subject.")
    return Source(table, lists_files=True), replace(options, held=held)
