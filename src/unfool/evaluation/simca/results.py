"""What a SIMCA study found. Its tables, plots and report all derive from this record."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from unfool.core.series.corrections import wavelengths
from unfool.core.simca.calibration import Calibrated, farthest
from unfool.core.simca.contrasts import Contrasts, contributions
from unfool.data.dataset import Dataset
from unfool.errors import InputError, listing
from unfool.evaluation.simca.membership import Membership, Verdicts
from unfool.evaluation.simca.shares import share_with_interval
from unfool.features.catalogue import describe
from unfool.models.simca import SIMCA

FORMAT = 1
_BANDS = 25


@dataclass(frozen=True, eq=False)
class Batch:
    """Rows that were judged together: the calibration data, or one set of new rows."""

    source: str
    names: np.ndarray
    meta: pd.DataFrame
    subjects: np.ndarray
    labels: np.ndarray  # text; "" if not known
    own: np.ndarray  # the code of the class that the label names, or -1
    X: np.ndarray  # as the class models see the rows
    verdicts: Verdicts

    @property
    def members(self) -> np.ndarray:
        """Boolean (row, class)."""
        return self.own[:, None] == np.arange(self.verdicts.reduced_distance.shape[1])

    @property
    def non_members(self) -> np.ndarray:
        return (self.labels != "")[:, None] & ~self.members

    @property
    def judge(self) -> np.ndarray:
        """Per row, the class whose verdict matters most: its own, or else the nearest."""
        return np.where(self.own >= 0, self.own, self.verdicts.nearest)

    @property
    def rejected(self) -> np.ndarray:
        """The rows that their `judge` rejects, the farthest first."""
        return farthest(self.verdicts.reduced_distance[np.arange(len(self.X)), self.judge])

    def error_rates(self, levels: Sequence[float] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At each significance level, the shares of members rejected and of non-members accepted; NaN if none."""
        below = [np.sort(self.verdicts.p_values[pairs]) for pairs in (self.members, self.non_members)]
        members, non_members = (np.searchsorted(p_values, levels) / (len(p_values) or np.nan) for p_values in below)
        return members, 1 - non_members


@dataclass(frozen=True, eq=False, repr=False)
class SimcaStudy:
    """In `calibration`, each row's own class judges it by a model that was calibrated without its subject."""

    data: Dataset
    estimator: SIMCA  # the settings
    model: Membership
    columns: list[str]
    fits: list[Calibrated]
    contrasts: Contrasts
    calibration: Batch
    new: tuple[Batch, ...]
    warnings: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def classes(self) -> np.ndarray:
        return self.model.classes_

    @property
    def batches(self) -> tuple[Batch, ...]:
        return (self.calibration, *self.new)

    def code(self, name: Any) -> int:
        """A class's position in `classes`."""
        if str(name) not in (names := self.classes.astype(str).tolist()):
            raise InputError(f"There is no class {str(name)!r}. Choose from {listing(names)}.")
        return names.index(str(name))

    def rows(self, k: int) -> np.ndarray:
        """The calibration rows of one class."""
        return np.flatnonzero(self.calibration.own == k)

    @cached_property
    def outliers(self) -> np.ndarray:
        """The calibration rows that are outliers: those left out, then those that are still in the models."""
        kept = [self.rows(k)[fit.outliers(self.estimator.gamma)] for k, fit in enumerate(self.fits)]
        return np.concatenate([self.excluded, *kept])

    @cached_property
    def excluded(self) -> np.ndarray:
        """Calibration rows that were left out as outliers, in the order in which they were found."""
        return np.concatenate([self.rows(k)[list(fit.excluded)] for k, fit in enumerate(self.fits)])

    @cached_property
    def errors(self) -> pd.DataFrame:
        """Per set and class: type I is the share of members rejected, and type II that of non-members accepted.

        The column `strangers` counts the non-members. `sensitivity` is the share of members accepted and `specificity`
        that of non-members rejected, each with a 95% interval over subjects, from `_low` to `_high`.
        """
        tables = []
        for batch in self.batches:
            members, non_members, accepted = batch.members, batch.non_members, batch.verdicts.accepted
            counts = {
                "members": members,
                "rejected": members & ~accepted,
                "strangers": non_members,
                "accepted": non_members & accepted,
            }
            sums = {name: pairs.sum(axis=0) for name, pairs in counts.items()}
            for name, pairs, right in (("sensitivity", members, accepted), ("specificity", non_members, ~accepted)):
                shares = [share_with_interval(right[rows, k], batch.subjects[rows]) for k, rows in enumerate(pairs.T)]
                sums |= dict(zip((name, f"{name}_low", f"{name}_high"), np.transpose(shares), strict=True))
            tables.append(pd.DataFrame({"set": batch.source, "class": self.classes.astype(str), **sums}))
        table = pd.concat(tables, ignore_index=True).query("members + strangers > 0")
        return table.assign(type_1=table.rejected / table.members, type_2=table.accepted / table.strangers)

    def classification(self, batch: Batch) -> pd.DataFrame:
        """For each label, its rows, and how many of them each class, no class and several classes accept."""
        accepted = batch.verdicts.accepted
        counts = np.column_stack([np.ones(len(accepted)), accepted, ~accepted.any(axis=1), accepted.sum(axis=1) > 1])
        table = pd.DataFrame(counts.astype(int)).groupby(batch.labels).sum().rename_axis("label")
        return table.set_axis(["rows", *(f"in {name}" for name in self.classes), "none", "several"], axis=1)

    def contributions(self, batch: Batch, row: int) -> np.ndarray:
        """Per variable, its part in the row's distance from its own or else its nearest class, in limits."""
        judge = batch.own[row] if batch.own[row] >= 0 else batch.verdicts.nearest[row]
        return contributions(self.fits[judge].model, batch.X[[row]], self.estimator.alpha)[0]

    def membership(self, batch: Batch) -> pd.DataFrame:
        """A line per row: the model's table, the variables that put a rejected row outside, and its other columns."""
        table, reasons = batch.verdicts.table(self.classes), np.full(len(batch.X), "", dtype=object)
        rejected, judge = batch.rejected, batch.judge
        for k, fit in enumerate(self.fits):
            rows = rejected[judge[rejected] == k]
            reasons[rows] = self._reasons(contributions(fit.model, batch.X[rows], self.estimator.alpha))
        described = pd.DataFrame({"set": batch.source, "name": batch.names, "label": batch.labels})
        table = pd.concat([described, table.assign(outside_by=reasons), batch.meta], axis=1)
        return table.loc[:, ~table.columns.duplicated()]

    def to_dict(self) -> dict[str, Any]:
        """The contents of `simca.json`."""
        names, options = self.calibration.names, self.estimator.get_params()
        return {
            "format": FORMAT,
            "features": describe(self.model.features),
            **{name: options[name] for name in ("scale", "limits", "alpha", "gamma")},
            "components": {str(name): len(f.model.subspace) for name, f in zip(self.classes, self.fits, strict=True)},
            "outliers": names[self.outliers],
            "excluded": names[self.excluded],
            "errors": self.errors.to_dict("records"),
            "warnings": self.warnings,
            "notes": self.notes,
        }

    def _reasons(self, parts: np.ndarray) -> list[str]:
        """Each row's three largest variables, or bands of a spectrum, since neighbours there say the same."""
        names = self.columns
        if len(names) > 2 * _BANDS and (axis := wavelengths(names)) is not None:
            bands = np.array_split(np.arange(len(names)), _BANDS)
            names = [f"{axis[band[0]]:.5g} to {axis[band[-1]]:.5g}" for band in bands]
            parts = np.add.reduceat(parts, [band[0] for band in bands], axis=1)
        shares = parts / np.maximum(parts.sum(axis=1, keepdims=True), 1e-300)
        return [
            "; ".join(f"{names[j]} ({row[j]:.0%})" for j in np.argsort(-row)[:3] if row[j] > 0.005) for row in shares
        ]
