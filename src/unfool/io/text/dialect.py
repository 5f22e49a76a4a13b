"""How a text file writes its table, as told by its first lines."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from unfool.data import numerals
from unfool.data.notes import AboutHeader
from unfool.data.table import GUARDED
from unfool.errors import InputError, count
from unfool.io import size_limits
from unfool.io.names import as_list, unnamed
from unfool.io.options import Options
from unfool.io.text.header import Record, commonest, find_start

# In order of preference: where semicolons and commas both line up, the commas are decimal.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
REMARKS = ("#", "; ")  # A line that begins so, and has not the table's width, is skipped.
ONE_COLUMN = "\x1f"
_HEAD_LINES, _HEAD_BYTES, _SNIFFED = 200, 2**16, 2**13


@dataclass(frozen=True)
class Dialect:
    """The data begin at byte `offset`, with the rows in `sample`. `header` is None if there is none."""

    separator: str
    width: int
    header: Record | None
    offset: int
    sample: list[Record]
    decimal: str | None
    notes: list[str]
    preamble: tuple[str, ...]
    units: Record
    heading: list[Record]

    def line(self, content: bytes, row: int) -> int:
        """The line of the file on which a row of data ends."""
        numbers = (
            number
            for number, end, record in records(content, self.separator)
            if end > self.offset and not _is_aside(record, self.width)
        )
        return next(islice(numbers, row, None), 0)

    def names(self, positions: range) -> list[str]:
        header = [*(self.header or ()), *[""] * self.width]
        return [re.sub(GUARDED, r"\1", " ".join(header[j].split())) or unnamed(j - positions[0]) for j in positions]


def find_separator(path: Path, content: bytes, options: Options) -> str:
    separator = _sniff(head := _head(content))
    return ONE_COLUMN if separator == "," and _are_decimals(path, head, options.kind) else separator


def find_dialect(path: Path, content: bytes, separator: str, options: Options) -> Dialect:
    if not (first := list(islice(records(content, separator), len(_head(content))))):
        raise InputError(f"{path} is empty. Export or copy it again.")
    lines = [record for _, _, record in first]
    expected = {"label", "subject", "file", *as_list([options.label or "", options.subject or ""])}
    start = find_start(lines, {name.lower() for name in expected if numerals.is_word(name)} - {"first", "last"})
    if start.width > size_limits.MOST_COLUMNS:
        raise InputError(f"{path} has over {size_limits.MOST_COLUMNS:,} columns, which is the limit. Keep fewer.")
    skipped = start.titles + (start.names is not None) + start.has_units + start.n_types
    if not (sample := lines[skipped:]):
        raise InputError(f"{path} has a header but no rows of data. Export or copy it again.")
    some = list(islice(chain.from_iterable(sample), 1000))
    decimal = numerals.decimal_mark(some) or ("," if separator == ";" and any(map(_has_comma, some)) else None)
    if options.kind in (None, "rr") and start.width == 1 and all(map(_has_comma, some)):
        decimal = decimal or ","  # Grouped thousands would leave some intervals without a comma, or mean the same.
    guesses = {
        f"Columns are separated by {SEPARATORS.get(separator)}.": separator in "; |",
        AboutHeader(f"Skipped {count(start.titles, 'line')} above the table."): start.titles,
        AboutHeader("Skipped a line of units below the header."): start.has_units,
        AboutHeader("Skipped the columns' types below the header."): start.n_types,
        AboutHeader("There is no header line, so columns go by position."): start.names is None and start.width > 1,
        f"The line {lines[start.titles][0][:40]!r} was taken as the header.": start.names and start.width == 1,
        "Numbers have decimal commas.": decimal == ",",
    }
    notes = [note for note, applies in guesses.items() if applies]
    ends = [0, *(end for _, end, _ in first)]
    preamble = tuple(filter(None, map(str.strip, _lines(content[: ends[start.titles]]))))
    units = lines[skipped - 1] if start.has_units else []
    return Dialect(
        separator, start.width, start.names, ends[skipped], sample, decimal, notes, preamble, units, lines[:skipped]
    )


def _has_comma(cell: str) -> bool:
    return "," in cell and numerals.is_number(cell)


def _sniff(head: Sequence[str]) -> str:
    lines = [" ".join(filter(None, re.sub(r'"[^"]*"|["\']', "q", line).strip("\r\n").split(" "))) for line in head]
    lines = [line for line in lines if not line.startswith("#")] or lines
    # The sniffer wants lines that agree, so it sees no titles, and no broken lines.
    usual = {mark: commonest([line.count(mark) for line in lines]) for mark in SEPARATORS}
    marks = [mark for mark, n in usual.items() if n and mark != " "] or [mark for mark, n in usual.items() if n]
    agreeing = [line for line in lines if any(line.count(mark) == usual[mark] for mark in marks)]
    if not agreeing:
        return ONE_COLUMN
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    with suppress(csv.Error):
        return sniffer.sniff(
            "\n".join(agreeing[: max(3, min(20, _SNIFFED // len(agreeing[0])))]), "".join(marks)
        ).delimiter
    return ONE_COLUMN


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")


def _head(content: bytes) -> list[str]:
    head: list[str] = []
    size = 0
    for line in filter(str.strip, _lines(content)):
        head.append(line)
        size += len(line)
        if len(head) == _HEAD_LINES or (size > _HEAD_BYTES and len(head) > 8):
            break
    return head


def records(content: bytes, separator: str) -> Iterator[tuple[int, int, Record]]:
    """(line number, offset of its end, trimmed cells) of each record that holds anything."""
    end = 0

    def counted() -> Iterator[str]:
        nonlocal end
        for line in _lines(content):
            end += len(line.encode())
            yield line

    reader = csv.reader(counted(), delimiter=separator, skipinitialspace=separator != " ")
    for record in reader:
        if any(record := [cell.strip() for cell in record]):
            yield reader.line_num, end, record


def _is_aside(record: Record, width: int) -> bool:
    return len(record) != width and record[0].startswith(REMARKS)


def _are_decimals(path: Path, head: Sequence[str], kind: str | None) -> bool:
    """Whether lines such as `812,5` hold one number with a decimal comma, rather than two whole numbers."""
    found = [re.fullmatch(r"(-?[0-9]+)(?:,([0-9]+(?:[eE][-+]?[0-9]+)?))?", line.strip()) for line in head]
    first = next((i for i, match in enumerate(found) if match), len(found))
    pairs = [match for match in found[first:] if match]
    above = head[first - 1] if first and not head[first - 1].startswith("#") else ""
    if len(pairs) <= 0.9 * (len(found) - first) or not pairs:
        return False
    if above.count(",") == 1:  # A header of two names, unless the numbers can only be seconds.
        return kind == "rr" and len(pairs) > 2 and {pair[1] for pair in pairs} <= {"0", "1"}
    if any(not pair[2] or re.match("0.|.*[eE]", pair[2]) or pair[1] == "-0" for pair in pairs):
        return True
    left, right = (np.diff([float(pair[side]) for pair in pairs]) for side in (1, 2))
    if kind in ("rr", "peaks"):
        return not ((left if kind == "rr" else right) > 0).all()
    if above or {pair[1] for pair in pairs} <= {"0", "1"}:
        return True
    raise InputError(
        f"{path} has lines such as {pairs[0][0]!r}, which may be one number with a decimal comma, or two numbers. "
        "Add a header line that names the columns, or pass --kind rr if these are beat intervals."
    )
