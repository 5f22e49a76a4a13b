"""The formats of the time-series archives: .ts, ARFF, and the UCR archive's tables."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from unfool.errors import InputError, count
from unfool.io.files import read_lines
from unfool.io.options import Options
from unfool.io.source import Source
from unfool.io.table import Table

Lines = list[tuple[int, str]]
_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'([^']*)'|"([^"]*)"|([^\s{]+))\s*(.+)""", re.IGNORECASE)
_SHORTEST_SERIES = 16


def is_ucr(table: Table) -> bool:
    return not table.named and re.search(r"_(TRAIN|TEST)\b", table.path.name) is not None


def read_ucr(table: Table) -> Source:
    return Source(table, label=table.names[0], kind="signal", independent=True, features=table.names[1:])


def read_ts(path: Path, options: Options) -> Source:
    """Channels are separated by colons, and the label comes last."""
    notes: list[str] = []
    header, body = _sections(path, options, notes)
    says = {words[0]: words[1:] for words in (line.lower().split() for _, line in header)}
    flag, *classes = says.get("@classlabel") or ["false"]
    labelled = flag == "true"
    stamped = says.get("@timestamps") == ["true"]
    if says.get("@targetlabel", ["false"])[:1] != ["false"]:
        raise InputError(f"{path} has a numeric target, and unfool predicts classes. Give it a @classLabel.")
    if stamped:
        notes.append("Time stamps were dropped, and the samples taken as evenly spaced.")
    series, labels = [], []
    for number, line in body:
        channels = (re.sub(r"\([^()]*,([^(),]*)\)", r"\1", line) if stamped else line).split(":")
        labels.append(channels.pop().strip() if labelled else "")
        if not channels or (classes and labels[-1].lower() not in classes):
            raise InputError(
                f"{path}, line {number} does not end in a declared label. It may be cut short. Correct it."
            )
        series.append(_channels(path, number, channels))
    return Source(_table(path, {"label": labels} if labelled else {}, body, notes), series, independent=True)


def read_arff(path: Path, options: Options) -> Source:
    """The label is the last attribute, as in Weka. A relational attribute holds one channel a line."""
    notes: list[str] = []
    header, body = _sections(path, options, notes)
    attributes = list(_attributes(path, header))
    rows = [_cells(path, number, line, len(attributes)) for number, line in body]
    columns, series = {}, None
    for (name, kind), cells in zip(attributes, zip(*rows, strict=True), strict=True):
        if name in columns:
            raise InputError(f"In {path}, several attributes are called {name!r}. Give each its own name.")
        if kind.lower() == "relational":
            series = [_channels(path, n, cell.split("\n")) for (n, _), cell in zip(body, cells, strict=True)]
        else:
            columns[name] = ["" if cell == "?" else cell for cell in cells]
    table = _table(path, columns, body, notes)
    label = attributes[-1][0] if attributes[-1][1].startswith("{") and "label" not in columns else None
    samples = table.names[:-1]
    flat = len(samples) >= _SHORTEST_SERIES and all(re.fullmatch(r"att[0-9]+", name) for name in samples)
    if flat and series is None:
        return Source(table, label=label, kind="signal", independent=True, features=samples)
    return Source(table, series, label=label, independent=series is not None)


def _sections(path: Path, options: Options, notes: list[str]) -> tuple[Lines, Lines]:
    numbered = enumerate(read_lines(path, options.encoding, notes), 1)
    lines = [(number, line) for number, line in numbered if line and line[0] not in "#%"]
    data = next((i for i, (_, line) in enumerate(lines) if line.lower() == "@data"), len(lines))
    if not lines[data + 1 :]:
        raise InputError(f"{path} has no rows after a line @data. Export or copy it again.")
    return lines[:data], lines[data + 1 :]


def _attributes(path: Path, header: Lines) -> Iterator[tuple[str, str]]:
    nested = False
    for number, line in header:
        if line.lower().startswith("@end"):
            nested = False
        elif line.lower().startswith("@attribute") and not nested:
            if not (found := _ATTRIBUTE.fullmatch(line)):
                raise InputError(f"{path}, line {number} gives no name and type for its attribute. Correct it.")
            nested = found[4].lower() == "relational"
            yield (found[1] or found[2] or found[3] or f"line {number}").strip(), found[4]


def _cells(path: Path, number: int, line: str, width: int) -> list[str]:
    if line.startswith("{"):
        raise InputError(f"{path}, line {number} is sparse ARFF, which is not read. Save it in the dense form.")
    cells = [
        next(filter(None, found), "")
        for found in re.findall(r"""\s*(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^,]*))\s*,""", line + ",")
    ]
    if len(cells) != width:
        raise InputError(
            f"{path}, line {number} has {count(len(cells), 'value')} for {count(width, 'attribute')}. It may be cut "
            "short. Correct it."
        )
    return [re.sub(r"\\(.)", lambda found: "\n" if found[1] == "n" else found[1], cell).strip() for cell in cells]


def _channels(path: Path, number: int, channels: list[str]) -> np.ndarray:
    try:
        values = [np.array(channel.replace("?", "nan").split(","), dtype=float) for channel in channels]
    except ValueError as error:
        raise InputError(
            f"{path}, line {number} holds a value that is no number ({str(error)[-40:]}). Correct it."
        ) from None
    if len({len(one) for one in values}) > 1:
        raise InputError(f"{path}, line {number} has channels of different lengths. Pad the shorter with '?'.")
    if np.isinf(series := np.array(values)).any():
        raise InputError(f"{path}, line {number} holds an infinite value. Correct it, or write '?' if it is missing.")
    return series


def _table(path: Path, columns: dict, body: Lines, notes: list[str]) -> Table:
    columns = columns or {"row": np.arange(1, len(body) + 1)}
    return Table.of(path, list(columns), list(columns.values()), notes=notes, line=lambda row: body[row][0])
