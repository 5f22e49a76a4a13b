"""Fitted nearest neighbours: where they are looked for, and how their votes become scores."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unfool.core.learners.neighbours import smallest, vote_shares
from unfool.data.dataset import stack
from unfool.distances.finder import Apart, barred
from unfool.fitting.fold_data import Memo, Rows, Training
from unfool.fitting.path import Path
from unfool.stored import stored

# Beyond this many training series a shared matrix takes too much memory, and each fold searches by itself.
_MOST_SHARED = 5000


def stretched(X: np.ndarray, factor: np.ndarray | None) -> np.ndarray:
    """Rows times a factor per feature or channel, or times a matrix."""
    if factor is None:
        return np.ascontiguousarray(X)
    if X.ndim != 2:
        return stack([series * factor[:, None] for series in X])
    return np.ascontiguousarray(X * factor if factor.ndim == 1 else X @ factor)


@dataclass(frozen=True, eq=False)
class Space(Memo):
    """The training rows that may be neighbours, and how nearness to them is measured."""

    train: Training
    metric: Any
    factor: np.ndarray | None
    kept: np.ndarray
    key: Hashable = None  # equal for equal spaces; None where labels shaped it

    def references(self) -> np.ndarray:
        X = self.train.X
        return stretched(X if len(self.kept) == len(X) else X[self.kept], self.factor)

    def nearest(self, test: Rows, k: int, apart: Apart = None) -> np.ndarray:
        """(row, k) positions among the training rows, nearest first; -1 where there are too few."""
        k = min(k, len(self.kept))
        if self.train.X.ndim != 2 and self.factor is None and len(self.train) <= _MOST_SHARED:
            found = smallest(barred(test.pairwise(self.train, self.metric).take(self.kept, axis=1), apart), k)[0]
        else:
            finder = self.once("finder", lambda: self.metric.finder(self.references()))
            found = finder(stretched(test.X, self.factor), k, apart)
        return np.where(found < 0, -1, self.kept[found])


@dataclass(frozen=True, eq=False)
class Electorate:
    """The training rows as voters, under each labelling."""

    labels: np.ndarray  # (labelling, row)
    votes: np.ndarray  # (labelling, row)
    present: np.ndarray  # (labelling, class)

    def shares(self, neighbours: np.ndarray, ks: np.ndarray, labellings: slice) -> np.ndarray:
        return vote_shares(neighbours, ks, self.labels[labellings], self.votes[labellings], self.present[labellings])


@dataclass(frozen=True, eq=False)
class Poll:
    """Settings that differ only in k. One space serves every labelling, unless labels shaped it."""

    settings: list[int]
    ks: np.ndarray
    spaces: list[Space]
    electorate: Electorate

    def shares(self, test: Rows) -> np.ndarray:
        k, first = int(self.ks.max()), self.spaces[0]
        if first.key is not None:
            neighbours = test.once((first.train, first.key, k), lambda: first.nearest(test, k))
            return self.electorate.shares(neighbours, self.ks, slice(None))
        # A copy of each space is searched, so that many labellings' prepared rows are never held at once.
        return np.concatenate(
            [
                self.electorate.shares(replace(space).nearest(test, k), self.ks, slice(i, i + 1))
                for i, space in enumerate(self.spaces)
            ]
        )


@dataclass(frozen=True, eq=False)
class NeighbourPath(Path):
    """Scores are shares of the vote: a class's odds are taken to grow exponentially with its share."""

    polls: list[Poll]

    def scores(self, test: Rows) -> np.ndarray:
        order = np.argsort(np.concatenate([poll.settings for poll in self.polls]))
        return np.concatenate([poll.shares(test) for poll in self.polls], axis=1)[:, order]

    def rule(self) -> "NeighbourRule":
        poll = self.polls[0]
        space, voters = poll.spaces[0], poll.electorate
        return NeighbourRule(
            space.metric,
            space.factor,
            space.references().copy(),
            voters.labels[0, space.kept],
            voters.votes[0, space.kept],
            voters.present.shape[1],
            int(min(poll.ks[0], len(space.kept))),
        )


@stored("neighbours")
@dataclass(frozen=True, eq=False)
class NeighbourRule(Path, Memo):
    metric: Any
    factor: np.ndarray | None
    references: np.ndarray  # already stretched
    labels: np.ndarray  # (reference,)
    votes: np.ndarray  # (reference,)
    n_classes: int
    k: int

    def scores(self, test: Rows) -> np.ndarray:
        finder = self.once("finder", lambda: self.metric.finder(self.references))
        present = np.bincount(self.labels, minlength=self.n_classes) > 0
        neighbours = finder(stretched(test.X, self.factor), self.k)
        return vote_shares(neighbours, np.array([self.k]), self.labels[None], self.votes[None], present[None])
