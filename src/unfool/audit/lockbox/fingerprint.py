"""Knowing a study and its locked subjects again, after the file was reordered, re-saved, edited or moved."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unfool.audit.lockbox.marks import marked, marks_of
from unfool.audit.values import centre_and_spread, row_hashes, standardised
from unfool.core.sampling import evenly, places
from unfool.data.dataset import Dataset, Measurements, groups
from unfool.data.kinds import VECTOR_KINDS
from unfool.errors import InputError
from unfool.io.names import SUBJECT, says
from unfool.storage.lockbox import Lockbox, Marks, StudyFingerprint

_LUCK = 1e-3  # that another study has any row equal to a locked one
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
    return StudyFingerprint(str(source.resolve()) if source else None, _roster(data), len(names), *described)


def same_study(one: StudyFingerprint, other: StudyFingerprint) -> bool:
    """One file; or the same people with the same labels, unless their shared columns hold other values."""
    if one.source and one.source == other.source:
        return True
    shared = [(j, other.columns.index(name)) for j, name in enumerate(one.columns) if name in other.columns]
    agree = [abs(one.centre[j] - other.centre[k]) < 1e-3 * one.spread[j] for j, k in shared]
    if one.roster and other.roster and len(one.roster) != len(other.roster):  # Hashed in two ways.
        return 2 * sum(agree) > len(agree)
    return one.roster == other.roster and (2 * sum(agree) >= len(agree) if agree else one.roster is not None)


def is_whole(data: Dataset, study: StudyFingerprint) -> bool:
    """Whether these are all the rows that `study` describes, with the same values."""
    ours = study_fingerprint(data)
    return ours.columns == study.columns and np.allclose([ours.centre, ours.spread], [study.centre, study.spread])


def locked_fingerprints(data: Dataset, locked: np.ndarray, study: StudyFingerprint) -> dict[str, Any]:
    """The fields of a lockbox that tell its subjects, given the mask of their rows."""
    rows, _, table = _openings(data)
    kept = locked[rows]
    subjects = np.sort(pd.unique(data.subjects[locked]))  # The order in the file may follow the labels.
    values = standardised(table[np.ix_(kept, study.positions)], (np.array(study.centre), np.array(study.spread)))
    return {
        "subjects": [str(name) for name in subjects],
        "owners": pd.Index(subjects).get_indexer(data.subjects[rows[kept]]).tolist(),
        "labels": [str(label) for label in data.labels[rows[kept]]],
        "values": values.round(6).tolist(),
        "marks": marks_of(table[:, study.positions], data.labels[rows], kept, study),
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
    if box.marks and not box.values:
        own, known = _counterparts(box.portrait, names)
        if own and (found := marked(box.marks, table[:, own], data.labels[rows], box.portrait)).any():
            return by_name | np.isin(subject, subject[rows[found]])
        if _looks_edited(box.marks, box.portrait, table[:, own], known, same_file):
            if by_name.any():
                return by_name
            raise InputError(
                f"These data look like an edited copy of those locked by {box.file_name}, but their locked rows "
                f"cannot be told without {box.values_name}, which lies only beside a writable data file. Use the "
                "data as they were locked, or that file."
            )
        if same_file and by_name.any():
            return by_name
    # A file with part of the study holds part of the locked rows.
    expected = min(len(box.values), int(by_name[rows].sum()) or len(box.values))
    for ours, theirs, same_means in _comparisons(box, names, table) if box.values else ():
        twins = _twins(ours, data.labels[rows], theirs, np.where(labelled, box.labels, ""))
        n_fine = sum(len(np.unique(column[:200])) > min(20, len(column) / 2) for column in theirs.T)
        # Rows of few values meet their equals in any study, and rows of many fine values in none.
        telling = twins.sure & (twins.alone | (same_file or same_means or n_fine >= 2))
        no_luck = n_fine >= _FEWEST_COLUMNS or _chance_of_equals(theirs) * len(ours) * len(theirs) < _LUCK
        if 2 * telling.sum() >= expected or (no_luck and (twins.exact & twins.alone).any()):
            in_part = by_name.any() or 2 * telling.sum() < len(box.values)
            trusted = twins.sure & twins.alone if in_part else twins.likely
            return by_name | np.isin(subject, subject[rows[twins.row[trusted]]])
    # Other filters, channels or epochs leave neither values nor labels alike.
    if same_file and named and (data.kind not in VECTOR_KINDS or not labelled):
        return by_name
    derived = not set(names) & set(box.portrait.columns)
    return by_name & ((same_file or derived) and named and box.portrait.roster in (_roster(data), _roster_1(data)))


def _chance_of_equals(table: np.ndarray) -> float:
    """That two rows like these agree by luck, column by column. A category's indicators repeat each other."""
    chance, n = 1.0, len(table)
    for column in table.T:
        counts = np.unique(column, return_counts=True)[1]
        chance *= float((counts @ (counts - 1) + 1) / (n * (n - 1) + 1)) ** (0.5 if len(counts) <= 3 else 1)
    return chance


def _looks_edited(
    marks: Marks, study: StudyFingerprint, table: np.ndarray, columns: list[int], same_file: bool
) -> bool:
    """Whether it has too many rows to be the unlocked ones, and moments closer to the study's than a new sample's."""
    if not marks.n_rows - marks.n_locked < len(table) <= 1.1 * marks.n_rows:
        return False
    centre, spread = np.array(study.centre)[columns], np.array(study.spread)[columns]
    close = np.abs(np.subtract(centre_and_spread(table), (centre, spread))) < 0.3 * spread / np.sqrt(len(table))
    telling = np.abs(spread - 1) > 0.5 / len(table) + 1e-3  # Standardised columns are alike in any study.
    return bool((same_file and study.roster is None and columns) or (telling.sum() >= 2 and close.all()))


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


def _counterparts(known: StudyFingerprint, names: list[str]) -> tuple[list[int], list[int]]:
    """Our columns and the fingerprint's that correspond: by name, or if none does, by position."""
    place = {name: j for j, name in enumerate(names)}
    theirs = [k for k, name in enumerate(known.columns) if name in place]
    if not theirs and len(names) == known.width:
        return list(known.positions), list(range(len(known.positions)))
    return [place[known.columns[k]] for k in theirs], theirs


def _comparisons(box: Lockbox, names: list[str], table: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
    """Our rows and the locked ones in columns that may correspond: as they are, the unedited, and in other units."""
    known = box.portrait
    ours, theirs = _counterparts(known, names)
    if not ours:
        return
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
    from scipy.spatial import KDTree  # Slow to import, and most runs meet no lockbox.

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


def _roster(data: Dataset) -> str | None:
    """A hash of the names and of the labels, but not of who has which: that could be found by trying."""
    if not _has_names(data):
        return None
    blocks = _blocks(data)
    text = "\n".join([*sorted(name for name, _ in blocks), *sorted(label for _, label in blocks)])
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def _roster_1(data: Dataset) -> str:
    """As lockboxes of format 1 have it."""
    return hashlib.sha256("\n".join(sorted(map("\t".join, _blocks(data)))).encode()).hexdigest()


def _blocks(data: Dataset) -> set[tuple[str, str]]:
    first = np.unique(groups(data.subjects, data.labels), return_index=True)[1]
    return set(zip(_keys(data.subjects[first]), _keys(data.labels[first]), strict=True))


def _keys(names: object) -> pd.Series:
    """Names as a spreadsheet cannot spoil them: 007, 7 and 7.0 are one."""
    return pd.Series(names).astype(str).str.strip().str.casefold().str.replace(r"^0*(\d+?)(\.0+)?$", r"\1", regex=True)
