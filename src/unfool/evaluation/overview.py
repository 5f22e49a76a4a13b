"""The preliminary look: principal components, outliers and clusters. Of these, only the outliers heed the labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score

from unfool.core.sampling import chunks
from unfool.core.simca.calibration import Calibrator, Recipe, farthest
from unfool.core.simca.outliers import GROSS, screen
from unfool.core.simca.subspace import Folded, Scaling, Subspace
from unfool.data.dataset import Dataset, Measurements
from unfool.features.base import FeatureSet
from unfool.features.catalogue import feature_set
from unfool.features.pipeline import FeaturePipeline

GAMMA = 0.01
_MOST_FITTED, _MOST_COMPONENTS = 1500, 10
_FEWEST_SCREENED, _LEAST_SCREENED = 15, 0.02  # a class's rows, and their share
_FEATURES = {"table": "raw", "spectra": "centred", "rr": "hrv"}


@dataclass(frozen=True, eq=False)
class Overview:
    data: Dataset
    features: FeatureSet
    columns: list[str]
    sample: np.ndarray  # the rows that the components and the tree were fitted to: all, unless they are many
    subspace: Subspace
    explained: np.ndarray  # (component,): shares of the variance
    scores: np.ndarray  # (sample row, component)
    n_components: int  # of the model that outliers are measured from
    reduced_distance: np.ndarray  # (row,): the distance to that model, as a multiple of the outlier limit
    classes_apart: tuple[str, ...]  # far from the rest as a whole, so each is measured from itself
    tree: np.ndarray  # Ward's linkage of the scores, as scipy holds it

    @property
    def outliers(self) -> np.ndarray:
        """Rows, the farthest first."""
        return farthest(self.reduced_distance)

    def clusters(self, levels: np.ndarray) -> np.ndarray:
        """The sample's clusters, from 1, when the tree is cut into as many as there are labels or subjects."""
        return fcluster(self.tree, len(pd.unique(levels[self.sample])), "maxclust")

    def agreement(self, levels: np.ndarray) -> float:
        """The adjusted Rand index of those clusters: 1 if they are the levels, and 0 by chance."""
        return adjusted_rand_score(pd.factorize(levels[self.sample])[0], self.clusters(levels))


def plain_features(data: Measurements) -> FeatureSet:
    """The plainest numbers for the kind: an autoscaled table, centred spectra, or summaries of recordings."""
    return feature_set("summary" if data.is_signal else _FEATURES[data.kind], data.kind)


def row_names(data: Measurements) -> np.ndarray:
    """From the first describing column that tells nearly all rows apart, or else their places or numbers."""
    for name, values in data.meta.items():
        if values.nunique() >= 0.9 * len(data) > 1 and not pd.to_numeric(values, errors="coerce").notna().all():
            return data.meta[name].astype(str).to_numpy(dtype=object)
    if data.recorded:
        files, places = data.recorded.recordings, data.places[["recording", "start_s"]].tolist()
        return np.array([f"{files[number].name} at {start:.1f} s" for number, start in places], dtype=object)
    return np.array([f"row {row + 1}" for row in range(len(data))], dtype=object)


def overview(data: Dataset) -> Overview | None:
    """None if the rows are too few or too alike to have components."""
    features = plain_features(data)
    X = FeaturePipeline.of(features, data).fit()[0].X
    sample, scale = _sample(np.arange(len(X))), features.autoscale
    subspace, total = Folded(X[sample], np.zeros(len(sample), dtype=int), Scaling(scale)).subspace(_MOST_COMPONENTS)
    if len(X) < 4 or not len(subspace):
        return None
    subjects = pd.factorize(data.subjects)[0]
    reduced, n_components = _outlier_distances(X, subjects, scale)
    classes_apart = []
    classes = {} if data.outcome == "number" else pd.Series(reduced).groupby(np.asarray(data.labels)).indices
    for name, rows in classes.items():
        if len(rows) < len(X) and np.sum(reduced[rows] > 1) > max(len(rows) / 3, 2):
            reduced[rows] = _outlier_distances(X[rows], subjects[rows], scale)[0]
            classes_apart.append(str(name))
        elif max(_FEWEST_SCREENED, _LEAST_SCREENED * len(X)) <= len(rows) < len(X):
            # The differences between classes can dwarf a group that is far from its own.
            within = screen(X[rows], subjects[rows], scale, GAMMA).reduced_distance
            reduced[rows] = np.maximum(reduced[rows], within * (within > GROSS))
    scores = subspace.project(X[sample])[0]
    return Overview(
        data=data,
        features=features,
        columns=features.names(data),
        sample=sample,
        subspace=subspace,
        explained=subspace.variances / total,
        scores=scores,
        n_components=n_components,
        reduced_distance=reduced,
        classes_apart=tuple(classes_apart),
        tree=linkage(scores, "ward"),
    )


def _sample(rows: np.ndarray) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(rows)[:_MOST_FITTED])


def _outlier_distances(X: np.ndarray, subjects: np.ndarray, scale: bool) -> tuple[np.ndarray, int]:
    """Reduced distances, and the number of components of the model that is fitted to the rows that pass the screen.

    The screen holds out subjects, so that one is not odd just for being new. The model holds out rows, and so finds a
    lone blunder even among few subjects or several modes.
    """
    screened = screen(X, subjects, scale, GAMMA).reduced_distance
    sample = _sample(np.flatnonzero(screened <= 1))
    fit = Calibrator(X[sample], sample, _MOST_COMPONENTS, Recipe(Scaling(scale))).calibrate(None)
    gamma, parts = GAMMA * len(sample) / len(X), chunks(np.arange(len(X)), X.shape[1])
    reduced = np.concatenate([fit.outlier_distance(*fit.model.distances(X[rows]), gamma) for rows in parts])
    reduced[sample] = fit.outlier_distance(fit.h, fit.q, gamma)
    return np.where(screened > 1, np.maximum(screened, reduced), reduced), len(fit.model.subspace)
