"""Columns of text as categories, for files and data frames alike."""

import re

import numpy as np
import pandas as pd

from unfool.data import numerals
from unfool.data.spelling import plain_spelling
from unfool.data.table import Table
from unfool.errors import listing

MOST_CATEGORIES = 30
_DATE = re.compile(r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}|[0-9]{1,2}:[0-9]{2}")

Features = dict[str, np.ndarray]


def encoded(table: Table, name: str, subjects: np.ndarray | None) -> tuple[str | None, Features]:
    """Why a column of text is no category; or else its indicators, named `column=category`."""
    if len(table.column(name, 10_000).unique()) > 10 * MOST_CATEGORIES:
        return "text with too many different values to be a category", {}
    codes, _, written = levels_of(table.text(name))
    if all(map(_DATE.match, written)):
        return "a date or time", {}
    if len(written) > min(MOST_CATEGORIES, max(np.count_nonzero(codes >= 0) / 2, 2)):
        return "text with too many different values to be a category", {}
    if len(written) == 1 and codes.min() == 0:
        return "the same text in every row", {}
    if subjects is not None and len(written) > 2 and _one_each(subjects, codes, len(written)):
        return "another name for the subject", {}
    if {text.lower() for text in written} <= {"train", "training", "test", "testing", "val", "valid", "validation"}:
        return "an earlier split of the rows", {}
    table.notes.append(f"The column {name!r} was encoded as categories: {listing(sorted(written))}.")
    return None, {f"{name}={text}": indicator(codes, written.index(text)) for text in sorted(written)}


def levels_of(text: np.ndarray) -> tuple[np.ndarray, list[str], list[str]]:
    """Each cell's category (-1 if missing), and the categories' plain and written spellings."""
    codes, uniques = pd.factorize(text)
    # "None" and "-" are as often an answer as the lack of one.
    absent = numerals.MISSING - {"none", "-"}
    plain = [plain_spelling(one) for one in uniques]
    written = {
        spelling: one for spelling, one in zip(plain[::-1], uniques[::-1], strict=True) if spelling not in absent
    }
    return pd.Index(list(written), dtype=object).get_indexer(plain)[codes], list(written), list(written.values())


def indicator(codes: np.ndarray, level: int) -> np.ndarray:
    return np.where(codes == -1, np.nan, codes == level)


def _one_each(subjects: np.ndarray, codes: np.ndarray, n_levels: int) -> bool:
    owner, names = pd.factorize(subjects)
    return len(names) == n_levels == len(pd.unique(owner * (n_levels + 1) + codes))
