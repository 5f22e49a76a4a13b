"""Knowing a study and its locked subjects again, after the file was reordered, re-saved, edited or moved."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from unfool.audit.values import centre_and_spread, row_hashes, standardised
from unfool.core.sampling import evenly, places
from unfool.data.dataset import VECTOR_KINDS, Dataset, Measurements, groups
from unfool.io.names import SUBJECT, says
from unfool.storage.lockbox import Lockbox, StudyFingerprint

_MOST_COLUMNS, _FEWEST_COLUMNS, _MOST_VALUES = 32, 6, 1_000_000
_FIRST_SAMPLES, _FIRST_CHANNELS = 64, 4
_TIE_BREAK = 1e-6
_ROUNDING = 0.05  # in sds: the most that saving with fewer digits may move a row


def study_fingerprint(data: Dataset, source: Path | None = None) -> StudyFingerprint:
    """It describes the columns with the most distinct values."""
    _, names, table = _openings(data)
    tried = evenly(len(names), 8 * _MOST_COLUMNS)
    n_values = pd.DataFrame(table[np.ix_(evenly(len(table), 200), tried)]).rank(method="dense").max().to_numpy()
    most = np.clip(_MOST_VALUES // len(table), _FEWEST_COLUMNS, _MOST_COLUMNS)
    chosen = np.sort(tried[np.argsort(-np.minimum(n_values, 50), kind="stable")[:most]])
    centre, spread = centre_and_spread(table[:, chosen])
    described = (chosen.tolist(), [names[j] for j in chosen], centre.tolist(), spread.tolist())
    return StudyFingerprint(str(source.resolve()) if source else None, _label_hash(data), len(names), *described)


def same_study(one: StudyFingerprint, other: StudyFingerprint) -> bool:
    """One file; or the same people with the same labels, unless their shared columns hold other values."""
    if one.source and one.source == other.source:
        return True
    shared = [(j, other.columns.index(name)) for j, name in enumerate(one.columns) if name in other.columns]
    agree = [abs(one.centre[j] - other.centre[k]) < 1e-3 * one.spread[j] for j, k in shared]
    return one.roster == other.roster and (2 * sum(agree) >= len(agree) if agree else one.roster is not None)


def locked_fingerprints(data: Dataset, locked: np.ndarray, study: StudyFingerprint) -> dict[str, Any]:
    """The fields of a lockbox that tell its subjects, given the mask of their rows."""
    rows, _, table = _openings(data)
    kept = locked[rows]
    subjects = pd.unique(data.subjects[locked])
    values = standardised(table[np.ix_(kept, study.positions)], (np.array(study.centre), np.array(study.spread)))
    return {
        "subjects": [str(name) for name in subjects],
        "owners": pd.Index(subjects).get_indexer(data.subjects[rows[kept]]).tolist(),
        "labels": [str(label) for label in data.labels[rows[kept]]],
        "values": values.round(6).tolist(),
    }


def locked_rows(box: Lockbox, data: Measurements, source: Path | None = None) -> np.ndarray:
    """A mask of the rows of the box's subjects. It is empty if these data are another study's.

    Names such as S01 recur between studies, so they count only once the values, or the whole roster
    of a derived or edited file, have shown that this is the study.
    """
    labelled = isinstance(data, Dataset)
    data = data if isinstance(data, Dataset) else _as_study(data, box)
    subject = groups(data.subjects)
    named = box.portrait.roster is not None and _has_names(data)
    by_name = np.zeros(len(data), dtype=bool)
    if named:
        by_name = _keys(pd.unique(data.subjects)).isin(_keys(box.subjects)).to_numpy()[subject]
    same_file = source is not None and str(source.resolve()) == box.portrait.source
    rows, names, table = _openings(data)
    # A file with part of the study holds part of the locked rows.
    expected = min(len(box.values), int(by_name[rows].sum()) or len(box.values))
    for ours, theirs, same_means in _comparisons(box, names, table):
        twins = _twins(ours, data.labels[rows], theirs, np.where(labelled, box.labels, ""))
        n_fine = sum(len(np.unique(column[:200])) > min(20, len(column) / 2) for column in theirs.T)
        # Rows of few values meet their equals in any study, and rows of many fine values in none.
        telling = twins.sure & (twins.alone | (same_file or same_means or n_fine >= 2))
        if 2 * telling.sum() >= expected or (n_fine >= _FEWEST_COLUMNS and (twins.exact & twins.alone).any()):
            in_part = by_name.any() or 2 * telling.sum() < len(box.values)
            trusted = twins.sure & twins.alone if in_part else twins.likely
            return by_name | np.isin(subject, subject[rows[twins.row[trusted]]])
    # Other filters or epochs leave neither values nor labels alike.
    if same_file and named and (data.preparation or not labelled):
        return by_name
    derived = not set(names) & set(box.portrait.columns)
    return by_name & ((same_file or derived) and named and _label_hash(data) == box.portrait.roster)


def _as_study(rows: Measurements, box: Lockbox) -> Dataset:
    """Rows without labels. Their subjects are in the column that holds most of the locked names, if any holds one."""
    wanted = _keys(box.subjects if box.portrait.roster is not None else [])
    # Numbered subjects have the names of trials, ages and labels too, so their column must be called as subjects are.
    columns = [name for name in rows.meta if says(SUBJECT, str(name)) or not wanted.str.isdecimal().all()]
    found = {name: wanted.isin(_keys(rows.meta[name].unique())).sum() for name in columns}
    subjects = rows.meta[max(found, key=found.__getitem__)].map(str) if any(found.values()) else None
    first = rows.meta["window_start_s"].to_numpy() == 0 if "window_start_s" in rows.meta else np.ones(len(rows))
    levels: dict[str, Any] = {"subjects": subjects, "recordings": np.cumsum(first, dtype=int)}
    return Dataset(labels=np.full(len(rows), ""), outcome="class", **levels, **rows.unlabelled)


def _openings(data: Dataset) -> tuple[np.ndarray, list[str], np.ndarray]:
    """Rows, column names and values that cutting into windows does not change: how each recording begins."""
    rows, data = np.arange(len(data)), data.at_hand
    if data.kind in VECTOR_KINDS:
        return rows, list(data.columns), data.X
    if "window_start_s" in data.meta and (first := data.meta["window_start_s"].to_numpy() == 0).any():
        rows = rows[first]
    starts = [np.atleast_2d(data.X[row])[:_FIRST_CHANNELS, :_FIRST_SAMPLES] for row in rows]
    length = max(_FEWEST_COLUMNS, min(start.shape[1] for start in starts))
    table = np.full((len(rows), length, len(starts[0])), np.nan)
    for line, start in zip(table, starts, strict=True):
        line[: start.shape[1]] = start.T[:length]
    names = [f"{channel} at {i}" for i in range(length) for channel in data.columns[:_FIRST_CHANNELS]]
    return rows, names, table.reshape(len(rows), -1)


def _comparisons(box: Lockbox, names: list[str], table: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
    """Our rows and the locked ones in columns that may correspond: as they are, the unedited, and in other units."""
    known, place = box.portrait, {name: j for j, name in enumerate(names)}
    pairs = [(place[name], k) for k, name in enumerate(known.columns) if name in place]
    if not pairs and len(names) == known.width:
        pairs = [(j, k) for k, j in enumerate(known.positions)]
    if not pairs:
        return
    ours, theirs = map(list, zip(*pairs, strict=True))
    table, locked = table[:, ours], np.array(box.values)[:, theirs]
    standard = standardised(table, (np.array(known.centre)[theirs], np.array(known.spread)[theirs]))
    unedited = np.abs(standard.mean(axis=0)) < 1e-4
    yield standard, locked, unedited.all()
    if 2 <= unedited.sum() < len(ours):
        yield standard[:, unedited], locked[:, unedited], False
    if len(ours) >= 2:
        yield standardised(table), locked, False


@dataclass(frozen=True, eq=False)
class _Twins:
    """Per locked row, the nearest of ours, and how far it can be taken for the same."""

    row: np.ndarray
    exact: np.ndarray
    sure: np.ndarray  # equal but for rounding, and far closer than the next
    likely: np.ndarray
    alone: np.ndarray  # no other of ours equals it


def _twins(ours: np.ndarray, labels: np.ndarray, theirs: np.ndarray, their_labels: np.ndarray) -> _Twins:
    """Equal rows are interchangeable, so as many of them count as were locked, and those of the same label."""
    code, their_code = np.split(pd.factorize(np.append(labels.astype(str), their_labels))[0], [len(ours)])
    values = groups(row_hashes(ours))
    pattern = groups(values, code)
    first, sizes = np.unique(pattern, return_index=True)[1], np.bincount(pattern)
    tree = KDTree(np.column_stack([ours[first], _TIE_BREAK * code[first]]), balanced_tree=False)
    distances, nearest = tree.query(np.column_stack([theirs, _TIE_BREAK * their_code]), 2, eps=1)
    (gap, next_gap), nearest = distances.T, nearest[:, 0]
    exact, rounded = gap < 1e-4, gap < _ROUNDING * np.sqrt(ours.shape[1])
    slot = (np.cumsum(sizes) - sizes)[nearest] + np.minimum(places(nearest), sizes[nearest] - 1)
    row = np.argsort(pattern, kind="stable")[slot]
    sure, likely = exact | (rounded & (4 * gap < next_gap)), rounded | (2 * gap < next_gap)
    return _Twins(row, exact, sure, likely, np.bincount(values)[values[row]] == 1)


def _has_names(data: Dataset) -> bool:
    return not data.independent or isinstance(data.subjects[0], str)


def _label_hash(data: Dataset) -> str | None:
    if not _has_names(data):
        return None
    first = np.unique(groups(data.subjects, data.labels), return_index=True)[1]
    blocks = sorted(set(_keys(data.subjects[first]) + "\t" + _keys(data.labels[first])))
    return hashlib.sha256("\n".join(blocks).encode()).hexdigest()


def _keys(names: object) -> pd.Series:
    """Names as a spreadsheet cannot spoil them: 007, 7 and 7.0 are one."""
    return pd.Series(names).astype(str).str.strip().str.casefold().str.replace(r"^0*(\d+?)(\.0+)?$", r"\1", regex=True)
