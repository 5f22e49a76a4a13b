"""Choosing among candidates, from held-out subjects' tallies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unfool.evaluation.cross_validate import FoldScores
from unfool.evaluation.design import Design
from unfool.evaluation.temperature import UNCALIBRATED, TemperatureScaling, best_inverse_temperature

_MOST_MEMBERS = 5
_SMALLEST_WEIGHT = 0.05  # against the leader's
# A member's weight falls by e for this much more log loss, added up over the subjects.
_LOSS_SCALE = 2.0
# Past this many subjects the leader would take all the weight, although averaging still helps.
_MOST_SUBJECTS = 40


@dataclass(frozen=True)
class Member:
    """One candidate's part in a choice."""

    entry: int
    setting: int
    calibration: TemperatureScaling
    weight: float = 1.0


@dataclass(frozen=True, eq=False)
class Selection:
    """What some held-out subjects say of every candidate."""

    scores: list[np.ndarray]  # per entry: (setting,)
    best_settings: list[int]  # per entry
    members: tuple[Member, ...]  # the choice, the leader first; their probabilities are averaged by weight


def default_selection(n_settings: Sequence[int]) -> Selection:
    """With nothing to go on, the first candidate wins."""
    return Selection([np.zeros(n) for n in n_settings], [0] * len(n_settings), (Member(0, 0, UNCALIBRATED),))


def vote(
    design: Design, tallies: Sequence[Sequence[FoldScores]], subjects: np.ndarray, blend: bool = False
) -> Selection:
    """The candidate with the best score, or with `blend` an average of those with the least log loss.

    `tallies[entry]` together cover the masked `subjects`. Classes with under two of those subjects
    have no say. The first candidate wins a tie. Log loss, unlike a count of right answers, sees
    how near each miss was, so with few subjects it tells candidates apart with less noise.
    """
    n_blocks = design.has_class[subjects].sum(axis=0)
    counted = n_blocks >= 2
    rows = np.concatenate([tally.probe_rows for tally in tallies[0]])
    if counted.sum() < 2 or not counted[design.labels[rows]].any():
        return default_selection([len(entry[0].recall_sums) for entry in tallies])
    share = counted / np.maximum(n_blocks, 1) / counted.sum()
    scores = [sum(tally.recall_sums for tally in entry) @ share for entry in tallies]

    labels, label_smoothing = design.labels[rows], 1 / (len(np.unique(design.block[rows])) + 2)
    weights = design.weights[rows] * counted[labels] / np.bincount(labels, design.weights[rows])[labels]

    def calibrated(entry: int, settings: slice) -> tuple[np.ndarray, np.ndarray]:
        probes = np.hstack([tally.probe_scores[settings] for tally in tallies[entry]])
        return best_inverse_temperature(probes, labels, weights / weights.sum(), label_smoothing)

    if not blend:
        settings = [first_best(entry_scores) for entry_scores in scores]
        entry = first_best(np.array([entry_scores.max() for entry_scores in scores]))
        [inverse_temperature], _ = calibrated(entry, slice(settings[entry], settings[entry] + 1))
        return Selection(
            scores,
            settings,
            (Member(entry, settings[entry], TemperatureScaling(float(inverse_temperature), label_smoothing)),),
        )

    fits = [calibrated(entry, slice(None)) for entry in range(len(tallies))]
    settings = [int(losses.round(5).argmin()) for _, losses in fits]
    losses = np.array([losses.min() for _, losses in fits]).round(5)
    members = [
        Member(
            entry, settings[entry], TemperatureScaling(float(fits[entry][0][settings[entry]]), label_smoothing), weight
        )
        for entry, weight in _blend(losses, int(subjects.sum())).items()
    ]
    return Selection(scores, settings, tuple(members))


def first_best(scores: np.ndarray) -> int:
    """Sums of the same recalls in another order must still tie."""
    return int(np.argmax(scores >= scores.max() - 1e-10))


def _blend(losses: np.ndarray, n_subjects: int) -> dict[int, float]:
    weights = np.exp((losses.min() - losses) * min(n_subjects, _MOST_SUBJECTS) / _LOSS_SCALE)
    leaders = np.argsort(losses, kind="stable")[:_MOST_MEMBERS]
    leaders = leaders[weights[leaders] >= _SMALLEST_WEIGHT]
    return dict(zip(leaders.tolist(), (weights[leaders] / weights[leaders].sum()).tolist(), strict=True))
