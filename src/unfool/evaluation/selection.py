"""Selecting among candidates, from how they did on held-out subjects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from unfool.evaluation.outcomes import Outcome
from unfool.evaluation.temperature import UNCALIBRATED, TemperatureScaling
from unfool.stored import stored

_MOST_MEMBERS = 5
_SMALLEST_WEIGHT = 0.05  # against the leader's
# A member's weight falls by e for this much more log loss, added up over the subjects.
_LOSS_SCALE = 2.0
# Past this many subjects the leader would take all the weight, although averaging still helps.
_MOST_SUBJECTS = 40


@stored("fold-scores")
@dataclass(frozen=True, eq=False)
class FoldScores:
    """How one spec's settings did on one test set."""

    totals: np.ndarray  # as `Outcome.totals`
    calibration_rows: np.ndarray  # all test rows, or of large data a sample
    calibration_scores: np.ndarray  # (setting, calibration row, class)
    chosen_scores: np.ndarray  # in an outer fold: (row, class) of the chosen setting, for every test row
    train_score: Any  # in an outer fold: (setting,), on the rows that it was fitted to


@dataclass(frozen=True)
class Member:
    """One candidate's part in a selection."""

    spec: int
    setting: int
    calibration: TemperatureScaling
    weight: float = 1.0


@dataclass(frozen=True, eq=False)
class Selection:
    """What some held-out subjects say of every candidate."""

    scores: list[np.ndarray]  # per spec: (setting,)
    best_settings: list[int]  # per spec
    members: tuple[Member, ...]  # the leader first

    def probabilities(self, scores: Mapping[int, np.ndarray]) -> np.ndarray:
        """The members' weighted average, from each spec's (row, class) scores."""
        return np.sum([member.weight * member.calibration(scores[member.spec]) for member in self.members], axis=0)


def default_selection(n_settings: Sequence[int]) -> Selection:
    """With nothing to go on, the first candidate wins."""
    return Selection([np.zeros(n) for n in n_settings], [0] * len(n_settings), (Member(0, 0, UNCALIBRATED),))


def select(outcome: Outcome, held_out: Sequence[Sequence[FoldScores]], tested: np.ndarray, blend: bool) -> Selection:
    """The candidate with the best score, or with `blend` an average of those with the least log loss.

    `held_out[spec]` together cover the `tested` rows. Classes with under two subjects among them
    have no say. The first candidate wins a tie. Log loss, unlike a count of right answers, sees
    how near each miss was, so with few subjects it tells candidates apart with less noise.
    """
    weights = outcome.total_weights(tested, least=2)
    rows, counted = np.concatenate([fold.calibration_rows for fold in held_out[0]]), weights > 0
    if counted.sum() < 2 or not counted[outcome.design.labels[rows]].any():
        return default_selection([len(folds[0].totals) for folds in held_out])
    scores = [sum(fold.totals for fold in folds) @ weights for folds in held_out]

    def calibrated(spec: int, settings: slice) -> tuple[list[TemperatureScaling], np.ndarray]:
        scores = np.hstack([fold.calibration_scores[settings] for fold in held_out[spec]])
        return outcome.calibrate(scores, rows, counted)

    if not blend:
        settings = [first_best(of_spec) for of_spec in scores]
        spec = first_best(np.array([of_spec.max() for of_spec in scores]))
        [calibration], _ = calibrated(spec, slice(settings[spec], settings[spec] + 1))
        return Selection(scores, settings, (Member(spec, settings[spec], calibration),))

    calibrations, losses = zip(*(calibrated(spec, slice(None)) for spec in range(len(held_out))), strict=True)
    settings = [int(of_spec.round(5).argmin()) for of_spec in losses]
    n_subjects = np.count_nonzero(np.bincount(outcome.design.subject[tested]))
    blended = _blend(np.array([of_spec.min() for of_spec in losses]).round(5), int(n_subjects))
    members = [Member(spec, settings[spec], calibrations[spec][settings[spec]], blended[spec]) for spec in blended]
    return Selection(scores, settings, tuple(members))


def first_best(scores: np.ndarray) -> int:
    """Sums of the same recalls in another order must still tie."""
    return int(np.argmax(scores >= scores.max() - 1e-10))


def _blend(losses: np.ndarray, n_subjects: int) -> dict[int, float]:
    weights = np.exp((losses.min() - losses) * min(n_subjects, _MOST_SUBJECTS) / _LOSS_SCALE)
    leaders = np.argsort(losses, kind="stable")[:_MOST_MEMBERS]
    leaders = leaders[weights[leaders] >= _SMALLEST_WEIGHT]
    return dict(zip(leaders.tolist(), (weights[leaders] / weights[leaders].sum()).tolist(), strict=True))
