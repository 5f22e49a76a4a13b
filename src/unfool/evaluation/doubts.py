"""Which predictions are withheld or marked as unusual, and why."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from unfool.data import beats
from unfool.data.dataset import Measurements
from unfool.errors import InputError, count
from unfool.signal.preparation import Preparation

Reason = str | Callable[[int], str]  # or that of a row
NO_VALUES = "no usable values"


class WithheldWarning(UserWarning):
    """Some rows got no prediction."""


@dataclass(frozen=True, eq=False)
class Doubts:
    """Arrays are (row,). A row that is withheld is unusual too. It keeps the first of its gravest reasons."""

    withheld: np.ndarray
    unusual: np.ndarray
    reason: np.ndarray

    @classmethod
    def none(cls, n_rows: int) -> "Doubts":
        return cls(np.zeros(n_rows, dtype=bool), np.zeros(n_rows, dtype=bool), np.full(n_rows, "", dtype=object))

    def withhold(self, mask: Any, reason: Reason) -> None:
        self._give(mask & ~self.withheld, reason)
        self.withheld[mask] = True

    def mark(self, mask: Any, reason: Reason) -> None:
        self._give(mask & ~self.unusual, reason)

    def of_groups(self, group: np.ndarray, noun: str) -> "Doubts":
        """Each numbered group is as most of its rows are. Its reason also tells of rows that were left out."""
        sizes, n_withheld, n_unusual = (np.bincount(group, one) for one in (None, self.withheld, self.unusual))
        withheld, unusual = 2 * n_withheld > sizes, 2 * n_unusual > sizes
        reason = np.full(len(sizes), "", dtype=object)
        telling = np.flatnonzero(np.where((n_withheld > 0)[group], self.withheld, self.unusual & unusual[group]))
        for one, first in zip(*np.unique(group[telling], return_index=True), strict=True):
            what = f"{n_withheld[one]:.0f} of {count(sizes[one], noun)} left out: " if n_withheld[one] else ""
            reason[one] = what * int(sizes[one] > 1) + self.reason[telling[first]]
        return Doubts(withheld, unusual, reason)

    def warn(self) -> None:
        if n_withheld := int(self.withheld.sum()):
            first = int(self.withheld.argmax())
            warnings.warn(
                f"Withheld {n_withheld:,} of {count(len(self.withheld), 'prediction')}. Number {first + 1}: "
                f"{self.reason[first]}. `table` gives each reason, and check=False withholds nothing.",
                WithheldWarning,
                stacklevel=4,
            )

    def blanked(self, values: np.ndarray) -> np.ndarray:
        """With NaN for the fractions that are withheld, and None for anything else."""
        if not self.withheld.any():
            return values
        blanked = values.astype(float if values.dtype.kind == "f" else object)
        blanked[self.withheld] = None
        return blanked

    def table(self, columns: dict[str, np.ndarray]) -> pd.DataFrame:
        # Left to itself, pandas makes NaN of a None among text.
        kind = {True: object, False: None}
        shown = {name: self.blanked(values) for name, values in columns.items()}
        series = {
            name: pd.Series(values, dtype=kind[bool(values.dtype == object and self.withheld.any())])
            for name, values in shown.items()
        }
        return pd.DataFrame(series | {"unusual": self.unusual, "reason": self.reason})

    def _give(self, mask: np.ndarray, reason: Reason) -> None:
        self.unusual[mask] = True
        self.reason[mask] = reason if isinstance(reason, str) else [*map(reason, np.flatnonzero(mask).tolist())]


def unusable(data: Measurements, preparation: Preparation | None = None) -> Doubts:
    """The rows that no model can use, whatever it was trained on."""
    doubts = Doubts.none(len(data))
    if data.kind == "rr":
        n_beats = np.array([len(beats.possible(rr_ms)) for rr_ms in data.X])
        doubts.withhold(n_beats < beats.FEWEST_BEATS, f"under {beats.FEWEST_BEATS} possible beats")
    elif data.recorded and preparation:
        for number in np.unique(data.places["recording"]):
            try:
                preparation.require_rates(data.recorded.recordings[number].rates(preparation.channels), "the recording")
            except InputError as error:
                doubts.withhold(data.places["recording"] == number, str(error).removesuffix("."))
        doubts.withhold(
            data.places["rejected"], "rejected as flat, clipped, wild or missing; `unfool inspect --out` shows where"
        )
    elif data.X.dtype == object and not data.on_disk:
        doubts.withhold(np.array([np.isnan(series).all() for series in data.X]), NO_VALUES)
    elif not data.on_disk:
        doubts.withhold(np.isnan(data.X).reshape(len(data), -1).all(axis=1), NO_VALUES)
    return doubts
