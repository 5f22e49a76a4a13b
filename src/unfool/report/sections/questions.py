"""Each site, session or period that was held out, and the questions that were not asked."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from unfool.audit.record import OtherQuestion, Record
from unfool.plots.levels import MOST_LINES, level_scores
from unfool.report.blocks import Block, Chart, Section, Table
from unfool.report.verdict import figure

ORDER = 22


def sections(result: Record) -> Iterator[Section]:
    if len(result.by_level):
        about = (
            "A level's own interval covers only which subjects it happened to have. That of all levels also covers "
            "which levels were met, so it is wide where they are few and differ."
        )
        yield Section(
            f"Each {' and '.join(map(repr, result.question.levels))}", [about, *_blocks(result, result.by_level)]
        )
    for one in result.other_questions:
        about = (
            f"The headline is for {result.question.unseen}. For {one.unseen}, the same candidates score {figure(one)}. "
            f"If that is how the model will be used, make it the question with --new {one.new}."
        )
        yield Section(f"A new {one.levels[0]['column']!r}", [about, *_blocks(one, pd.DataFrame(one.levels))])


def _blocks(result: Record | OtherQuestion, table: pd.DataFrame) -> list[Block]:
    chart = Chart(partial(level_scores, result), height=1.3 + 0.25 * min(len(table), MOST_LINES))
    return [chart, Table(table.rename(columns=str.capitalize), "The figures", 3, folded=True)]
