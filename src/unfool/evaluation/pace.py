"""Guessing how long work will take: for the progress bar, and to warn of a slow outside model.

No result depends on it.
"""

import time
import warnings
from collections.abc import Callable

import numpy as np
from joblib import effective_n_jobs

from unfool.data.dataset import Measurements
from unfool.errors import count, duration
from unfool.evaluation.cross_validate import FittedFold, FoldContext, FoldTask, cross_validate
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.questions import Question
from unfool.evaluation.splits import NestedSplits
from unfool.fitting.adapter import Outside

PATIENCE_S = 60.0
_WARM_UP_S = 2.0  # A first fit this short may be mostly imports, so it is timed again.


def fits_to_test(question: Question, permutations: int, repeats: int | None) -> int:
    """The most that the permutation test asks of one candidate."""
    folds = question.label_free_folds(repeats, np.random.default_rng(0))
    return sum(len(question.splits(fold)) for fold in folds) * (permutations and permutations + 1)


def warn_if_slow(
    context: FoldContext, splits: NestedSplits, n_repeats: int, n_tests: Callable[[], int], workers: Workers
) -> None:
    """Time one fit of each outside model. `n_tests` is `fits_to_test`, which other runs need not work out."""
    n_nested = n_repeats * (len(splits.inner) + len(splits.outer))
    for number, spec in enumerate(context.specs):
        if not isinstance(spec.model, Outside):
            continue
        task = FoldTask([*splits.inner, *splits.outer][0], {number: 0})
        of_test = len(spec.settings) * n_tests()
        n_fits = len(spec.settings) * n_nested + of_test
        seconds = _seconds(context, task, workers)
        if PATIENCE_S / n_fits < seconds < _WARM_UP_S:
            seconds = min(seconds, _seconds(context, task, workers))
        if seconds * n_fits <= PATIENCE_S:
            continue
        n_threads = effective_n_jobs(workers.n_jobs)
        where = "divided among the cluster's workers" if workers.cluster else f"on {count(n_threads, 'thread')}"
        remedies = [f"permutations=0 saves up to {of_test:,} fits"] * bool(of_test)
        remedies += [f"repeats=1 and folds=5 leave {15 * len(spec.settings):,} for the score"] * (n_nested > 15)
        warnings.warn(
            f"{spec.title} is slow: its first fit took {seconds:.2g} s, and about {n_fits:,} fits are planned. Expect "
            f"{duration(seconds * n_fits / (1 if workers.cluster else n_threads))} {where}. To shorten that: "
            f"{'; '.join([*remedies, 'or try fewer settings or a lighter model'])}.",
            stacklevel=4,
        )


def _seconds(context: FoldContext, task: FoldTask, workers: Workers) -> float:
    start = time.perf_counter()
    cross_validate(context, [task], _nothing, Workers(workers.n_jobs), "")
    return time.perf_counter() - start


def _nothing(fold: FittedFold) -> dict[int, None]:
    return {}


def share_of_features(data: Measurements, n_repeats: int) -> float:
    """A guess, for the progress bar, at the features' share of the time that they and the nested run take."""
    return _load(data) / (_load(data) + n_repeats)


def share_of_validation(data: Measurements) -> float:
    """Likewise of the whole run. The test, the audit and the explanations cost about as much as one repeat."""
    return (_load(data) + 1.2) / (_load(data) + 2)


def _load(data: Measurements) -> float:
    """The features' time, in repeats of the nested run."""
    samples = float(np.sum(data.lengths)) * len(data.columns) if data.is_signal else 0.0
    return samples / (2e7 + 2e4 * len(data))
