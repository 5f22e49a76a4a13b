"""Where a table begins in a text file, and whether its first line names the columns."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from unfool.data.numerals import is_number, is_word
from unfool.io.names import INTERVALS, says
from unfool.io.text.cells import axis_value, is_monotonic

_MISTYPED = re.compile(r"[-+]?[0-9.,]+\S?[0-9.,]*")
_NO_HEADER = re.compile(r"-$|#[A-Z].*[!?]$|[^#%/]*(\d{3}|\d[.,]\d)")
_UNIT = re.compile(
    r"[\[(].*[\])]|%|°[CF]?|deg ?[CF]?|a\.? ?u\.?|bpm|ppm|mmHg|dB|min|h|sec|msec|seconds|years?|yrs?|days?|counts|"
    r"(1|[pnuµμmckM]?(s|V|A|S|g|m|l|L|Hz|N|Pa|W|J|K|T|mol|Ohm|rad))(\^?-?[123²³])?(/\w+(\^?[23])?)?"
)
_TYPES = {"c", "d", "s", "t", "continuous", "discrete", "string", "time", ""}
_ROLES = {"class", "meta", "ignore", "weight", "c", "m", "i", "w", ""}
_ENOUGH_CELLS, _LAST_LINES = 60, 20

Record = list[str]


@dataclass(frozen=True)
class Start:
    """Of a file's first records, `titles` are skipped. The next is the header, if there are `names`."""

    titles: int
    names: Record | None
    width: int
    has_units: bool = False
    n_types: int = 0  # lines that give the columns' types or ranges, as Orange and LabChart write them


def find_start(records: Sequence[Record], expected: Collection[str] = ()) -> Start:
    """`records` are the first that hold anything. `expected` has names, in lower case, that only a header has."""
    width = commonest([len(record) for record in records if not is_comment(record)] or [len(records[-1])])
    if "ChannelTitle=" in (keys := list(takewhile(lambda key: key.endswith("="), (line[0] for line in records)))):
        at = keys.index("ChannelTitle=")  # LabChart's header, among lines of settings. The time has no title.
        return Start(at, ["Time", *records[at][1:]][-width:], width, n_types=len(keys) - at - 1)
    if width == 1:
        return _start_of_list(records, expected)
    used = max(_n_filled(record) for record in records[-_LAST_LINES:])
    first = next((i for i, record in enumerate(records) if _is_full(record, width, used)), 0)
    while first + 1 < len(records) and _is_remark(records[first], records[first + 1], width):
        first += 1
    near = range(first, min(first + 3, len(records) - 1))
    first = next((i for i in near if _has_expected(records[i], expected) and _n_filled(records[i]) >= used - 1), first)
    line, body = records[first], records[first + 1 :]
    line = line[1:] if line[0] == "#" and len(line) > width else line
    if n_types := _n_type_lines(body):
        return Start(first, line, width, n_types=n_types)
    if _is_header(line, body, expected):
        return Start(first, [line[0].removeprefix("# "), *line[1:]], width, _has_units(body))
    if first and 2 * _n_filled(above := records[first - 1]) > width and not is_comment(above):
        # R leaves the column of row names without a header. Any other mismatch is reported by the parser.
        by_r = len(above) == width - 1 and any(map(is_word, above))
        return Start(first - 1, ["", *above] if by_r else above, width if by_r else len(above))
    return Start(first, None, width)


def commonest(counts: Sequence[int]) -> int:
    """Among the last few, which lie below any titles. The larger wins a tie, since broken lines are short."""
    votes = Counter(counts[-_LAST_LINES:])
    return max(votes, key=lambda n: (votes[n], n), default=0)


def is_comment(record: Record) -> bool:
    return record[0].startswith(("#", "%", "//"))


def _start_of_list(records: Sequence[Record], expected: Collection[str]) -> Start:
    first = next((i for i, (cell, *_) in enumerate(records) if is_number(cell) or _MISTYPED.fullmatch(cell)), None)
    if first is None:
        titles = next((i for i, record in enumerate(records) if record[0].lower() in expected), 0)
        return Start(titles, records[titles][:1], 1)
    # Below a line that names the intervals, a mistyped first one is no header.
    if first > 1 and says(INTERVALS, records[first - 2][0]) and _NO_HEADER.match(below := records[first - 1][0]):
        return Start(first - 2, records[first - 2][:1], 1, has_units=below == "-")
    while first and not is_word(records[first - 1][0]):
        first -= 1
    if first > 1 and _UNIT.fullmatch(records[first - 1][0]) and not is_comment(records[first - 2]):
        return Start(first - 2, records[first - 2][:1], 1, has_units=True)
    if first and not is_comment(records[first - 1]):
        return Start(first - 1, records[first - 1][:1], 1)
    return Start(first, None, 1)


def _has_expected(record: Record, expected: Collection[str]) -> bool:
    return any(cell.lower() in expected for cell in record)


def _n_filled(record: Record) -> int:
    return len(record) - record.count("")


def _is_full(record: Record, width: int, used: int) -> bool:
    """Spreadsheets pad a title with empty cells, and some programs end each line of data with a separator."""
    spare = len(record) == width + 1 and (record[0] == "#" or not record[-1])
    if not (used <= len(record) <= width or len(record) == width or spare):
        return False
    return 2 * _n_filled(record) > used or not record[0] or not any(map(is_word, record))


def _is_remark(line: Record, below: Record, width: int) -> bool:
    """A title that happens to have as many separators as the table."""
    if len(below) != width or not all(map(is_word, filter(None, below))):
        return False
    return is_comment(line) and len(line[0]) > 1


def _n_type_lines(body: Sequence[Record]) -> int:
    if len(body) < 3 or not set(body[0]) <= _TYPES or {"c", "continuous"}.isdisjoint(body[0]):
        return 0
    if not any(kind.startswith("c") and is_number(cell) for kind, cell in zip(body[0], body[2], strict=False)):
        return 0
    return 1 + (set(body[1]) <= _ROLES)


def _has_units(body: Sequence[Record]) -> bool:
    """Whether the line below the header has words above columns of numbers: a known unit, or else several."""
    if len(body) < 2 or any(is_number(cell) and cell != "1" for cell in body[0]):
        return False
    if set(body[0]) <= {"", "-"} and not body[0][0]:
        return True
    columns = [
        (unit, [line[j] for line in body[1:30] if j < len(line)]) for j, unit in enumerate(body[0][:_ENOUGH_CELLS])
    ]
    over_numbers = [unit for unit, below in columns if is_word(unit) and any(map(is_number, below))]
    n_known = sum(_UNIT.fullmatch(unit) is not None for unit in over_numbers)
    if "1" in body[0]:  # The unit of a ratio.
        return n_known >= 2
    # A row whose values are all "n.d." still has a label or a subject like the others'.
    return n_known > 0 or (
        len(over_numbers) >= 2 and not any(is_word(unit) and unit in below for unit, below in columns)
    )


def _is_header(line: Record, body: Sequence[Record], expected: Collection[str]) -> bool:
    if _has_expected(line, expected):
        return True
    body = [record for record in body[:30] if len(record) >= len(line) - 1]
    words = [j for j, cell in enumerate(line) if is_word(cell)]
    numbers = [value for cell in line if (value := axis_value(cell)) is not None]
    below = {j: [record[j] for record in body if j < len(record)] for j in words[:_ENOUGH_CELLS]}
    if not numbers and not any(map(is_number, line)):
        return bool(words)
    if any(line[j] in cells for j, cells in below.items()):
        return False
    over_numbers = [j for j, cells in below.items() if any(map(is_number, cells))]
    if any(not _MISTYPED.fullmatch(line[j]) for j in over_numbers) and 2 * len(words) >= len(line):
        return True
    return _is_axis(line, numbers, body, bool(words))


def _is_axis(line: Record, numbers: list[float], body: Sequence[Record], has_words: bool) -> bool:
    """Wavelengths, or the numbers that pandas gives to columns, rather than a line of measurements."""
    if len(numbers) < 2 or not body or not is_monotonic(numbers):
        return False
    if [cell for cell in line if cell and not is_word(cell)] == [str(j) for j in range(len(numbers))]:
        return not all(cell.lstrip("-").isdecimal() for cell in body[0] if is_number(cell)) or len(numbers) > 3
    after = [value for cell in body[0][-len(numbers) :] if (value := axis_value(cell)) is not None]
    far = bool(after) and (min(numbers) > max(after) or max(numbers) < min(after))
    if has_words:
        return len(numbers) >= 3 and (far or (len(numbers) >= 8 and not is_monotonic(after)))
    # Raman counts overlap their shifts, but no measurement climbs so evenly for so long.
    steps = [abs(b - a) for a, b in pairwise(numbers)]
    even = len(numbers) >= 30 and all(abs(b - a) <= 0.1 * a for a, b in pairwise(steps))
    return len(numbers) >= 8 and (far or even) and not is_monotonic(after)
