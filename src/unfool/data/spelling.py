"""Names that are written differently, and are or may be the same."""

import re
import unicodedata

import numpy as np
import pandas as pd


def plain_spelling(name: str) -> str:
    """A name without what typing varies: letter case, spaces, and the encoding of accents."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def one_spelling(names: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The names, each in the first of its spellings, and the spellings that were replaced."""
    if names.dtype.kind not in "OU":
        return names, []
    distinct = set(names.tolist())
    if len({plain_spelling(str(name)) for name in distinct}) == len(distinct):
        return names, []
    codes, written = pd.factorize(names)
    first: dict[str, str] = {}
    chosen = [first.setdefault(plain_spelling(str(name)), name) for name in written]
    replaced = [name for name, other in zip(written, chosen, strict=True) if name != other]
    return np.array(chosen, dtype=names.dtype)[codes], replaced


def identity(name: str) -> tuple[str, ...]:
    """A name's words and numbers, without leading zeros or punctuation."""
    parts = re.findall(r"^-|[^\W\d_]+|\d+", re.sub(r"\.0+$", "", plain_spelling(name)))
    return tuple(part.lstrip("0") for part in parts) or (name,)


def namesakes(names: np.ndarray) -> list[list[str]]:
    """Sets of names that differ only in leading zeros or punctuation, as when a spreadsheet has touched some.

    >>> namesakes(np.array(["P01", "P-1", "P10", "7", "7.0", "1_1", "11"]))
    [['7', '7.0'], ['P-1', 'P01']]
    """
    alike: dict[tuple[str, ...], list[str]] = {}
    for name in sorted(set(names.tolist())) if names.dtype.kind in "OU" else ():
        alike.setdefault(identity(str(name)), []).append(name)
    return [family for family in alike.values() if len(family) > 1]


def with_namesakes(subjects: np.ndarray, units: np.ndarray | None = None) -> np.ndarray | None:
    """Each row's unit, where no split separates a unit: `units`, joined wherever they hold namesakes."""
    for family in namesakes(subjects):
        units = pd.factorize(subjects if units is None else units)[0]
        joined = np.isin(units, units[np.isin(subjects, family)])
        units[joined] = units[joined][0]
    return units
