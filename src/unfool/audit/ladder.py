"""The same data scored in the tempting wrong ways. It runs after the evaluation, and has no say in it.

Every rung is a balanced accuracy of rows, or their R².
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from unfool.core.sampling import assign_folds, stratified_sample
from unfool.data.dataset import groups
from unfool.evaluation.candidates import ModelSpec
from unfool.evaluation.cross_validate import FittedFold, FoldContext, FoldTask, cross_validate
from unfool.evaluation.nested import Run
from unfool.evaluation.questions import Question
from unfool.evaluation.reducers import score_shares
from unfool.evaluation.results import Evaluation
from unfool.evaluation.splits import OUTER_FOLDS, Partition
from unfool.fitting.estimator import Search
from unfool.models.latent import PLSLDA
from unfool.models.linear import LDA
from unfool.models.regression import PLSRegressor, RidgeRegressor

STAGE = "Scoring it the wrong ways"
_MOST_ROWS, _ENOUGH = 10_000, 600
_COMPONENTS = 10

RUNGS = {
    "training": ("Scored on its training rows", "The model had seen these rows, and their labels."),
    "rows": ("Rows split at random", "Each test row had other rows of its own subject to learn from."),
    "recordings": ("Recordings split at random", "Each test recording had others of its own subject to learn from."),
    "subjects": ("", ""),  # in the words of the question
    "projection": (
        "PLS fitted before splitting",
        "PLS was fitted to all rows and labels, and only the model on its scores was cross-validated.",
    ),
    "winner": ("Best candidate on the test folds", "The winner was picked with the scores that it is reported by."),
    "honest": ("Nested, on unseen subjects", "Nothing was fitted or chosen with the subjects that it was tested on."),
}
_INDEPENDENT = {
    "rows": ("Rows split at random", "Each test row had other rows of its own recording to learn from."),
    "honest": ("Nested, on unseen data", "Nothing was fitted or chosen with the data that it was tested on."),
}


def climb(run: Run, X: np.ndarray) -> pd.DataFrame:
    """One line per rung that applies to these data, the honest one last. `X` holds the leading features."""
    result, leader = run.result, run.result.final.members[0]
    scores = {
        "training": result.train_scores[leader.spec][leader.setting],
        "honest": result.row_score[0],
    }
    if result.candidates.n_candidates > 1:
        scores["winner"] = max(of_spec.max() for of_spec in result.final.scores)
    rows = stratified_sample(result.design.labels, _MOST_ROWS)
    scores |= _random_splits(run, rows)
    if result.question.by_subject:
        scores["projection"] = _projected_first(run, X, rows)

    words = RUNGS | (_INDEPENDENT if result.data.independent else {}) | _in_its_words(result.question)
    lines = [
        (rung, title, min(1.0, float(scores[rung])), why) for rung, (title, why) in words.items() if rung in scores
    ]
    table = pd.DataFrame(lines, columns=["rung", "title", "score", "why"])
    table.attrs["rows"] = len(rows)
    return table


def _in_its_words(question: Question) -> dict[str, tuple[str, str]]:
    if not question.levels and not question.grouped_by:
        return {}
    columns = " and ".join(map(repr, question.levels or question.grouped_by))
    seen = f"rows of a later {columns}" if question.later else f"others of its own {columns}"
    return {
        "subjects": (f"{columns} ignored", f"Each test subject had {seen} to learn from."),
        "honest": (
            f"Nested, on {question.unseen}",
            "Nothing was fitted or chosen with the data that it was tested on.",
        ),
    }


def n_random_folds(result: Evaluation) -> int:
    """Five, or fewer where the evaluation itself made few fits."""
    return int(np.clip(result.n_folds - 2, 3, 5))


def fold_tasks(fold: np.ndarray, owner: np.ndarray | None = None) -> list[FoldTask]:
    """For folds of rows, which unlike the evaluation's may divide subjects. Each `owner` gets its own models."""
    owner = 0 * fold if owner is None else owner
    partition = Partition.of(fold, owner)
    splits = (split for one in np.unique(owner) for split in partition.folds(np.where(owner == one, groups(fold), -1)))
    return [FoldTask(split) for split in splits if split.train_parts.any() and split.test_parts[0].any()]


def score_without_hindsight(shares: np.ndarray) -> float:
    """From (fold, candidate) shares: each fold counts under the candidate that did best on the others."""
    others = (shares.sum(axis=0) - shares).round(10)
    return float(shares[np.arange(len(shares)), others.argmax(axis=1)].sum())


def _score(run: Run, context: FoldContext, fold: np.ndarray, n_tested: int = OUTER_FOLDS) -> float:
    """Of the rows in the first `n_tested` folds."""
    outcome, fold = context.outcome, groups(fold)
    tasks = fold_tasks(fold, outcome.design.subject * run.result.question.personal)
    tasks = [task for task in tasks if fold[task.split.tests[0][0]] < n_tested]
    worth = outcome.worth(outcome.design.lot_truth[None], fold < n_tested)
    shares = cross_validate(context, tasks, partial(score_shares, worth=worth), run.workers, STAGE)
    return score_without_hindsight(np.vstack([np.hstack([*one.values()]) for one in shares]))


def _random_splits(run: Run, rows: np.ndarray) -> dict[str, float]:
    result, question, subject = run.result, run.result.question, run.result.design.subject[rows]
    recording, n_subjects = groups(subject, result.data.recordings[rows]), len(np.unique(subject))
    items = {"rows": np.arange(len(rows))} if n_subjects < len(rows) else {}
    items |= {"subjects": subject} if (question.grouped_by or question.levels) and not question.known else {}
    if n_subjects < recording.max() + 1 < len(rows):
        items["recordings"] = recording
    rng, n_folds = np.random.default_rng([result.seed, 1 << 21]), n_random_folds(result)
    context, scores = run.context.only(_affordable(run, len(items) * n_folds)).take(rows), {}
    for rung, item in items.items():
        # Of very many rows or recordings, two folds' worth give the default's score closely enough.
        enough = max(2, -(-_ENOUGH * n_folds // len(np.unique(item)))) if result.candidates.blend else n_folds
        scores[rung] = _score(run, context, assign_folds(item, n_folds, result.design.labels[rows], rng), enough)
    return scores


def _affordable(run: Run, n_fits: int) -> list[ModelSpec]:
    """All specs, if so many fits of each add under a quarter to the evaluation's.

    Else the leader, and the two that best learn their training rows by heart, since a random split rewards that.
    """
    result, specs = run.result, run.result.candidates.specs
    if 4 * n_fits <= run.n_fits:
        return specs
    merits = zip(result.train_scores, result.final.scores, strict=True)
    by_heart = [(round(seen.max(), 2), unseen.max()) for seen, unseen in merits]
    ranked = sorted(range(len(by_heart)), key=by_heart.__getitem__, reverse=True)
    return [specs[number] for number in dict.fromkeys([result.final.members[0].spec, *ranked[:2]])]


def _projected_first(run: Run, X: np.ndarray, rows: np.ndarray) -> float:
    outcome, fold = run.result.outcome, run.result.fold[rows] % OUTER_FOLDS
    first: Any = PLSLDA(max(_COMPONENTS, len(outcome.design.classes)))
    second = Search(LDA(), {"shrinkage": [0.01, 0.5]})
    if run.result.is_number:
        first, second = PLSRegressor(_COMPONENTS), Search(RidgeRegressor(), {"penalty": [0.001, 0.5]})
    context = FoldContext.on_table(X, outcome, Search(first)).take(rows)
    [kept] = cross_validate(context, [FoldTask(Partition.of(0 * rows).whole())], _projection, run.workers.here(), STAGE)
    context = FoldContext.on_table(kept[0], context.outcome, second)
    return _score(run, context, fold)


def _projection(fold: FittedFold) -> dict[int, np.ndarray]:
    path: Any = fold.paths[0]
    return {0: np.ascontiguousarray(path.frame.along(path.components.directions, fold.train)[0].T)}
