"""The score, subject-weighted balanced accuracy, and its 95% interval."""

import numpy as np

from unfool.evaluation.design import Design


def block_recalls(design: Design, predicted: np.ndarray) -> np.ndarray:
    """The share of each block's rows whose predicted class code is right."""
    return np.bincount(design.block, predicted == design.labels) / design.block_sizes


def class_recalls(design: Design, recalls: np.ndarray) -> np.ndarray:
    """Per class, the mean of its blocks' recalls; NaN for a class without any."""
    n_blocks = design.class_sizes
    return np.bincount(design.block_label, recalls, len(n_blocks)) / np.where(n_blocks > 0, n_blocks, np.nan)


def score(design: Design, recalls: np.ndarray) -> float:
    """Every class counts the same, and within a class every subject.

    Parameters
    ----------
    design : Design
        Who has which labels.
    recalls : ndarray
        Per block, the share of its rows that were right.
    """
    return float(np.nanmean(class_recalls(design, recalls)))


def between_subjects(design: Design, recalls: np.ndarray) -> tuple[float, float, float]:
    """The score's variance V, the effective number of subjects m, and a, an imaginary subject's weight."""
    n_blocks = design.class_sizes
    n, n_classes = n_blocks[design.block_label], np.count_nonzero(n_blocks)
    unit = design.block_unit
    deviation = (recalls - class_recalls(design, recalls)[design.block_label]) / np.sqrt(n * np.maximum(n - 1, 1))
    variance = np.sum(np.bincount(unit, deviation / n_classes) ** 2)
    effective = 1 / np.sum(np.bincount(unit, 1 / (n * n_classes)) ** 2)
    return float(variance), float(effective), max(0.5, len(design.subjects) / len(recalls))


def interval(design: Design, recalls: np.ndarray) -> tuple[float, float]:
    """The 95% interval for the score on new subjects.

    Parameters
    ----------
    design : Design
        Who has which labels.
    recalls : ndarray
        Per block, the share of its rows that were right.
    """
    return limits(
        score(design, recalls), chance(design), *between_subjects(design, recalls), rare_class_bias(design, recalls)
    )


def rare_class_bias(design: Design, recalls: np.ndarray) -> float:
    """How much the score may understate the final model, since a fold learns a rare class from even fewer subjects."""
    by_class = class_recalls(design, recalls)
    return float(2 * np.nanmean((np.nanmax(by_class) - by_class) / design.class_sizes**2))


def chance(design: Design) -> float:
    """What always predicting one class scores. Classes without rows are no part of the score, and so none of this."""
    return float(1 / np.count_nonzero(design.class_sizes))


def limits(
    p: float, chance: float, variance: float, m: float, a: float, rare_class_bias: float = 0
) -> tuple[float, float]:
    """The 95% interval around a cross-validated share `p`, from what `between_subjects` gives.

    Folds share training data, which doubles the variance at chance; an imaginary subject who gets
    everything wrong, or right, keeps a width at a perfect score. The constants are empirical.
    """
    skill = (p - chance) / (1 - chance) if p > chance else 0.0

    def reach(gap: float, weight: float) -> float:
        return float(weight * gap + 1.96 * np.sqrt((2 - skill) * variance + weight * gap**2))

    # Near a perfect score the main risk is a kind of subject, not yet met, who fails in every class.
    down = reach(p / (m + 1), a + (1 - a) * skill**4)
    up = reach((1 - p) / (m + 1), a)
    # On noise, cross-validation now and then falls far below chance, though no model is truly that bad.
    high = max(p + up + rare_class_bias, min(chance, p + 2 * up))
    return max(0.0, p - down), min(1.0, high)
