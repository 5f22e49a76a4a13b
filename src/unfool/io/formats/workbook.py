"""Excel and OpenDocument workbooks."""

import csv
import io
import re
import zipfile
from pathlib import Path

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from unfool.data.table import Table
from unfool.errors import InputError, listing
from unfool.io import size_limits
from unfool.io.files import parsing
from unfool.io.names import choose
from unfool.io.options import Options
from unfool.io.text import delimited

_BYTES_A_CELL = 32


def read(path: Path, options: Options) -> Table:
    """A sheet goes through the reader of text, since titles, margins and numbers typed as text occur in both."""
    with parsing(path, "a workbook"):
        if zipfile.is_zipfile(path):
            _require_compact(path)
        with CalamineWorkbook.from_path(str(path)) as book:
            names = book.sheet_names
            shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible] or names
            wanted = shown if options.sheet is None else [choose(path, names, options.sheet, "sheet")]
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in wanted]
            # Much smaller sheets ahead of the data are covers and notes.
            most = max(sheet.height * sheet.width for sheet in sheets)
            sheet = next(sheet for sheet in sheets if sheet.height * sheet.width >= most / 10)
            if not most:
                raise InputError(f"{path} is empty in {listing(wanted)}. Save it again, or choose another --sheet.")
            text = io.StringIO()
            rows = sheet.to_python(skip_empty_area=False)
            csv.writer(text).writerows([_as_shown(cell) for cell in row] for row in rows)
        notes = [f"Read the sheet {sheet.name!r}, of {listing(shown)}. --sheet chooses another."] if wanted[1:] else []
        if options.sheet is None and (hidden := [name for name in names if name not in shown]):
            notes.append(f"Hidden sheets were passed over: {listing(hidden)}. --sheet reads one.")
        return delimited.parse(path, text.getvalue().encode(), ",", options, notes)


def _as_shown(cell: object) -> object:
    """Workbooks hold subject 7 as 7.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _require_compact(path: Path) -> None:
    """A sheet is loaded as a full rectangle, so two cells far apart could take all memory."""
    with size_limits.open_archive(path) as archive:
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]*\.xml", name):
                places = re.findall(rb""" r=["']([A-Z]+)([0-9]+)["'][^>]*(?<!/)>""", archive.read(name))
                letters = max({place[0] for place in places}, key=lambda text: (len(text), text), default=b"")
                width = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
                height = max(map(int, {place[1] for place in places}), default=0)
                size_limits.require_unpackable(path, width * height * _BYTES_A_CELL)
