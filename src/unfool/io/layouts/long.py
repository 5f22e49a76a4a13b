"""One sample or beat a line, with columns that say whose it is."""

from dataclasses import replace

import numpy as np
import pandas as pd

from unfool.data.dataset import groups
from unfool.data.notes import RowsLeftOut
from unfool.data.numerals import is_word
from unfool.data.spelling import one_number, one_spelling
from unfool.data.table import Table
from unfool.errors import InputError, count, listing
from unfool.io import names, sampling
from unfool.io.channels import by_majority
from unfool.io.grid import Grid, require_unstacked
from unfool.io.layouts import Laid
from unfool.io.layouts.together import together
from unfool.io.open_recording import from_grid
from unfool.io.options import Options
from unfool.io.recording import Recording
from unfool.io.roles import Roles

_SHORTEST_RUN = 20
_RUNS_JUDGED = 25


def lay_samples(table: Table, roles: Roles, options: Options) -> Laid:
    """A row is a run of one recording's lines with one label and no gap in time."""
    require_unstacked(table, [name for name in table.names if name not in roles.aside])
    marks = [name for name in run_marks(table, options) if name not in roles.aside]
    grid = Grid.of(table, options, without={*roles.aside, *marks})
    keys = [name for name in (roles.subject, roles.recording) if name]
    if roles.subject is None:
        keys += [name for name in table.names if names.says(names.SUBJECT, name) and name not in keys]
    if roles.recording is None:
        keys += [name for name in table.names if names.words(name) in ("trial", "session") and name not in keys]
    keys += [name for name in names.as_list(options.new, table.names) if name in table.names and name not in keys]
    labels = table.text(roles.label) if roles.label else np.full(len(table), "any", dtype=object)
    if not len(labelled := np.flatnonzero(labels != "")):
        raise InputError(f"{table.path} has no labelled samples. Check --label.")
    for name in keys:
        table.filled(name, "value", labelled)
    owner = groups(np.zeros(len(table)), *(one_spelling(table.text(name))[0] for name in keys))
    order = _in_order(owner, grid)
    runs = np.split(order, np.flatnonzero(np.diff(groups(owner, _codes(labels), *map(table.text, marks))[order])) + 1)
    runs = [run for run in runs if labels[run[0]]]
    if n_unlabelled := len(table) - len(labelled):
        table.notes.append(RowsLeftOut(f"Left out {count(n_unlabelled, 'line')} without a label."))
    owners, pieces, lines = [], [], []
    for run, recording in zip(runs, _recordings(replace(grid, notes=[]), runs, options), strict=True):
        for piece in recording.pieces():
            owners.append(recording)
            pieces.append(piece)
            lines.append(run[0])
    if not pieces:
        raise InputError(f"{table.path} has no labelled samples. Check --label.")
    by = listing(dict.fromkeys([*keys, *marks, *([roles.label] if roles.label else [])]))
    table.notes += grid.notes
    if by:
        table.notes.append(
            f"Each line was read as one sample, and each run of lines with the same {by} as a recording."
        )
    rows = together(owners, pieces, options, table.notes)
    recordings = None if roles.recording else groups(np.array([id(one) for one in owners])) + 1
    steady = [name for name in table.names if name in roles.aside or name in (*keys, *marks)]
    return Laid(rows, set(table.names) - set(steady), np.array(lines), recordings=recordings)


def run_marks(table: Table, options: Options) -> list[str]:
    """A model does not know what its subject and label were called: they are the texts that stay the same for long."""
    if options.labelled or not options.columns:
        return []
    others = [name for name in table.names[:100] if not names.find(options.columns, name)]
    texts = {name: table.text(name) for name in others if is_word(str(table.column(name, 1)[0].as_py()))}
    return [name for name, text in texts.items() if 0 < np.sum(text[1:] != text[:-1]) < len(table) / _SHORTEST_RUN]


def _codes(labels: np.ndarray) -> np.ndarray:
    """Two spellings of a number are one label, and so are two encodings of an accent."""
    codes, written = pd.factorize(labels)
    return pd.factorize(pd.Series(one_number(written)).str.normalize("NFC"))[0][codes]


def _in_order(owner: np.ndarray, grid: Grid) -> np.ndarray:
    """By recording, and within it by time, unless the clock restarts."""
    order = np.argsort(owner, kind="stable")
    if not (clocks := sampling.named_clocks(grid)):
        return order
    owners = np.split(order, np.flatnonzero(np.diff(owner[order])) + 1)
    found = ((own, sampling.order_by(grid.column(clocks[0])[own], clocks[0])) for own in owners)
    return np.concatenate([own if by_time is None else own[by_time] for own, by_time in found])


def _recordings(grid: Grid, runs: list[np.ndarray], options: Options) -> list[Recording]:
    """All have the same channels, and a short one has the rate of the longest if its stamps allow that."""
    longest = sorted(runs, key=len, reverse=True)[:_RUNS_JUDGED]
    parts = [grid.take(run) for run in longest]
    if len(longest[0]) < _SHORTEST_RUN:
        parts = [grid.take(np.concatenate(runs))]
    grid.settled = by_majority([(part.roles(), part.names, part.values) for part in parts])
    first = from_grid(grid.take(longest[0]), options)
    grid.expected_rate = first.rate
    return [first if run is longest[0] else from_grid(grid.take(run), options) for run in runs]
