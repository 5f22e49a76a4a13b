"""What to keep of a fitted fold."""

from collections.abc import Sequence

import numpy as np

from unfool.core.sampling import stratified_sample, subsample
from unfool.data.magnitudes import LARGEST
from unfool.evaluation.cross_validate import FittedFold
from unfool.evaluation.design import Design
from unfool.evaluation.selection import FoldScores
from unfool.fitting.path import Path
from unfool.fitting.steps import PipedPath

_CALIBRATION_VALUES, _FEWEST_OF_CLASS, _MOST_SEEN = 20_000, 50, 1_000


def score_shares(fold: FittedFold, worth: np.ndarray | None = None) -> dict[int, np.ndarray]:
    """The test rows' part in the score: (labelling, setting). Over all folds these add up to it.

    The `worth` of the task's labellings is needed if some rows are never tested, and spares many folds computing it.
    """
    outcome, labellings = fold.context.outcome, fold.labellings
    worth = outcome.worth(labellings) if worth is None else worth[fold.batch]
    return fold.total(fold.split.tests[0], lambda predicted, rows: outcome.shares(predicted, rows, labellings, worth))


def score_of(fold: FittedFold, rows: np.ndarray) -> dict[int, np.ndarray]:
    """The score of these rows by themselves: (setting,)."""
    outcome = fold.context.outcome
    weights = outcome.total_weights(rows)
    return fold.total(rows, lambda predicted, chunk: outcome.totals(predicted[0], chunk) @ weights)


def row_scores(fold: FittedFold) -> dict[int, np.ndarray]:
    """The (row, output) scores of the test rows, under a single setting."""
    parts = fold.scores(fold.split.tests[0], lambda spec, scores, rows: scores[0])
    return {spec: np.concatenate(of_spec) for spec, of_spec in parts.items()}


def rules(fold: FittedFold) -> dict[int, Path]:
    """The least that predicts from measured features, under a single setting."""
    fitted = {spec: path.rule() for spec, path in fold.paths.items()}
    return {spec: PipedPath(fold.transform, rule) if fold.transform else rule for spec, rule in fitted.items()}


def fold_scores(
    fold: FittedFold, chosen: Sequence[Sequence[int]] | None = None, only_sample: bool = False
) -> dict[int, list[FoldScores]]:
    """What selection needs, for each test set.

    An outer fold is given the settings that were `chosen`, by task and spec. It also keeps every row's scores under
    those, and the score on the training rows. With `only_sample`, just the calibration rows are predicted.
    """
    outcome = fold.context.outcome
    sampled = fold.split.partition.once(("calibration", outcome.design), lambda: _calibration_rows(outcome.design))

    def some_of(rows: np.ndarray) -> np.ndarray:
        return rows[sampled[rows]] if sampled[rows].any() else rows[:_FEWEST_OF_CLASS]

    seen = some_of(fold.split.train)
    train_scores = (
        {} if chosen is None else score_of(fold, seen[stratified_sample(outcome.design.labels[seen], _MOST_SEEN)])
    )
    # One wild cell can give a score that this precision cannot hold, or whose square it cannot.
    most = min(float(np.finfo(outcome.precision).max) / 1e8, LARGEST)

    def keep(spec: int, scores: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, ...]:
        own = scores[0, :0] if chosen is None else scores[chosen[fold.number][spec]]
        some: np.ndarray = scores[:, sampled[rows]].clip(-most, most).astype(outcome.precision)
        return outcome.totals(outcome.decide(scores), rows), some, own.copy()

    kept: dict[int, list[FoldScores]] = {spec: [] for spec in fold.paths}
    for rows in map(some_of, fold.split.tests) if only_sample else fold.split.tests:
        for spec, parts in fold.scores(rows, keep).items():
            totals, some, own = zip(*parts, strict=True)
            sums = np.sum(totals, axis=0), rows[sampled[rows]], np.hstack(some)
            kept[spec].append(FoldScores(*sums, np.concatenate(own), train_scores.get(spec)))
    return kept


def _calibration_rows(design: Design) -> np.ndarray:
    """A mask of all rows, or of large data a sample, in which no class is all but missing."""
    sampled = subsample(len(design.block), _CALIBRATION_VALUES // len(design.classes))
    for label in np.flatnonzero(np.bincount(design.labels, sampled) < _FEWEST_OF_CLASS):
        rows = np.flatnonzero(design.labels == label)
        sampled[rows[subsample(len(rows), _FEWEST_OF_CLASS)]] = True
    return sampled
