"""Keeping from the evaluation what it must not see."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from unfool.audit.checks.confound import with_confound
from unfool.audit.checks.duplicates import keep_copies_together, without_copies_of
from unfool.audit.checks.proxies import row_counters, without_columns
from unfool.audit.findings import Finding
from unfool.audit.lockbox.protocol import set_aside, summary
from unfool.audit.provenance import Origin
from unfool.audit.record import SetAside
from unfool.data.dataset import Dataset
from unfool.errors import InputError, listing
from unfool.evaluation.design import Design, evaluable
from unfool.evaluation.questions import Question


@dataclass(frozen=True, eq=False)
class Prepared:
    data: Dataset
    question: Question
    folds: Any  # the option, cut down to the rows that are left
    test: Dataset | None
    confound: str | None  # a column of `data.meta`
    dropped: tuple[str, ...]  # classes that occur in one subject only
    lockbox: SetAside | None
    findings: list[Finding]


def prepare(whole: Dataset, origin: Origin, folds: Any, test: Dataset | None, confound: Any) -> Prepared:
    """Leave out confounds, row counters, locked subjects and classes that cannot be learned; tie copies together."""
    data, confound = (whole, None) if confound is None else with_confound(whole, confound)
    data, rows = _without_counters(data), np.arange(len(whole))

    def only(keep: np.ndarray | None) -> tuple[Dataset, np.ndarray]:
        return (data, rows) if keep is None or keep.all() else (data.take(keep), rows[keep])

    locked, boxes = set_aside(whole, origin)
    if locked.all():
        raise InputError("Every subject in these data is in a lockbox. Only `unfool test` may score them.")
    aside = summary(whole, locked, boxes) if boxes else None
    data, rows = only(~locked)
    together, originals, findings = keep_copies_together(data)
    data, rows = only(originals)
    if test is not None:
        test, copied = _fair_test(test, whole, data, origin)
        Question.require_new(data, test)
        findings += copied
    keep, dropped = evaluable(data, together)
    data, rows = only(keep)
    design = Design.of(data.labels, data.subjects, None if together is None else together[keep])
    folds = np.asarray(folds)[rows] if np.shape(folds) == (len(whole),) else folds
    findings += aside.findings if aside else []
    return Prepared(data, Question.of(data, design), folds, test, confound, tuple(dropped), aside, findings)


def _without_counters(data: Dataset) -> Dataset:
    if not (counters := row_counters(data)):
        return data
    note = f"The column {listing(counters)} counts the rows, and is not a feature."
    return without_columns(data, counters).changed(notes=(*data.notes, note))


def _fair_test(test: Dataset, whole: Dataset, data: Dataset, origin: Origin) -> tuple[Dataset, list[Finding]]:
    """The test data, read like `data`, without locked subjects and without copies of training rows."""
    if set_aside(test, origin)[0].any():
        raise InputError("The test data hold subjects that are in a lockbox. Only `unfool test` may score them.")
    if test.columns == whole.columns:
        test = without_columns(test, sorted(set(whole.columns) - set(data.columns)))
    if data.window is not None and test.window is None and test.kind == data.kind:
        test = test.windows(data.window)
    return without_copies_of(data, test)
