"""Who and what was predicted well."""

from collections.abc import Iterator
from functools import partial

from unfool.audit.record import Record
from unfool.evaluation.scored import Scored
from unfool.plots import performance as plots
from unfool.report.blocks import HALF, WIDE, Block, Chart, Fold, Section
from unfool.report.sections.numbers import agreement_blocks
from unfool.report.verdict import extent, figure

ORDER = 30


def sections(result: Record) -> Iterator[Section]:
    if not result.data.independent:
        about = "Each row was predicted by a model that was chosen and fitted without it."
        if not result.question.known:
            about = "Each subject was predicted by a model that was chosen and fitted without them."
        if result.metric != "accuracy" and not result.is_number and result.question.by_subject:
            about += " The score gives every class the same weight, and within a class every subject."
        longest = max(len(str(name)) for name in result.design.subjects)  # Long names stand upright.
        yield Section(
            "Subjects", [about, Chart(partial(plots.subject_scores, result), height=2.7 + 0.06 * min(longest, 14))]
        )
    if not result.is_number:
        yield Section("Classes", _class_charts(result))
    if result.test is not None:
        about = f"The final model was applied once to {extent(result.test)}. It scored {figure(result.test)}."
        blocks = (agreement_blocks if result.is_number else _class_charts)(result.test)
        yield Section("Separate test set", [about, *blocks], "Where the final model errs on it")


def _class_charts(result: Scored) -> list[Block]:
    n = len(result.design.classes)
    width, height = (HALF if n <= 12 else WIDE), max(2.8, 1.9 + 0.22 * min(n, 60))
    outcomes = Chart(partial(plots.class_outcomes, result), "Right and wrong predictions per class.", width, height)
    confusion = Chart(partial(plots.confusion_matrix, result), "What each class was taken for.", width, height)
    return [outcomes, confusion if width == HALF else Fold("The confusion matrix", [confusion])]
