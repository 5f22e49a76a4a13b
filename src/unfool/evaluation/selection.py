"""Selecting among candidates, from how they did on held-out subjects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unfool.evaluation.outcomes import Outcome, with_priors
from unfool.evaluation.temperature import Calibration
from unfool.stored import stored

# Averaging always lowers a squared error, and that of a few subjects is a noisy guide, so a number averages more.
_MOST_MEMBERS = {"class": 5, "number": 10}
_SMALLEST_WEIGHT = 0.05  # against the leader's
# A member's weight falls by e for this much more log loss, added up over the subjects.
_LOSS_SCALE = 4.0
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
    calibration: Calibration
    weight: float = 1.0


@dataclass(frozen=True, eq=False)
class Selection:
    """What some held-out subjects say of every candidate."""

    scores: list[np.ndarray]  # per spec: (setting,) of the metric that folds add up
    best_settings: list[int]  # per spec
    calibrations: list[Calibration]  # per spec, of that setting
    members: tuple[Member, ...]  # the leader first
    priors: np.ndarray | None = None

    def outputs(self, scores: Mapping[int, np.ndarray]) -> np.ndarray:
        """The members' weighted average, from each spec's (row, output) scores."""
        parts = [member.weight * member.calibration(scores[member.spec]) for member in self.members]
        return with_priors(np.sum(parts, axis=0), self.priors)

    def alone(self, spec: int) -> "Selection":
        """As if there had been no other spec."""
        return replace(self, members=(Member(spec, self.best_settings[spec], self.calibrations[spec]),))


def default_selection(outcome: Outcome, n_settings: Sequence[int]) -> Selection:
    """With nothing to go on, the first candidate wins."""
    n, plain = len(n_settings), outcome.uncalibrated
    return Selection([*map(np.zeros, n_settings)], [0] * n, [plain] * n, (Member(0, 0, plain),))


def select(
    outcome: Outcome, held_out: Sequence[Sequence[FoldScores]], tested: np.ndarray, favour: np.ndarray | None
) -> Selection:
    """The candidate with the best score, or given each spec's `favour`, an average of those with the least log loss.

    `held_out[spec]` together cover the `tested` rows, which may repeat. Classes with under two subjects among them
    have no say. The first candidate wins a tie. Log loss, unlike a count of right answers, sees
    how near each miss was, so with few subjects it tells candidates apart with less noise.
    """
    design, blend = outcome.design, favour is not None
    weights, priors = outcome.total_weights(tested, 2 if design.block_level is None else 0), outcome.priors(tested)
    rows, counted = np.concatenate([fold.calibration_rows for fold in held_out[0]]), weights > 0
    # For plain accuracy, the members of an average were fitted with the classes as common as they are.
    natural = blend and outcome.metric == "accuracy"
    if counted.sum() < 2 or not counted[design.labels[rows]].any():
        first = default_selection(outcome, [len(folds[0].totals) for folds in held_out])
        return replace(first, priors=None if natural else priors)
    say = counted * (np.bincount(design.labels[tested], design.weights[tested], len(counted)) if natural else 1)
    say = say * len(np.unique(design.block[tested])) / say.sum() if natural else say
    scores = [sum(fold.totals for fold in folds) @ weights for folds in held_out]
    sample = None if blend or outcome.metric == outcome.summed.metric else outcome.take(rows)
    fold = np.repeat(np.arange(len(held_out[0])), [len(fold.calibration_rows) for fold in held_out[0]])

    def best_setting(spec: int) -> tuple[int, Calibration, float]:
        """Its calibration too, and its merit: the higher the better."""
        own = np.hstack([fold.calibration_scores for fold in held_out[spec]])
        if not blend and sample is None:
            best = first_best(scores[spec])
            return best, outcome.calibrate(own[best : best + 1], rows, say)[0][0], scores[spec][best]
        calibrations, losses = outcome.calibrate(own, rows, say, natural)
        merits = -losses.round(5)
        if sample is not None:
            found = (with_priors(calibration(one), priors) for calibration, one in zip(calibrations, own, strict=True))
            merits = np.array([sample.score(sample.merits(one.argmax(axis=1), one, fold)) for one in found])
        return (best := first_best(merits)), calibrations[best], merits[best]

    settings, calibrations, merits = map(list, zip(*map(best_setting, range(len(held_out))), strict=True))
    n_units = np.count_nonzero(
        np.bincount(design.unit[design.subject[tested]] if design.block_level is None else design.block[tested])
    )
    chosen = (
        {first_best(np.array(merits)): 1.0}
        if favour is None
        else _blend(-np.array(merits), favour, int(n_units), outcome.kind)
    )
    members = tuple(Member(spec, settings[spec], calibrations[spec], weight) for spec, weight in chosen.items())
    return Selection(scores, settings, calibrations, members, priors)


def first_best(scores: np.ndarray) -> int:
    """Sums of the same recalls in another order must still tie."""
    return int(np.argmax(scores >= scores.max() - 1e-10))


def _blend(losses: np.ndarray, favour: np.ndarray, n_subjects: int, kind: str) -> dict[int, float]:
    # Where the best is nearly always right, a small difference in loss already tells.
    scale = _LOSS_SCALE * (np.sqrt(2 * losses.min() + 0.02) if kind == "class" else 1)
    weights = np.exp((losses.min() - losses) * min(n_subjects, _MOST_SUBJECTS) / scale) * favour
    leaders = np.argsort(-weights, kind="stable")[: _MOST_MEMBERS[kind]]
    leaders = leaders[weights[leaders] >= _SMALLEST_WEIGHT * weights.max()]
    return dict(zip(leaders.tolist(), (weights[leaders] / weights[leaders].sum()).tolist(), strict=True))
