"""Keeping copied rows from lying on both sides of a split."""

from contextlib import suppress

import numpy as np
import pandas as pd

from unfool.audit.checks.noisy_copies import noisy_copies
from unfool.audit.checks.row_matching import copy_pairs, interpolated
from unfool.audit.checks.shared_runs import shared_runs
from unfool.audit.findings import Finding
from unfool.audit.values import as_table
from unfool.core.sampling import linked
from unfool.data.dataset import Dataset, groups
from unfool.data.kinds import VECTOR_KINDS
from unfool.data.on_disk import excerpt
from unfool.errors import InputError, count, listing
from unfool.evaluation.design import evaluable

_REMEDY = "Find out how the copies arose. Remove them, and give one person one name throughout."
_MOST_SHOWN, _KINDS = 20, ("exact", "near", "trimmed")


def keep_copies_together(data: Dataset) -> tuple[np.ndarray | None, np.ndarray | None, list[Finding]]:
    """Each row's unit, such that copies share one; or, if that leaves too little to split, a mask of the originals."""
    data, subject = data.at_hand, groups(data.subjects)
    exact, near = copy_pairs(data.X, subject)
    near = near[:, ~_most_of_class(near, groups(data.labels) * (data.outcome == "class"))]
    trimmed = _runs(data.X, data.kind, subject, np.hstack([exact, near]))
    pairs = np.hstack([exact, near, trimmed])
    if not pairs.size:
        return None, None, []
    across = pairs[:, subject[pairs[0]] != subject[pairs[1]]]
    n_clashing = int(np.sum(data.labels[pairs[0]] != data.labels[pairs[1]]))
    evidence = {"exact": exact.shape[1], "near": near.shape[1], "trimmed": trimmed.shape[1]}
    evidence |= {"across_subjects": across.shape[1], "with_different_labels": n_clashing}
    shown = {**evidence, "pairs": [[_place(data, row) for row in pair] for pair in pairs.T[:_MOST_SHOWN]]}
    kinds = [count(evidence[kind], f"{kind} copy", f"{kind} copies") for kind in _KINDS if evidence[kind]]
    example = " and ".join(_place(data, row) for row in (across if across.size else pairs)[:, 0])
    message = f"Found {' and '.join(kinds)} among the rows, such as {example}."
    if n_clashing:
        message += f" In {count(n_clashing, 'pair')} the labels differ."
    if not across.size:
        message += " Each stays within one subject."
        return None, None, [Finding("duplicates", "warning" if n_clashing else "note", message, _REMEDY, shown)]
    unit = linked(subject[across], subject.max() + 1)[subject]
    if _can_be_split(data, unit):
        message += " Copies were kept on one side of every split."
        return unit, None, [Finding("duplicates", "warning", message, _REMEDY, shown)]
    family = linked(pairs, len(data))
    original = subject == subject[np.unique(family, return_index=True)[1]][family]
    message += f" They tie too many subjects together, so {count(int(np.sum(~original)), 'row')} had to be left out."
    return None, original, [Finding("duplicates", "warning", message, _REMEDY, shown)]


def copies_across(data: Dataset, visit: np.ndarray) -> np.ndarray:
    """(2, pair) row numbers of copies within one subject, between two of its numbered sessions or periods."""
    data = data.at_hand
    pairs = np.hstack(copy_pairs(data.X, visit))
    pairs = np.hstack([pairs, _runs(data.X, data.kind, visit, pairs)])
    return pairs[:, (visit[pairs[0]] != visit[pairs[1]]) & (data.subjects[pairs[0]] == data.subjects[pairs[1]])]


def without_copies_of(data: Dataset, test: Dataset) -> tuple[Dataset, list[Finding]]:
    """`test` without its subjects that share a row with `data`."""
    if (both := _joined(data, test)) is None:
        return test, []
    n, side = len(data), np.repeat([0, 1], [len(data), len(test)])
    pairs = np.hstack(copy_pairs(both, side))
    family = linked(np.hstack([pairs, _runs(both, data.kind, side, pairs)]), len(both))
    copied = np.isin(family[n:], family[:n])
    if not copied.any():
        return test, []
    subject = groups(test.subjects)
    tainted = np.isin(subject, subject[copied])
    if tainted.all():
        raise InputError(
            "Every test subject is in both the training and the test data, or has copies of training rows, so the "
            "test would reward remembering them. Test on other data."
        )
    names = pd.unique(test.subjects[tainted])
    whom = count(int(tainted.sum()), "row") if test.independent else f"all rows of {listing(names)}"
    message = f"The test data copy {count(int(copied.sum()), 'training row')}, so the test leaves out {whom}."
    evidence = {"copies_in_test": int(copied.sum()), "left_out": [str(name) for name in names[:_MOST_SHOWN]]}
    return test.take(~tainted), [Finding("duplicates", "warning", message, _REMEDY, evidence)]


def without_interpolated(data: Dataset, test: Dataset | None) -> tuple[np.ndarray, Dataset | None, list[Finding]]:
    """A mask of the rows that were measured, and the test data without those that were not."""
    both = None if test is None else _joined(data, test)
    X, subject = data.at_hand.X, groups(data.subjects)
    if test is not None and both is not None:
        X, subject = both, np.append(subject, len(data) + groups(test.subjects))
    made, blurred = interpolated(as_table(X), subject) if X.dtype != object else (np.zeros(len(X), dtype=bool), False)
    if not made.any():
        return ~made[: len(data)], test, []
    own, theirs = np.split(made, [len(data)])
    counts = pd.Series(data.labels[own]).value_counts().sort_index()
    where = [f"{n:,} of {str(label)!r}" for label, n in counts.items() if data.outcome == "class"]
    where += [f"{theirs.sum():,} in the test"] if theirs.any() else []
    message = (
        f"{count(int(made.sum()), 'row')} lie on the line between two others, as SMOTE makes them, and were left "
        f"out{': ' * bool(where)}{', '.join(where)}."
    )
    message += " Rounding hides more of them, so the score is not valid." * blurred
    remedy = "Give only rows that were measured. Classes are weighted equally here, so none needs filling up."
    finding = Finding("duplicates", "warning", message, remedy, {"interpolated": int(made.sum()), "explains": blurred})
    return ~own, test.take(~theirs) if test and theirs.any() else test, [finding]


def _runs(X: np.ndarray, kind: str, subject: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The pairs of recordings that share a run of samples, perhaps under noise, and are not `known` to be copies."""
    if kind in VECTOR_KINDS:
        return known[:, :0]
    family = linked(known, len(X))
    pairs = np.unique(np.hstack([shared_runs(X, subject), noisy_copies(X, subject)]), axis=1)
    return pairs[:, family[pairs[0]] != family[pairs[1]]]


def _most_of_class(pairs: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Per pair, whether its family makes up most of a class: that is a small, tight class, and not copies."""
    family = groups(linked(pairs, len(label)), label)
    return (2 * np.bincount(family)[family] > np.bincount(label)[label])[pairs].all(axis=0)


def _can_be_split(data: Dataset, unit: np.ndarray) -> bool:
    """Whether no class is lost, and no unit holds most of the subjects."""
    sizes = pd.Series(data.subjects).groupby(unit).nunique()
    with suppress(InputError):
        return sizes.max() <= sizes.sum() / 2 and evaluable(data, unit)[1] == evaluable(data)[1]
    return False


def _joined(data: Dataset, test: Dataset) -> np.ndarray | None:
    """The rows of both, with the test's columns in the training order. None if they do not line up."""
    if data.kind != "rr" and set(data.columns) <= set(test.columns):
        test = test.select(data.columns)
    if len(test.columns) != len(data.columns):
        return None
    if data.on_disk or test.on_disk:
        return np.concatenate([one.X.excerpts if one.on_disk else [*map(excerpt, one.X)] for one in (data, test)])
    if data.X.shape[1:] == test.X.shape[1:]:
        return np.concatenate([data.X, test.X])
    return np.fromiter([*data.X, *test.X], dtype=object)


def _place(data: Dataset, row: int) -> str:
    recording = data.recordings[row]
    numbered = data.kind in VECTOR_KINDS and np.sum(data.recordings == recording) == 1
    name = repr(str(recording)) if isinstance(recording, str) else f"{'row' if numbered else 'recording'} {recording}"
    return name if data.independent else f"{name} of subject {str(data.subjects[row])!r}"
