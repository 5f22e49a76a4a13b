"""A fitted model, for every labelling and setting that it was asked for."""

from dataclasses import dataclass

import numpy as np

from unfool.core.linear.discriminant import best_classes
from unfool.errors import InputError
from unfool.fitting.basis import Frame
from unfool.fitting.fold_data import Rows
from unfool.stored import stored


class Path:
    def scores(self, test: Rows) -> np.ndarray:
        """(labelling, setting, row, output): a number, or classes' log probabilities up to a shift and a factor."""
        raise NotImplementedError

    def predict(self, test: Rows) -> np.ndarray:
        """Class codes: (labelling, setting, row). The first class wins a tie."""
        return self.scores(test).argmax(axis=-1)

    def rule(self) -> "Path":
        """For one labelling and one setting: the least that predicts the same, as a `@stored` dataclass."""
        return self


def checked(scores: np.ndarray, title: str) -> np.ndarray:
    if np.isnan(scores).any():
        raise InputError(
            f"{title} gave scores that are not numbers. Look for extreme values in the data; if there are none, "
            "fit the model again, or choose other --models."
        )
    return scores


@stored("linear")
@dataclass(frozen=True, eq=False)
class LinearRule(Path):
    mean: np.ndarray  # (feature,)
    coef: np.ndarray  # (class, feature)
    intercept: np.ndarray  # (class,)

    def scores(self, test: Rows) -> np.ndarray:
        return ((test.X - self.mean) @ self.coef.T + self.intercept)[None, None]


class AffinePath(Path):
    """Its scores are sums over a row, plus an intercept."""

    intercept: np.ndarray  # (labelling, setting, output)

    def sums(self, test: Rows) -> np.ndarray:
        """(labelling, setting, output, row)."""
        raise NotImplementedError

    def scores(self, test: Rows) -> np.ndarray:
        return self.sums(test).mT + self.intercept[:, :, None]

    def predict(self, test: Rows) -> np.ndarray:
        return best_classes(self.sums(test), np.ones_like(self.intercept), self.intercept, running=False)


@dataclass(frozen=True, eq=False)
class LinearPath(AffinePath):
    frame: Frame
    coef: np.ndarray  # (labelling, setting, class, axis)
    intercept: np.ndarray  # (labelling, setting, class)

    def sums(self, test: Rows) -> np.ndarray:
        return self.frame.along(self.coef, test)

    def rule(self) -> LinearRule:
        coef = self.frame.in_features(self.coef[0, 0]) * self.frame.inverse_scale
        return LinearRule(self.frame.mean, coef, self.intercept[0, 0])
