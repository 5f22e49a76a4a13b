"""Does any candidate beat chance? Labels change places as the design allows, and every candidate is refitted."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from unfool.core.sampling import representatives, subsample
from unfool.evaluation import budget, defaults
from unfool.evaluation.candidates import ModelSpec
from unfool.evaluation.cross_validate import FoldContext, FoldTask, cross_validate
from unfool.evaluation.nested import Run
from unfool.evaluation.outcomes import Outcome
from unfool.evaluation.questions import Question
from unfool.evaluation.reducers import score_shares
from unfool.evaluation.relabelling import Relabelling
from unfool.evaluation.results import ALPHA, Evaluation, PermutationTest
from unfool.evaluation.splits import on_rows

_ENOUGH = 10  # permuted statistics that reach the observed one, after which more would change nothing
_MOST_ROWS, _TIE = 20_000, 1e-10


def permutation_test(run: Run, n_permutations: int, repeats: int | None = None) -> PermutationTest:
    """The statistic is the best score of any candidate, averaged over a few splits into five folds.

    The specs that fit many labellings at once go first. The labellings that lead among them rank above all others,
    so if the true one does, the slow specs could change nothing and are spared. That rule treats all labellings
    alike, and so the test stays exact.
    """
    folds = folds_to_test(run.result, repeats)
    floor = run.result.question.relabelling.smallest_p
    first, later = _stages(run, len(folds))
    stages = [quick := _Statistics(run, first, folds, n_permutations)]
    if later and floor <= ALPHA and not quick.true_one_leads():
        most = budget.MOST_ROWS_TESTED_LATER if run.result.candidates.blend else None
        stages.append(_Statistics(run, later, folds, n_permutations, most))

    statistics, reached = np.empty(0), np.empty(0, dtype=int)
    while len(statistics) <= n_permutations and len(reached) < _ENOUGH:
        stop = stages[-1].next_stop(len(statistics))
        statistics = np.max([stage.up_to(stop) for stage in stages], axis=0)
        reached = np.flatnonzero(statistics >= statistics[0] - _TIE)[1:]
    if len(reached) >= _ENOUGH:  # Sequential, after Besag & Clifford 1991.
        statistics = statistics[: reached[_ENOUGH - 1] + 1]
        p_value = _ENOUGH / (len(statistics) - 1)
    else:
        p_value = len({0, *reached, *quick.leaders()}) / len(statistics)
    tested = tuple(dict.fromkeys(spec.title for stage in stages for spec in stage.context.specs))
    return PermutationTest(statistics[0], statistics[1:], max(p_value, floor), floor, tested, len(folds))


def folds_to_test(result: Evaluation, repeats: int | None) -> np.ndarray:
    """(repeat, row)."""
    return result.question.label_free_folds(repeats, np.random.default_rng([result.seed, 1 << 20]))


def labellings_to_test(result: Evaluation, n_permutations: int, lots: np.ndarray | slice = slice(None)) -> np.ndarray:
    """(labelling, lot), with the true one first. They are the same whichever lots are asked for."""
    return result.question.relabelling.draw(n_permutations, np.random.default_rng([result.seed, 1 << 19]), lots)


def rows_to_test(context: FoldContext, question: Question, most: int | None = None) -> np.ndarray:
    """All rows, or an even sample of each block, chosen without regard to class. For `most`, blocks may go too."""
    design, relabelling = context.outcome.design, question.relabelling
    quota = np.minimum(design.block_sizes, max(1, (most or _MOST_ROWS) // len(design.block_sizes)))
    if isinstance(relabelling, Relabelling) and not all(spec.model.weighted for spec in context.specs):
        # An unweighted fit can tell blocks by their size, so those that swap labels are cut to one size.
        quota = pd.Series(quota).groupby(relabelling.block_sets).transform("min").to_numpy()
    rows = design.even_rows(quota)
    return rows[subsample(len(rows), most)] if most else rows


def _stages(run: Run, n_repeats: int) -> tuple[list[ModelSpec], list[ModelSpec]]:
    specs = list(run.context.specs)
    quick = [spec for spec in specs if spec.model.batched]
    if not run.result.candidates.blend:
        return quick or specs, [spec for spec in specs if quick and spec not in quick]
    design = run.result.design
    quick = [spec for spec in quick if spec.name not in defaults.TESTED_LATER][: budget.n_tested_first(design)]
    thinned = [replace(spec, settings=spec.settings[:: budget.SETTINGS_APART]) for spec in quick]
    return thinned, [budget.lighter(spec, design, n_repeats) for spec in specs]


class _Statistics:
    """The best score of some specs under each labelling, computed as far as it is asked for."""

    def __init__(
        self, run: Run, specs: Sequence[ModelSpec], folds: np.ndarray, n_permutations: int, most: int | None = None
    ) -> None:
        question = run.result.question
        design = question.permuted or question.design
        context = replace(run.context.only(specs), outcome=Outcome.of(design))
        self.context = context.take(rows := rows_to_test(context, question, most))
        lots = design.lot[rows[representatives(self.context.outcome.design.lot)]]
        self._labellings = labellings_to_test(run.result, n_permutations, lots)
        self._splits = [split for fold in folds for split in on_rows(question.splits(fold), rows)]
        self._tested = folds[0, rows] >= 0 if question.later else None
        self._n_repeats, self._workers = len(folds), run.workers
        self._share = 0.2 if all(spec.model.batched for spec in specs) else 1.0  # of the test's time
        self._known, self._plain_to_see = np.empty(0), run.result.interval[0] > run.result.chance

    def next_stop(self, start: int) -> int:
        """Noise stops within the first round or two. Each later one is larger, to spread the fixed costs."""
        batched = all(spec.model.batched for spec in self.context.specs)
        if batched and self._plain_to_see:
            return len(self._labellings)
        stop = (start * 8 or 4 * _ENOUGH) if batched else (start * 2 or 2 * _ENOUGH)
        return min(stop, len(self._labellings))

    def up_to(self, stop: int) -> np.ndarray:
        while (start := len(self._known)) < stop:
            labellings = self._labellings[start : self.next_stop(start)]
            tasks = [FoldTask(split, labellings=labellings) for split in self._splits]
            reducer = partial(score_shares, worth=self.context.outcome.worth(labellings, self._tested))
            with self._workers.share(self._share * len(labellings) / (len(self._labellings) - start)):
                shares = cross_validate(self.context, tasks, reducer, self._workers, "Permutation test")
            scores = np.sum([np.hstack([*fold.values()]) for fold in shares], axis=0) / self._n_repeats
            self._known = np.append(self._known, scores.max(axis=1))
        return self._known[:stop]

    def true_one_leads(self) -> bool:
        known = self.up_to(self.next_stop(0))
        return known[0] >= known.max() - _TIE and 0 in self.leaders()

    def leaders(self) -> np.ndarray:
        """The labellings with the very best score, unless they would leave the slow specs no room to be significant."""
        known = self.up_to(len(self._labellings))
        best = np.flatnonzero(known >= known.max() - _TIE)
        return best if len(best) <= ALPHA / 2 * len(known) else best[:0]
