"""Dealing whole subjects into folds, and planning the fits of a nested run."""

from dataclasses import dataclass
from itertools import combinations
from numbers import Integral
from typing import Any

import numpy as np

from unfool.data.dataset import groups
from unfool.errors import InputError, listing
from unfool.evaluation.design import Design

OUTER_FOLDS, INNER_FOLDS = 10, 5


@dataclass(frozen=True, eq=False)
class Split:
    """One fit, and the sets it is tested on. Each is a mask over subjects."""

    train: np.ndarray
    tests: tuple[np.ndarray, ...]

    def __repr__(self) -> str:
        return f"Split({self.train.sum()} subjects to train, {[int(test.sum()) for test in self.tests]} to test)"


@dataclass(frozen=True, eq=False)
class Plan:
    outer: list[Split]
    inner: list[Split]
    voters: list[list[tuple[int, int]]]  # per outer fold: the (inner split, test set) pairs that choose for it
    part: np.ndarray  # (subject,): groups that no split divides


def deal(design: Design, most: int, rng: np.random.Generator, among: np.ndarray | None = None) -> np.ndarray:
    """Each subject's fold, out of up to `most`; -1 for those not `among` the chosen.

    With one label per subject there are no more folds than the smallest class has subjects: a fold
    that lacks a class pushes the score below chance.
    """
    has = _unit_classes(design, among)
    sizes = has.sum(axis=0)
    if has.sum(axis=1).max() == 1:
        most = min(most, max(2, sizes[sizes > 0].min()))
    return _deal(design, has, most, rng)


def outer_folds(design: Design, folds: Any, rng: np.random.Generator) -> np.ndarray:
    """Each subject's fold. `folds` is None, a number, `"subject"`, or each row's fold."""
    if folds is None:
        return deal(design, OUTER_FOLDS, rng)
    has = _unit_classes(design, None)
    if isinstance(folds, str) and folds == "subject":
        return _deal(design, has, len(has), rng)
    if isinstance(folds, Integral) and 2 <= int(folds) <= len(has):
        return _deal(design, has, int(folds), rng)
    if np.shape(folds) != design.block.shape:
        raise InputError(f"folds must be a number from 2 to {len(has)} (the subjects), 'subject', or each row's fold.")
    of_row = np.unique(folds, return_inverse=True)[1]
    of_unit = np.zeros(len(has), dtype=int)
    of_unit[design.unit[design.subject]] = of_row
    if (divided := of_unit[design.unit[design.subject]] != of_row).any():
        names = design.subjects[np.unique(design.subject[divided])]
        raise InputError(
            f"These subjects, or copies of their rows, lie in several folds: {listing(names)}. Keep each whole."
        )
    if of_row.max() == 0:
        raise InputError("Every row is in one fold, so none is left to train on. Use at least two folds.")
    return of_unit[design.unit]


def kept_folds(folds: Any, keep: np.ndarray) -> Any:
    """The `folds` option for the masked rows. Only each row's own fold needs cutting down."""
    return np.asarray(folds)[keep] if np.shape(folds) == keep.shape else folds


def simple_splits(fold: np.ndarray) -> list[Split]:
    return [Split((fold != k) & (fold >= 0), (fold == k,)) for k in range(fold.max() + 1)]


def nested_plan(design: Design, fold: np.ndarray, seed: int) -> Plan:
    """From five folds up, a fold's inner folds are the other outer ones, so one fit serves two folds.

    Beyond ten folds they are merged into ten groups, and a fold's choice is made without its group.
    Below five that would leave too little to train on, so each fold's training subjects are dealt anew.
    """
    outer = simple_splits(fold)
    voters: list[list[tuple[int, int]]] = [[] for _ in outer]
    inner: list[Split] = []
    if len(outer) >= INNER_FOLDS:
        group = fold % OUTER_FOLDS
        for a, b in combinations(range(group.max() + 1), 2):
            for chooser, other_side in ((a, 1), (b, 0)):
                for k in range(chooser, len(outer), OUTER_FOLDS):
                    voters[k].append((len(inner), other_side))
            inner.append(Split((group != a) & (group != b), (group == a, group == b)))
        return Plan(outer, inner, voters, fold)
    levels = [fold]
    for k, split in enumerate(outer):
        levels.append(deal(design, INNER_FOLDS, np.random.default_rng([seed, k]), among=split.train))
        for candidate in simple_splits(levels[-1]):
            if candidate.train.any():
                voters[k].append((len(inner), 0))
                inner.append(candidate)
    return Plan(outer, inner, voters, groups(*levels))


def _unit_classes(design: Design, among: np.ndarray | None) -> np.ndarray:
    has = np.zeros((design.unit.max() + 1, len(design.classes)), dtype=bool)
    blocks = slice(None) if among is None else among[design.block_subject]
    has[design.unit[design.block_subject[blocks]], design.block_label[blocks]] = True
    return has


def _deal(design: Design, has: np.ndarray, n_folds: int, rng: np.random.Generator) -> np.ndarray:
    """Shuffle the units, sort them stably by their classes, and deal them round like cards."""
    order = rng.permutation(np.flatnonzero(has.any(axis=1)))
    # The rarest class leads, so that its subjects spread over the folds. Class names play no part.
    columns = sorted(has[order].T, key=lambda column: (column.sum(), column.tobytes()))
    order = order[np.lexsort(columns[::-1])]
    fold = np.full(len(has), -1)
    fold[order] = np.arange(len(order)) % n_folds
    return fold[design.unit]
