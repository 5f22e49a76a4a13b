"""A few standardised coordinates, for models whose cost or variance grows fast with the features."""

from dataclasses import dataclass

import numpy as np

from unfool.fitting.basis import principal_basis, standard_frame
from unfool.fitting.fold_data import FoldData
from unfool.stored import stored


@stored("reduction")
@dataclass(frozen=True, eq=False)
class Reduction:
    mean: np.ndarray  # (feature,)
    matrix: np.ndarray  # (feature, axis)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return (X - self.mean) @ self.matrix


def reduced(train: FoldData, labelling: np.ndarray, scale: bool, most: int) -> tuple[Reduction, np.ndarray]:
    """Up to `most` axes with a mean variance of 1, and the training rows on them.

    They are the features themselves if those are few enough. Otherwise they span the leading principal
    axes and, with up to half of their number, what those miss of the differences between the class means.
    """

    def fit() -> tuple[Reduction, np.ndarray]:
        frame = standard_frame(train, scale)
        if train.n_features <= most:
            matrix = np.diag(frame.inverse_scale)
            matrix = matrix[:, frame.inverse_scale > 0] if frame.inverse_scale.any() else matrix[:, :1]
        else:
            matrix = (_telling_axes(train, labelling, scale, most) * frame.inverse_scale).T
        X = Reduction(frame.mean, matrix)(train.X)
        spread = np.sqrt(np.average(np.mean(X**2, axis=1), weights=train.weights)) or 1.0
        return Reduction(frame.mean, matrix / spread), X / spread

    return train.once(("reduced", labelling.tobytes(), scale, min(most, train.n_features)), fit)


def _telling_axes(train: FoldData, labelling: np.ndarray, scale: bool, most: int) -> np.ndarray:
    """(axis, feature), orthonormal in the standardised features."""
    basis, members = principal_basis(train, scale), train.membership(labelling[None])[0]
    members = members[members.any(axis=1)]
    n_axes, n_contrasts = len(basis.energy), min(len(members) - 1, most // 2)
    if n_axes <= most:
        axes = np.eye(n_axes)
    else:
        n_leading = most - n_contrasts
        missed = basis.covariances(train, members)[:, n_leading:] / np.sqrt(members @ train.cell_weights)[:, None]
        axes = np.eye(most, n_axes)
        axes[n_leading:, n_leading:] = np.linalg.svd(missed, full_matrices=False)[2][:n_contrasts]
    axes = basis.frame.in_features(axes)
    # Signs are arbitrary, and a random start would feel them.
    return axes * np.where(axes @ np.sqrt(np.arange(train.n_features) + 1) < 0, -1, 1)[:, None]
