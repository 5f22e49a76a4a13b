"""Names that are written differently, and are or may be the same."""

import re
import unicodedata
from collections.abc import Collection
from decimal import Decimal

import numpy as np
import pandas as pd

# No leading zeros, and no exponent but a program's: 007 and the well 1E3 are names.
_NUMBER = re.compile(r"([-+]?(?:0|[1-9][0-9]*))(?:([.,])([0-9]*))?([eE][-+][0-9]{2})?")


def plain_spelling(name: str) -> str:
    """A name without what typing varies: letter case, spaces, and the encoding of accents."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def same_numbers(names: Collection[str]) -> dict[str, str]:
    """For each of these names that spells a number at more length than another does, that other.

    2.10 may be the tenth after 2.1, and stays itself. So does 2.20 if there is a 2.19 or a 2.21.

    >>> same_numbers(["7", "7.0", "007", "0,50", "0.5", "2.1", "2.10"])
    {'7.0': '7', '0,50': '0.5'}
    """
    spellings: dict[Decimal, set[str]] = {}
    found = [match for name in names if (match := _NUMBER.fullmatch(name))]
    written = {match[0] for match in found}
    for name, whole, mark, fraction, exponent in ((match[0], *match.groups("")) for match in found):
        if len(fraction) in (2, 3) and fraction.endswith("0") and not exponent:
            beside = (f"{whole}{mark}{int(fraction) + step:0{len(fraction)}}" for step in (-1, 1))
            if (fraction == "10" and whole != "0") or not written.isdisjoint(beside):
                continue
        spellings.setdefault(Decimal(name.replace(",", ".")), set()).add(name)
    ranked = (sorted(alike, key=lambda name: (len(name), "," in name, name)) for alike in spellings.values())
    return {name: shortest for shortest, *others in ranked for name in others}


def same_letters(names: Collection[str]) -> dict[str, str]:
    """For each name whose accents are separate characters, as macOS writes them, its composed twin if it has one."""
    composed = {name: unicodedata.normalize("NFC", name) for name in names if not name.isascii()}
    return {name: twin for name, twin in composed.items() if twin != name and twin in composed}


def one_number(names: np.ndarray) -> np.ndarray:
    """The names, with one spelling for each number."""
    if names.dtype.kind not in "OU" or not (shortest := same_numbers(list(map(str, set(names.tolist()))))):
        return names
    return np.array([shortest.get(name, name) for name in names.tolist()], dtype=names.dtype)


def spelled_like(names: np.ndarray, known: Collection[object]) -> np.ndarray:
    """The names as text, with numbers spelled as they are among the `known` ones.

    >>> spelled_like(np.array(["1", "0", "2"]), ["0.0", "1.0"]).tolist()
    ['1.0', '0.0', '2']
    """
    codes, written = pd.factorize(names.astype(str))
    ours = set(map(str, known))
    shortest = same_numbers({*written.tolist(), *ours})
    by_number = {shortest.get(name, name): name for name in sorted(ours)}
    chosen = [name if name in ours else by_number.get(shortest.get(name, name), name) for name in written.tolist()]
    return np.array(chosen, dtype=object)[codes]


def one_spelling(names: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The names, each in the first of its spellings, and the spellings that were replaced."""
    if names.dtype.kind not in "OU":
        return names, []
    distinct = set(names.tolist())
    names = one_number(names) if same_numbers(list(map(str, distinct))) else names
    if len({plain_spelling(str(name)) for name in distinct}) == len(distinct):
        return names, []
    codes, written = pd.factorize(names)
    first: dict[str, str] = {}
    chosen = [first.setdefault(plain_spelling(str(name)), name) for name in written]
    replaced = [name for name, other in zip(written, chosen, strict=True) if name != other]
    return np.array(chosen, dtype=names.dtype)[codes], replaced


def identity(name: str) -> tuple[str, ...]:
    """A name's words and numbers, without leading zeros or punctuation."""
    if (number := _NUMBER.fullmatch(name)) and number[4]:
        name = f"{Decimal(name.replace(',', '.')).normalize():f}"
    parts = re.findall(r"^-|[^\W\d_]+|\d+", re.sub(r"[.,]0+$", "", plain_spelling(name)))
    return tuple(part.lstrip("0") for part in parts) or (name,)


def namesakes(names: np.ndarray) -> list[list[str]]:
    """Sets of names that differ only in leading zeros or punctuation, as when a spreadsheet has touched some.

    >>> namesakes(np.array(["P01", "P-1", "P10", "7", "07", "1_1", "11"]))
    [['07', '7'], ['P-1', 'P01']]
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
