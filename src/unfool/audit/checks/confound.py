"""Does a site, a device or the like predict the label, and does the model work within its levels?"""

from typing import Any

import numpy as np
import pandas as pd

from unfool.audit.checks.proxies import without_columns
from unfool.audit.findings import Finding
from unfool.data.dataset import VECTOR_KINDS, Dataset
from unfool.errors import InputError, listing
from unfool.evaluation.design import Design
from unfool.evaluation.results import Evaluation, Scored

_MOST_LEVELS, _BINS, _MOST_SHOWN = 8, 4, 30
_ALARM = 0.05


def with_confound(data: Dataset, confound: Any) -> tuple[Dataset, str]:
    """The data with the confound in `meta` and not among the features, and its name there."""
    if not isinstance(confound, str):
        if np.shape(confound) != (len(data),):
            raise InputError(
                f"There are {len(data)} rows, but the confound has shape {np.shape(confound)}. Give one value for "
                "each row, or a column's name."
            )
        name = str(getattr(confound, "name", None) or "confound")
        return data.changed(meta=data.meta.assign(**{name: pd.Series(confound).to_numpy()})), name
    features = list(data.columns) if data.kind in VECTOR_KINDS else []
    if features == [confound]:
        raise InputError(f"The confound {confound!r} is the only feature, so nothing is left to predict from.")
    if confound in features:
        return without_columns(data, [confound]), confound
    if confound not in data.meta:
        known = listing([*data.meta, *features], 30)
        raise InputError(f"There is no column {confound!r} to check as a confound. Choose from {known}.")
    return data, confound


def confounding(result: Evaluation, name: str) -> Finding:
    level, levels = pd.factorize(_levels(result.data.meta[name]), sort=True)
    alone, p_value = _alone(result.design, level)
    # Where there are too many levels to show, those that can be scored come first.
    one_class = pd.Series(result.design.labels).groupby(level).nunique().to_numpy() < 2
    codes = np.sort(np.argsort(one_class, kind="stable")[:_MOST_SHOWN])
    within = [_within(result, level == code, str(levels[code])) for code in codes]
    scored = [line for line in within if line["score"] is not None]
    predicts = p_value <= _ALARM or not scored
    message = f"{name!r} predicts the label" if predicts else f"{name!r} cannot be shown to predict the label"
    message += f": it alone scores {alone:.2f} (chance {result.chance:.2f}, p = {p_value:.2g})."
    if scored:
        shown = "; ".join("{level!r} {score:.2f} (chance {chance:.2f})".format(**line) for line in scored[:6])
        message += f" Within its levels the model scores: {shown}{'; and more' if scored[6:] else ''}."
        remedy = "Report the scores within levels: they show what the model knows beyond the confound."
    else:
        message += " No level holds two classes, so the model may have learned nothing else."
        remedy = "No analysis can separate the two. Collect every class at every level."
    evidence = {"column": name, "score": alone, "p_value": p_value, "levels": within}
    return Finding("confound", "warning" if predicts else "note", message, remedy, evidence)


def _levels(column: pd.Series) -> pd.Series:
    """Text as it is. A measurement such as age is cut at its quartiles."""
    numbers = pd.to_numeric(column, errors="coerce")
    if numbers.count() == column.count() and numbers.nunique() > _MOST_LEVELS:
        column = pd.qcut(numbers, _BINS, duplicates="drop")
    elif pd.api.types.is_float_dtype(column):
        column = column.map("{:.12g}".format, na_action="ignore")
    return column.astype(str).where(column.notna(), "(missing)")


def _alone(design: Design, level: np.ndarray) -> tuple[float, float]:
    """The score of guessing each level's likeliest class, and Pearson's p. A block counts once, not each row."""
    from scipy.stats import chi2_contingency  # Importing it takes longer than a small study.

    table = np.zeros((level.max() + 1, len(design.classes)))
    np.add.at(table, (level, design.labels), design.weights)
    p_value = chi2_contingency(table, correction=False).pvalue
    return float(np.sum((table / table.sum(axis=0)).max(axis=1)) / table.shape[1]), float(p_value)


def _within(result: Evaluation, rows: np.ndarray, level: str) -> dict[str, Any]:
    scored = Scored(result.data.take(rows), result.outcome.take(rows), result.probabilities[rows])
    line = {"level": level, "subjects": scored.n_subjects, "classes": int(np.count_nonzero(scored.design.class_sizes))}
    figures = (scored.score, *scored.interval, scored.chance) if scored.chance < 1 else (None,) * 4
    return line | dict(zip(("score", "low", "high", "chance"), figures, strict=True))
