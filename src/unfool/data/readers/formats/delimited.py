"""CSV, TSV and other text in columns."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from unfool.data.readers import cells, limits
from unfool.data.readers.files import parsing, read_text
from unfool.data.readers.formats.header import Record, find_start
from unfool.data.readers.names import as_list, unnamed
from unfool.data.readers.options import Options
from unfool.data.readers.table import GUARDED, Table
from unfool.errors import InputError, count

# In order of preference: where semicolons and commas both line up, the commas are decimal.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
ONE_COLUMN = "\x1f"
_HEAD_LINES, _HEAD_BYTES = 200, 2**18


def read(path: Path, options: Options) -> Table:
    notes: list[str] = []
    return parse(path, read_text(path, notes).encode(), options, notes)


def parse(path: Path, content: bytes, options: Options, notes: list[str], separator: str | None = None) -> Table:
    """`content` is UTF-8. Without a `separator`, it is sniffed."""
    head = _head(content)
    if separator is None:
        separator = sniff(head)
        if separator == "," and _are_decimals(path, head, options.kind):
            separator = ONE_COLUMN
        if separator not in (",", "\t", ONE_COLUMN):
            notes.append(f"Columns are separated by {SEPARATORS[separator]}.")
    if separator == " ":
        content = re.sub(rb"(?m)^ +| +(?= |\r|$)", b"", content)
    with parsing(path, "a table"):
        first = list(islice(_records(content, separator), len(head)))
        if not first:
            raise InputError(f"{path} is empty. Export or copy it again.")
        records = [record for _, _, record in first]
        expected = {"label", "subject", "file", *as_list([options.label or "", options.subject or ""])}
        start = find_start(records, {name.lower() for name in expected if cells.is_word(name)} - {"first", "last"})
        if start.width > limits.MOST_COLUMNS:
            raise InputError(f"{path} has over {limits.MOST_COLUMNS:,} columns, which is the limit. Keep fewer.")
        skipped = start.titles + (start.names is not None)
        offset = first[skipped - 1][1] if skipped else 0
        if skipped == len(records):
            raise InputError(f"{path} has a header but no rows of data. Export or copy it again.")
        columns = _columns(path, content, offset, separator, start.width)
    if start.titles:
        notes.append(f"Skipped {count(start.titles, 'line')} above the table.")
    if start.names is None and start.width > 1:
        notes.append("There is no header line, so columns go by position.")
    sample = islice(chain.from_iterable(records[skipped:]), 2000)
    decimal = cells.decimal_mark(sample)
    if decimal is None and separator == ";" and any("," in cell for record in records[skipped:] for cell in record):
        decimal = ","
    if decimal == ",":
        notes.append("Numbers have decimal commas.")
    names, columns = _named(start.names, columns)

    def line(row: int) -> int:
        numbers = (number for number, _, record in _records(content, separator) if not _is_aside(record, start.width))
        before = sum(not _is_aside(record, start.width) for record in records[:skipped])
        return next(islice(numbers, before + row, None), 0)

    return Table.of(path, names, columns, named=start.names is not None, decimal=decimal, notes=notes, line=line)


def sniff(head: Sequence[str]) -> str:
    lines = [" ".join(filter(None, re.sub(r'"[^"]*"|["\']', "q", line).strip("\r\n").split(" "))) for line in head]
    lines = [line for line in lines if not line.startswith("#")] or lines
    # The sniffer wants lines that agree, so it sees no titles, and no broken lines.
    usual = {
        mark: max(Counter(line.count(mark) for line in lines).items(), key=_by_votes)[0] for mark in SEPARATORS if lines
    }
    marks = [mark for mark, n in usual.items() if n and mark != " "] or [mark for mark, n in usual.items() if n]
    agreeing = [line for line in lines if any(line.count(mark) == usual[mark] for mark in marks)]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    with suppress(csv.Error):
        return sniffer.sniff("\n".join(agreeing[:20]), "".join(marks)).delimiter
    return ONE_COLUMN


def _by_votes(item: tuple[int, int]) -> tuple[int, int]:
    return item[1], item[0]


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


def _records(content: bytes, separator: str) -> Iterator[tuple[int, int, Record]]:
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
    return len(record) != width and record[0].startswith("#")


def _are_decimals(path: Path, head: Sequence[str], kind: str | None) -> bool:
    """Whether lines such as `812,5` hold one number with a decimal comma, rather than two whole numbers."""
    found = [re.fullmatch(r"(-?[0-9]+)(?:,([0-9]+(?:[eE][-+]?[0-9]+)?))?", line.strip()) for line in head]
    first = next((i for i, match in enumerate(found) if match), len(found))
    pairs = [match for match in found[first:] if match]
    above = head[first - 1] if first and not head[first - 1].startswith("#") else ""
    if len(pairs) <= 0.9 * (len(found) - first) or not pairs or above.count(",") == 1:
        return False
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


def _columns(path: Path, content: bytes, offset: int, separator: str, width: int) -> list[pa.ChunkedArray]:
    names = [str(j) for j in range(width)]
    broken: list[pyarrow.csv.InvalidRow] = []

    def judge(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.replace(separator, "").strip() or row.text.startswith("#"):
            return "skip"
        broken.append(row)
        return "error"

    quoted = b'"' in content
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(content)[offset:],
            # Each block holds a piece of every column, so wide tables need large blocks.
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=min(max(2**20, width << 13), 2**30)
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted, invalid_row_handler=judge),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        if not broken:
            raise
        at = content.find(b"\n" + broken[0].text.encode(), max(offset - 1, 0))
        lines = (n for n, end, record in _records(content, separator) if end > offset and len(record) != width)
        number = next(lines, content.count(b"\n", 0, at) + 2)
        raise InputError(
            f"{path}, line {number} has {count(broken[0].actual_columns, 'cell')} where the table has {width}, "
            f"separated by {SEPARATORS.get(separator, 'nothing')}. The file may be cut short, or a cell may hold a "
            "stray separator or quote. Correct that line."
        ) from None
    if quoted and content.count(b'"') % 2 and len(table) and "\n" in (table.columns[-1][-1].as_py() or ""):
        number = content.count(b"\n", 0, content.rfind(b'"')) + 1
        raise InputError(f"{path}, line {number} opens a quote that is never closed. Close it, or remove it.")
    return _without_empty_rows(table).columns


def _is_blank(column: pa.ChunkedArray) -> np.ndarray:
    return pc.utf8_is_space(column).fill_null(True).to_numpy()


def _without_empty_rows(table: pa.Table) -> pa.Table:
    empty = np.ones(len(table), dtype=bool)
    for column in table.itercolumns():
        if not (empty := empty & _is_blank(column)).any():
            return table
    return table.filter(~empty)


def _named(header: Record | None, columns: list[pa.ChunkedArray]) -> tuple[list[str], list[pa.ChunkedArray]]:
    """Without the empty margins that spreadsheets leave, and with a name for each column."""
    names = [*(header or []), *[""] * len(columns)][: len(columns)]
    for end in (-1, 0):
        while len(columns) > 1 and not names[end] and _is_blank(columns[end]).all():
            del names[end], columns[end]
    return [re.sub(GUARDED, r"\1", " ".join(name.split())) or unnamed(j) for j, name in enumerate(names)], columns
