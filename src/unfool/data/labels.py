"""Whether labels are classes or numbers."""

import re

import numpy as np
import pandas as pd

from unfool.data.magnitudes import LARGEST, SMALLEST, too_large, too_small
from unfool.errors import InputError

MOST_CLASSES = 10  # that numbers always stand for
_CODES = re.compile(r"\b(class|code|id|type|category|species|gesture|activity|variety|word|letter)\b")
_AMOUNTS = re.compile(
    r"\b(age|score|count|weight|height|dose|days|weeks|months|years|duration|total|rating|percent|pct|concentration)\b"
)


def as_numbers(labels: np.ndarray) -> np.ndarray:
    """NaN for a label that is no number."""
    if labels.dtype.kind in "iufb":
        return labels.astype(float)
    codes, written = pd.factorize(labels)
    values = pd.to_numeric(pd.Series(written).astype(str), errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isinf(values), np.nan, values)[codes]


def guess_outcome(values: np.ndarray, subjects: np.ndarray, name: str = "") -> str:
    """From the labels as numbers, whose they are, and the words of their column's name.

    >>> guess_outcome(np.arange(200) % 50 + 1, np.arange(200)), guess_outcome(np.arange(200) % 50 + 18, np.arange(200))
    ('class', 'number')
    """
    if np.isnan(values).any() or len(distinct := np.sort(pd.unique(values))) <= MOST_CLASSES // 2:
        return "class"
    whole = not (distinct % 1).any()
    if not whole and len(distinct) > MOST_CLASSES:
        return "number"
    n_subjects = pd.Series(subjects).groupby(values).nunique().to_numpy()
    if np.mean(n_subjects < 2) > 0.5 and (len(distinct) > MOST_CLASSES or not whole):
        return "number"
    if len(distinct) <= MOST_CLASSES or _CODES.search(name):
        return "class"
    counted_off = distinct[0] in (0, 1) and len(distinct) >= 0.9 * (distinct[-1] - distinct[0] + 1)
    low, middle, high = (third.mean() for third in np.array_split(n_subjects, 3))
    return "class" if counted_off and middle < 2 * max(low, high) and not _AMOUNTS.search(name) else "number"


def conformed(labels: np.ndarray, outcome: str) -> np.ndarray:
    """Numbers as floats, and classes as they are."""
    if outcome == "class":
        return labels
    if outcome != "number":
        raise InputError(f"The outcome {outcome!r} is unknown. Use 'class' or 'number'.")
    values = as_numbers(labels)
    if (wrong := ~(np.abs(values) < min(too_large(values) or LARGEST, LARGEST))).any():
        raise InputError(
            f"Row {wrong.argmax() + 1} has the label {str(labels[wrong.argmax()])!r}, which is no number, or too "
            "large. Correct it, or give --outcome class."
        )
    if too_small(values):
        raise InputError(
            f"The labels are all below {SMALLEST:g}, too small to compute with. Give them in a smaller unit."
        )
    return values


def quantile_bins(values: np.ndarray, n: int) -> np.ndarray:
    """Up to `n` bins of about equal size, numbered from the lowest. Equal values share one."""
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.unique(((counts.cumsum() - counts / 2) * n / len(values)).astype(int), return_inverse=True)[1][position]


def in_ranges(values: np.ndarray, n: int = 4) -> np.ndarray:
    """Each number as the name of its quantile bin, to colour plots by.

    >>> in_ranges(np.array([3.0, 1, 10, 12]), 2).tolist()
    ['1: 1 to 3', '1: 1 to 3', '2: 10 to 12', '2: 10 to 12']
    """
    spans = pd.Series(values).groupby(bins := quantile_bins(values, n)).agg(["min", "max"])
    return np.array([f"{k + 1}: {low:.3g} to {high:.3g}" for k, low, high in spans.itertuples()], dtype=object)[bins]
