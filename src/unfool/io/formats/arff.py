"""Weka's ARFF: plain tables, and the time-series archives' series."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from unfool.errors import InputError, count
from unfool.io import names, size_limits
from unfool.io.formats.archives import Lines, as_series, as_table, sections
from unfool.io.options import Options
from unfool.io.source import Source

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]++)\s*(.+)")
_CELL = re.compile(rf"\s*+({_QUOTED}(?=\s*+,)|[^,]*+)\s*+,")
_WORD = re.compile(rf"{_QUOTED}|[^\s,]++")
_COMMENT = re.compile(rf"(?<![^\s,{{])(?:{_QUOTED})|(?<![^\s,'\"}}])(%.*)")
_WEIGHT = re.compile(r",\s*+\{[^{}]*+\}$")
_ESCAPE, _ESCAPES = re.compile(r"\\(u[0-9a-cA-Ce-fE-F][0-9a-fA-F]{3}|.)"), {"n": "\n", "t": "\t", "r": "\r"}
_SHORTEST_SERIES = 16


@dataclass(frozen=True, eq=False)
class _Attribute:
    """`inner` has the names of the attributes within a relational one."""

    name: str
    kind: str
    inner: list[str] = field(default_factory=list)

    @property
    def is_nominal(self) -> bool:
        return self.kind.startswith("{")

    @property
    def is_relational(self) -> bool:
        return self.kind.lower() == "relational"

    @property
    def zero(self) -> str:
        """What a sparse line leaves out."""
        if self.is_nominal:
            return _split(self.kind.strip("{}"))[0]
        return "0" if self.kind.lower().startswith(("numeric", "real", "integer")) else "?"


def read(path: Path, options: Options) -> Source:
    """A nominal attribute that comes last is the label, as in Weka."""
    notes: list[str] = []
    header, body = sections(path, options, notes, comments="%")
    attributes = _attributes(path, header)
    size_limits.require_room(path, 8 * len(body) * len(attributes), copies=4)
    zeros = [attribute.zero for attribute in attributes]
    rows = [_row(path, number, line, zeros) for number, line in body]
    columns, bags = {}, []
    for attribute, cells in zip(attributes, zip(*rows, strict=True), strict=True):
        if attribute.name in columns:
            raise InputError(f"In {path}, several attributes are called {attribute.name!r}. Give each its own name.")
        if attribute.is_relational:
            bags.append(_bags(path, body, attribute, cells))
        else:
            columns[attribute.name] = ["" if cell == "?" else _unquoted(cell) for cell in cells]
    series = [
        as_series(path, number, [channel for bag in own for channel in bag])
        for (number, _), *own in zip(body, *bags, strict=True)
        if own
    ]
    table, last = as_table(path, columns, body, notes), attributes[-1]
    is_label = last.is_nominal and not names.find(table.names, "label") and not names.says(names.SUBJECT, last.name)
    label, samples = last.name if is_label else None, table.names[:-1]
    if not series and len(samples) >= _SHORTEST_SERIES and all(re.fullmatch(r"(?i)att[0-9]+", one) for one in samples):
        return Source(table, label=label, kind="signal", independent=True, features=samples)
    return Source(table, series or None, label=label, independent=bool(series))


def _attributes(path: Path, header: Lines) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    nested = False
    for number, line in header:
        if line.lower().startswith("@end"):
            nested = False
        elif line.lower().startswith("@attribute"):
            if not (found := _ATTRIBUTE.fullmatch(_uncommented(line))):
                raise InputError(f"{path}, line {number} gives no name and type for its attribute. Correct it.")
            name = _unquoted(found[1]) or f"line {number}"
            if nested:
                attributes[-1].inner.append(name)
            else:
                attributes.append(_Attribute(name, found[2]))
                nested = attributes[-1].is_relational
    return attributes


def _row(path: Path, number: int, line: str, zeros: list[str]) -> list[str]:
    """The cells as they are written. A line may end in a weight, which is not used, and in a comment."""
    line = _uncommented(line)
    line = _WEIGHT.sub("", line) if line.endswith("}") else line
    if line.startswith("{") and line.endswith("}"):
        cells, words = list(zeros), _WORD.findall(line[1:-1])
        if len(words) % 2 or not all(re.fullmatch("[0-9]{1,9}", j) and int(j) < len(cells) for j in words[::2]):
            raise InputError(
                f"{path}, line {number} is sparse, and must pair attributes' numbers with values. Correct it."
            )
        for j, cell in zip(words[::2], words[1::2], strict=True):
            cells[int(j)] = cell
        return cells
    # Spaces and tabs separate values too, but those that others wrote may hold a space without quotes.
    if len(cells := _split(line)) != len(zeros) and len(cells := _WORD.findall(line)) != len(zeros):
        raise InputError(
            f"{path}, line {number} has {count(len(cells), 'value')} for {count(len(zeros), 'attribute')}. It may be "
            "cut short. Correct it."
        )
    return cells


def _bags(path: Path, body: Lines, attribute: _Attribute, cells: tuple[str, ...]) -> list[list[str]]:
    """Each row's channels, as text. On each line of the value the archives write a channel, and Weka an instant."""
    bags = [_unquoted(cell).split("\n") for cell in cells]
    numbered = all(name[-1].isdigit() for name in attribute.inner)
    if len(set(map(len, bags))) == 1 and (numbered or len(bags[0]) <= len(attribute.inner)):
        return bags
    for (number, _), bag in zip(body, bags, strict=True):
        if any(line.count(",") + 1 != len(attribute.inner) for line in bag):
            raise InputError(f"{path}, line {number} has not the values that {attribute.name!r} declares. Correct it.")
    return [list(map(",".join, zip(*(line.split(",") for line in bag), strict=True))) for bag in bags]


def _uncommented(line: str) -> str:
    return _COMMENT.sub(lambda found: "" if found[1] else found[0], line).strip() if "%" in line else line


def _split(line: str) -> list[str]:
    return [cell.strip() for cell in (_CELL.findall(line + ",") if "'" in line or '"' in line else line.split(","))]


def _unquoted(cell: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return chr(int(code[1:], 16) or 32) if len(code := escape[1]) > 1 else _ESCAPES.get(code, code)

    is_quoted = cell[:1] in "'\"" and len(cell) > 1 and cell[-1] == cell[0]
    return _ESCAPE.sub(character, cell[1:-1]).strip() if is_quoted else cell
