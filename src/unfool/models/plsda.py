"""PLS-DA: PLS regression on class indicators. Unlike SIMCA, it always chooses a class."""

import numpy as np

from unfool.core.linear.discriminant import ABSENT
from unfool.core.linear.latent import Components
from unfool.fitting.basis import Frame, principal_basis
from unfool.fitting.estimator import Search, Shape, class_priors
from unfool.fitting.fold_data import FoldData
from unfool.models.latent import LatentLDA, LatentPath, component_grid
from unfool.models.projections import PLS


class PLSDA(LatentLDA, PLS):
    """The class whose indicator, predicted by PLS regression, is largest.

    `predict_proba` ranks classes but is not calibrated.

    Parameters
    ----------
    n_components : int
        The number of scores.
    scale : bool
        Whether to autoscale the features. They are centred either way.
    priors : {"uniform", "proportional"}
        The default weighs classes equally, so that a large class does not win by its size. The other is the textbook
        fit.

    Attributes
    ----------
    classes_, vip_ : ndarray
        The labels, sorted; and each variable's importance in the projection.
    components_, weights_, x_loadings_, y_loadings_, explained_variance_ratio_, n_components_
        As for `PLS`.
    """

    def _discriminate(
        self, train: FoldData, members: np.ndarray, counts: list[int], frame: Frame, found: Components
    ) -> LatentPath:
        sizes = members @ train.cell_weights
        priors = class_priors(sizes, self.priors)[:, None]
        sums = found.directions @ principal_basis(train, self.scale).covariances(train, members).mT
        means = sums / np.where(sizes > 0, sizes, 1)[:, None]
        centre = np.sum(means * priors, axis=2, keepdims=True)
        # The scores are orthonormal, so each component adds its own term to the regression.
        slopes = (means - centre) * priors * sizes.sum(axis=1)[:, None, None]
        offsets = np.where(sizes[:, None] > 0, priors, ABSENT) - np.cumsum(slopes * centre, axis=1)
        return LatentPath(frame, found.directions, slopes, offsets, np.minimum(counts, slopes.shape[1]) - 1, found)


def plsda_search(shape: Shape) -> Search:
    return Search(PLSDA(), component_grid(shape))
