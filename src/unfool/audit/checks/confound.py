"""Does a site, a device or the like predict the label, and does the model work within its levels?"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc
from scipy.stats import chi2_contingency

from unfool.audit.checks.columns import Column, named_column
from unfool.audit.findings import Finding
from unfool.core.sampling import n_distinct, representatives
from unfool.data.dataset import Dataset, groups
from unfool.errors import InputError
from unfool.evaluation import metrics
from unfool.evaluation.design import Design
from unfool.evaluation.outcomes import Outcome
from unfool.evaluation.results import Evaluation
from unfool.evaluation.scored import Scored

_MOST_LEVELS, _BINS, _MOST_SHOWN = 8, 4, 30
_ALARM = 0.01
MISSING = "(missing)"
_WITHIN = "Report the score within levels: it shows what the model knows beyond the confound."


def confound_column(data: Dataset, confound: Any) -> Column:
    """From its name, or its value for each row."""
    if isinstance(confound, str):
        return named_column(data, confound, "check as a confound")
    if np.shape(confound) != (len(data),):
        raise InputError(
            f"There are {len(data)} rows, but the confound has shape {np.shape(confound)}. Give one value for "
            "each row, or a column's name."
        )
    return Column(str(getattr(confound, "name", None) or "confound"), pd.Series(confound).reset_index(drop=True))


def confound_levels(column: pd.Series) -> pd.Series:
    """Text and codes as they are. A measurement such as age is cut at its quartiles."""
    numbers = pd.to_numeric(column, errors="coerce")
    is_measured = numbers.count() == column.count() and not Column(str(column.name), column).names_a_place
    if is_measured and numbers.nunique() > _MOST_LEVELS:
        column = pd.qcut(numbers, _BINS, duplicates="drop")
    elif pd.api.types.is_float_dtype(column):
        column = column.map("{:.12g}".format, na_action="ignore")
    return column.astype(str).where(column.notna(), MISSING)


def strata(column: pd.Series, subject: np.ndarray) -> np.ndarray:
    """Each row's level, numbered. A subject without one could be of any, and so swaps labels with nobody."""
    levels = confound_levels(column)
    return groups(levels, np.where(levels == MISSING, subject, 0))


def confounding(result: Scored, name: str, held_out: bool = False) -> Finding:
    """The levels of a column that is `held_out` are taken as they are."""
    result = result.answers
    column = result.data.meta[name]
    level, levels = pd.factorize(Column(name, column).written if held_out else confound_levels(column), sort=True)
    alone, p_value = (_variance_alone if result.is_number else _alone)(result.design, level)
    # Where there are too many levels to show, those that can be scored come first.
    one_class = pd.Series(result.design.truth).groupby(level).nunique().to_numpy() < 2
    one_class |= (levels == MISSING) & (np.sum(~one_class) > 1)  # Rows without a level may be of any.
    codes = np.sort(np.argsort(one_class, kind="stable")[:_MOST_SHOWN])
    lines = [_in_level(result, level == code, str(levels[code])) for code in codes]
    evidence = {"column": name, "score": alone, "p_value": p_value, "levels": lines, "within": None}
    if one_class.all():
        kind = "values" if result.is_number else "classes"
        message = (
            f"The label cannot be told apart from the confound {name!r}. No level holds two {kind}, so the model "
            "may have learned nothing else."
        )
        remedy = "Collect several labels at every level. If the column only restates the label, give it to --ignore."
        return Finding("confound", "warning", message, remedy, evidence | {"explains": True})
    within, predicts = (_centred_within if result.is_number else _within)(result, level, ~one_class), p_value <= _ALARM
    message = f"{name!r} predicts the label" if predicts else f"{name!r} cannot be shown to predict the label"
    message += f": it alone scores {alone:.2f} (chance {result.outcome.summed.chance:.2f}, p = {p_value:.2g}). "
    message += "Within its levels the model scores {score:.2f} ({low:.2f} to {high:.2f}; chance {chance:.2f}).".format(
        **within
    )
    remedy = (
        _WITHIN + " If the column is a trait to predict from, and was not named with --confound, give --new subject."
    )
    return Finding("confound", "warning" if predicts else "note", message, remedy, evidence | {"within": within})


def level_offsets(result: Evaluation) -> list[Finding]:
    """R² counts what lies between the held-out sites or sessions, where a shift in both could be all there is."""
    question = result.question
    if not result.is_number or question.by_subject or question.later:
        return []
    varied = (
        name for name, level in question.levels.items() if n_distinct(result.design.truth, groups(level)).max() > 1
    )
    found = (confounding(result, name, held_out=True) for name in varied)
    return [replace(one, severity="note", remedy=_WITHIN) for one in found if one.evidence["p_value"] <= 0.1]


def _alone(design: Design, level: np.ndarray) -> tuple[float, float]:
    """The score of guessing each level's likeliest class, and Pearson's p. A block counts once, not each row."""
    table = np.zeros((level.max() + 1, len(design.classes)))
    np.add.at(table, (level, design.labels), design.weights)
    p_value = chi2_contingency(table, correction=False).pvalue
    return float(np.sum((table / table.sum(axis=0)).max(axis=1)) / table.shape[1]), float(p_value)


def _variance_alone(design: Design, level: np.ndarray) -> tuple[float, float]:
    """The adjusted R² of the levels' means, and the p of their analysis of variance. A subject counts once a level."""
    table = pd.DataFrame({"value": design.truth, "level": level}).groupby([level, design.subject]).mean()
    total = np.sum((table["value"] - table["value"].mean()) ** 2)
    left = np.sum((table["value"] - table.groupby("level")["value"].transform("mean")) ** 2)
    between, within = max(1, level.max()), max(1, len(table) - level.max() - 1)
    p_value = fdtrc(between, within, max(0, total - left) / between / max(left / within, 1e-300))
    return float(1 - left / within / (total / (len(table) - 1) or 1)), float(p_value)


def _centred_within(result: Scored, level: np.ndarray, mixed: np.ndarray) -> dict[str, Any]:
    """The R² of the `mixed` levels, once each one's mean is taken from its labels and from its predictions."""
    own, level = result.take(mixed[level]), groups(level[mixed[level]])

    def centred(values: np.ndarray) -> np.ndarray:
        weights = own.design.weights
        return values - (np.bincount(level, weights * values) / np.bincount(level, weights))[level]

    outcome = Outcome.of(replace(own.design, values=centred(own.design.truth)))
    within = Scored(own.data, outcome, np.array([*map(centred, own.decisions)])[..., None], own.folds, "row")
    low, high = within.interval
    return {"score": within.score, "low": low, "high": high, "chance": 0.0, "above_chance": low > 0}


def _in_level(result: Scored, rows: np.ndarray, level: str) -> dict[str, Any]:
    scored = result.take(rows)
    n_classes = len(np.unique(scored.design.truth))
    figures = (scored.score, *scored.interval, scored.chance) if n_classes > 1 else (None,) * 4
    line = {"level": level, "subjects": scored.n_subjects, "values" if result.is_number else "classes": n_classes}
    return line | dict(zip(("score", "low", "high", "chance"), figures, strict=True))


def _within(result: Scored, level: np.ndarray, mixed: np.ndarray) -> dict[str, Any]:
    """The mean balanced accuracy of the `mixed` levels, each weighted by the harmonic mean of its class sizes."""
    whole, stratum = result.design, groups(level, result.design.labels)
    design = Design.of(stratum, whole.subject, whole.unit[whole.subject])
    recalls = np.bincount(design.block, np.mean(result.decisions == whole.labels, axis=0)) / design.block_sizes
    own = level[representatives(stratum)]
    n_classes = np.bincount(own)
    of_level = mixed * n_classes**2 / np.bincount(own, 1 / design.class_sizes)
    of_level /= of_level.sum()
    weights = (of_level[own] / n_classes[own] / design.class_sizes)[design.block_label]
    score, chance = float(weights @ recalls), float(of_level @ (1 / n_classes))
    low, high = metrics.limits(score, chance, metrics.spread(design, recalls, weights))
    return {"score": score, "low": low, "high": high, "chance": chance, "above_chance": low > chance}
