"""In which columns an estimator deals with missing values itself."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, clone
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, TargetEncoder
from sklearn.utils import _safe_indexing

from unfool.fitting.outside.parts import input_tag, is_by_column, is_estimator

# Their wrappers hand the rows on unchecked, though their tags do not always say so.
_WRAPPERS = ("model_selection", "calibration", "compose", "ensemble._voting", "ensemble._stacking", "ensemble._bagging")


def takes_gaps(estimator: Any, columns: Sequence[str]) -> np.ndarray:
    """(column,): whether on every way through it, a gap meets only steps that allow it, until one fills it."""
    positions = pd.DataFrame(np.arange(len(columns), dtype=float)[None], columns=list(columns))
    return np.broadcast_to(_taken([estimator], positions), len(columns)).copy()


def _taken(steps: list[Any], positions: pd.DataFrame | None) -> Any:
    """`positions` numbers the columns that reach the first step; None once a step has rearranged them."""
    if not steps or steps[0] == "drop":
        return True
    step, *rest = steps
    if not is_estimator(step):  # "passthrough"
        return _taken(rest, positions)
    if isinstance(step, Pipeline):
        return _taken([*(inner for _, inner in step.steps), *rest], positions)
    if is_by_column(step):
        return _by_column(step, rest, positions)
    if branches := _branches(step):
        return np.all(np.broadcast_arrays(*(_taken([branch, *rest], positions) for branch in branches)), axis=0)
    unchecked = isinstance(step, FunctionTransformer) and not step.validate
    if not (unchecked or input_tag(step, "allow_nan")):
        return False
    kept_in_place = unchecked or isinstance(step, OneToOneFeatureMixin)
    return _fills(step) or _taken(rest, positions if kept_in_place else None)


def _fills(step: Any) -> bool:
    named = any(cls.__name__.endswith(("Imputer", "MissingIndicator")) for cls in type(step).__mro__)
    return named or isinstance(step, OneHotEncoder | TargetEncoder)


def _branches(step: Any) -> list[Any]:
    """The estimators that a wrapper gives its rows to."""
    if isinstance(step, FeatureUnion):
        return [branch for _, branch in step.transformer_list]
    if not type(step).__module__.removeprefix("sklearn.").startswith(_WRAPPERS):
        return []
    own = step.get_params(deep=False)
    if "estimators" in own:
        stacked = [own["final_estimator"] or BaseEstimator()] if own.get("passthrough") else []
        return [*(one for _, one in own["estimators"]), *stacked]
    if (inner := own.get("estimator", own.get("regressor"))) is None:
        return []
    grids = own.get("param_grid", own.get("param_distributions", []))
    swaps = [
        {name: value}
        for grid in (grids if isinstance(grids, list | tuple) else [grids])
        for name, values in grid.items()
        if isinstance(values, list | tuple)
        for value in values
        if is_estimator(value) and name in inner.get_params()
    ]
    return [inner, *(clone(inner).set_params(**swap) for swap in swaps)]


def _by_column(step: Any, rest: list[Any], positions: pd.DataFrame | None) -> Any:
    branches = [*(branch for _, branch, _ in step.transformers), step.remainder]
    if positions is None or (chosen := _chosen(step, positions)) is None:
        return all(_taken([branch, *rest], None) for branch in branches)
    taken, used = np.ones(positions.shape[1], dtype=bool), np.concatenate([[], *chosen])
    for branch, columns in zip(branches, [*chosen, np.setdiff1d(np.arange(len(taken)), used)], strict=True):
        taken[columns] &= _taken([branch, *rest], None)
    return taken


def _chosen(step: Any, positions: pd.DataFrame) -> list[np.ndarray] | None:
    """Each branch's columns. None if it names one that is not there: an earlier step may add it."""
    keys = (key(positions) if callable(key) else key for _, _, key in step.transformers)
    try:
        return [np.ravel(_safe_indexing(positions, key, axis=1)).astype(int) for key in keys]
    except (KeyError, IndexError, ValueError):
        return None
