"""Choosing among candidates, and calibrating the choice, from held-out subjects' tallies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unfool.evaluation.design import Design
from unfool.evaluation.engine import Tally
from unfool.stored import stored


@stored("calibration")
@dataclass(frozen=True)
class Calibration:
    """Scores to probabilities, for equally likely classes. It never changes which class leads."""

    sharpness: float
    doubt: float  # the share spread evenly over the classes, since few subjects cannot prove certainty

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        odds = np.exp(self.sharpness * (scores - scores.max(axis=-1, keepdims=True)))
        return (1 - self.doubt) * odds / odds.sum(axis=-1, keepdims=True) + self.doubt / scores.shape[-1]


@dataclass(frozen=True)
class Pick:
    """One candidate's part in a choice."""

    entry: int
    setting: int
    calibration: Calibration
    weight: float = 1.0


@dataclass(frozen=True, eq=False)
class Ballot:
    """What some held-out subjects say of every candidate."""

    scores: list[np.ndarray]  # per entry: (setting,)
    picks: tuple[Pick, ...]  # the choice, whose probabilities are averaged by weight

    @property
    def best_settings(self) -> list[int]:
        return [first_best(scores) for scores in self.scores]


def vote(design: Design, tallies: Sequence[Sequence[Tally]], subjects: np.ndarray, blend: bool = False) -> Ballot:
    """`tallies[entry]` together cover the masked `subjects`.

    Classes with under two of those subjects have no say. If that leaves under two classes, or on a
    tie, the first candidate wins.
    """
    n_blocks = design.has_class[subjects].sum(axis=0)
    counted = n_blocks >= 2
    share = np.where(counted, 1 / np.maximum(n_blocks, 1), 0) / counted.sum() if counted.sum() >= 2 else 0 * n_blocks
    scores = [sum(tally.recall_sums for tally in entry) @ share for entry in tallies]
    best = np.array([entry_scores.max() for entry_scores in scores])
    weights = _blend_weights(best, subjects.sum()) if blend else {first_best(best): 1.0}
    picks = []
    for entry, weight in weights.items():
        setting = first_best(scores[entry])
        picks.append(Pick(entry, setting, calibrate(design, tallies[entry], setting), weight))
    return Ballot(scores, tuple(picks))


def _blend_weights(scores: np.ndarray, n_subjects: int) -> dict[int, float]:
    noise = np.sqrt(max(scores.max() * (1 - scores.max()), 0.01) / n_subjects) / 2
    weights = np.exp((scores.round(10) - scores.max()) / noise)
    leaders = [entry for entry in np.argsort(-weights, kind="stable")[:8].tolist() if weights[entry] > 0.05]
    return {entry: float(weights[entry] / weights[leaders].sum()) for entry in leaders}


def first_best(scores: np.ndarray) -> int:
    """Sums of the same recalls in another order must still tie."""
    return int(np.argmax(scores >= scores.max() - 1e-10))


def calibrate(design: Design, tallies: Sequence[Tally], setting: int) -> Calibration:
    """The sharpness with the least log loss, weighting classes and subjects as the score does."""
    rows = np.concatenate([tally.probe_rows for tally in tallies])
    if not len(rows):
        return Calibration(1.0, 0.5)
    scores = np.concatenate([tally.probe_scores[setting] for tally in tallies]).astype(float)
    labels, weights = design.labels[rows], design.weights[rows]
    weights = weights / np.bincount(labels, weights)[labels]
    gaps = np.ascontiguousarray((scores - scores.max(axis=1, keepdims=True)).T)
    margins = -gaps[(gaps < 0) & (gaps > -1e20)]
    typical = np.median(margins) if len(margins) else 1.0
    doubt = 1 / (len(np.unique(design.block[rows])) + 2)
    trials = 2.0 ** np.arange(-4, 7.1, 0.5) / typical
    losses = []
    for sharpness in trials:
        odds = np.exp(np.maximum(sharpness * gaps, -60))
        truth = odds[labels, np.arange(len(rows))] / odds.sum(axis=0)
        losses.append(-weights @ np.log((1 - doubt) * truth + doubt / len(gaps)))
    return Calibration(float(trials[first_best(-np.array(losses))]), doubt)
