"""From what the user asks to a question, or to the reason why the data cannot answer it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from unfool.audit.checks.carry_over import within_reach, without_shared_context
from unfool.audit.checks.columns import leveled_columns, named_column, require_filled
from unfool.audit.checks.duplicates import copies_across
from unfool.audit.checks.times import row_spans, row_times
from unfool.audit.findings import Finding
from unfool.core.sampling import n_distinct, representatives
from unfool.data.dataset import Dataset, groups
from unfool.data.notes import RowsLeftOut
from unfool.errors import InputError, count, listing
from unfool.evaluation.crossings import Later, NewLevels
from unfool.evaluation.levels import adaptation_groups, recording_groups
from unfool.evaluation.questions import Question
from unfool.evaluation.timeline import Periods, overlap
from unfool.io.names import as_list

_FEWEST_UNITS = 3


@dataclass(frozen=True)
class Asked:
    """The options of `evaluate` that say which question, with columns by name."""

    new: tuple[str, ...] = ()  # besides the subject
    new_subjects: bool = False  # whether that was said
    later: str | None = None
    personal: bool = False
    adapt: bool = False

    def __post_init__(self) -> None:
        if self.personal and (self.new_subjects or not (self.new or self.later)):
            raise InputError(
                "A personal model is tested on other rows of its own subject. Say which, with --new and a column such "
                "as the session, or with --later and a column of time."
            )
        if self.adapt and self.later:
            raise InputError("--adapt uses all of a subject's rows, the later ones too. Drop it, or --later.")

    @classmethod
    def of(
        cls, data: Dataset, new: Any, later: Any, personal: bool, adapt: bool, folds: Any = None
    ) -> tuple["Asked", Dataset]:
        """And the data, with any column that was given by its values. Folds that are a site's levels ask about it."""
        if not isinstance(new, str) and np.shape(new) == (len(data),):
            new, data = _with_column(data, new, "group")
        if later is not None and not isinstance(later, str):
            later, data = _with_column(data, later, "time")
        names = as_list(new, list(data.meta))
        if not (names or later) and np.shape(folds) == (len(data),):
            places = (one for one in leveled_columns(data) if one.names_a_place and _same(one.level, np.asarray(folds)))
            names = [one.name for one in places if n_distinct(one.level, groups(data.subjects)).max() == 1][:1]
        others = tuple(dict.fromkeys(name for name in names if not _names_subjects(data, name)))
        return cls(others, len(others) < len(set(names)), later, personal, adapt), data


def learnable_rows(data: Dataset, asked: Asked) -> tuple[np.ndarray, Dataset, list[Finding]]:
    """Where subjects are known, a mask without the rows that copy another level's, and subjects that have but one."""
    keep, subject = np.ones(len(data), dtype=bool), groups(data.subjects)
    visit = groups(subject, *(named_column(data, name, "hold out").level for name in asked.new))
    data = without_shared_context(data, visit)
    if (joined := within_reach(data, visit)).any():
        note = f"Left out {count(int(joined.sum()), 'row')} that a filter joins to rows on the other side of a split."
        data = data.changed(notes=(*data.notes, RowsLeftOut(note)))
    if asked.new_subjects or asked.later or visit.max() == subject.max():
        return ~joined, data, []
    keep[copies_across(data, visit).max(axis=0)] = False
    findings = _copied(int(np.sum(~keep & ~joined)), f"another {' or '.join(map(repr, asked.new))}", "left out")
    keep &= ~joined
    alone = np.bincount(subject[representatives(visit)], np.bincount(visit, keep) > 0)[subject] < 2
    if asked.personal and alone.any():
        if alone.all():
            raise InputError(
                f"No subject has two levels of {listing(asked.new)}, so none can be tested. Drop --personal."
            )
        names = pd.unique(data.subjects[alone])
        note = f"Left out {count(len(names), 'subject')} with one {listing(asked.new)} only: {listing(names)}."
        keep, data = keep & ~alone, data.changed(notes=(*data.notes, RowsLeftOut(note)))
    return keep, data, findings


def question_for(
    data: Dataset, plain: Question, asked: Asked, wide: Mapping[str, np.ndarray]
) -> tuple[Question, list[Finding]]:
    """`plain` asks about new subjects, and `wide` names each row's level of the sites or sessions to hold out."""
    question, findings = plain, list[Finding]()
    if plain.design.values is not None and plain.n_units < _FEWEST_UNITS and not (wide or asked.later):
        raise InputError(
            f"A number needs {_FEWEST_UNITS} subjects or groups at least, and there are {plain.n_units}. Add some, or "
            "give as --subject whatever must be new at prediction time."
        )
    if plain.grouped_by and not (wide or asked.later):
        named = (named_column(data, name, "hold out") for name in asked.new if name in plain.grouped_by)
        mixed = {one.name: one.written for one in named if n_distinct(plain.design.truth, one.level + 1).max() > 1}
        question = replace(plain, levels=mixed)
    if asked.later and wide:
        raise InputError(f"--later and --new {','.join(wide)} are two questions. Ask one at a time.")
    if asked.later:
        question, findings = _later(data, plain, asked)
    elif wide:
        question = NewLevels.asked(plain, wide, asked.new_subjects or bool(plain.grouped_by), asked.personal)
    if asked.personal and not question.known:
        raise InputError(
            "A personal model needs subjects who have several labels, in several sessions or at several times. These "
            "can only be tested as new subjects. Drop --personal."
        )
    if question.personal:
        question = replace(question, unseen=f"{question.unseen}, each with their own model")
    return _adapting(data, question, wide) if asked.adapt else question, findings


def _later(data: Dataset, plain: Question, asked: Asked) -> tuple[Question, list[Finding]]:
    design, name = plain.design, str(asked.later)
    column = named_column(data, name, "order by")
    require_filled(data, column)
    time, known = row_times(column), not (design.mostly_one_label or asked.new_subjects or plain.grouped_by)
    if _same(time, design.truth) and design.values is not None:
        raise InputError(f"{name!r} is the label itself. Give --later a column of time.")
    # Rows of one recording and label resemble each other whatever the label, so they stay on one side.
    recording = recording_groups(data, design.subject)
    alone = np.where(n_distinct(design.truth, recording)[recording] > 1, np.arange(len(data)), -1)
    whole = groups(recording, alone) if known else design.unit[design.subject]
    about = column.written, whole, design.subject * (asked.personal and known)
    periods = Periods.of(time, row_spans(data, column, time), *about)
    early = periods.fresh & ~periods.tested
    if data.kind == "table" and not periods.gap and (reach := overlap(data.X, time, design, early)):
        periods = Periods.of(time, np.full(len(data), reach), *about)
    if not periods.tested.any():
        what = "recording" if known else plain.unit_name
        raise InputError(
            f"No {what} begins at a later {name!r} than the others, so there is no future to test on. A {what} with "
            "one label stays on one side, since a model could recognise it. Give a column that orders them, or drop "
            "--later."
        )
    tested = periods.tested.copy()
    if known:
        pairs = copies_across(data, groups(design.subject, periods.period))
        earlier, copy = np.hstack([pairs, pairs[::-1]])
        tested[copy[periods.usable[earlier] <= periods.period[copy]]] = False
    findings = _copied(int(np.sum(periods.tested & ~tested)), f"an earlier {name!r}", "not tested")
    tested &= ~within_reach(data, periods.period)
    return Later.asked(plain, name, replace(periods, tested=tested), known, asked.personal), findings


def _adapting(data: Dataset, question: Question, wide: Mapping[str, np.ndarray]) -> Question:
    design = question.design
    columns = tuple(name for name, level in wide.items() if n_distinct(level, design.subject).max() > 1)
    group = adaptation_groups(data, columns)[0]
    if np.mean(n_distinct(design.truth, group) < 2) > 0.5:
        where = f" in a {listing(columns)}" if columns else ""
        raise InputError(
            f"--adapt standardises each subject by their own rows. Most subjects have one label{where}, so that would "
            "erase what is to be predicted. Drop --adapt."
        )
    return replace(question, adapt=columns, unseen=f"{question.unseen}, adapted to each")


def _copied(n_rows: int, source: str, fate: str) -> list[Finding]:
    message = f"{count(n_rows, 'row')} copy or overlap their subject's rows of {source}, and were {fate}."
    remedy = "Find out how the copies arose, and remove them."
    return [Finding("duplicates", "warning", message, remedy, {"across_levels": n_rows})] if n_rows else []


def _with_column(data: Dataset, values: Any, default: str) -> tuple[str, Dataset]:
    if np.shape(values) != (len(data),):
        raise InputError(
            f"There are {len(data)} rows, but the {default}s have shape {np.shape(values)}. Give one value for each "
            "row, or a column's name."
        )
    name = str(getattr(values, "name", None) or default)
    return name, data.changed(meta=data.meta.assign(**{name: pd.Series(values).reset_index(drop=True)}))


def _names_subjects(data: Dataset, name: str) -> bool:
    return name == "subject" or _same(named_column(data, name, "hold out").level, data.subjects)


def _same(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether they divide the rows alike."""
    return np.array_equal(groups(one), groups(other))
