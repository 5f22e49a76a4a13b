"""Telling a table's features from its identifiers, and finding those of earlier data."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from unfool.data import categories, numerals
from unfool.data.categories import Features
from unfool.data.notes import ColumnsLeftOut, ValuesLeftOut
from unfool.data.spelling import plain_spelling, spelled_like
from unfool.data.table import Table
from unfool.errors import InputError, count, listing
from unfool.io import names
from unfool.io.roles import Roles
from unfool.io.text import cells
from unfool.io.totals import total_columns

_MOST_WRONG = 1 / 3  # of a column's cells; more, and its format is at fault
_TRUTH = {"true": 1.0, "false": 0.0}

Origin = tuple[str, str | None]  # a column, and perhaps one of its categories


def find_features(table: Table, candidates: Sequence[str], roles: Roles) -> tuple[Features, list[str]]:
    """The features by name, and the columns that they came from. Each decision goes into the table's notes."""
    subjects = table.text(roles.subject) if roles.subject else None
    features: Features = {}
    used: list[str] = []
    left_out: dict[str, list[str]] = {}
    reason: str | None
    for name in candidates:
        identifier = names.says(names.IDENTIFIER, name) or (table.named and name == names.unnamed(0))
        if identifier and not _has_fractions(table, name):
            reason, new = "an identifier", {}
        elif (values := table.numbers_unless_text(name)) is not None:
            serial = not table.named and name == table.names[0] and _are_serials(values)
            reason, new = "an identifier" if serial else _not_measured(name, values, subjects), {name: values}
        else:
            reason, new = categories.encoded(table, name, subjects)
        if reason:
            left_out.setdefault(reason, []).append(name)
        else:
            features |= new
            used.append(name)
    for name in total_columns(features, table.notes):
        del features[name]
        used.remove(name)
    table.notes += [
        ColumnsLeftOut(f"Not a feature, being {reason}: {listing(columns)}.") for reason, columns in left_out.items()
    ]
    return features, used


def sources_of(present: Sequence[str], wanted: Sequence[str]) -> tuple[dict[str, Origin], list[str]]:
    """Where features are found: by name, by wavelength, or as `column=category`. And the columns that are missing."""
    exact, taken = set(present), set(wanted)
    spelled = {} if exact >= taken else {_key(name): name for name in reversed(present) if name not in taken}
    sources: dict[str, Origin] = {}
    for name in wanted:
        if found := name if name in exact else spelled.get(_key(name)):
            sources[name] = found, None
            continue
        for at in re.finditer("=", name):
            if found := spelled.get(_key(name[: at.start()])):
                sources.setdefault(name, (found, plain_spelling(name[at.end() :])))
    return sources, list(dict.fromkeys(name.partition("=")[0] for name in wanted if name not in sources))


def match_features(table: Table, wanted: Sequence[str], most_new: int | None) -> tuple[Features, list[str]]:
    """The features of earlier data. `most_new` is None for a test set, and otherwise the rows are to be predicted.

    Then a column with none of the known categories and over `most_new` others is taken to be spelled differently, and
    the odd row with a cell that is no number loses its values, so that it alone gets no prediction.
    """
    sources, missing = sources_of(table.names, wanted)
    if missing:
        raise InputError(
            f"{table.path} lacks columns that the model needs: {listing(missing)}. It has "
            f"{listing(table.names)}. Add them, under the names that they had in training."
        )
    features: Features = {}
    encoded: dict[str, dict[str, str]] = {}
    spoilt: dict[int, str] = {}
    for name, (column, level) in sources.items():
        if level is None:
            try:
                features[name] = _numbers(table, column)
            except InputError:
                values, wrong = numerals.parse(table.column(column), table.decimal)
                wrong = np.union1d(wrong, np.flatnonzero(np.isinf(values)))
                if most_new is None or len(wrong) > _MOST_WRONG * len(table):
                    raise
                features[name] = values
                spoilt |= dict.fromkeys(wrong.tolist(), column)
        else:
            encoded.setdefault(column, {})[level] = name
    for column, levels in encoded.items():
        text = spelled_like(table.text(column), levels)
        if _TRUTH.keys() >= levels.keys():
            text = np.where(text == "1", "true", np.where(text == "0", "false", text))
        codes, spellings, written = categories.levels_of(text)
        features |= {
            name: categories.indicator(codes, spellings.index(level) if level in spellings else -2)
            for level, name in levels.items()
        }
        if new := [text for text, spelling in zip(written, spellings, strict=True) if spelling not in levels]:
            if most_new is not None and most_new < len(new) == len(written):
                raise InputError(
                    f"In {table.path}, the column {column!r} holds {listing(new)}, and the model knows only "
                    f"{listing(levels)}. Write the categories as in training."
                )
            table.notes.append(f"The column {column!r} has categories that the model has not seen: {listing(new)}.")
    if spoilt:
        row, rows = min(spoilt), np.isin(np.arange(len(table)), list(spoilt))
        features = {name: np.where(rows, np.nan, values) for name, values in features.items()}
        table.notes.append(
            ValuesLeftOut(
                f"{table.place(row, spoilt[row])} holds {table.text(spoilt[row])[row][:40]!r}, no usable number. "
                f"The values of {count(len(spoilt), 'such row')} were not read."
            )
        )
    return {name: features[name] for name in wanted}, list(dict.fromkeys(column for column, _ in sources.values()))


def _numbers(table: Table, name: str) -> np.ndarray:
    """Truth values, which a data frame or a Parquet file gave the model as numbers, are 1 and 0."""
    if pa.types.is_string(getattr(table.columns[name], "type", pa.null())):
        first = table.column(name).drop_null()[:1].to_pylist()
        if first and first[0].strip().lower() in _TRUTH:
            codes, spellings, _ = categories.levels_of(table.text(name))
            if _TRUTH.keys() >= set(spellings):
                return np.array([*map(_TRUTH.__getitem__, spellings), np.nan])[codes]
    return table.numbers(name)


def _key(name: str) -> str | float:
    return plain_spelling(name) if (value := cells.axis_value(name)) is None else value


def _has_fractions(table: Table, name: str) -> bool:
    values, wrong = numerals.parse(table.column(name, 1000), table.decimal)
    return not len(wrong) and bool((values[np.isfinite(values)] % 1).any()) and not names.says(names.SUBJECT, name)


def _not_measured(name: str, values: np.ndarray, subjects: np.ndarray | None) -> str | None:
    if np.isnan(values[0]) and np.isnan(values).all():
        return "empty"
    if _counts_rows(values):
        return "a row counter"
    if names.says(names.CLOCK, name) and len(values) >= 8:
        steps = pd.Series(values).groupby(np.zeros(len(values)) if subjects is None else subjects).diff().dropna()
        if len(steps) >= 8 and (steps >= 0).all() and (steps > 0).any():
            return "a clock"
    return None


def _are_serials(values: np.ndarray) -> bool:
    """Long whole numbers that hardly ever repeat."""
    if len(values) < 20 or not values.min() >= 1000 or np.median(values) < 10**5 or (values % 1).any():
        return False
    return len(np.unique(values)) > 0.9 * len(values)


def _counts_rows(values: np.ndarray) -> bool:
    """1, 2, 3 and so on, perhaps with some rows deleted, or shuffled."""
    if len(values) < 4 or values[0] % 1 or len(set(values[:50].tolist())) < len(values[:50]) or (values % 1).any():
        return False
    if np.ptp(values) >= 2 * len(values) or np.ptp(values) < len(values) - 1:
        return False
    steps = np.diff(values)
    if len(values) < 12:
        return bool((steps == 1).all())
    return bool(
        (steps > 0).all()
        or (np.diff(np.sort(values)) == 1).all()
        or (len(values) >= 30 and len(np.unique(values)) == len(values))
    )
