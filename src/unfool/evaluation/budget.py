"""How much work the default may spend. The rules go by the study's size, never by the clock or the labels' pattern.

None leaves a model out, so a study a little larger gets about the same models in about the same time.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from unfool.evaluation.design import Design
from unfool.evaluation.splits import INNER_FOLDS, OUTER_FOLDS

if TYPE_CHECKING:
    from unfool.evaluation.candidates import ModelSpec

# One subject's rows of one class are much alike, so beyond some they teach a model little.
_ROWS_PER_BLOCK = {"naive-bayes": 50, "landmark-ridge": 50, "forest": 25}
_FEWEST_ROWS, _MOST_ROWS, _FEW_ROWS = 2_500, 10_000, 1_000
_MOST_VALUES = {"naive-bayes": 1e6, "landmark-ridge": 1e7, "forest": 3e7}  # in one fit
_FEWEST_WIDE_ROWS, _CACHED_VALUES = 500, 2.5e6
# The test against chance opens with every fourth setting of a few quick specs. All else is tested later, if need be.
SETTINGS_APART, MOST_ROWS_TESTED_LATER = 4, 4_000


def inner_groups(blend: bool, n_rows: int) -> int:
    """Into how many groups the folds are merged for the choice, which takes a fit for each pair of them.

    An average depends far less on that choice than a single winner does, and least where rows are many.
    """
    return INNER_FOLDS + (n_rows <= _FEW_ROWS) if blend else OUTER_FOLDS


def within(spec: "ModelSpec", design: Design, n_features: int) -> "ModelSpec":
    """A non-linear model learns from a sample of a large study. Linear ones take every row."""
    if spec.name not in _MOST_VALUES:
        return spec
    n_rows = int(np.clip(_ROWS_PER_BLOCK[spec.name] * len(design.block_sizes), _FEWEST_ROWS, _MOST_ROWS))
    most = max(_FEWEST_WIDE_ROWS, int(_MOST_VALUES[spec.name] / n_features))
    if spec.name == "forest":  # Each tree draws its own rows from those.
        spec.model.set_params(max_rows=min(n_rows, spec.model.max_rows))
        n_rows = int(np.clip(_CACHED_VALUES / n_features, n_rows, 3 * n_rows))
    elif spec.name == "landmark-ridge":
        n = len(design.block)
        spec.model.set_params(max_points=int(np.clip(min(n / 2, 10 * n**0.5, 1e6 / n_features), 100, 500)))
    return replace(spec, most_rows=min(n_rows, most))


def n_tested_first(design: Design) -> int:
    """How many specs open the test against chance. Their cost grows with the rows and the classes."""
    return int(np.clip(8_000 // (len(design.block) * len(design.classes)), 1, 4))


def lighter(spec: "ModelSpec", design: Design, n_repeats: int) -> "ModelSpec":
    """For the test against chance, which grows a forest a thousand times. Its repeats share the trees."""
    if spec.name != "forest":
        return spec
    # A regression tree has no pure leaves to stop at.
    size = {"max_rows": 500} if design.values is None else {"max_rows": 250, "min_split": 8}
    n_trees = int(np.clip(8_000 / len(design.block), 24, 64)) // n_repeats
    return replace(spec, settings=[{**one, "n_trees": max(12, n_trees), **size} for one in spec.settings])
