"""What must be new at prediction time, and all that follows from it: the splits, the permutations and the wording."""

from collections import Counter
from dataclasses import dataclass
from math import exp, lgamma, log
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from unfool.core.sampling import assign_folds, representatives
from unfool.data.dataset import Dataset, groups
from unfool.data.spelling import identity
from unfool.errors import InputError, listing
from unfool.evaluation.design import Design
from unfool.evaluation.splits import INNER_FOLDS, OUTER_FOLDS, NestedSplits

_FEWEST_LABELLINGS = 2000


@dataclass(frozen=True, eq=False)
class Relabellings:
    """The true labelling followed by permuted ones, and their folds: one line for all, or one for each."""

    labellings: np.ndarray  # (labelling, block)
    folds: np.ndarray  # (1 or labelling, block)


@dataclass(frozen=True, eq=False)
class Question:
    """Can the label be predicted for a new subject?"""

    design: Design
    unit_name: str = "subject"  # what is held out whole: in data declared independent, a row or a recording
    unseen: str = "new subjects"

    @classmethod
    def of(cls, data: Dataset, design: Design) -> "Question":
        if not data.independent:
            return cls(design)
        unit_name = "row" if len(design.subjects) == len(data) else "recording"
        return cls(design, unit_name, "new rows" if data.kind == "table" else "new recordings")

    @staticmethod
    def require_new(data: Dataset, test: Dataset) -> None:
        """Refuse a separate test set that would answer another question."""
        if data.independent or test.independent:
            return
        known = {identity(str(name)) for name in pd.unique(data.subjects)}
        if shared := [name for name in pd.unique(test.subjects) if identity(str(name)) in known]:
            raise InputError(
                f"These subjects are in both the training and the test data: {listing(shared)}. The test would "
                "reward recognising them. Keep each on one side, or rename them if they are different people."
            )

    def outer_folds(self, folds: Any, rng: np.random.Generator) -> np.ndarray:
        """Each row's fold. `folds` is None, a number, `"subject"`, or each row's fold."""
        design, n_units = self.design, self.design.unit.max() + 1
        if folds is None:
            return _stratified(design.block_unit, design.block_label, OUTER_FOLDS, rng)[design.block]
        folds = int(n_units) if isinstance(folds, str) and folds == "subject" else folds
        if isinstance(folds, Integral) and 2 <= int(folds) <= n_units:
            return assign_folds(design.block_unit, int(folds), design.block_label, rng)[design.block]
        if np.shape(folds) != design.block.shape:
            raise InputError(
                f"folds must be a number from 2 to {n_units} (the subjects), 'subject', or each row's fold."
            )
        fold, unit = numbered_folds(folds), design.unit[design.subject]
        if (divided := fold[representatives(unit)][unit] != fold).any():
            names = design.subjects[np.unique(design.subject[divided])]
            raise InputError(
                f"These subjects, or copies of their rows, lie in several folds: {listing(names)}. Keep each whole."
            )
        return fold

    def nested_splits(self, fold: np.ndarray, seed: int) -> NestedSplits:
        """Under five folds the others would leave too little to train on, so the training subjects get new ones."""
        if fold.max() + 1 >= INNER_FOLDS:
            return NestedSplits.of_exchangeable(fold)
        design = self.design

        def inner_fold(k: int) -> np.ndarray:
            blocks, rng = fold[representatives(design.block)] != k, np.random.default_rng([seed, k])
            inner = np.full(len(blocks), -1)
            inner[blocks] = _stratified(design.block_unit[blocks], design.block_label[blocks], INNER_FOLDS, rng)
            return inner[design.block]

        return NestedSplits.of(fold, inner_fold)

    def relabellings(self, n_permutations: int, seed: int) -> Relabellings:
        """A subject with several classes has them shuffled among its own blocks.

        One-label subjects swap labels within their fold, so that all labellings share the folds and the label-free
        work. Where that allows too few labellings they swap freely, and each labelling gets its own folds.
        """
        design, rng = self.design, np.random.default_rng([seed, 1 << 20])
        fold = _stratified(design.block_unit, design.block_label, INNER_FOLDS, rng)
        within_folds, free = self.exchangeable(fold), self.exchangeable()
        kept = self._log_labellings(within_folds) >= min(log(_FEWEST_LABELLINGS), self._log_labellings(free) - 1e-9)
        group = within_folds if kept else free
        slots = np.argsort(group, kind="stable")
        labellings = np.tile(design.block_label.astype(np.int16), (n_permutations + 1, 1))
        for labelling in labellings[1:]:
            labelling[slots] = design.block_label[np.argsort(group + rng.random(len(group)))]
        redrawn = [] if kept else [_stratified(design.block_unit, one, INNER_FOLDS, rng) for one in labellings[1:]]
        return Relabellings(labellings, np.array([fold, *redrawn]))

    def exchangeable(self, fold: np.ndarray | int = 0) -> np.ndarray:
        """Per block, the group within which labels may move, given each block's fold."""
        subject = self.design.block_subject
        return np.where(np.bincount(subject)[subject] > 1, np.max(fold) + 1 + subject, fold)

    @property
    def smallest_p(self) -> float:
        """The share of labellings that only rename the classes, and so score the same as the true one."""
        has_class = self.design.has_class
        several = has_class.sum(axis=1) > 1
        roles = Counter((column[several].tobytes(), column.sum()) for column in has_class.T)
        renamings = sum(lgamma(n + 1) for n in roles.values())
        return min(1.0, exp(renamings - self._log_labellings(self.exchangeable())))

    def _log_labellings(self, group: np.ndarray) -> float:
        def log_orders(codes: np.ndarray) -> float:
            sizes = np.bincount(np.bincount(codes))
            return sum(lgamma(size + 1) * sizes[size] for size in np.flatnonzero(sizes))

        return log_orders(group) - log_orders(groups(group, self.design.block_label))


def numbered_folds(folds: Any) -> np.ndarray:
    """A user's fold for each row, numbered from 0."""
    fold = np.unique(folds, return_inverse=True)[1]
    if fold.max() == 0:
        raise InputError("Every row is in one fold, so none is left to train on. Use at least two folds.")
    return fold


def _stratified(unit: np.ndarray, label: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """Each block's fold, out of up to `most`.

    With one label per unit there are no more folds than the smallest class has units: a fold that lacks a class
    pushes the score below chance.
    """
    distinct = representatives(groups(unit, label))
    if len(distinct) == len(np.unique(unit)):
        sizes = np.bincount(label[distinct])
        most = min(most, max(2, sizes[sizes > 0].min()))
    return assign_folds(unit, most, label, rng)
