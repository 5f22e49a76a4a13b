"""The same predictions per row, per recording and per subject."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from unfool.audit.probabilities import Estimate, class_rates, present_classes, two_class
from unfool.audit.record import Record
from unfool.evaluation.scored import Scored
from unfool.plots.performance import confusion_matrix
from unfool.report.blocks import HALF, THIRD, WIDE, Block, Chart, Section, Table

ORDER = 32


def sections(result: Record) -> Iterator[Section]:
    levels = {level: result.at(level) for level in result.levels}
    n_classes, blocks = len(result.design.classes), list[Block]()
    if len(levels) > 1:
        outputs = "predictions" if result.is_number else "probabilities"
        about = (
            f"A recording's or a subject's prediction is the mean of its rows' {outputs}, as in `predict`. "
            f"The headline is per {result.level}; --level chooses another. Choose before you see these scores."
        )
        table = pd.DataFrame([_figures(level, scored) for level, scored in levels.items()])
        width = WIDE if n_classes > 12 else THIRD if len(levels) == 3 and n_classes < 5 else HALF
        height = max(2.4, 1.9 + 0.22 * min(n_classes, 60))
        charts = [
            Chart(partial(confusion_matrix, one), "", width, height, f"Per {level}") for level, one in levels.items()
        ]
        blocks += [about, Table(table, "With 95% intervals"), *charts * (not result.is_number)]
    if n_classes > 2:
        blocks += [
            Table(_rates(one), f"Sensitivity and specificity per {level}", folded=len(levels) > 1)
            for level, one in levels.items()
        ]
    if len(levels) > 1:
        scores = ", ".join(f"{one.score:z.2f} per {level}" for level, one in levels.items())
        yield Section("Rows, recordings or subjects", blocks, f"The score is {scores}")
    elif blocks:
        yield Section("Sensitivity and specificity", blocks, "Of each class, with 95% intervals")


def _figures(level: str, scored: Scored) -> dict[str, object]:
    line = {
        "One prediction per": level,
        "Predictions": scored.n_rows,
        "Score": _cell(Estimate(scored.score, scored.interval)),
    }
    if scored.is_number:
        return line | {"RMSE": f"{scored.rmse:.3g}", "MAE": f"{scored.mae:.3g}"}
    if len(present_classes(scored)) == 2:
        two = two_class(scored)
        line |= {f"Sensitivity for {two.positive}": _cell(two.sensitivity), "Specificity": _cell(two.specificity)}
    return line | {"Kappa": scored.kappa}


def _rates(scored: Scored) -> pd.DataFrame:
    lines = [(name, *map(_cell, pair)) for name, pair in class_rates(scored).items()]
    return pd.DataFrame(lines, columns=["Class", "Sensitivity", "Specificity against the other classes"])


def _cell(estimate: Estimate) -> str:
    return "{:.2f} ({:.2f} to {:.2f})".format(estimate.value, *estimate.interval)
