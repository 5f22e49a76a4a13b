"""A latent model fitted without one fold, to show where unseen subjects land in it."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.base import clone

from unfool.evaluation.engine import thinned
from unfool.evaluation.results import Evaluation
from unfool.models.latent import LatentLDA

_MOST_FITTED = 20_000


@dataclass(frozen=True, eq=False)
class LatentView:
    entry: int
    scores: np.ndarray  # (row, component), of a sample of the rows if there are many
    explained: np.ndarray  # (component,): the share of the training rows' variance
    labels: np.ndarray
    held_out: np.ndarray


def latent_entries(result: Evaluation) -> list[int]:
    """Per latent model, the entry of the feature set on which it did best."""
    best: dict[str, int] = {}
    for number in result.by_model.sort_values("score", ascending=False, kind="stable").index:
        if isinstance((entry := result.candidates.entries[number]).model, LatentLDA):
            best.setdefault(entry.name, number)
    return sorted(best.values())


def latent_view(result: Evaluation, entry: int, n_components: int = 3) -> LatentView:
    """The first fold's subjects are the held-out ones."""
    chosen, design = result.candidates.entries[entry], result.design
    rows = np.flatnonzero(thinned(design, _MOST_FITTED))
    pool, held_out = result.candidates.pools[chosen.features], result.fold[rows] == 0
    X = pool.filled(pool.means(rows[~held_out])).X[rows]
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Fewer components will do.
        fitted = clone(chosen.model).set_params(n_components=n_components)
        fitted.fit(X[~held_out], design.labels[rows[~held_out]], design.weights[rows[~held_out]])
    return LatentView(entry, fitted.transform(X), fitted.explained_variance_ratio_, design.labels[rows], held_out)
