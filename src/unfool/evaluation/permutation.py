"""Does any candidate beat chance? Whole blocks are relabelled, and every candidate is refitted."""

from collections import Counter
from dataclasses import dataclass, replace
from math import exp, lgamma, log

import numpy as np
import pandas as pd

from unfool.data.dataset import groups
from unfool.evaluation import defaults
from unfool.evaluation.candidates import Candidates
from unfool.evaluation.cross_validate import FoldContext, chunks
from unfool.evaluation.design import Design
from unfool.evaluation.folds import INNER_FOLDS, deal
from unfool.evaluation.parallel.workers import Workers
from unfool.features.base import FeatureSet
from unfool.fitting.fold_data import FeatureMatrix, Rows

_ENOUGH = 10  # permuted statistics that reach the observed one, after which more would change nothing
_FEWEST_LABELLINGS = 2000
_MOST_ROWS = 20_000
_BATCH_VALUES = 1 << 21


@dataclass(frozen=True, eq=False)
class PermutationTest:
    """The statistic is the best non-nested score among the `tested` entries."""

    observed: float
    null: np.ndarray  # in the order drawn; shorter than asked for if the test stopped early
    floor: float  # the smallest p that these subjects can give
    tested: tuple[str, ...]

    @property
    def p_value(self) -> float:
        """Sequential, after Besag & Clifford 1991."""
        n_reached = int(np.sum(self.null >= self.observed - 1e-10))
        p = n_reached / len(self.null) if n_reached == _ENOUGH else (n_reached + 1) / (len(self.null) + 1)
        return max(p, self.floor)


@dataclass(frozen=True, eq=False)
class Draw:
    fold: np.ndarray  # (subject,)
    labellings: np.ndarray  # (labelling, block)


def permutation_test(
    candidates: Candidates, design: Design, n_permutations: int, seed: int, workers: Workers
) -> PermutationTest:
    """Only the entries that fit many labellings at once take part, unless there are none.

    Any subset fixed without the labels keeps the test valid.
    """
    fast = [entry for entry in candidates.specs if entry.model.batched]
    if candidates.blend:
        fast = [entry for entry in fast if entry.name not in defaults.UNTESTED][: defaults.MOST_TESTED]
    candidates = candidates.subset(fast or candidates.specs)
    fold, draws = draw(design, n_permutations, seed)
    kept = len(draws) == 1
    arena = _arena(candidates, design, fold if kept else None)
    statistics, reached = np.empty(0), np.empty(0, dtype=int)
    while len(statistics) <= n_permutations and len(reached) < _ENOUGH:
        # Noise stops within the first round; each later one is larger, to spread the fixed costs.
        start = len(statistics)
        stop = 4 * _ENOUGH if not start else (start * 8 if fast and kept else start * 2)
        some = [Draw(fold, draws[0].labellings[start:stop])] if kept else draws[start:stop]
        statistics = np.append(statistics, _best_scores(arena, some, workers))
        reached = np.flatnonzero(statistics[1:] >= statistics[0] - 1e-10)
    null = statistics[1 : reached[_ENOUGH - 1] + 2] if len(reached) >= _ENOUGH else statistics[1:]
    return PermutationTest(statistics[0], null, smallest_p(design), tuple(e.title for e in candidates.specs))


def draw(design: Design, n_permutations: int, seed: int) -> tuple[np.ndarray, list[Draw]]:
    """The true labelling's folds, and that labelling followed by the permuted ones.

    A subject with several classes has them shuffled among its own blocks. One-label subjects swap
    labels within their fold, so that all labellings share the folds and the label-free work. Where
    that allows too few labellings they swap freely, and each labelling gets its own folds.
    """
    rng = np.random.default_rng([seed, 1 << 20])
    fold = deal(design, INNER_FOLDS, rng)
    within_folds = _exchangeable(design, fold)
    free = _exchangeable(design, np.zeros_like(fold))
    kept = _log_labellings(design, within_folds) >= min(log(_FEWEST_LABELLINGS), _log_labellings(design, free) - 1e-9)
    group = within_folds if kept else free
    slots = np.argsort(group, kind="stable")
    labellings = np.tile(design.block_label.astype(np.int16), (n_permutations + 1, 1))
    for labelling in labellings[1:]:
        labelling[slots] = design.block_label[np.argsort(group + rng.random(len(group)))]
    if kept:
        return fold, [Draw(fold, labellings)]
    redrawn = [deal(replace(design, block_label=labelling), INNER_FOLDS, rng) for labelling in labellings[1:]]
    return fold, [Draw(one, labelling[None]) for one, labelling in zip([fold, *redrawn], labellings, strict=True)]


def smallest_p(design: Design) -> float:
    """The share of labellings that only rename the classes, and so score the same as the true one."""
    several = design.has_class.sum(axis=1) > 1
    roles = Counter((column[several].tobytes(), column.sum()) for column in design.has_class.T)
    renamings = sum(lgamma(n + 1) for n in roles.values())
    everyone = _exchangeable(design, np.zeros(len(design.subjects), dtype=int))
    return min(1.0, exp(renamings - _log_labellings(design, everyone)))


def _exchangeable(design: Design, fold: np.ndarray) -> np.ndarray:
    """Per block, the group within which labels may move."""
    several = design.has_class.sum(axis=1) > 1
    return np.where(several, fold.max() + 1 + np.arange(len(fold)), fold)[design.block_subject]


def _log_labellings(design: Design, group: np.ndarray) -> float:
    def log_orders(codes: np.ndarray) -> float:
        sizes = np.bincount(np.bincount(codes))
        return sum(lgamma(size + 1) * sizes[size] for size in np.flatnonzero(sizes))

    return log_orders(group) - log_orders(groups(group, design.block_label))


def _arena(candidates: Candidates, design: Design, fold: np.ndarray | None) -> FoldContext:
    """The rows that the test uses: all, or an even sample of each block, chosen without regard to class."""
    sizes = design.block_sizes
    quota = np.minimum(sizes, max(1, _MOST_ROWS // len(sizes)))
    if not all(entry.model.weighted for entry in candidates.specs):
        # An unweighted fit can tell blocks by their size, so those that swap labels are cut to one size.
        group = _exchangeable(design, np.zeros(len(design.subjects), dtype=int))
        quota = pd.Series(quota).groupby(group).transform("min").to_numpy()
    if np.array_equal(quota, sizes):
        return FoldContext.of(candidates, design, fold)
    design, used = design.sampled(quota)
    matrices = {features: FeatureMatrix(pool.X[used]) for features, pool in candidates.matrices.items()}
    return FoldContext.of(Candidates(candidates.specs, matrices), design, fold)


def _best_scores(arena: FoldContext, draws: list[Draw], workers: Workers) -> np.ndarray:
    sets = list(arena.candidates.matrices)
    pieces = [(one, features, k) for one in draws for features in sets for k in range(one.fold.max() + 1)]
    totals: dict[tuple[Draw, FeatureSet], np.ndarray] = {}
    results = workers.map("Permutation test", _fold_share, arena, pieces)
    for (one, features, _), share in zip(pieces, results, strict=True):
        totals[one, features] = totals.get((one, features), 0) + share
    return np.concatenate([np.hstack([totals[one, features] for features in sets]).max(axis=1) for one in draws])


def _fold_share(arena: FoldContext, piece: tuple[Draw, FeatureSet, int]) -> np.ndarray:
    """One fold's part of the score: (labelling, candidate)."""
    (one, features, k), design = piece, arena.design
    train, pool = arena.training(features, arena.rows(one.fold != k))
    specs = [entry for entry in arena.candidates.specs if entry.features == features]
    n_classes = len(design.classes)
    worth = 1 / (design.has_class.sum(axis=0) * n_classes)
    n_scores = max(len(entry.settings) for entry in specs) * n_classes
    step = max(1, _BATCH_VALUES // max(n_scores * min(len(train), pool.X[0].size), n_classes * len(train.cells)))
    step = min(step, len(one.labellings))
    tests = [(rows, Rows(pool, rows)) for rows in chunks(arena.rows(one.fold == k), step * n_scores // 4)]
    shares = []
    for start in range(0, len(one.labellings), step):
        labellings = one.labellings[start : start + step]
        paths = [entry.model.fit_path(train, labellings[:, train.cells], entry.settings) for entry in specs]
        share = 0.0
        for rows, test in tests:
            truth = labellings[:, design.block[rows]]
            credit = (worth[truth] * design.weights[rows])[..., None]
            share += np.hstack([((path.predict(test) == truth[:, None]) @ credit)[..., 0] for path in paths])
        shares.append(share)
    return np.vstack(shares)
