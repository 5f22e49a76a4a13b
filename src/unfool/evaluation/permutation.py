"""Does any candidate beat chance? Whole blocks are relabelled, and every candidate is refitted."""

import numpy as np
import pandas as pd

from unfool.evaluation import defaults
from unfool.evaluation.cross_validate import FoldContext, FoldTask, cross_validate
from unfool.evaluation.nested import Run
from unfool.evaluation.questions import Question
from unfool.evaluation.reducers import score_shares
from unfool.evaluation.results import PermutationTest
from unfool.evaluation.splits import Partition

_MOST_ROWS = 20_000


def permutation_test(run: Run, n_permutations: int) -> PermutationTest:
    """Only the specs that fit many labellings at once take part, unless there are none.

    Any subset fixed without the labels keeps the test valid.
    """
    result, enough = run.result, PermutationTest.ENOUGH
    fast = [spec for spec in run.context.specs if spec.model.batched]
    if result.candidates.blend:
        fast = [spec for spec in fast if spec.name not in defaults.UNTESTED][: defaults.MOST_TESTED]
    context = run.context.only(fast or run.context.specs)
    context = context.take(rows_to_test(context, result.question))
    drawn, block = result.question.relabellings(n_permutations, result.seed), context.outcome.design.block
    partition, kept = Partition.of(Partition.of(*drawn.folds).part[block]), len(drawn.folds) == 1

    def best_scores(numbers: slice) -> np.ndarray:
        labellings = drawn.labellings[numbers]
        draws = [(drawn.folds[0], labellings)] if kept else zip(drawn.folds[numbers], labellings[:, None], strict=True)
        tasks = [[FoldTask(split, labellings=some) for split in partition.folds(fold[block])] for fold, some in draws]
        flat = [task for folds in tasks for task in folds]
        shares = iter(cross_validate(context, flat, score_shares, run.workers, "Permutation test"))
        totals = [np.sum([np.hstack([*next(shares).values()]) for _ in folds], axis=0) for folds in tasks]
        return np.vstack(totals).max(axis=1)

    statistics, reached = np.empty(0), np.empty(0, dtype=int)
    while len(statistics) <= n_permutations and len(reached) < enough:
        # Noise stops within the first round; each later one is larger, to spread the fixed costs.
        start = len(statistics)
        stop = start * (8 if fast and kept else 2) or 4 * enough
        statistics = np.append(statistics, best_scores(slice(start, stop)))
        reached = np.flatnonzero(statistics[1:] >= statistics[0] - 1e-10)
    null = statistics[1 : reached[enough - 1] + 2] if len(reached) >= enough else statistics[1:]
    return PermutationTest(statistics[0], null, result.question.smallest_p, tuple(one.title for one in context.specs))


def rows_to_test(context: FoldContext, question: Question) -> np.ndarray:
    """All rows, or an even sample of each block, chosen without regard to class."""
    sizes = question.design.block_sizes
    quota = np.minimum(sizes, max(1, _MOST_ROWS // len(sizes)))
    if not all(spec.model.weighted for spec in context.specs):
        # An unweighted fit can tell blocks by their size, so those that swap labels are cut to one size.
        quota = pd.Series(quota).groupby(question.exchangeable()).transform("min").to_numpy()
    return question.design.even_rows(quota)
