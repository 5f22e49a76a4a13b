"""How class models differ from each other, and which variables matter to them.

Wold & Sjostrom 1977, ACS Symp. Ser. 52:243. Residuals are in each model's own scaling.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unfool.core.simca.calibration import ClassModel


@dataclass(frozen=True, eq=False)
class Contrasts:
    """NaN marks a variable that does not vary."""

    model_distance: np.ndarray  # (class, class): near 1 for the same class; above 3 is well separated
    discrimination_power: np.ndarray  # (class, class, variable): the same ratio for one variable
    modelling_power: np.ndarray  # (class, variable): 1 - residual sd / sd


def contrasts(models: Sequence[ClassModel], members: Sequence[np.ndarray]) -> Contrasts:
    """`members` holds the rows that each model was fitted to."""
    cross = np.array([[np.mean(model.subspace.project(X)[1] ** 2, axis=0) for X in members] for model in models])
    dof = np.array(
        [max(len(X) - len(model.subspace) - 1, 1) / len(X) for model, X in zip(models, members, strict=True)]
    )
    own = cross.diagonal().T / dof[:, None]
    sd = np.array([X.std(axis=0, ddof=1) * m.subspace.inverse_scale for m, X in zip(models, members, strict=True)])
    sd *= np.array([np.ptp(X, axis=0) > 0 for X in members])
    between, within = cross + cross.swapaxes(0, 1), (own + own[:, None]) * (sd + sd[:, None] > 0)
    return Contrasts(
        np.sqrt(_ratio(between.sum(axis=2), within.sum(axis=2))),
        np.sqrt(_ratio(between, within)),
        1 - _ratio(np.sqrt(own), sd),
    )


def contributions(model: ClassModel, X: np.ndarray, alpha: float) -> np.ndarray:
    """(row, variable): each variable's part in h / limit + q / limit. A row's parts add up to that sum.

    The parts of h are the squares of the scores, whitened and turned back onto the variables.
    """
    subspace, (h_limit, q_limit) = model.subspace, model.limit.corners(alpha)
    scores, residuals = subspace.project(X)
    return (scores / np.sqrt(subspace.variances) @ subspace.loadings) ** 2 / h_limit + residuals**2 / q_limit


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full_like(top, np.nan), where=bottom > 0)
