"""Which columns are the label, the subject and the recording; and advice when that is not clear."""

import shlex
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from unfool.data import numerals
from unfool.data.notes import ColumnsLeftOut
from unfool.data.table import Table
from unfool.errors import InputError, count
from unfool.io import names
from unfool.io.layouts.transposed import with_spectra_in_rows
from unfool.io.options import Options
from unfool.io.patterns import split_column
from unfool.io.source import Source
from unfool.io.text import cells

_MOST_SUGGESTIONS = 6
_COLUMNS_SEARCHED = 100


@dataclass(frozen=True)
class Roles:
    """Column names as the table has them. `aside` has every column that must not become a feature."""

    label: str | None
    subject: str | None
    recording: str | None
    independent: bool
    aside: frozenset[str]
    ignored: tuple[str, ...] = ()


def assign(source: Source, options: Options) -> tuple[Source, Roles]:
    """The roles, and the source with any columns that a pattern splits off."""
    source = with_spectra_in_rows(source, options)
    table = source.table
    table.require_single(_asked_for(source, options))
    chosen = {
        role: names.choose(table.path, table.names, wanted)
        for role in ("label", "subject", "recording")
        if (wanted := getattr(options, role)) is not None and not (role == "label" and source.names_label)
    }
    ignored = _ignored(source, options)
    aside = {*ignored, *names.choose_all(table.path, table.names, options.confound)}
    # A long table's clock is needed to read it, and a column that is not here yet may come from a pattern or windows.
    asked = [*names.as_list(options.new, table.names), *filter(None, [options.later])]
    aside |= {name for name in asked if name in table.names and not names.says(names.CLOCK, name)}
    if options.pattern and not table.path.is_dir():
        if not (column := chosen.pop("subject", None) or names.find(table.names, "file")):
            raise InputError(f"--pattern needs a column of {table.path} to apply to. Name it with --subject.")
        table = split_column(table, column, options.pattern)
        if "subject" not in table.names and options.subject is not None:
            chosen["subject"] = column
        aside |= {column, *(set(table.names) - set(source.table.names))}
    usual = {role: name for role in ("label", "subject", "recording") if (name := names.find(table.names, role))}
    free = {role: name for role, name in usual.items() if name not in chosen.values()}
    roles = ({"label": source.label} if source.label else {}) | free | chosen
    if "label" in roles and roles["label"] == roles.get("subject"):
        raise InputError(f"The column {roles['label']!r} cannot be both label and subject. Choose another for one.")
    if source.label and roles["label"] == source.label and options.label is None:
        table.notes.append(f"The label is {source.label!r}, as usual in this format.")
    if unused := [name for name in usual.values() if name not in roles.values() and name not in aside]:
        table.notes += [ColumnsLeftOut(f"The column {name!r} is not a feature, going by its name.") for name in unused]
    independent = options.independent or (source.independent and "subject" not in roles)
    if independent and not options.independent and options.labelled:
        table.notes.append("This format has no subjects, so every row counts as independent.")
    subject = None if independent else roles.get("subject")
    aside |= {*roles.values(), *usual.values()}
    return replace(source, table=table), Roles(
        roles.get("label"), subject, roles.get("recording"), independent, frozenset(aside), ignored
    )


def _ignored(source: Source, options: Options) -> tuple[str, ...]:
    """The columns that `--ignore` names. Other names may be channels of the files that the table lists."""
    table, found = source.table, []
    for name in names.as_list(options.ignore, table.names):
        if shared := table.called(name):
            found += shared
        elif not source.lists_files or names.look_up(table.names, name):
            found.append(names.choose(table.path, table.names, name))
    return tuple(dict.fromkeys(found))


def _asked_for(source: Source, options: Options) -> list[object]:
    roles = [getattr(options, role) or role for role in ("label", "subject", "recording")]
    listed = ["file", "start_s", "end_s", options.events or "events", "annotations"] * source.lists_files
    return [*roles, *listed, *names.as_list(options.confound), *names.as_list(options.new), options.later or ""]


def ask_for_label(table: Table, roles: Roles) -> str:
    if table.path.is_dir():
        return _ask_for_pattern(table, "label") + "."
    likely = [(name, n) for name, n in _groupings(table, roles) if n <= 50]
    likely.sort(key=lambda pair: (not names.says(names.MARKER, pair[0]), pair[1]))
    return f"{table.path} has no column 'label'. Name the column to predict with --label{_could_be(table, likely)}."


def ask_for_subject(table: Table, roles: Roles) -> str:
    otherwise = "or pass --independent if every row is from a different subject."
    if table.path.is_dir():
        return f"{_ask_for_pattern(table, 'subject')}, {otherwise}"
    likely = _groupings(table, roles)
    likely.sort(key=lambda pair: (not names.says(names.SUBJECT, pair[0]), not names.says(names.IDENTIFIER, pair[0])))
    return (
        f"{table.path} has no subject column. Name it with --subject{_could_be(table, likely)}, {otherwise}"
        f"{_inside(table, roles)}"
    )


def _ask_for_pattern(table: Table, role: str) -> str:
    return (
        f"{table.path} is a folder of files such as {table.text('file')[0]!r}. Say where in such a path the {role} "
        "is, as in --pattern '{subject}/{label}_*.csv'"
    )


def _searched(table: Table, roles: Roles) -> list[str]:
    ends = dict.fromkeys((*table.names[:_COLUMNS_SEARCHED], *table.names[-10:]))
    return [name for name in ends if name not in (roles.label, roles.subject) and cells.axis_value(name) is None]


def _groupings(table: Table, roles: Roles) -> list[tuple[str, int]]:
    """The columns of text or whole numbers whose values repeat, and how many values each has."""
    found = []
    for name in _searched(table, roles):
        values = numerals.parse(table.column(name, 1000), table.decimal)[0]
        if not np.nansum(np.nan_to_num(values, posinf=0, neginf=0) % 1):
            n = len(table.column(name).unique())
            if 1 < n < len(table) or names.says(names.SUBJECT, name):
                found.append((name, n))
    return found


def _could_be(table: Table, likely: list[tuple[str, int]]) -> str:
    shown = [
        f"{repr(name) if table.named else table.names.index(name) + 1} with {count(n, 'value')}"
        for name, n in likely[:_MOST_SUGGESTIONS]
    ]
    return f" (it could be {', '.join(shown)})" if shown else ""


def _inside(table: Table, roles: Roles) -> str:
    """Advice for names such as `S01_3`, which are a subject and a count."""
    for name in _searched(table, roles):
        text = pd.Series(table.text(name)[:10_000])
        parts = text.str.extract(r"^(.*[^\W\d].*|[0-9]+)([_\- ])[0-9]+$") if text.is_unique else None
        if (
            parts is not None
            and parts.notna().all(axis=None)
            and parts[1].nunique() == 1
            and 1 < parts[0].nunique() < len(text)
        ):
            return (
                f" The subject may be inside {name!r}: --subject {shlex.quote(name)} --pattern "
                f"'{{subject}}{parts[1][0]}#' reads {text[0]!r} as {parts[0][0]!r}."
            )
    return ""
