"""Which variables a latent model leans on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from unfool.evaluation.latent_view import refit_latent
from unfool.evaluation.results import Evaluation
from unfool.models.plsda import vip_scores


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


def latent_weights(result: Evaluation, entry: int) -> LatentWeights:
    """The entry with its best number of components, fitted to all subjects."""
    chosen, setting = result.candidates.specs[entry], result.nested.outer.best_settings[entry]
    model, _, _ = refit_latent(result, entry, chosen.settings[setting], np.ones(result.n_rows, dtype=bool))
    return LatentWeights.of(model, chosen.describe(setting), chosen.features.names(result.data), result.design.classes)
