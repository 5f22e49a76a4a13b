"""Cutting time into periods, each of which is predicted from those before it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from unfool.core.sampling import evenly
from unfool.data.dataset import groups
from unfool.evaluation.design import Design

_PERIODS, _TESTED = 8, 5
_ALIKE, _MOST_FEATURES, _MOST_ROWS, _MOST_LAG = 0.25, 32, 5000, 64


@dataclass(frozen=True, eq=False)
class Periods:
    """All per row."""

    time: np.ndarray
    period: np.ndarray
    usable: np.ndarray  # the first period that it may be learned for
    fresh: np.ndarray  # whether no earlier period holds any of its whole
    tested: np.ndarray
    names: np.ndarray  # of its period
    gap: int  # how many rows end too late to be learned for the period after theirs

    @classmethod
    def of(
        cls, time: np.ndarray, span: np.ndarray, written: np.ndarray, whole: np.ndarray, owner: np.ndarray
    ) -> "Periods":
        """A row lasts for `span`. A `whole` is tested only where it begins. Each `owner` has its own periods.

        Few distinct times are a period each, and all but the first are tested. Else periods hold equally many rows.
        """
        start = pd.Series(time).groupby(whole).transform("min").to_numpy()
        period, begun, usable, first = np.zeros((4, len(time)), dtype=int)
        gap = 0
        for rows in pd.Series(owner).groupby(owner).indices.values():
            if len(edges := np.unique(start[rows])) > _TESTED + 1:
                edges = np.unique(np.sort(start[rows])[evenly(len(rows), _PERIODS)])
            begun[rows], after = (np.searchsorted(edges, one[rows], side="right") for one in (start, time))
            period[rows] = after - 1
            usable[rows] = np.maximum(after, np.searchsorted(edges, time[rows] + span[rows] * (1 - 1e-9)))
            first[rows] = max(1, len(edges) - _TESTED, usable[rows].min())
            gap += int(np.sum((usable[rows] > after) & (after < len(edges))))
        fresh = period == begun - 1
        return cls(time, period, usable, fresh, fresh & (period >= first), _names(period, time, written), gap)


def overlap(X: np.ndarray, time: np.ndarray, design: Design, early: np.ndarray) -> float:
    """For how long a table's rows resemble their predecessors, as overlapping windows do. Only `early` rows tell."""
    rows = np.flatnonzero(early)
    rows = rows[np.lexsort([time[rows], design.subject[rows]])][:_MOST_ROWS]
    subject, table = design.subject[rows], pd.DataFrame(X[np.ix_(rows, evenly(X.shape[1], _MOST_FEATURES))]).rank()
    Z = (table - table.groupby(groups(design.block[rows])).transform("mean")).fillna(0).to_numpy()
    Z, reach = Z[:, Z.any(axis=0)], 0.0
    for lag in range(1, min(_MOST_LAG, np.bincount(subject).max() // 4) + 1 if Z.size else 0):
        same = subject[lag:] == subject[:-lag]
        alike = np.median(np.mean(Z[lag:][same] * Z[:-lag][same], axis=0) / np.mean(Z**2, axis=0))
        if lag == 1 and alike < _ALIKE:
            break
        # The last of the overlap is too faint to see, so the reach is taken a step beyond.
        reach = float(np.median((time[rows][lag:] - time[rows][:-lag])[same])) * (lag + 1) / lag
        if alike < _ALIKE / 4:
            break
    return reach


def _names(period: np.ndarray, time: np.ndarray, written: np.ndarray) -> np.ndarray:
    """The first and last times, as the user wrote them."""
    times = pd.Series(time).groupby(period)
    spans = zip(written[times.idxmin()], written[times.idxmax()], strict=True)
    return np.array([" to ".join(dict.fromkeys(map(str, span))) for span in spans], dtype=object)[period]
