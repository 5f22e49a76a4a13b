"""The scores, in which subjects weigh equally, and their 95% intervals."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
from scipy.special import stdtrit

from unfool.core.sampling import n_distinct, representatives
from unfool.data.dataset import groups
from unfool.evaluation.design import Design


@dataclass(frozen=True)
class Spread:
    """How much a score varies between studies."""

    variance: float  # V
    n_effective: float  # m: the independent subjects of equal weight that would tell as much
    pseudo: float  # a: 1 if subjects have one label each, and down to a half if they have several
    rare_class_bias: float  # b: how far the score may understate, as a fold learns a rare class from even fewer
    between_levels: float = 0.0  # what few sites or sessions add to the square of the interval's reach

    def with_more(self, growth: float) -> "Spread":
        variance, bias = self.variance / growth, self.rare_class_bias / growth**2
        return Spread(variance, self.n_effective * growth, self.pseudo, bias, self.between_levels / growth)


def block_recalls(design: Design, predicted: np.ndarray) -> np.ndarray:
    """The share of each block's rows whose predicted class code is right."""
    return design.block_means(predicted == design.labels)


def block_placements(design: Design, probabilities: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Per block, the share of other classes' rows that its own are ranked rightly against. Their score is the AUC.

    Different folds' models rank differently, so a row meets only the other units of its own fold, or all other
    units where that leaves it none. More than two classes are taken in pairs (Hand and Till, 2001).
    """
    placed, unit = np.zeros(len(fold)), design.unit[design.subject] if design.block_level is None else design.block
    present = np.flatnonzero(design.class_sizes)
    for own, other in permutations(present, 2):
        rows = np.flatnonzero((design.labels == own) | (design.labels == other))
        lead = np.unique(probabilities[rows, own] - probabilities[rows, other], return_inverse=True)[1]
        is_own = design.labels[rows] == own
        rivals = design.weights[rows] * ~is_own
        among = _beaten(0 * lead, lead, rivals)
        if fold.any():
            mine = _beaten(unit[rows], lead, rivals)
            for nearer in (among - mine, _beaten(fold[rows], lead, rivals) - mine):
                among = np.where(nearer[1] > 1e-9, nearer, among)
        placed[rows[is_own]] += (among[0] / among[1])[is_own] / (len(present) - 1)
    return np.bincount(design.block, placed * design.weights).clip(0, 1)


def balanced_weights(design: Design) -> np.ndarray:
    """Per block, adding up to 1: every class counts the same, and within a class every subject."""
    sizes = np.bincount(design.block_label, design.block_worth)
    return design.block_worth / (sizes[design.block_label] * np.count_nonzero(sizes))


def score(design: Design, recalls: np.ndarray) -> float:
    """Every class counts the same, and within a class every subject.

    Parameters
    ----------
    design : Design
        Who has which labels.
    recalls : ndarray
        Per block, the share of its rows that were right.
    """
    sizes, right = (np.bincount(design.block_label, design.block_worth * part) for part in (1, recalls))
    return float(np.mean(right[sizes > 0] / sizes[sizes > 0]))


def interval(design: Design, recalls: np.ndarray) -> tuple[float, float]:
    """The 95% interval for the score on new subjects.

    Parameters
    ----------
    design : Design
        Who has which labels.
    recalls : ndarray
        Per block, the share of its rows that were right.
    """
    return limits(score(design, recalls), chance(design), spread(design, recalls, balanced_weights(design)))


def chance(design: Design) -> float:
    """What always predicting one class scores. Classes without rows are no part of the score, and so none of this."""
    return float(1 / np.count_nonzero(design.class_sizes))


def spread(design: Design, values: np.ndarray, weights: np.ndarray) -> Spread:
    """Of a weighted mean of the blocks' values. Units are what is independent, and classes are strata."""
    used = weights > 0
    unit, label, values, weights = design.block_unit[used], design.block_label[used], values[used], weights[used]
    means = np.bincount(label, weights * values)[label] / np.bincount(label, weights)[label]
    distinct = representatives(groups(unit, label))
    n = np.bincount(label[distinct])[label]
    variance = np.sum(np.bincount(unit, weights * (values - means) * np.sqrt(n / np.maximum(n - 1, 1))) ** 2)
    effective = 1 / np.sum(np.bincount(unit, weights) ** 2)
    bias = 2 * weights @ ((means.max() - means) / n**2)
    levels = 0.0 if design.block_level is None else _between(design.block_level[used], unit, weights * (values - means))
    return Spread(
        float(variance), float(effective), max(0.5, len(np.unique(unit)) / len(distinct)), float(bias), levels
    )


def n_independent(design: Design, values: np.ndarray, weights: np.ndarray) -> float:
    """How many independent rows tell as much of these values: from the number of units or levels, up."""
    deviations, counts = values - weights @ values, []
    levels = [] if design.block_level is None else [groups(design.block_level)]
    for group in (one[design.block] for one in (design.block_unit, *levels)):
        mass, total = np.bincount(group, weights), weights @ deviations**2
        between = np.sum(np.bincount(group, weights * deviations) ** 2 / mass) / total if total else 1.0
        counts.append(1 / (between * mass @ mass + (1 - between) * weights @ weights) if len(mass) > 1 else np.inf)
    return float(min(*counts, len(values)))


def limits(p: float, chance: float, spread: Spread) -> tuple[float, float]:
    """Agresti and Coull's 95% interval around a cross-validated share `p`, with subjects as the trials.

    Two imaginary subjects get everything right, and two everything wrong. Folds share training data, which adds to
    the variance, most at chance. The constants are empirical.
    """
    m, a = spread.n_effective, spread.pseudo
    skill = (p - chance) / (1 - chance) if p > chance else 0.0
    # Near a perfect score the main risk is a subject who fails in every class, so the imaginary ones count in full.
    k = 2 * (a**2 + (1 - a**2) * skill**2)
    centre = (m * p + k) / (m + 2 * k)
    squares = (1 + a * (1 - skill)) * m**2 * spread.variance + k * (centre**2 + (1 - centre) ** 2)
    reach = (1.96**2 * squares / (m + 2 * k) ** 2 + spread.between_levels) ** 0.5
    high = max(p, centre + reach) + spread.rare_class_bias
    # On noise, cross-validation now and then falls far below chance, though no model is truly that bad.
    return max(0.0, min(p, centre - reach)), min(1.0, max(high, min(chance, 2 * high - p)))


def r2_limits(unexplained: float, spread: Spread, n: float, allowance: float) -> tuple[float, float]:
    """The 95% interval of a cross-validated R², by the delta method on log(1 - R²), whose `spread` is given.

    Folds share training data, which up to doubles the variance at chance. The other terms fall with the `n` independent
    rows: one for rare large errors that the study has not met, one for what fitting adds. The `allowance`
    raises the upper limit. The constants are empirical.
    """
    t = stdtrit(max(1, spread.n_effective - 1), 0.975)
    skill = max(0, 1 - unexplained)
    variance = (2 - skill) * spread.variance + 2 * skill / n + 2 / n**2
    reach = min(10, (t**2 * variance + spread.between_levels) ** 0.5)
    return float(1 - unexplained * np.exp(reach)), float(1 - unexplained * np.exp(-reach - allowance))


def unlearned(design: Design) -> float:
    """How far log(1 - R²) may overstate, where a fold learns from far less than the final model does."""
    if design.block_level is None or (n := len(np.unique(design.block_level))) < 2:
        return 0.0
    personal = n_distinct(design.block_subject, design.block_level).max() == 1 and n > len(design.subjects)
    return 0.35 if personal else 0.25 / (n - 1)


def _between(level: np.ndarray, unit: np.ndarray, deviations: np.ndarray) -> float:
    """Student's reach over the levels, squared, less what the units account for (Cameron, Gelbach & Miller 2011)."""
    if (n := len(np.unique(level))) < 2:
        return 0.0
    of_levels, of_units = (np.sum(np.bincount(group, deviations) ** 2) for group in (level, groups(unit, level)))
    return float(max(0, stdtrit(n - 1, 0.975) ** 2 * of_levels * n / (n - 1) - 1.96**2 * of_units))


def _beaten(group: np.ndarray, rank: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Per row, the weight in its group that ranks lower, with ties counting half; and all the weight there."""
    keys, place = np.unique(group * (rank.max() + 1) + rank, return_inverse=True)
    mass, totals = np.bincount(place, weights, len(keys)), np.bincount(group, weights)
    return np.array([(mass.cumsum() - mass / 2)[place] - (totals.cumsum() - totals)[group], totals[group]])
