"""Things that give the label away without being what was measured."""

from math import lgamma

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from unfool.audit.checks.clocks import counts_rows
from unfool.audit.findings import Finding
from unfool.audit.values import standardised
from unfool.core.sampling import stratified_sample
from unfool.data.dataset import Dataset
from unfool.errors import listing
from unfool.evaluation import metrics
from unfool.evaluation.design import Design
from unfool.evaluation.results import Evaluation

_MOST_ROWS, _SHORTLIST = 2000, 32
_PERFECT, _ORDINARY, _CODE_NOISE, _MOST_PROXIES = 0.97, 0.85, 0.05, 3
_ALARM, _RESTATED, _FEWEST_RANKED = 0.01, 0.9, 12


def label_proxies(result: Evaluation) -> list[Finding]:
    rows = stratified_sample(result.design.labels, _MOST_ROWS)
    design = result.design.take(rows)
    if result.is_number:
        return _restatements(result.data, rows, design) if result.data.kind == "table" else []
    columns = _columns(result.data, rows, design) if result.data.kind == "table" else []
    return [*columns, *_file_order(result, rows, design)]


def _columns(data: Dataset, rows: np.ndarray, design: Design) -> list[Finding]:
    """A column that all but equals the label, or that is nearly perfect where the rest are ordinary."""
    X = data.X[rows]
    # Being missing can itself be the giveaway, so it becomes a value below all others.
    low, high = np.fmin.reduce(X, axis=0), np.fmax.reduce(X, axis=0)
    X = np.nan_to_num(np.where(np.isnan(X), low - 3 * np.where(high > low, high - low, 1), X))
    explained = _explained(X, design.labels)
    best = np.argsort(-explained, kind="stable")[:_SHORTLIST]
    X, explained = X[:, best], explained[best]
    scores = _threshold_scores(X, design)
    perfect = scores >= _PERFECT
    # Against the best of the other columns: how many times less it varies within the classes.
    others = np.flatnonzero(~perfect | (np.cumsum(perfect) > _MOST_PROXIES))
    noise, usual = 1 - explained, 1 - explained[others].max(initial=0)
    alone = (scores[others].max(initial=0) <= _ORDINARY) & (3 * noise < usual) & (len(others) > 0)
    code = (noise < 1e-9) | ((noise < _CODE_NOISE) & (10 * noise < usual) & (len(others) > 0))
    coarse = np.array([len(np.unique(column)) <= len(design.classes) for column in X.T])
    luck = np.where(coarse, _sorted_by_luck(design) * coarse.sum() / 5, _p_values(X, design) * len(data.columns))
    flagged = np.flatnonzero(perfect & (alone | code) & (luck < _ALARM))
    if not len(flagged):
        return []
    return [_giveaway([data.columns[j] for j in best[flagged]], scores[flagged[0]])]


def _restatements(data: Dataset, rows: np.ndarray, design: Design) -> list[Finding]:
    """A column that is a number's equal or its part, where the rest are ordinary."""
    values = pd.Series(design.truth)
    ranks, own = (
        standardised(pd.DataFrame(data.X[rows]).rank().to_numpy()),
        standardised(values.rank().to_numpy()[:, None]),
    )
    squares = np.mean(ranks * own, axis=0) ** 2
    best = np.argsort(-squares, kind="stable")
    flagged = [j for j in best[:_MOST_PROXIES] if squares[j] >= _RESTATED]
    others = squares[best[len(flagged) :]]
    if (
        not flagged
        or not len(others)
        or len(design.subjects) < _FEWEST_RANKED
        or 1 - others[0] < 5 * (1 - squares[flagged[0]])
    ):
        return []
    return [_giveaway([data.columns[j] for j in flagged], squares[flagged[0]])]


def _giveaway(names: list[str], score: float) -> Finding:
    message = f"One column gives the label away: {listing(names)} alone scores {score:.2f}."
    remedy = (
        "If it was derived from the label, or would not be known when predicting, the score is too high: leave it "
        "out with --ignore."
    )
    return Finding("label-proxy", "warning", message, remedy, {"columns": names, "score": score})


def _file_order(result: Evaluation, rows: np.ndarray, design: Design) -> list[Finding]:
    """Only a note: most files are sorted by label, and no model here sees the order."""
    meta = result.data.meta
    distinct = [name for name in meta if meta[name].iloc[:100].is_unique]
    numbers = {str(name): pd.to_numeric(meta[name], errors="coerce").to_numpy(float) for name in distinct}
    counters = {name: values[rows] for name, values in numbers.items() if counts_rows(values)}
    scores = _threshold_scores(np.column_stack([rows, *counters.values()]), design)
    if scores.max() < _PERFECT or _sorted_by_luck(design) > _ALARM:
        return []
    telling = [name for name, score in zip(counters, scores[1:], strict=True) if score >= _PERFECT]
    message = f"The order of the rows gives the label away: it alone scores {scores.max():.2f}."
    message += f" The row counter {listing(telling)} was left out." if telling else " No model was shown it."
    remedy = "If the rows were also measured in this order, any drift over time passes for a difference in class."
    evidence = {"proxy": "order", "columns": telling, "score": scores.max()}
    return [Finding("label-proxy", "note", message, remedy, evidence)]


def _threshold_scores(X: np.ndarray, design: Design) -> np.ndarray:
    """Per column, the score of cutting its sorted values into one stretch per class, each of that class's size."""
    ranks, sizes = pd.DataFrame(X).rank(), np.bincount(design.labels)
    orders = np.argsort(ranks.groupby(design.labels).mean().to_numpy().T, axis=1, kind="stable")
    stretches = zip(orders, ranks.to_numpy().T, strict=True)
    predictions = (order[np.searchsorted(np.cumsum(sizes[order]), rank)] for order, rank in stretches)
    return np.array([metrics.score(design, metrics.block_recalls(design, predicted)) for predicted in predictions])


def _explained(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Per column, the share of its variance that lies between classes."""
    centred = X - X.mean(axis=0)
    between = (1 / np.bincount(labels)) @ (np.eye(labels.max() + 1)[labels].T @ centred) ** 2
    total = np.sum(centred**2, axis=0)
    return np.divide(between, total, out=np.zeros_like(between), where=(np.ptp(X, axis=0) > 0) & (total > 0))


def _p_values(X: np.ndarray, design: Design) -> np.ndarray:
    """Per column, of the analysis of variance on the blocks' means."""
    explained = _explained(pd.DataFrame(X).groupby(design.block).mean().to_numpy(), design.block_label)
    between, within = len(design.classes) - 1, max(1, len(design.block_label) - len(design.classes))
    return fdtrc(between, within, explained / np.maximum(1 - explained, 1e-300) * within / between)


def _sorted_by_luck(design: Design) -> float:
    """The chance that blocks in a random order fall into one stretch per class."""
    sizes = np.bincount(design.block_label)
    return float(np.exp(lgamma(len(sizes) + 1) + sum(lgamma(n + 1) for n in sizes) - lgamma(sizes.sum() + 1)))
