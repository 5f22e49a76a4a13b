"""The score, subject-weighted balanced accuracy, and its 95% interval."""

import numpy as np

from unfool.evaluation.design import Design


def block_recalls(design: Design, predicted: np.ndarray) -> np.ndarray:
    """The share of each block's rows whose predicted class code is right."""
    return np.bincount(design.block, predicted == design.labels) / design.block_sizes


def class_recalls(design: Design, recalls: np.ndarray) -> np.ndarray:
    """Per class, the mean of its blocks' recalls; NaN for a class without any."""
    n_blocks = design.has_class.sum(axis=0)
    return np.bincount(design.block_label, recalls, len(n_blocks)) / np.where(n_blocks > 0, n_blocks, np.nan)


def score(design: Design, recalls: np.ndarray) -> float:
    """Every class counts the same, and within a class every subject. Chance is 1 / classes."""
    return float(np.nanmean(class_recalls(design, recalls)))


def between_subjects(design: Design, recalls: np.ndarray) -> tuple[float, float, float]:
    """The score's variance V, the effective number of subjects m, and a, an imaginary subject's weight."""
    n_blocks = design.has_class.sum(axis=0)
    n, n_classes = n_blocks[design.block_label], np.count_nonzero(n_blocks)
    unit = design.unit[design.block_subject]
    deviation = (recalls - class_recalls(design, recalls)[design.block_label]) / np.sqrt(n * np.maximum(n - 1, 1))
    variance = np.sum(np.bincount(unit, deviation / n_classes) ** 2)
    effective = 1 / np.sum(np.bincount(unit, 1 / (n * n_classes)) ** 2)
    return float(variance), float(effective), max(0.5, len(design.subjects) / len(recalls))


def interval(design: Design, recalls: np.ndarray) -> tuple[float, float]:
    """The 95% interval for the score on new subjects."""
    return limits(score(design, recalls), chance(design), *between_subjects(design, recalls))


def chance(design: Design) -> float:
    return 1 / max(2, int(design.has_class.any(axis=0).sum()))


def limits(p: float, chance: float, variance: float, m: float, a: float) -> tuple[float, float]:
    """The 95% interval around a cross-validated share `p`, from what `between_subjects` gives.

    Folds share training data, which can double the variance; an imaginary subject who gets
    everything wrong, or right, keeps a width at a perfect score. The constants are empirical.
    """
    inflation = 2 if p <= chance else 1 + (1 - p) / (1 - chance)

    def reach(gap: float) -> float:
        return float(a * gap + 1.96 * np.sqrt(inflation * variance + a * gap**2))

    return max(0.0, p - reach(p / (m + 1))), min(1.0, p + reach((1 - p) / (m + 1)))
