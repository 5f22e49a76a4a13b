"""Precision, recall and F-score per class; accuracy and the chosen setting per subject."""

from collections.abc import Iterator
from math import floor, log10

import pandas as pd

from unfool.audit.record import Record
from unfool.errors import count
from unfool.evaluation import tables
from unfool.report.blocks import Block, Section, Table

ORDER = 35
_MOST_OPEN, _MOST_LISTED, _MOST_MODELS = 22, 300, 6


def sections(result: Record) -> Iterator[Section]:
    about = (
        "These figures count predictions, so a subject with more of them weighs more than in a balanced accuracy. "
        "Precision also depends on how common each class is in these data."
    )
    about = "" if result.is_number else about
    if result.n_repeats > 1:
        about += (
            f" Figures are averaged over the {result.n_repeats} splits; folds and choices are of the most typical one."
        )
    yield Section(
        "Tables",
        [
            *filter(None, [about.strip()]),
            *(() if result.is_number else _classes(result)),
            *_subjects(result),
            *_settings(result),
        ],
        ("Errors" if result.is_number else "Precision, recall and F-score; accuracy")
        + " and choices per subject or fold",
    )


def _classes(result: Record) -> Iterator[Block]:
    caption = "Precision, recall and F-score"
    table = tables.class_table(result).reset_index()
    yield Table(
        table,
        f"{caption} per class. Accuracy is {result.accuracy:.3f}, and Cohen's kappa {result.kappa:.3f}",
        3,
        folded=len(table) > _MOST_OPEN,
    )
    if result.test is not None:
        yield Table(
            tables.class_table(result.test).reset_index(),
            f"{caption} on the separate test set (kappa {result.test.kappa:.3f})",
            3,
            True,
        )
    specs = result.candidates.specs
    for spec, predicted in zip(specs, result.spec_decisions, strict=True):
        if 1 < len(specs) <= _MOST_MODELS:
            yield Table(tables.class_table(result, predicted).reset_index(), f"{caption} of {spec.title}", 3, True)


def _subjects(result: Record) -> Iterator[Block]:
    by_fold = result.data.independent or result.n_subjects > _MOST_LISTED
    if by_fold or not result.question.by_subject:
        own = result.at("row")
        each = (own.predicted - own.design.truth) ** 2 if result.is_number else own.predicted == own.design.labels
        table = pd.Series(each).groupby(own.folds[0]).agg(["size", "mean"]).set_axis(["rows", "accuracy"], axis=1)
        table = table.assign(rmse=table.pop("accuracy") ** 0.5) if result.is_number else table
        table = table.assign(chosen=tables.fold_choices(result)).rename_axis("fold").reset_index()[:_MOST_LISTED]
        yield Table(table, "Each fold, and what was chosen without it", _digits(result), len(table) > _MOST_OPEN)
    if by_fold:
        return
    table = tables.subject_table(result).reset_index()
    caption = "Each subject" + ", and what was chosen without them" * result.question.by_subject
    yield Table(table, caption, _digits(result), len(table) > _MOST_OPEN)
    if len(result.candidates.specs) > 1 and not result.is_number:
        yield Table(tables.subject_accuracies(result).reset_index(), "Each model's accuracy per subject", folded=True)


def _digits(result: Record) -> int:
    """Enough for a label in any unit."""
    return max(0, 2 - floor(log10(result.rmse or 1))) if result.is_number else 2


def _settings(result: Record) -> Iterator[Block]:
    table = tables.fold_settings(result)[:_MOST_LISTED]
    if table.empty or len(result.candidates.specs) == 1:
        return
    if not result.data.independent and result.question.by_subject:
        subjects = (
            pd.Series(result.design.subjects).astype(str).groupby(tables.subject_table(result)["fold"].to_numpy())
        )
        held_out = subjects.agg(lambda names: ", ".join(names) if len(names) < 4 else count(len(names), "subject"))
        table.insert(0, "held out", held_out)
    yield Table(table.reset_index(), "Each model's setting, chosen without the held-out fold", folded=True)
