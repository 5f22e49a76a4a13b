"""Telling a table's features from its identifiers, and encoding its categories."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from unfool.data.dataset import groups
from unfool.data.notes import ColumnsLeftOut
from unfool.data.spelling import plain_spelling, spelled_like
from unfool.errors import InputError, listing
from unfool.io import names
from unfool.io.roles import Roles
from unfool.io.table import Table
from unfool.io.text import cells
from unfool.io.totals import total_columns

MOST_CATEGORIES = 30
_DATE = re.compile(r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}|[0-9]{1,2}:[0-9]{2}")

Features = dict[str, np.ndarray]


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
            reason, new = _categories(table, name, subjects)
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


def match_features(table: Table, wanted: Sequence[str], strict: bool) -> tuple[Features, list[str]]:
    """The features of earlier data: by name, by wavelength, or as `column=category`.

    Unless `strict`, all of a column's categories may be new, as the cages of a test set should be.
    """
    spelled = {_key(name): name for name in reversed(table.names)}
    features: Features = {}
    used, missing = [], []
    encoded: dict[str, dict[str, str]] = {}
    for name in wanted:
        if found := name if name in table.columns else spelled.get(_key(name)):
            features[name] = table.numbers(found)
            used.append(found)
            continue
        splits = [(spelled.get(_key(name[: at.start()])), name[at.end() :]) for at in re.finditer("=", name)]
        if split := next((split for split in splits if split[0]), None):
            encoded.setdefault(str(split[0]), {})[plain_spelling(split[1])] = name
        else:
            missing.append(name.partition("=")[0])
    if missing:
        raise InputError(
            f"{table.path} lacks columns that the model needs: {listing(dict.fromkeys(missing))}. It has "
            f"{listing(table.names)}. Add them, under the names that they had in training."
        )
    for column, levels in encoded.items():
        codes, spellings, written = _levels(spelled_like(table.text(column), levels))
        features |= {
            name: _indicator(codes, spellings.index(level) if level in spellings else -2)
            for level, name in levels.items()
        }
        if new := [text for text, spelling in zip(written, spellings, strict=True) if spelling not in levels]:
            if strict and len(new) == len(written):
                raise InputError(
                    f"In {table.path}, the column {column!r} holds {listing(new)}, and the model knows only "
                    f"{listing(levels)}. Write the categories as in training."
                )
            table.notes.append(f"The column {column!r} has categories that the model has not seen: {listing(new)}.")
    return {name: features[name] for name in wanted}, [*used, *encoded]


def _key(name: str) -> str | float:
    return plain_spelling(name) if (value := cells.axis_value(name)) is None else value


def _has_fractions(table: Table, name: str) -> bool:
    values, wrong = cells.parse(table.column(name, 1000), table.decimal)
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


def _categories(table: Table, name: str, subjects: np.ndarray | None) -> tuple[str | None, Features]:
    if len(table.column(name, 10_000).unique()) > 10 * MOST_CATEGORIES:
        return "text with too many different values to be a category", {}
    codes, _, written = _levels(table.text(name))
    if all(map(_DATE.match, written)):
        return "a date or time", {}
    if len(written) > min(MOST_CATEGORIES, max(np.count_nonzero(codes >= 0) / 2, 2)):
        return "text with too many different values to be a category", {}
    if len(written) == 1 and codes.min() == 0:
        return "the same text in every row", {}
    if subjects is not None and 2 < len(written) == groups(subjects).max() + 1 == groups(subjects, codes).max() + 1:
        return "another name for the subject", {}
    if {text.lower() for text in written} <= {"train", "training", "test", "testing", "val", "valid", "validation"}:
        return "an earlier split of the rows", {}
    table.notes.append(f"The column {name!r} was encoded as categories: {listing(sorted(written))}.")
    return None, {f"{name}={text}": _indicator(codes, written.index(text)) for text in sorted(written)}


def _levels(text: np.ndarray) -> tuple[np.ndarray, list[str], list[str]]:
    """Each cell's category (-1 if missing), and the categories' plain and written spellings."""
    codes, uniques = pd.factorize(text)
    # "None" and "-" are as often an answer as the lack of one.
    absent = cells.MISSING - {"none", "-"}
    plain = [plain_spelling(one) for one in uniques]
    written = {
        spelling: one for spelling, one in zip(plain[::-1], uniques[::-1], strict=True) if spelling not in absent
    }
    return pd.Index(list(written), dtype=object).get_indexer(plain)[codes], list(written), list(written.values())


def _indicator(codes: np.ndarray, level: int) -> np.ndarray:
    return np.where(codes == -1, np.nan, codes == level)
