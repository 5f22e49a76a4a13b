"""Distances by name."""

from typing import Any

import numpy as np

from unfool.distances.vectors import Minkowski

POWERS = {"euclidean": 2.0, "manhattan": 1.0, "chebyshev": np.inf, "mahalanobis": 2.0}
SERIES_METRICS = ("dtw", "erp", "tquest")


def named_metric(name: str, longest: int, p: float = 2.0, **options: Any) -> Any:
    return Minkowski(POWERS.get(name, p))
