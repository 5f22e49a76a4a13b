"""What a paper needs: probabilities, paired comparisons, the value of more subjects, and the methods."""

from collections.abc import Iterator
from functools import partial
from math import isnan

import pandas as pd

from unfool.audit.learning import subject_plan
from unfool.audit.paper import against_chosen
from unfool.audit.probabilities import (
    Estimate,
    TwoClass,
    has_probabilities,
    predictive_values,
    present_classes,
    reliability,
    two_class,
)
from unfool.audit.record import Record
from unfool.audit.wording import LEFT_TO_AUTHORS, methods_paragraph, reforms_items
from unfool.evaluation.scored import Scored
from unfool.plots import paper as plots
from unfool.report.blocks import HALF, Block, Callout, Chart, Section, Table

ORDER = 80
_PREVALENCES = (0.01, 0.1, 0.5)


def sections(result: Record) -> Iterator[Section]:
    if not result.is_number:
        two = len(present_classes(result)) == 2
        summary = "AUC, ROC curve, predictive values and calibration" if two else "Predictive values and calibration"
        yield Section("Probabilities", list(probability_blocks(result)), summary)
    if result.question.by_subject:
        yield Section(
            "More data", list(_learning_blocks(result)), "Whether more would raise the score or narrow its interval"
        )
    yield Section(
        "For the paper",
        list(_paper_blocks(result)),
        "A methods paragraph to paste, comparisons of models, and a checklist",
    )


def probability_blocks(result: Scored) -> Iterator[Block]:
    two = two_class(result) if len(present_classes(result)) == 2 else None
    if two:
        figures = {"AUC": two.auc, "Sensitivity": two.sensitivity, "Specificity": two.specificity}
        lines = [(name, one.value, *one.interval) for name, one in figures.items() if one]
        caption = f"With {two.positive!r} as the positive class, and 95% intervals."
        yield Table(pd.DataFrame(lines, columns=["", "Value", "From", "To"]), caption)
    yield from _predictive_blocks(result, two)
    if not has_probabilities(result):
        return
    if two:
        caption = "The curve pools the folds. The AUC compares rows only within a fold, so it can be a little larger."
        yield Chart(partial(plots.roc_curve, result), caption, HALF, 3.6)
    bins = reliability(result)
    caption = f"The class predicted, whichever it was, had a mean probability of {bins.confidence:.2f}"
    caption += f", and {bins.right:.2f} of all predictions were right."
    caption += " Both hold where the classes are as common as in this study."
    yield Chart(partial(plots.calibration, result), caption, HALF, 3.6)


def _predictive_blocks(result: Scored, two: TwoClass | None) -> Iterator[Block]:
    elsewhere = "Where the classes have other shares, give them to unfool predict with --prevalence."
    if two is None:
        lines = [(name, *values.values()) for name, values in predictive_values(result).items()]
        if lines:
            caption = "How often a prediction of each class is right, where the classes are as common as in this study."
            yield Table(pd.DataFrame(lines, columns=["Class", "Share", "Predictive value"]), caption)
        if result.prevalence is not None:
            yield f"The class predicted is the one whose probability is the largest multiple of its share. {elsewhere}"
        return
    others = [two_class(result, prevalence=share) for share in _PREVALENCES if abs(share / two.prevalence - 1) > 0.05]
    values = [
        (f"{100 * one.prevalence:.3g}%" + " (this study)" * (one is two), _shown(one.ppv), _shown(one.npv))
        for one in (two, *others)
    ]
    caption = f"Predictive values: how often a prediction is right, by how common {two.positive!r} is. 95% intervals."
    yield Table(pd.DataFrame(values, columns=["Prevalence", "Positive (PPV)", "Negative (NPV)"]), caption)
    if two.threshold is not None:
        yield (
            f"{two.positive!r} is predicted when its probability is above {two.threshold:.2g}, which is the decision "
            f"that was scored. {elsewhere} That changes the probabilities, and no decision."
        )


def _shown(value: Estimate) -> str:
    return "never predicted" if isnan(value.value) else "{:.2f} ({:.2f} to {:.2f})".format(value.value, *value.interval)


def _learning_blocks(result: Record) -> Iterator[Block]:
    curve, (low, high) = result.learning_curve, result.interval
    if len(curve.subjects) > 1:
        caption = f"Each fold's choice, refitted to fewer {curve.unit}s. If it still rises, more would raise the score."
        sample = f" It uses a sample of each {curve.unit}'s rows." if curve.subsampled else ""
        yield Chart(partial(plots.learning_curve, curve), caption + sample, height=2.8)
    yield f"The interval is {high - low:.2f} wide."
    if len(plan := subject_plan(result)):
        caption = f"What a narrower one would need, if the score and the spread between {curve.unit}s stay as they are."
        yield Table(plan.set_axis(["Width", f"More {curve.unit}s", "In all"], axis=1), caption)


def _paper_blocks(result: Record) -> Iterator[Block]:
    yield Callout("Methods and results, to paste", [methods_paragraph(result)])
    if comparisons := against_chosen(result):
        lines = [
            (
                one.first,
                one.difference,
                *one.interval,
                {None: one.verdict, one.first: "better"}.get(one.better, "worse"),
            )
            for one in comparisons
        ]
        yield (
            "Each model alone is compared below with the choice made inside the folds, on the same held-out data. "
            "'Cannot tell' does not mean equal. The 95% intervals hold one at a time, so among many models one may "
            "stand out by luck."
        )
        yield Table(pd.DataFrame(lines, columns=["Model", "Difference", "From", "To", "Verdict"]))
    caption = f"REFORMS checklist (Kapoor et al., 2024). Only you can answer items {LEFT_TO_AUTHORS}."
    yield Table(reforms_items(result).rename(columns=str.title), caption, folded=True)
