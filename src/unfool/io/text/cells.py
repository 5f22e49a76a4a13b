"""Cells that give the points of an axis."""

import re
from collections.abc import Sequence

import numpy as np


def axis_value(name: str) -> float | None:
    """The wavelength that a header such as `1100`, `1100,5` or `1100 nm` gives."""
    found = re.fullmatch(r"(-?[0-9]+(?:[.,][0-9]*)?(?:[eE][-+]?[0-9]+)?) ?(?:nm|cm-1|1/cm)?", name)
    return float(found[1].replace(",", ".")) if found else None


def is_monotonic(values: Sequence[float] | np.ndarray) -> bool:
    steps = np.diff(values)
    return bool((steps > 0).all() or (steps < 0).all())
