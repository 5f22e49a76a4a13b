"""The same data scored in the tempting wrong ways. It runs after the evaluation, and has no say in it."""

from collections import defaultdict

import numpy as np
import pandas as pd

from unfool.audit.rerun import Rerun, fold_shares, random_folds, score_without_hindsight
from unfool.audit.values import leading_features, sample
from unfool.data.dataset import groups
from unfool.evaluation.candidates import ModelSpec
from unfool.evaluation.cross_validate import training
from unfool.evaluation.design import Design
from unfool.evaluation.folds import OUTER_FOLDS
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.results import Evaluation
from unfool.features.base import FeatureSet
from unfool.fitting.fold_data import FeatureMatrix
from unfool.models.linear import LDA
from unfool.models.projections import PLS

MOST_ROWS = 10_000
_COMPONENTS = 10

RUNGS = {
    "training": ("Scored on its training rows", "The model had seen these rows, and their labels."),
    "rows": ("Rows split at random", "Each test row had other rows of its own subject to learn from."),
    "recordings": ("Recordings split at random", "Each test recording had others of its own subject to learn from."),
    "projection": (
        "PLS fitted before splitting",
        "PLS was fitted to all rows and labels, and only the LDA on its scores was cross-validated.",
    ),
    "winner": ("Best candidate on the test folds", "The winner was picked with the scores that it is reported by."),
    "honest": ("Nested, on unseen subjects", "Nothing was fitted or chosen with the subjects that it was tested on."),
}
_INDEPENDENT = {
    "rows": ("Rows split at random", "Each test row had other rows of its own recording to learn from."),
    "honest": ("Nested, on unseen data", "Nothing was fitted or chosen with the data that it was tested on."),
}


def climb(result: Evaluation, workers: Workers) -> pd.DataFrame:
    """One line per rung that applies to these data, the honest one last: `rung`, `title`, `score` and `why`."""
    outer, leader = result.nested.outer, result.nested.outer.members[0]
    scores = {"training": result.nested.train_scores[leader.entry][leader.setting], "honest": result.score}
    if result.candidates.n_candidates > 1:
        scores["winner"] = max(entry_scores.max() for entry_scores in outer.scores)

    rows = sample(result.design.labels, MOST_ROWS)
    design = part_of(result.design, rows)
    reruns = [*_random_splits(result, rows, design), ("projection", _projected_first(result, rows, design))]
    shares = defaultdict(list)
    for (rung, _), share in zip(reruns, fold_shares([rerun for _, rerun in reruns], workers), strict=True):
        shares[rung].append(share[0])
    scores |= {rung: score_without_hindsight(np.hstack(parts)) for rung, parts in shares.items()}

    words = RUNGS | (_INDEPENDENT if result.data.independent else {})
    lines = [
        (rung, title, min(1.0, float(scores[rung])), why) for rung, (title, why) in words.items() if rung in scores
    ]
    return pd.DataFrame(lines, columns=["rung", "title", "score", "why"])


def n_random_folds(result: Evaluation) -> int:
    """Five, or fewer where the evaluation itself made few fits."""
    return int(np.clip(result.n_folds - 2, 3, 5))


def part_of(design: Design, rows: np.ndarray) -> Design:
    """The design of some rows. Its subjects are named by their numbers in the whole."""
    if len(rows) == len(design.block):
        return design
    subject = design.subject[rows]
    return Design.of(design.classes[design.labels[rows]], subject, design.unit[subject], design.classes)


def _random_splits(result: Evaluation, rows: np.ndarray, design: Design) -> list[tuple[str, Rerun]]:
    recording = groups(design.subject, result.data.recordings[rows])
    items = {"rows": np.arange(len(rows))} if len(design.subjects) < len(rows) else {}
    if len(design.subjects) < recording.max() + 1 < len(rows):
        items["recordings"] = recording
    rng = np.random.default_rng([result.seed, 1 << 21])
    folds = {rung: random_folds(design, item, n_random_folds(result), rng) for rung, item in items.items()}
    searches: dict[FeatureSet, list] = defaultdict(list)
    for entry in _affordable(result, len(folds) * n_random_folds(result)):
        searches[entry.features].append((entry.model, entry.settings))
    reruns = []
    for features, of_features in searches.items():
        pool = result.candidates.matrices[features]
        pool = pool if design is result.design else FeatureMatrix(pool.X[rows])
        reruns += [(rung, Rerun(pool, of_features, design, fold)) for rung, fold in folds.items()]
    return reruns


def _affordable(result: Evaluation, n_fits: int) -> list[ModelSpec]:
    """All entries, if so many fits of each add under a quarter to the evaluation's.

    Else the leader, and the two that best learn their training rows by heart, since a random split rewards that.
    """
    nested, n_folds = result.nested, min(result.n_folds, OUTER_FOLDS)
    if 4 * n_fits <= n_folds * (n_folds + 1) / 2:
        return result.candidates.specs
    merits = zip(nested.train_scores, nested.outer.scores, strict=True)
    by_heart = [(round(seen.max(), 2), unseen.max()) for seen, unseen in merits]
    ranked = sorted(range(len(by_heart)), key=by_heart.__getitem__, reverse=True)
    return [result.candidates.specs[number] for number in dict.fromkeys([nested.outer.members[0].entry, *ranked[:2]])]


def _projected_first(result: Evaluation, rows: np.ndarray, design: Design) -> Rerun:
    X = leading_features(result)
    pool = FeatureMatrix(X if design is result.design else X[rows])
    train, _ = training(pool, design.layout(), np.arange(len(rows)))
    n_components = min(max(_COMPONENTS, len(design.classes)), train.n_features, len(rows))
    frame, found = PLS().extract(train, train.membership(design.block_label[None]), n_components)
    scores = np.ascontiguousarray(frame.along(found.directions, train)[0].T)
    settings = [{"shrinkage": shrinkage} for shrinkage in (0.01, 0.5)]
    return Rerun(FeatureMatrix(scores), [(LDA(), settings)], design, groups(result.fold[rows] % OUTER_FOLDS))
