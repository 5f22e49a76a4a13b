"""Knowing locked rows again without keeping anything from which their values can be read.

A table's rows are put in the order of their hashes, and one bit for each says whether it is locked. That means
nothing without the whole table. Single rows are hashed only where there are too many possible ones to try.
"""

import hashlib
from collections.abc import Iterator

import numpy as np

from unfool.audit.values import row_hashes, standardised
from unfool.storage.lockbox import Marks, StudyFingerprint

_UNGUESSABLE_BITS = 64


def marks_of(table: np.ndarray, labels: np.ndarray, locked: np.ndarray, study: StudyFingerprint) -> Marks:
    """Of the study's columns as they are, of each that tells the rows apart, and if rows have no names, as rounded."""
    columns = [column[:, None] for column in table.T if not np.isin(column[locked], column[~locked]).any()]
    orders: dict[str, str] = {}
    for view in (
        table,
        *(one for one in columns if not np.isnan(one).any()),
        *_rounded(table) * (study.roster is None),
    ):
        digest, order = _ordered(view, labels)
        orders.setdefault(digest, np.packbits(locked[order]).tobytes().hex())
    rows = sorted(_digests(table[locked], study)) if sum(map(_bits, table.T)) >= _UNGUESSABLE_BITS else []
    return Marks(len(table), int(locked.sum()), orders, rows)


def marked(marks: Marks, table: np.ndarray, labels: np.ndarray, study: StudyFingerprint) -> np.ndarray:
    """A mask of the locked rows of `table`, which has some or all of the study's columns, in their order."""
    locked = np.zeros(len(table), dtype=bool)
    for view in (table, *table.T[..., None]) if len(table) == marks.n_rows else ():
        digest, order = _ordered(view, labels)
        if digest in marks.orders:
            locked[order] = np.unpackbits(
                np.frombuffer(bytes.fromhex(marks.orders[digest]), np.uint8), count=len(order)
            )
            return locked
    if marks.rows and table.shape[1] == len(study.columns):
        return np.isin(list(_digests(table, study)), marks.rows)
    return locked


def _ordered(table: np.ndarray, labels: np.ndarray) -> tuple[str, np.ndarray]:
    """A hash of the table and an order of its rows, neither of which depends on units or on how the rows came."""
    hashes = row_hashes(standardised(table).round(5))
    order = np.lexsort((labels.astype(str), hashes))
    return hashlib.sha256(hashes[order].astype("<u8").tobytes()).hexdigest(), order


def _rounded(table: np.ndarray) -> list[np.ndarray]:
    """As it may be saved again: with a few decimals, or a few significant digits."""
    size = 10 ** np.floor(np.log10(np.abs(table), where=np.abs(table) > 1e-300, out=np.zeros_like(table)))
    return [*(table.round(n) for n in range(1, 7)), *((table / size).round(n) * size for n in range(1, 7))]


def _digests(table: np.ndarray, study: StudyFingerprint) -> Iterator[str]:
    values = standardised(table, (np.array(study.centre), np.array(study.spread))).round(6) + 0.0
    return (hashlib.blake2b(row.tobytes(), digest_size=8).hexdigest() for row in values.astype("<f8"))


def _bits(column: np.ndarray) -> float:
    """How hard a value is to guess, going by the column's spread and its finest step."""
    values = np.unique(column[~np.isnan(column)])
    if len(values) < 2:
        return 0
    return float(np.log2(np.clip(np.nanstd(column) / np.diff(values).min(), 1, min(len(values) ** 2, 1e6))))
