"""Methods compared across data sets (Demšar 2006, with the pairwise tests of Benavoli, Corani and Mangili 2016)."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from unfool.comparison.score_tables import score_table
from unfool.errors import InputError, count, listing
from unfool.io.open_table import read_table

ALPHA = 0.05
COMPARISON_FORMAT = 1
_MOST_EXACT = 50


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Scores by (data set, method), without gaps, and what follows from them. `print` it for the verdict."""

    scores: pd.DataFrame
    train_scores: pd.DataFrame | None = None  # alike, but it may have gaps
    lower_is_better: bool = False
    left_out: tuple[str, ...] = ()  # the data sets on which some method has no score

    @cached_property
    def ranks(self) -> pd.Series:
        """Each method's mean rank, best first. The best on a data set has rank 1; ties share their ranks."""
        return self._merits(self.scores).rank(axis=1, ascending=False).mean().sort_values(kind="stable")

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A line per pair, counted for `first`, the better ranked. `better` is empty if the test cannot tell."""
        lines = []
        for first, second in combinations(self.ranks.index, 2):
            gain = self.gain(first, second).to_numpy()
            p, lead = signed_rank_test(gain)
            counts = {"wins": np.sum(gain > 0), "ties": np.sum(gain == 0), "losses": np.sum(gain < 0)}
            names = {"first": first, "second": second}
            lines.append(names | counts | {"mean_gain": gain.mean(), "p": p, "leader": first if lead > 0 else second})
        pairs = pd.DataFrame(lines)
        pairs["p_holm"] = holm(pairs["p"].to_numpy())
        pairs["better"] = pairs.pop("leader").where(pairs["p_holm"] <= ALPHA, "")
        if self.train_scores is not None:
            named = zip(pairs["first"], pairs["second"], strict=True)
            pairs[["foreseen", "foreseeable"]] = [self.foresight(*pair) for pair in named]
        return pairs

    @property
    def n_needed(self) -> int:
        """With fewer data sets, not even a method that wins on all of them passes the corrected test."""
        return int(np.ceil(1 + np.log2(len(self.pairs) / ALPHA)))

    @cached_property
    def cliques(self) -> list[list[str]]:
        """The longest runs of methods, by rank, in which no two can be told apart."""
        methods, told = list(self.ranks.index), self.pairs[self.pairs["better"] != ""]
        apart = set(zip(told["first"], told["second"], strict=True))
        cliques, end = [], 0
        for start in range(len(methods)):
            before, end = end, max(end, start + 1)
            while end < len(methods) and not any((one, methods[end]) in apart for one in methods[start:end]):
                end += 1
            if end > max(before, start + 1):
                cliques.append(methods[start:end])
        return cliques

    def pair(self, first: str | None = None, second: str | None = None) -> tuple[str, str]:
        """Two methods: those named, and else the best ranked."""
        if unknown := [name for name in (first, second) if name is not None and name not in self.ranks.index]:
            raise InputError(f"There is no method {listing(unknown)}. Choose from {listing(self.ranks.index, 20)}.")
        others = (name for name in self.ranks.index if name not in (first, second))
        return next(others) if first is None else first, next(others) if second is None else second

    def gain(self, first: str, second: str) -> pd.Series:
        """By how much `first` is better than `second` on each data set."""
        return self._gain(self.scores, first, second)

    def expected_gain(self, first: str, second: str) -> pd.Series:
        """The gain that the training scores promised; NaN where they are missing."""
        if self.train_scores is None:
            raise InputError("The expected gain needs training scores. Pass them to compare as train_scores.")
        return self._gain(self.train_scores, first, second)

    def foresight(self, first: str, second: str) -> tuple[int, int]:
        """How often the training scores picked the winner, of the data sets with both a pick and a winner."""
        agreement = np.sign(self.expected_gain(first, second)) * np.sign(self.gain(first, second))
        return int(np.sum(agreement > 0)), int(np.sum(agreement.abs() > 0))

    def verdict(self) -> list[str]:
        """A headline, then a few lines on the best-ranked method's pairs."""
        best, n = self.ranks.index[0], len(self.scores)
        own = self.pairs[self.pairs["first"] == best]
        direction = "lower" if self.lower_is_better else "higher"
        lines = [self._headline(own), f"{len(self.ranks)} methods on {count(n, 'data set')}; {direction} is better."]
        for pair in own.head(8).itertuples():
            record = f"{count(pair.wins, 'win')}, {count(pair.ties, 'tie')}, {count(pair.losses, 'loss', 'losses')}"
            outcome = f"{pair.better} is better" if pair.better else "cannot tell"
            lines.append(f"{best} against {pair.second}: {record}; {outcome} (Holm's p = {pair.p_holm:.2g}).")
        if self.train_scores is not None:
            right, tried = self.foresight(*self.pair())
            lines.append(
                f"Training scores picked the better of {' and '.join(self.pair())} on {right} of "
                f"{count(tried, 'data set')} without a tie."
            )
        if self.left_out:
            lines.append(
                f"Left out: {count(len(self.left_out), 'data set')} on which some method has no score "
                f"({listing(self.left_out, 3)}). Name fewer --methods to keep more."
            )
        return lines

    def to_dict(self) -> dict[str, Any]:
        """The contents of `comparison.json`."""
        return {
            "format": COMPARISON_FORMAT,
            "verdict": self.verdict()[0],
            "n_datasets": len(self.scores),
            "left_out": self.left_out,
            "lower_is_better": self.lower_is_better,
            "mean_ranks": self.ranks.to_dict(),
            "pairs": self.pairs.to_dict("records"),
            "cliques": self.cliques,
        }

    def __str__(self) -> str:
        return "\n".join(self.verdict())

    __repr__ = __str__

    def _headline(self, own: pd.DataFrame) -> str:
        best, n = self.ranks.index[0], len(self.scores)
        if n < self.n_needed:
            return (
                f"We cannot tell which method is better from {count(n, 'data set')}: even winning on all could be "
                f"luck. It takes at least {self.n_needed}."
            )
        rivals = own["second"][own["better"] != best]
        if rivals.empty:
            return f"{best} is better than {'every other method' if len(own) > 1 else own['second'].iloc[0]}."
        if (self.pairs["better"] == "").all():
            return "We cannot tell which method is better: the differences could be luck."
        return f"{best} ranks first, but we cannot tell that it is better than {listing(rivals, 4)}."

    def _gain(self, scores: pd.DataFrame, first: str, second: str) -> pd.Series:
        merits = self._merits(scores)
        return (merits[first] - merits[second]).round(self._decimals)

    def _merits(self, scores: pd.DataFrame) -> pd.DataFrame:
        return (-scores if self.lower_is_better else scores).round(self._decimals)

    @cached_property
    def _decimals(self) -> int:
        """Enough for any real difference, and few enough for 0.9 - 0.8 to tie with 0.8 - 0.7."""
        return 12 - int(np.ceil(np.log10(self.scores.abs().to_numpy().max() or 1)))


def compare(
    scores: Any,
    train_scores: Any = None,
    *,
    methods: Sequence[str] | None = None,
    dataset: str | None = None,
    lower_is_better: bool = False,
    encoding: str | None = None,
) -> Comparison:
    """Compare methods on the data sets where all of them have a score.

    Parameters
    ----------
    scores : data frame or path
        A line per data set and a column per method, or the columns `method` and `score`.
    train_scores : data frame or path, optional
        Estimates made from the training data alone, laid out alike.
    methods : list of str, optional
        The methods to compare. By default all.
    dataset : str, optional
        The column that names the data sets. By default the one so called, or the first.
    lower_is_better : bool
        Whether the scores are errors or times.
    encoding : str, optional
        Of text files, such as "cp1250". By default UTF-8, UTF-16 and Windows-1252 are recognised.

    Returns
    -------
    Comparison
        Mean `ranks`, and the tests of all `pairs`. Print it for the verdict.

    Examples
    --------
    >>> unfool.compare({"lda": [0.7, 0.8, 0.6], "svm": [0.8, 0.9, 0.7]}).ranks.to_dict()
    {'svm': 1.0, 'lda': 2.0}
    """
    table, source = _read(scores, "the table of scores", dataset, methods, encoding)
    if len(table.columns) < 2:
        raise InputError(f"A comparison needs two methods, and {source} gives {listing(table.columns) or 'none'}.")
    complete = table.notna().all(axis=1)
    if not complete.any():
        raise InputError(f"In {source}, no data set has a score for every method. Name fewer with --methods.")
    expected = None
    if train_scores is not None:
        expected, train_source = _read(
            train_scores, "the table of training scores", dataset, list(table.columns), encoding
        )
        expected = expected.reindex(table.index[complete])
        if expected.isna().all(axis=None):
            raise InputError(f"{train_source} has none of the data sets of {source}. Give them the same names.")
    return Comparison(table[complete], expected, lower_is_better, tuple(table.index[~complete]))


def signed_rank_test(differences: np.ndarray) -> tuple[float, float]:
    """Wilcoxon's two-sided p, without the zeros, and the sum of the signed ranks.

    Up to 50 differences it is exact, also with tied ranks; beyond, it is the normal approximation.
    """
    differences = differences[differences != 0]
    ranks = stats.rankdata(np.abs(differences))
    lead = float(ranks @ np.sign(differences))
    if len(ranks) > _MOST_EXACT:
        return float(2 * stats.norm.sf(abs(lead) / np.linalg.norm(ranks))), lead
    chances = np.ones(1)  # of each doubled sum of the ranks that a coin makes positive
    for doubled in (2 * ranks).astype(int):
        chances = (np.append(chances, np.zeros(doubled)) + np.append(np.zeros(doubled), chances)) / 2
    return min(1.0, float(2 * chances[: round(ranks.sum() - abs(lead)) + 1].sum())), lead


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment for testing all of them."""
    order = np.argsort(p)
    adjusted = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def _read(
    table: Any, name: str, dataset: str | None, methods: Sequence[str] | None, encoding: str | None
) -> tuple[pd.DataFrame, str]:
    if isinstance(table, str | os.PathLike):
        table, name = read_table(table, encoding).reset_index(drop=True), str(table)
    return score_table(pd.DataFrame(table), name, dataset, methods), name
