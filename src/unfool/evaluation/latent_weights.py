"""Which variables a latent model leans on."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from unfool.evaluation.engine import thinned
from unfool.evaluation.results import Evaluation
from unfool.models.latent import LatentLDA
from unfool.models.plsda import vip_scores
from unfool.models.steps import Piped

_MOST_FITTED = 20_000


@dataclass(frozen=True, eq=False)
class LatentWeights:
    title: str
    columns: Sequence[str]
    classes: np.ndarray
    vip: np.ndarray  # (variable,)
    coefficients: np.ndarray  # (class, variable): on the variables as the model scales them, adding up to 0

    @classmethod
    def of(cls, model: Any, title: str = "", columns: Sequence[str] = (), classes: Any = None) -> "LatentWeights":
        """Of a fitted `PLSDA`, `PLSLDA`, `PCRLDA` or `CPPLSLDA`."""
        numbered = [str(j + 1) for j in range(model.n_features_in_)]
        coef = model.rule_.coef / np.where(model.inverse_scale_ > 0, model.inverse_scale_, 1)
        return cls(
            title or type(model).__name__,
            list(columns) or list(getattr(model, "feature_names_in_", numbered)),
            model.classes_ if classes is None else classes[model.classes_],
            vip_scores(model),
            coef - coef.mean(axis=0),
        )


def best_latent_entries(result: Evaluation) -> dict[str, int]:
    """By name, the best first: each latent model's entry on the preprocessing where it did best."""
    best: dict[str, int] = {}
    for number in result.by_model.sort_values("score", ascending=False, kind="stable").index:
        if isinstance(_bare((entry := result.candidates.entries[number]).model), LatentLDA):
            best.setdefault(entry.name, number)
    return best


def latent_weights(result: Evaluation, entry: int) -> LatentWeights:
    """The entry with its best number of components, fitted to all subjects."""
    chosen, design = result.candidates.entries[entry], result.design
    rows, setting = np.flatnonzero(thinned(design, _MOST_FITTED)), result.nested.outer.best_settings[entry]
    pool, step = result.candidates.pools[chosen.features], chosen.features.step
    X = pool.filled(pool.means(rows)).X[rows]
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Fewer components will do.
        model = clone(_bare(chosen.model)).set_params(**chosen.settings[setting])
        model.fit(step.fit(X)(X) if step else X, design.labels[rows], design.layout().weights[rows])
    return LatentWeights.of(model, chosen.describe(setting), chosen.features.names(result.data), design.classes)


def _bare(model: Any) -> Any:
    return model.model if isinstance(model, Piped) else model
