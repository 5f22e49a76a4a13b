"""Does a separate test set answer the question that was asked?"""

import numpy as np
import pandas as pd

from unfool.audit.checks.columns import Column, leveled_columns, named_column
from unfool.audit.checks.times import row_times
from unfool.audit.findings import Finding
from unfool.data.dataset import Dataset, groups
from unfool.data.spelling import identity
from unfool.errors import InputError, listing
from unfool.evaluation.questions import Question


def require_fair_test(question: Question, data: Dataset, test: Dataset) -> list[Finding]:
    if not question.known:
        _require_new_subjects(data, test)
    findings, present = [], {*test.meta, *test.columns, *(column.name for column in leveled_columns(test))}
    for name in question.levels if question.known or question.later else ():
        if name in present:
            _require_unseen(question, name, data, test)
        else:
            message = f"The test data have no column {name!r}, so nothing shows that they are new in it."
            findings.append(Finding("unverifiable-split", "warning", message, "Add the column to the test data."))
    return findings


def _require_new_subjects(data: Dataset, test: Dataset) -> None:
    if data.independent or test.independent:
        return
    known = {identity(str(name)) for name in pd.unique(data.subjects)}
    if shared := [name for name in pd.unique(test.subjects) if identity(str(name)) in known]:
        raise InputError(
            f"These subjects are in both the training and the test data: {listing(shared)}. The test would reward "
            "recognising them. Keep each on one side, or rename them if they are different people. For a later "
            "session of known subjects, give --new or --later its column."
        )


def _require_unseen(question: Question, name: str, data: Dataset, test: Dataset) -> None:
    """A known subject's sessions must be new, and its times later. New subjects must come after all others."""
    both = pd.concat([named_column(one, name, "compare").values for one in (data, test)], ignore_index=True)
    subjects = np.concatenate([data.subjects.astype(str), test.subjects.astype(str)])
    owner, tested = _numbered(subjects) * question.known, np.arange(len(both)) >= len(data)
    if question.later:
        time = pd.Series(row_times(Column(name, both)))
        stale, fault = (time <= time.mask(tested).groupby(owner).transform("max")).to_numpy(), "not later than"
    else:
        visit = groups(owner, _numbered(both.astype(str).to_numpy()))
        stale, fault = np.isin(visit, visit[~tested]), "one that is also"
    if (stale & tested).any():
        raise InputError(
            f"In the test data, {name!r} is {fault} in training for {listing(pd.unique(subjects[stale & tested]))}. "
            "The test would reward remembering. Keep each on one side."
        )


def _numbered(names: np.ndarray) -> np.ndarray:
    codes, written = pd.factorize(names)
    return groups(np.array([" ".join(identity(name)) for name in written]))[codes]
