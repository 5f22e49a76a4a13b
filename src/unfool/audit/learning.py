"""Would more subjects help? The score against the number trained on, and the number that a width needs."""

from bisect import bisect_left
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from unfool.audit.values import places
from unfool.audit.wording import unit_name
from unfool.errors import InputError
from unfool.evaluation import metrics
from unfool.evaluation.candidates import Candidates
from unfool.evaluation.cross_validate import FoldContext, checked, chunks
from unfool.evaluation.design import Design
from unfool.evaluation.nested import Nested
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.results import Evaluation, Scored
from unfool.evaluation.selection import Member
from unfool.fitting.fold_data import FeatureMatrix, Rows

_SIZES = 3  # below the full one
_MOST_ROWS = 5_000
_WIDTHS = (0.4, 0.3, 0.2, 0.15, 0.1, 0.05, 0.02, 0.01)

Piece = tuple[
    tuple[Member, ...], np.ndarray, np.ndarray
]  # a fold's choice, and masks of its training and test subjects


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """Scores on the evaluation's own held-out folds, when fewer subjects are trained on."""

    subjects: np.ndarray  # (size,) trained on, averaged over the folds
    score: np.ndarray
    low: np.ndarray
    high: np.ndarray
    chance: float
    unit: str  # what stands for a subject: see `unit_name`
    thinned: bool  # whether only a sample of each subject's rows was used

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame({name: getattr(self, name) for name in ("subjects", "score", "low", "high")})


# The report and results.json both ask for the curve.
_CURVES: WeakKeyDictionary[Nested, LearningCurve] = WeakKeyDictionary()


def learning_curve(result: Evaluation) -> LearningCurve:
    """Refit each fold's choice to fewer of its training subjects, and test it on that fold.

    The choice was made with all of the fold's training subjects, so a study that small would score
    a little lower. No test subject has a say in it.
    """
    if result.nested not in _CURVES:
        _CURVES[result.nested] = _learning_curve(result)
    return _CURVES[result.nested]


def more_subjects(result: Scored, width: float) -> int:
    """How many more subjects would narrow the 95% interval to `width`, from its lower to its upper limit.

    It assumes that the score and the spread between subjects stay as they are.
    """
    if not 0.001 <= width <= 1:
        raise InputError(f"The width must lie between 0.001 and 1, not {width}. For plus or minus 0.05, give 0.1.")
    score, chance, n = result.score, metrics.chance(result.design), result.n_subjects
    variance, m, a = metrics.between_subjects(result.design, result.recalls)
    rare_class_bias = metrics.rare_class_bias(result.design, result.recalls)

    def enough(more: int) -> bool:
        growth = 1 + more / n
        low, high = metrics.limits(score, chance, variance / growth, m * growth, a, rare_class_bias / growth**2)
        return high - low <= width

    return bisect_left(range(10**10), True, key=enough)


def subject_plan(result: Scored) -> pd.DataFrame:
    """The subjects needed for the next three round widths below the present one."""
    low, high = result.interval
    widths = [width for width in _WIDTHS if width < high - low][:3]
    more = np.array([more_subjects(result, width) for width in widths], dtype=int)
    return pd.DataFrame({"width": widths, "more": more, "total": more + result.n_subjects})


def _learning_curve(result: Evaluation) -> LearningCurve:
    arena, fold = _arena(result), result.nested.fold
    design, rng = arena.design, np.random.default_rng([result.seed, 1 << 21])
    queues = [_places(design, fold != k, rng) for k in range(result.n_folds)]
    full = np.mean([np.sum(fold != k) for k in range(result.n_folds)])
    thinned = design is not result.design
    points = []
    for size in [*_sizes(design, full), *([len(fold)] if thinned else [])]:
        pieces = [
            (ballot.members, (fold != k) & (queues[k] < size), fold == k)
            for k, ballot in enumerate(result.nested.inner)
        ]
        try:
            parts = Workers().map("Learning curve", _fold_recalls, arena, pieces)
        except (ValueError, FloatingPointError):
            continue  # Other people's estimators may refuse so few rows, as k neighbours do fewer than k.
        points.append((np.mean([train.sum() for _, train, _ in pieces]), np.sum(parts, axis=0)))
    points = [point for point in points if thinned or point[0] < full] + ([] if thinned else [(full, result.recalls)])
    figures = [(n, metrics.score(design, recalls), *metrics.interval(design, recalls)) for n, recalls in points]
    subjects, score, low, high = np.array(figures).reshape(-1, 4).T
    return LearningCurve(subjects, score, low, high, result.chance, unit_name(result), thinned)


def _arena(result: Evaluation) -> FoldContext:
    """All rows, or where that saves most of the work, an even sample of each block."""
    design, sizes = result.design, result.design.block_sizes
    quota = np.minimum(sizes, max(10, _MOST_ROWS // len(sizes)))
    if 4 * quota.sum() > sizes.sum():
        return FoldContext.of(result.candidates, design)
    design, used = design.sampled(quota)
    specs = result.candidates.specs
    chosen = {specs[pick.entry].features for ballot in result.nested.inner for pick in ballot.members}
    matrices = {features: FeatureMatrix(result.candidates.matrices[features].X[used]) for features in chosen}
    return FoldContext.of(Candidates(specs, matrices), design)


def _kinds(design: Design) -> np.ndarray:
    """Each subject's rarest class. A sample that has every kind can learn every class."""
    return np.where(design.has_class, design.has_class.sum(axis=0), np.inf).argmin(axis=1)


def _sizes(design: Design, full: float) -> list[int]:
    """Numbers of training subjects, evenly spaced in the logarithm, and small enough to be cheap."""
    fewest = max(2, len(np.unique(_kinds(design))))
    affordable = 2 * _MOST_ROWS * len(design.subjects) / len(design.block)
    sizes = np.geomspace(max(fewest, min(full, affordable) / 10), full, _SIZES + 1)[:-1].round()
    return [int(size) for size in np.unique(np.minimum(sizes, max(fewest, int(affordable)))) if size <= full - 1]


def _places(design: Design, among: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each subject's place in a random queue, whose every beginning has the kinds in proportion."""
    order = rng.permutation(np.flatnonzero(among))
    kinds = _kinds(design)[order]
    progress = places(kinds) / np.bincount(kinds)[kinds]
    queue = np.full(len(among), len(among))
    queue[order[np.argsort(progress, kind="stable")]] = np.arange(len(order))
    return queue


def _fold_recalls(arena: FoldContext, piece: Piece) -> np.ndarray:
    """Per block; 0 outside the fold."""
    (members, train_subjects, test_subjects), design = piece, arena.design
    train_rows, test_rows = arena.rows(train_subjects), arena.rows(test_subjects)
    picked = [(pick, arena.candidates.specs[pick.entry]) for pick in members]
    trainings = {features: arena.training(features, train_rows) for features in {e.features for _, e in picked}}
    probabilities = np.zeros((len(test_rows), len(design.classes)))
    for pick, entry in picked:
        train, pool = trainings[entry.features]
        path = entry.model.fit_path(train, design.block_label[None, train.cells], [entry.settings[pick.setting]])
        scores = [path.scores(Rows(pool, rows))[0, 0] for rows in chunks(test_rows, pool.X[0].size)]
        probabilities += pick.weight * pick.calibration(checked(np.concatenate(scores), entry.title))
    right = probabilities.argmax(axis=1) == design.labels[test_rows]
    return np.bincount(design.block[test_rows], right, len(design.block_label)) / design.block_sizes
