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
            "Each was predicted without having been seen. Its interval allows only for the luck of its subjects or "
            "rows. That of 'All' also allows for their differences, so it is wide where they are few and unlike."
        )
        yield Section(
            f"Each {' and '.join(map(repr, result.question.levels))}", [about, *_blocks(result, result.by_level)]
        )
    for one in result.other_questions:
        about = (
            f"The headline is for {result.question.unseen}. For {one.unseen}, the same candidates score {figure(one)}. "
            f"If that is how the model will be used, make it the question with --new {one.new}."
        )
        blocks = [about, *_blocks(one, pd.DataFrame(one.levels))]
        yield Section(f"A new {one.levels[0]['column']!r}", blocks, "The score at each, when it was held out")


def _blocks(result: Record | OtherQuestion, table: pd.DataFrame) -> list[Block]:
    chart = Chart(partial(level_scores, result), height=1.3 + 0.25 * min(len(table), MOST_LINES))
    return [chart, Table(table.rename(columns=str.capitalize), "The figures", 3, folded=True)]
