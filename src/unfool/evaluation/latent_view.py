"""A latent model fitted without one fold, to show where unseen subjects land in it."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.base import clone

from unfool.evaluation.cross_validate import thinned
from unfool.evaluation.results import Evaluation
from unfool.fitting.estimator import Setting
from unfool.fitting.fold_data import FeatureMatrix
from unfool.fitting.steps import bare
from unfool.models.latent import LatentLDA

_MOST_FITTED = 20_000


@dataclass(frozen=True, eq=False)
class LatentView:
    entry: int
    scores: np.ndarray  # (row, component), of a sample of the rows if there are many
    explained: np.ndarray  # (component,): the share of the training rows' variance
    labels: np.ndarray
    held_out: np.ndarray


def best_latent_entries(result: Evaluation) -> dict[str, int]:
    """By name, the best first: each latent model's entry on the features where it did best."""
    best: dict[str, int] = {}
    for number in result.by_model.sort_values("score", ascending=False, kind="stable").index:
        if isinstance(bare((entry := result.candidates.specs[number]).model), LatentLDA):
            best.setdefault(entry.name, number)
    return best


def latent_view(result: Evaluation, entry: int, n_components: int = 3) -> LatentView:
    """The first fold's subjects are the held-out ones."""
    held_out = result.fold == 0
    model, rows, X = refit_latent(result, entry, {"n_components": n_components}, ~held_out)
    labels = result.design.labels[rows]
    return LatentView(entry, model.transform(X), model.explained_variance_ratio_, labels, held_out[rows])


def refit_latent(
    result: Evaluation, entry: int, setting: Setting, train: np.ndarray
) -> tuple[LatentLDA, np.ndarray, np.ndarray]:
    """The model fitted to the masked rows of a sample, the sample's rows, and their values as the model takes them."""
    chosen, design = result.candidates.specs[entry], result.design
    rows = np.flatnonzero(thinned(design, _MOST_FITTED))
    pool, step, train = (
        FeatureMatrix(result.candidates.matrices[chosen.features].X[rows]),
        chosen.features.step,
        train[rows],
    )
    X = pool.filled(pool.means(train)).X
    X = X if step is None else step.fit(X[train])(X)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Fewer components will do.
        model = clone(bare(chosen.model)).set_params(**setting)
        model.fit(X[train], design.labels[rows[train]], design.layout().weights[rows[train]])
    return model, rows, X
