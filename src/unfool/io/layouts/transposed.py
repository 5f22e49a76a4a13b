"""Spectra as instruments export them: the wavelengths down the first column, and a column for each sample."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unfool.data import numerals
from unfool.data.magnitudes import LARGEST
from unfool.data.notes import AboutHeader
from unfool.data.table import Table
from unfool.errors import InputError, count
from unfool.io import names
from unfool.io.options import Options
from unfool.io.source import Source
from unfool.io.text import cells
from unfool.io.totals import total_columns

AXIS_NAME = re.compile(
    r"(x )?(wave ?(length|number)s?|raman ?shifts?|wellenl[aä]e?nge|wellenzahl|longueur d onde|nombre d onde|"
    r"longitud de onda|chemical shift|2 ?theta)( .*)?|(x |wl |wn |lambda |λ |shift )?(nm|cm ?[1¹]|1 cm)|m z"
)
_FEWEST_POINTS, _MOST_DESCRIBING = 8, 50


def with_spectra_in_rows(source: Source, options: Options) -> Source:
    """Lines above or below the wavelengths, such as `label,a,a,b`, become columns. `--layout` turns this off."""
    table = source.table
    plain = not (source.lists_files or source.series or source.features or options.layout or options.window)
    if not plain or options.kind not in (None, "spectra") or len(table.names) < 2 or len(table) < _FEWEST_POINTS:
        return source
    if _has_roles_in_header(table, options) or not _begins_an_axis(table):
        return source
    axis = numerals.parse(table.column(table.names[0]), table.decimal)[0]
    points, others = np.flatnonzero(np.isfinite(axis)), np.flatnonzero(~np.isfinite(axis))
    if len(points) < _FEWEST_POINTS or len(others) > _MOST_DESCRIBING or np.ptp(points) >= len(points):
        return source
    lines = [*_heading(table), *([_cell(table, name, row) for name in table.names] for row in others.tolist())]
    body, corners = table.take(points), [line[0] for line in lines]
    if not (_names_an_axis(corners, options) or _looks_like_spectra(body, axis[points], options)):
        return source
    if not cells.is_monotonic(axis[points]):
        if len(np.unique(axis[points])) < 0.9 * len(points):  # A feature that happens to be a wavelength.
            return source
        if len(np.unique(axis[points])) < len(points):
            raise InputError(f"{table.path} has a wavelength twice in its first column. Give each its own line.")
        body, points = body.take(order := np.argsort(axis[points])), points[order]
    return replace(source, table=_turned(body, axis[points], lines), kind="spectra")


def _has_roles_in_header(table: Table, options: Options) -> bool:
    given = [str(name) for name in (options.label, options.subject, options.recording) if name is not None]
    by_position = any(names.look_up(table.names, name) not in (None, table.names[0]) for name in given)
    return by_position or any(names.find(table.names[1:], name) for name in ("label", "subject"))


def _begins_an_axis(table: Table) -> bool:
    """A quick look, which spares other tables the rest."""
    first = numerals.parse(table.column(table.names[0], _MOST_DESCRIBING + _FEWEST_POINTS), table.decimal)[0]
    return len(np.unique(first[np.isfinite(first)])) >= max(_FEWEST_POINTS, 0.9 * np.isfinite(first).sum())


def _heading(table: Table) -> list[list[str]]:
    """The lines above the numbers that say something of most columns."""
    width = len(table.names)
    lines = table.heading or ([table.names] if table.named else [])
    return [[*line, *[""] * width][:width] for line in lines if 2 * sum(map(bool, line[1:])) >= width - 1]


def _cell(table: Table, name: str, row: int) -> str:
    value = table.column(name)[row].as_py()
    return "" if value is None else str(value).strip()


def _names_an_axis(corners: Sequence[str], options: Options) -> bool:
    """Or else, below the header, a line of labels or subjects."""
    roles = ("label", "subject", str(options.label), str(options.subject))
    return any(names.says(AXIS_NAME, name) for name in corners) or any(names.find(corners[1:], role) for role in roles)


def _looks_like_spectra(body: Table, axis: np.ndarray, options: Options) -> bool:
    """Where spectra are expected and nothing is named: the model's wavelengths, or curves that run down the columns."""
    if options.kind != "spectra" or not cells.is_monotonic(axis):
        return False
    if options.columns:
        return not any(name in body.columns for name in options.columns[:100])
    headers = [value for name in body.names if (value := cells.axis_value(name)) is not None]
    if len(headers) >= _FEWEST_POINTS and headers[0] > 1:
        return False
    if (body.named and names.says(names.IDENTIFIER, body.names[0])) or (axis[0] in (0, 1) and axis[1] - axis[0] == 1):
        return False
    X = np.array([numerals.parse(body.column(name), body.decimal)[0] for name in body.names[1:200]])
    X[~(np.abs(X) < LARGEST)] = 0
    # What all spectra share runs along the wavelengths, and is larger than what sets them apart.
    return bool(X.mean(axis=0).std() > X.mean(axis=1).std() and np.diff(X).std() < X.std(axis=1).mean())


def _turned(body: Table, axis: np.ndarray, lines: list[list[str]]) -> Table:
    notes = [note for note in body.notes if not isinstance(note, AboutHeader)]
    described = [(line[0], line[1:]) for line in lines if line[0] and not names.says(AXIS_NAME, line[0])]
    # The first line that names the axis, or nothing, names the samples. Any later one has their units.
    titles = next((line[1:] for line in lines if not line[0] or names.says(AXIS_NAME, line[0])), None)
    if titles:
        described.insert(0, ("name" if names.find([name for name, _ in described], "sample") else "sample", titles))
    spectra = dict(zip(names.distinct(titles or body.names[1:]), map(body.numbers, body.names[1:]), strict=True))
    totals = total_columns(spectra, notes)
    kept = [j for j, name in enumerate(spectra) if name not in totals]
    X = np.array([values for name, values in spectra.items() if name not in totals])
    notes.append(f"The first column was taken as wavelengths, and {count(len(X), 'other')} as one spectrum each.")
    return Table.of(
        body.path,
        [*(name for name, _ in described), *(f"{x:.10g}" for x in axis)],
        [*([line[j] for j in kept] for _, line in described), *X.T],
        decimal=body.decimal,
        notes=notes,
        block=X,
        turned=True,
    )
