"""Keeping from the evaluation what it must not see, and together what it must not divide."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unfool.audit.asking import Asked, learnable_rows, question_for
from unfool.audit.checks.axes import axis_confound
from unfool.audit.checks.carry_over import without_shared_context
from unfool.audit.checks.clocks import clocks, row_counters
from unfool.audit.checks.columns import named_column, require_known_categories, without
from unfool.audit.checks.confound import confound_column, strata
from unfool.audit.checks.duplicates import keep_copies_together, without_copies_of, without_interpolated
from unfool.audit.checks.grouping import Role, find_grouping, shared_groups
from unfool.audit.checks.separate_test import require_fair_test
from unfool.audit.findings import Finding
from unfool.audit.lockbox.protocol import set_aside, summary
from unfool.audit.provenance import Origin
from unfool.audit.record import SetAside
from unfool.core.sampling import n_distinct, representatives
from unfool.data.dataset import Dataset
from unfool.data.kinds import VECTOR_KINDS
from unfool.data.prepared import without_rejected
from unfool.data.recordings import RATE
from unfool.data.windows import in_rows_like
from unfool.errors import InputError
from unfool.evaluation.design import Design, evaluable
from unfool.evaluation.questions import Question
from unfool.io.spectra import AXIS, like

_REASONS = {
    Role.GROUP: "a group of subjects",
    Role.PART: "part of a group's name",
    Role.SITE: "a site, a batch or the like",
    Role.INSEPARABLE: "a division of the subjects by their label",
    Role.LABEL: "the label under another name",
}


@dataclass(frozen=True, eq=False)
class Prepared:
    data: Dataset
    question: Question
    rows: np.ndarray  # of the data as given
    test: Dataset | None
    confounds: list[str]  # columns of `data.meta`
    clocks: set[str]  # likewise
    dropped: tuple[str, ...]  # classes that occur in one subject only
    lockbox: SetAside | None
    findings: list[Finding]


def prepare(
    whole: Dataset,
    origin: Origin,
    test: Dataset | None = None,
    confound: Any = None,
    asked: Asked | None = None,
    keep_lone: bool = True,
) -> Prepared:
    """Leave out locked subjects, made-up rows, classes that cannot be learned, and columns that measure nothing.

    Among independent rows, a class with just one is learned from and never tested, wherever that leaks nothing.
    """
    asked, given_test = asked or Asked(), test
    given = [] if confound is None else [confound_column(whole, confound)]
    if RATE in whole.meta and whole.preparation and RATE not in [one.name for one in given]:
        given.append(confound_column(whole, RATE))
    if AXIS in whole.meta and whole.kind == "spectra":
        given = [*(one for one in given if one.name != AXIS), axis_confound(whole)]
    data = without(whole, given, "a confound")
    timed = [named_column(data, asked.later, "order by")] if asked.later else []
    data = without(data, timed, "the time")
    data = without(data, [one for one in row_counters(data) if one.name not in data.chosen], "a row counter")
    ticking = [one for one in clocks(data) if one.name not in data.chosen]
    data, rows = without(data, ticking, "a clock"), np.arange(len(whole))

    def only(keep: np.ndarray | None) -> tuple[Dataset, np.ndarray]:
        return (data, rows) if keep is None or keep.all() else (data.take(keep), rows[keep])

    locked, boxes = set_aside(whole, origin)
    if locked.all():
        raise InputError("Every subject in these data is in a lockbox. Only `unfool test` may score them.")
    aside = summary(whole, locked, boxes) if boxes else None
    data, rows = only(~locked)
    test = None if test is None else _like(data, test, whole, origin, locked)
    real, test, findings = without_interpolated(data, test)
    data, rows = only(real)
    together, originals, copies = keep_copies_together(data)
    data, rows = only(originals)
    if test is not None:
        test, copied = without_copies_of(data, test)
        copies += copied
    keep, data, copied = learnable_rows(data, asked)
    (data, rows), together = only(keep), None if together is None else together[keep]
    keep, dropped = evaluable(data, together)
    lone = ~keep & (keep_lone and data.independent)
    keep, dropped = keep | lone, [] if lone.any() else dropped
    data, rows = only(keep)
    design = Design.of_data(data, None if together is None else together[keep])

    grouping = find_grouping(
        data,
        design,
        asked.new if asked.new or asked.new_subjects else None,
        given[0].name if given else None,
        asked.later,
    )
    found = grouping.columns
    for role, reason in _REASONS.items():
        data = without(data, found[role], reason)
    confounds = [column.name for column in (*given, *found[Role.SITE], *found[Role.INSEPARABLE])]
    levels = {
        name: strata(data.meta[name], design.subject)
        for name in confounds
        if name not in [one.name for one in found[Role.GROUP]]
    }
    within = {
        name: level
        for name, level in levels.items()
        if n_distinct(level, design.subject).max() == 1 and n_distinct(design.truth, level).max() > 1
    }
    plain = Question.of(data, design.joined(*grouping.cells), grouping.held_out, within)
    if lone.any():
        unit = plain.design.unit[design.subject]
        if asked.later or grouping.wide or np.isin(unit[lone], unit[~lone]).any():
            return prepare(whole, origin, given_test, confound, asked, keep_lone=False)
        plain = replace(plain, lone=lone[representatives(design.block)])
    question, overlapping = question_for(data, plain, asked, grouping.wide)
    if asked.later and question.known:
        data = without_shared_context(data, np.arange(len(data)))
    findings += [*copies, *copied, *overlapping, *grouping.findings, *(aside.findings if aside else ())]
    if test is not None:
        require_known_categories(data, test)
        findings += require_fair_test(question, data, test)
        findings += [] if question.known else shared_groups(found[Role.GROUP], test)
    names = {column.name for column in (*ticking, *timed)}
    return Prepared(data, question, rows, test, [*levels], names, tuple(dropped), aside, findings)


def _like(data: Dataset, test: Dataset, whole: Dataset, origin: Origin, locked: np.ndarray) -> Dataset:
    """The test data, with the columns and the windows of `data`."""
    if test.kind == data.kind or (test.is_signal and data.is_signal):
        test = without_rejected(in_rows_like(test, data.preparation, data.window)[0])
    if data.kind == "spectra" and test.kind in VECTOR_KINDS:
        test = like(test, whole.columns, "the test data")
    by_name = not (test.independent or whole.independent) and set(map(str, whole.subjects[locked]))
    if (by_name and by_name & set(map(str, test.subjects))) or set_aside(test, origin.of_other(test.source))[0].any():
        raise InputError("The test data hold subjects that are in a lockbox. Only `unfool test` may score them.")
    if test.columns == whole.columns != data.columns:
        moved = {
            name: test.X[:, j] for j, name in enumerate(test.columns) if name in data.meta and test.kind == "table"
        }
        test = test.select(data.columns).changed(meta=test.meta.assign(**moved))
    return test.with_outcome(data.outcome)
