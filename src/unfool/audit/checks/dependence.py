"""Are rows more alike within a subject, or within some group that nobody declared?"""

import numpy as np
import pandas as pd

from unfool.audit.checks.columns import name_stems
from unfool.audit.checks.confound import confound_levels
from unfool.audit.findings import Finding
from unfool.audit.values import standardised
from unfool.core.sampling import evenly, places
from unfool.data.dataset import groups
from unfool.evaluation.results import Evaluation

_DRAWS, _ALARM = 199, 0.01
_MOST_RECORDINGS, _MOST_PER_GROUP, _MOST_ROWS, _MOST_FEATURES = 1000, 50, 20_000, 256
_ORDER_DRAWS, _ORDER_ROWS, _ORDER_FEATURES, _LEAST_CORRELATION = 499, 1000, 48, 0.1
_VISIBLE_GAP = 0.05


def subject_leakage(result: Evaluation, X: np.ndarray, ladder: pd.DataFrame) -> list[Finding]:
    scores, design = ladder.set_index("rung")["score"], result.design
    if "rows" not in scores or result.question.known:
        return []
    claimed = float(scores.reindex(["rows", "recordings"]).max())
    evidence = {"random_split_score": claimed, "gap": claimed - scores["honest"]}
    found = _recognisable(result, X, design.subject, groups(design.block, result.data.recordings))
    recognised = found is not None and found["p_value"] <= _ALARM
    if not recognised and evidence["gap"] < _VISIBLE_GAP:
        return []
    message = f"A random split would have claimed {claimed:.2f}, against the honest {scores['honest']:.2f}."
    if found and recognised:
        message = (
            f"Subjects are recognisable: {found['same_group']:.0%} of recordings lie nearest to another of the same "
            f"subject ({found['by_chance']:.0%} by chance). {message}"
        )
    remedy = (
        "The score reported here is not affected, since it keeps subjects apart. Do not report a random split of "
        "these data, and do not compare with figures that came from one."
    )
    return [Finding("subject-leakage", "note", message, remedy, evidence | (found or {}))]


def hidden_groups(result: Evaluation, X: np.ndarray) -> list[Finding]:
    """For data that name no groups. Silence proves nothing: a shuffled file hides them."""
    design = result.design
    if result.question.grouped_by or (not result.data.independent and len(design.subjects) < result.n_rows):
        return []
    remedy = (
        "The score may be too high. Give --subject the column that says which person, batch or session each row is "
        "from. Slow drift can also cause this."
    )
    first = np.sort(np.unique(design.unit[design.subject], return_index=True)[1])
    # Sites are listed together and differ, which is known already.
    stratum = groups(design.labels, *(confound_levels(result.data.meta[name]) for name in result.question.within))
    if (correlation := _neighbour_correlation(result, X, first, stratum)) is not None:
        message = (
            f"Neighbouring rows are not independent: beyond their label, each resembles the next (correlation "
            f"{correlation:.2f}), as repeats from one subject would. Recognising those may be all that the model does."
        )
        return [Finding("hidden-groups", "warning", message, remedy, {"correlation": correlation, "explains": True})]
    for name, column in list(result.data.meta.select_dtypes(exclude="float").items())[:5]:
        group = groups(name_stems(column) if column.is_unique else column.astype(str))
        if (
            name in result.question.within
            or not max(4, len(design.classes)) < group.max() + 1 <= len(design.subjects) / 2
        ):
            continue
        found = _recognisable(result, X, group, design.unit[design.subject])
        if found and found["p_value"] < _ALARM and found["same_group"] > 1.5 * found["by_chance"]:
            message = (
                f"Rows are not independent: {found['same_group']:.0%} lie nearest to another with a like "
                f"{str(name)!r} ({found['by_chance']:.0%} by chance). Recognising those may be all that the model does."
            )
            return [
                Finding("hidden-groups", "warning", message, remedy, {"column": str(name), "explains": True, **found})
            ]
    return []


def _beyond_label(result: Evaluation, X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """What a smooth curve of a number leaves of these rows' features. Rows with like values resemble each other."""
    if not result.is_number:
        return X
    curves = np.polynomial.legendre.legvander(
        2 * pd.Series(result.design.truth[rows]).rank(pct=True) - 1, min(5, len(rows) // 8 + 1)
    )
    X = standardised(X)
    return X - curves @ np.linalg.lstsq(curves, X)[0]


def _recognisable(result: Evaluation, X: np.ndarray, group: np.ndarray, item: np.ndarray) -> dict[str, float] | None:
    """How often an item's nearest other is of its own group, and how often with groups shuffled within classes."""
    rng = np.random.default_rng([result.seed, 1 << 23])
    first = np.unique(item, return_index=True)[1]
    first = first[rng.permutation(len(first))]
    first = first[places(group[first]) < _MOST_PER_GROUP]
    first = np.sort(first[np.argsort(groups(group[first]), kind="stable")][:_MOST_RECORDINGS])
    if np.bincount(group[first]).max() < 2:
        return None
    rows = np.flatnonzero(np.isin(item, item[first]))
    rows = rows[places(item[rows]) < _MOST_ROWS // len(first)]
    labels = result.design.labels[first]
    means = (
        pd.DataFrame(_beyond_label(result, X[np.ix_(rows, evenly(X.shape[1], _MOST_FEATURES))], rows))
        .groupby(item[rows])
        .mean()
    )
    means = means.loc[item[first]]
    Z = standardised((means - means.groupby(labels).transform("mean")).to_numpy())
    # A slight jitter breaks ties, which file order would otherwise break in favour of the own group.
    Z += 1e-5 * rng.standard_normal(Z.shape)
    distances = np.sum(Z**2, axis=1) - 2 * Z @ Z.T
    np.fill_diagonal(distances, np.inf)
    nearest, own = distances.argmin(axis=1), group[first]
    shuffled = np.empty((_DRAWS, len(own)), dtype=own.dtype)
    shuffled[:, np.argsort(labels, kind="stable")] = own[np.argsort(labels + rng.random(shuffled.shape), axis=1)]
    observed, null = np.mean(own == own[nearest]), np.mean(shuffled == shuffled[:, nearest], axis=1)
    p_value = (1 + np.sum(null >= observed)) / (_DRAWS + 1)
    return {"same_group": float(observed), "by_chance": float(null.mean()), "p_value": float(p_value)}


def _neighbour_correlation(result: Evaluation, X: np.ndarray, rows: np.ndarray, stratum: np.ndarray) -> float | None:
    """Between consecutive rows of a stratum, in the more correlated features; None if shuffled orders reach it."""
    rows = rows[places(stratum[rows]) < max(10, _ORDER_ROWS // (stratum.max() + 1))]
    rows = rows[np.argsort(stratum[rows], kind="stable")]
    labels = stratum[rows]
    ranks = pd.DataFrame(X[np.ix_(rows, evenly(X.shape[1], _ORDER_FEATURES))]).groupby(labels).rank().to_numpy()
    Z = np.vstack([standardised(ranks[labels == label]) for label in np.unique(labels)])
    Z, follows = Z[:, Z.any(axis=0)], np.flatnonzero(np.diff(labels) == 0)
    # A file may be sorted by a feature, such as age or a category. What follows from that is no dependence.
    steps = np.diff(Z, axis=0)[follows]
    sorted_by = (steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)
    sorted_by |= np.count_nonzero(steps, axis=0) <= min(2 * len(np.unique(labels)), len(follows) / 8)
    Z, keys = Z[:, ~sorted_by], Z[:, sorted_by]
    if not Z.size or not len(follows):
        return None
    Z = _beyond_label(result, Z - keys @ np.linalg.lstsq(keys, Z)[0], rows)

    def correlation(order: np.ndarray) -> float:
        products = np.einsum("ij,ij->j", Z[order[follows]], Z[order[follows + 1]]) / len(follows)
        return float(np.quantile(products, 0.8))

    observed, rng = correlation(np.arange(len(Z))), np.random.default_rng([result.seed, 1 << 24])
    shuffled = (correlation(np.argsort(labels + rng.random(len(Z)))) for _ in range(_ORDER_DRAWS))
    return observed if observed >= _LEAST_CORRELATION and all(one < observed for one in shuffled) else None
