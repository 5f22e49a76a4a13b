"""Class means and covariances, and distances under them."""

import numpy as np

_FLOOR = 1e-10  # of a variance, for rows with a mean variance of 1


def class_moments(X: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The weight, mean and covariance (divided by the weight) of each class that occurs."""
    sizes, means, covariances = [], [], []
    for label in np.unique(labels):
        rows, w = X[labels == label], weights[labels == label]
        sizes.append(w.sum())
        means.append(w @ rows / w.sum())
        rows = (rows - means[-1]) * np.sqrt(w / w.sum())[:, None]
        covariances.append(rows.T @ rows)
    return np.array(sizes), np.array(means), np.array(covariances)


def regularised(sizes: np.ndarray, covariances: np.ndarray, pooling: float, shrinkage: float) -> np.ndarray:
    """Each class's covariance, moved towards the pooled one W, and then towards mean(diag W) I."""
    within = np.average(covariances, axis=0, weights=sizes)
    sphere = (shrinkage * within.diagonal().mean() + _FLOOR) * np.eye(len(within))
    return (1 - shrinkage) * ((1 - pooling) * covariances + pooling * within) + sphere


def whitening(covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Triangular matrices that whiten column vectors, and the log of their determinants."""
    whiten = np.linalg.inv(np.linalg.cholesky(covariances))
    return whiten, np.log(np.diagonal(whiten, axis1=-2, axis2=-1)).sum(axis=-1)


def mahalanobis(X: np.ndarray, means: np.ndarray, whiten: np.ndarray) -> np.ndarray:
    """Squared distances, (row, ...), from (..., feature) means under (..., feature, feature) whitening."""
    z = (X @ whiten.reshape(-1, X.shape[1]).T).reshape(len(X), *means.shape)
    z -= (whiten @ means[..., None])[..., 0]
    return np.einsum("...i,...i->...", z, z)
