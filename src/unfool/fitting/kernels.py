"""Gaussian kernels, from squared distances that one fold's models and settings share."""

from dataclasses import dataclass

import numpy as np

from unfool.fitting.basis import standard_frame
from unfool.fitting.fold_data import FoldData, Rows
from unfool.stored import stored


@stored("support")
@dataclass(frozen=True, eq=False)
class Support:
    """Training rows that new ones are compared with, centred and scaled to a total variance of 1."""

    mean: np.ndarray  # (feature,)
    inverse_scale: np.ndarray  # (feature,)
    points: np.ndarray  # (point, feature)

    def distances(self, rows: Rows) -> np.ndarray:
        """Squared: (row, point)."""

        def compute() -> np.ndarray:
            X = (rows.X - self.mean) * self.inverse_scale
            squares = X @ self.points.T
            squares *= -2
            squares += np.einsum("ij,ij->i", X, X)[:, None]
            squares += np.einsum("ij,ij->i", self.points, self.points)
            return np.maximum(squares, 0, out=squares)

        return rows.once(self, compute)

    def kernel(self, rows: Rows, gamma: float) -> np.ndarray:
        """exp(-gamma distance²): (row, point)."""
        exponent = self.distances(rows) * -gamma
        # Values too small to matter would be denormal in products, which is slow.
        return np.exp(np.maximum(exponent, -100, out=exponent), out=exponent)

    def only(self, points: np.ndarray) -> "Support":
        return Support(self.mean, self.inverse_scale, self.points[points])


def support(train: FoldData, scale: bool) -> Support:
    """Every training row."""

    def fit() -> Support:
        frame = standard_frame(train, scale)
        points = frame.standardise(train.X)
        spread = np.sqrt(np.average(np.einsum("ij,ij->i", points, points), weights=train.weights)) or 1.0
        points /= spread
        return Support(frame.mean, frame.inverse_scale / spread, points)

    return train.once(("support", scale), fit)
