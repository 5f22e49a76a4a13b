"""The class shares that probabilities assume."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from unfool.data.spelling import spelled_like
from unfool.errors import InputError, listing
from unfool.evaluation.design import Design

_ROUNDING = 0.011  # Three shares of 0.33 are meant to be all.


def class_shares(design: Design) -> np.ndarray:
    """(class,): of the subjects if each has one label, and else of the rows."""
    counts = design.class_sizes if design.one_label else np.bincount(design.labels, minlength=len(design.classes))
    return counts / counts.sum()


def given_shares(given: Any, classes: np.ndarray, usual: np.ndarray | None = None) -> np.ndarray:
    """(class,), from a mapping or from text. Classes that are not named divide the rest, as their `usual` shares do.

    >>> given_shares("ill=10%", np.array(["healthy", "ill"]))
    array([0.9, 0.1])
    """
    example = f"as in {str(classes[-1]) + '=0.1'!r}"
    if isinstance(given, str):
        pairs = [part.rpartition("=")[::2] for part in re.split(r"(?<=[\d%])\s*,(?=[^=,]*=)", given)]
    elif isinstance(given, Mapping | pd.Series):
        pairs = [*given.items()]
    else:
        raise InputError(f"The prevalence must name a class with each share, {example}, or in a dict.")
    names = spelled_like(np.array([str(name).strip() for name, _ in pairs], dtype=object), classes)
    codes = pd.Index(classes.astype(str)).get_indexer(names)
    if not pairs or codes.min() < 0 or len(set(codes)) < len(codes):
        raise InputError(f"The prevalence {given!r} must name classes among {listing(classes)}, each once, {example}.")
    shares, rest = np.zeros(len(classes)), np.ones(len(classes)) if usual is None else usual.copy()
    shares[codes], rest[codes] = [_share(text) for _, text in pairs], 0
    left = 1 - shares.sum()
    if left <= 0 if rest.any() else abs(left) > _ROUNDING:
        wanted = "less than 1, to leave room for the other classes" if rest.any() else "1"
        raise InputError(f"The shares of the prevalence add up to {shares.sum():g}. They must add up to {wanted}.")
    return shares + left * rest / rest.sum() if rest.any() else shares / shares.sum()


def _share(written: object) -> float:
    text = str(written).strip().replace(",", ".")
    share = pd.to_numeric(text.removesuffix("%").strip(), errors="coerce") / (100 if text.endswith("%") else 1)
    if not 0 < share < 1:
        raise InputError(f"A prevalence is a share between 0 and 1, such as 0.1 or 10%, and not {str(written)!r}.")
    return float(share)
