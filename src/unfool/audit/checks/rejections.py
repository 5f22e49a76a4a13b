"""Rows that were rejected as artefacts: whose they were, and whether that goes with the label."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import stdtr

from unfool.audit.findings import Finding
from unfool.data.dataset import Dataset, groups

_UNEVEN, _ALARM = 0.1, 0.05  # a difference between classes' shares that matters, and its p over the classes


def rejections(data: Dataset) -> pd.DataFrame:
    """Per subject and class of these data, the `rows` that were cut and those `rejected`. A number is one class."""
    kept = pd.DataFrame({"subject": data.subjects, "label": data.labels, "rejected": 0})
    lost = data.recorded.rejected if data.recorded else pd.DataFrame()
    if "subject" in lost:  # Those of subjects in a lockbox stay unseen.
        kept = pd.concat([kept, lost[lost["subject"].isin(data.subjects) | data.independent].assign(rejected=1)])
    every = kept if data.outcome == "class" else kept.assign(label="all")
    return every.groupby(["subject", "label"])["rejected"].agg(rows="size", rejected="sum").reset_index()


def rejected_shares(data: Dataset) -> np.ndarray | None:
    """Per row, the share of its recording that was rejected or bad. None if nothing was."""
    if data.recorded is None:
        return None
    quality = data.recorded.quality.loc[data.places["recording"]]
    shares = np.column_stack([quality["rejected"] / quality["rows"], quality[["flat", "clipped", "wild"]]])
    return shares if np.ptp(shares, axis=0).any() else None


def uneven_rejections(data: Dataset) -> Iterator[Finding]:
    """Each subject's share is compared with their own in other classes where they have any, and else with others'."""
    table = rejections(data)
    if not table["rejected"].any() or (n_classes := table["label"].nunique()) < 2:
        return
    share, label = (table["rejected"] / table["rows"]).to_numpy(), table["label"].to_numpy()
    worst = pd.Series(share).groupby(label).mean().idxmax()
    sides = pd.Series(share).groupby([groups(table["subject"].to_numpy()), label == worst]).mean().unstack()
    own, others = sides[True].dropna(), sides[False].dropna()
    if len(gaps := (sides[True] - sides[False]).dropna()) >= len(sides) / 2:
        error, freedom = gaps.sem(), len(gaps) - 1
    else:
        error, freedom = np.hypot(own.sem(), others.sem()), min(len(own), len(others)) - 1
    gap = own.mean() - others.mean()
    if gap >= _UNEVEN and n_classes * stdtr(freedom, -gap / max(error, 1e-12)) <= _ALARM:
        yield Finding(
            "label-proxy",
            "warning",
            f"Rejections go with the label: {own.mean():.0%} of the rows of {str(worst)!r}, and {others.mean():.0%} of "
            "the rest.",
            "The milder artefacts that were kept may be what the model has learned. If the rejected stretches are what "
            "you want to detect, as seizures are, give --reject off.",
            {"proxy": "rejections", "columns": [], "class": str(worst), "shares": [own.mean(), others.mean()]},
        )
