"""Does a closer approximation give complexity coefficients that classify better? An experiment on simulated series."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from unfool.data.simulate.processes import PROCESSES, two_groups
from unfool.features.complexity import METHODS, ComplexityFit, epsilon_complexity
from unfool.models.forest import Forest


@dataclass(frozen=True, eq=False)
class Experiment:
    """Axes are in the order of `PROCESSES` and `METHODS`."""

    series: np.ndarray  # (process, series, sample)
    groups: np.ndarray  # (series,)
    errors: np.ndarray  # (process, method, series, level)
    wrong: np.ndarray  # (process, method): series that a random forest got wrong out of bag

    def fit(self, method: str, process: int | slice = slice(None), series: int | slice = slice(None)) -> ComplexityFit:
        return ComplexityFit.of(self.errors[process, METHODS.index(method), series])

    @property
    def approximation(self) -> pd.DataFrame:
        """Per process and method, the mean error over levels and series, with Student's 95% interval."""
        per_series = self.errors.mean(axis=3)
        mean = per_series.mean(axis=2)
        return _table(mean, *stats.t.interval(0.95, len(self.groups) - 1, mean, stats.sem(per_series, axis=2)))

    @property
    def classification(self) -> pd.DataFrame:
        """Per process and method, the share misclassified, with the 95% interval of Clopper and Pearson."""
        n, wrong = len(self.groups), self.wrong
        low, high = stats.beta.ppf(0.025, wrong, n - wrong + 1), stats.beta.ppf(0.975, wrong + 1, n - wrong)
        return _table(wrong / n, np.nan_to_num(low), np.nan_to_num(high, nan=1))

    def clear_differences(self) -> list[tuple[str, str]]:
        """The (better, worse) methods whose errors over all processes differ at 5%, allowing for the six pairs.

        Fisher's test takes the methods' mistakes as unrelated. They share their series, which makes it cautious.
        """
        totals, n = self.wrong.sum(axis=0), len(self.groups) * len(self.wrong)
        pairs = list(combinations(np.argsort(totals, kind="stable"), 2))
        tests = [stats.fisher_exact([[totals[i], n - totals[i]] for i in pair]).pvalue for pair in pairs]
        return [(METHODS[i], METHODS[j]) for (i, j), p in zip(pairs, tests, strict=True) if p < 0.05 / len(pairs)]


def compare_approximations(per_group: int = 30, n: int = 500, seed: int = 0) -> Experiment:
    """Per process, two groups of series; per method, 500 trees on their two coefficients."""
    rng = np.random.default_rng(seed)
    studies = [two_groups(process, per_group, n, rng) for process in PROCESSES]
    series, groups = np.array([study.X[:, 0] for study in studies]), studies[0].labels
    fits = [[epsilon_complexity(batch, method) for method in METHODS] for batch in series]

    def n_wrong(fit: ComplexityFit) -> int:
        forest = Forest(500, cuts="best", bootstrap=True, random_state=seed)
        return round(forest.fit(np.column_stack([fit.intercept, fit.slope]), groups).oob_error_ * len(groups))

    errors = np.array([[fit.errors for fit in row] for row in fits])
    return Experiment(series, groups, errors, np.array([[n_wrong(fit) for fit in row] for row in fits]))


def _table(error: np.ndarray, low: np.ndarray, high: np.ndarray) -> pd.DataFrame:
    index = pd.MultiIndex.from_product([list(PROCESSES), METHODS], names=["process", "method"])
    return pd.DataFrame({"error": error.ravel(), "low": low.ravel(), "high": high.ravel()}, index)
