"""The score for a new site or session, where the data name one and the user did not ask."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from unfool.audit.checks.columns import describing_columns
from unfool.audit.checks.duplicates import copies_across
from unfool.audit.record import OtherQuestion
from unfool.core.sampling import n_distinct
from unfool.data.dataset import groups
from unfool.evaluation.crossings import NewLevels
from unfool.evaluation.nested import Plan, Run, nested
from unfool.evaluation.splits import INNER_FOLDS
from unfool.io import names

_SESSIONS = re.compile(r"((recording|study|test) )?(session|ses|sitzung|visit|round|day)s? ?(id|no|nr|number)?")
_MOST_ASKED, _MOST_LEVELS = 2, 100


def other_questions(run: Run, sites: Sequence[str], plan: Plan) -> tuple[OtherQuestion, ...]:
    """Each from one split, with the run's own candidates. One that the data cannot answer is passed over."""
    question = run.result.question
    if not question.by_subject or question.adapt is not None or not run.result.tested.all():
        return ()
    return tuple(islice(_answers(run, sites, plan), _MOST_ASKED))


def _answers(run: Run, sites: Sequence[str], plan: Plan) -> Iterator[OtherQuestion]:
    result, design = run.result, run.result.design
    for column in describing_columns(result.data):
        is_site = column.name in sites and (
            column.numbers is None or column.names_a_place or column.values.nunique() <= 8
        )
        if not (is_site or names.says(_SESSIONS, column.name)) or column.values.isna().any():
            continue
        if not 1 < (n_levels := column.values.nunique()) <= _MOST_LEVELS:
            continue
        crosses = bool(n_distinct(column.level, design.subject).max() > 1)
        # A copy in another session would be learned by heart.
        new_subjects = crosses and (
            design.mostly_one_label or bool(copies_across(result.data, groups(design.subject, column.level)).size)
        )
        # The error is ours, or that of an outside estimator with too few rows.
        with suppress(ValueError), run.workers.share(0.3):
            asked = NewLevels.asked(result.question, {column.name: column.written}, new_subjects, personal=False)
            folds = min(INNER_FOLDS, max(n_levels, new_subjects * result.question.n_units))
            found = nested(result.data, asked, replace(plan, folds=folds, repeats=1), run.workers, run).result
            option = column.name + ",subject" * new_subjects
            yield OtherQuestion(
                option, asked.unseen, found.score, found.interval, found.chance, found.by_level.to_dict("records")
            )
