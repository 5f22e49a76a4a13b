"""Patterns such as `{subject}/{label}_*.csv`, which find subjects and labels inside names."""

import os
import re
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from unfool.data.table import Table
from unfool.errors import InputError, count, listing
from unfool.io.inputs import without_companions

_WILDCARDS = {"**/": "(?:.*/)?", "*": "[^/]*?", "?": "[^/]", "#": "[0-9]+"}


class Pattern:
    """`*` is any text within a name, `?` one character, `#` a number, and `**/` any folders."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._parts = re.split(r"(\{[^\W\d]\w*\}|\*\*/|[*?#])", text.replace("\\", "/").removeprefix("./"))
        self.fields = list(dict.fromkeys(part[1:-1].lower() for part in self._parts[1::2] if part[0] == "{"))
        if any("{" in part or "}" in part for part in self._parts[::2]) or "file" in self.fields:
            raise InputError(f"The pattern {text!r} is not understood. Write it like '{{subject}}/{{label}}_*.csv'.")
        self._longest, self._shortest = self._compile("[^/]+", "[^/]*?"), self._compile("[^/]+?", "[^/]*")

    def match(self, name: str) -> dict[str, str] | None:
        """Each field takes as much as it can. For a subject, that must be the only way to read the name."""
        if not (found := self._longest.fullmatch(name)):
            return None
        if (
            "subject" in self.fields
            and (other := self._shortest.fullmatch(name))
            and other["subject"] != found["subject"]
        ):
            raise InputError(
                f"By the pattern {self.text!r}, the subject of {name!r} may be {found['subject']!r} or "
                f"{other['subject']!r}. Spell out more of the name; # stands for a number and ? for one character."
            )
        return found.groupdict()

    def _compile(self, field: str, star: str) -> re.Pattern[str]:
        pieces, seen = [], set()
        for position, part in enumerate(self._parts):
            if position % 2 == 0:
                pieces.append(re.escape(part))
            elif part in _WILDCARDS:
                pieces.append(star if part == "*" else _WILDCARDS[part])
            else:
                name = part[1:-1].lower()
                pieces.append(f"(?P={name})" if name in seen else f"(?P<{name}>{field})")
                seen.add(name)
        return re.compile("".join(pieces), re.IGNORECASE)


def list_folder(folder: Path, text: str, beats: bool = False) -> Table:
    """The manifest that a folder's matching files would have, with a line for each recording."""
    pattern, names = Pattern(text), file_names(folder)
    found = {name: fields for name in names if (fields := pattern.match(name)) is not None}
    if not found:
        raise InputError(
            f"No file in {folder} matches the pattern {text!r}. It holds {listing(names, 3) or 'no files'}. Write "
            "the pattern as such a path, with {subject} and {label} in their places."
        )
    others = [name for name in without_companions(folder, names, beats) if name not in found]
    found = {name: found[name] for name in without_companions(folder, list(found), beats)}
    notes = [f"{count(len(found), 'file')} matched the pattern {text!r}."]
    if others:
        notes.append(f"{count(len(others), 'file')} did not match, and stayed unread: {listing(others, 3)}.")
    columns = [list(found), *([fields[field] for fields in found.values()] for field in pattern.fields)]
    return Table.of(folder, ["file", *pattern.fields], columns, notes=notes)


def file_names(folder: Path) -> list[str]:
    """Paths within `folder`, without hidden files."""
    names, seen = [], set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        prefix = Path(parent).relative_to(folder).as_posix() + "/"
        names += [prefix.removeprefix("./") + name for name in files if not name.startswith((".", "~$"))]
    return sorted(names)


def split_column(table: Table, name: str, text: str) -> Table:
    """The table with a column for each field that the pattern finds in one of its columns."""
    pattern, cells = Pattern(text), table.filled(name, "name")
    if not pattern.fields:
        raise InputError(f"The pattern {text!r} takes nothing from {name!r}. Mark the subject in it with {{subject}}.")
    found = {cell: pattern.match(cell.replace("\\", "/")) for cell in set(cells)}
    for row, cell in enumerate(cells):
        if found[cell] is None:
            raise InputError(f"{table.place(row, name)} holds {cell!r}, which does not match {text!r}. Correct either.")
    new = {field: [(found[cell] or {})[field] for cell in cells] for field in pattern.fields}
    kept = {f"{key} as written" if key.lower() in new else key: column for key, column in table.columns.items()}
    table.notes.append(f"Took {listing(new)} from the column {name!r}.")
    return replace(table, columns=kept | {field: pa.chunked_array([found]) for field, found in new.items()})
