"""Which labels may change places if they have nothing to do with the data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, lgamma, log

import numpy as np

from unfool.core.sampling import n_distinct, places, representatives, runs
from unfool.data.dataset import groups
from unfool.evaluation.design import Design

_SWEEPS = 5  # over groups that cross each other unevenly, until their means have settled


@dataclass(frozen=True, eq=False)
class Relabelling:
    """Blocks form lots that keep one label, and lots swap labels within their exchangeable set."""

    lot: np.ndarray  # (block,)
    exchangeable: np.ndarray  # (lot,)
    label: np.ndarray  # (lot,)

    @classmethod
    def of(cls, label: np.ndarray, unit: np.ndarray, person: np.ndarray, stratum: np.ndarray) -> "Relabelling":
        """All per block. Units with one label swap it whole, within their stratum.

        In a unit of people with one label each, such as a matched pair, those swap. Where a person has several
        classes, the unit's classes change names together.
        """
        mixed = n_distinct(label, unit)[unit] > 1
        of_people = mixed & (np.bincount(unit, n_distinct(label, person)[person] > 1)[unit] == 0)
        lot = groups(unit, label, np.where(of_people, person, 0))
        first = representatives(lot)
        sets = groups(np.where(mixed, unit + 1, 0)[first], np.where(mixed & ~of_people, 0, stratum)[first])
        return cls(lot, sets, label[first])

    def draw(self, n: int, rng: np.random.Generator, lots: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The true labelling, followed by `n` permuted ones: (labelling, lot of the design)."""
        slots = np.argsort(self.exchangeable, kind="stable")
        labellings = np.tile(self.label.astype(np.int16), (n + 1, 1))
        for labelling in labellings[1:]:
            labelling[slots] = self.label[np.argsort(self.exchangeable + rng.random(len(slots)))]
        return labellings[:, self.lot[lots]]

    @property
    def block_sets(self) -> np.ndarray:
        return self.exchangeable[self.lot]

    @property
    def smallest_p(self) -> float:
        """The share of labellings that only rename the classes, and so score the same as the true one."""
        counts = np.zeros((self.label.max() + 1, self.exchangeable.max() + 1), dtype=int)
        np.add.at(counts, (self.label, self.exchangeable), 1)
        renamings = _log_orders(np.array([*Counter(map(np.ndarray.tobytes, counts)).values()]))
        return min(1.0, exp(renamings - _log_orders(counts.sum(axis=0)) + _log_orders(counts)))


@dataclass(frozen=True, eq=False)
class SeriesRelabelling:
    """For a number. Units swap their whole series of values within their stratum, and mirror it half of the time.

    A series is stretched to the length of its new owner, and keeps its drift and its steps. Mirroring exchanges a
    unit's lowest value with its highest, and so on, for studies in which every unit has the same series. The people
    within a unit change places too.
    """

    step: np.ndarray  # (lot,); steps are sorted by unit and person, and hold one value each
    person: np.ndarray  # (step,)
    unit: np.ndarray  # (person,)
    stratum: np.ndarray  # (unit,)
    series: np.ndarray  # (2, step): as they are, and mirrored
    kept: np.ndarray  # (lot,): the part of its value that stays in place

    @classmethod
    def of(
        cls,
        values: np.ndarray,
        unit: np.ndarray,
        person: np.ndarray,
        stratum: np.ndarray,
        time: np.ndarray,
        kept: np.ndarray,
    ) -> "SeriesRelabelling":
        """All per lot."""
        unit, values = np.unique(unit, return_inverse=True)[1], values - kept
        order = np.lexsort([time, person, unit])
        step = groups(runs(order, unit, person, values)[order])
        first = order[representatives(step)]
        values, unit, person, stratum = values[first], unit[first], groups(unit[first], person[first]), stratum[first]
        series = np.tile(values, (2, 1))
        series[1, np.lexsort([values, unit])] = series[0, np.lexsort([-values, unit])]
        owners = unit[representatives(person)], stratum[representatives(unit)]
        return cls(step[np.argsort(order)], person, *owners, series, kept)

    def draw(self, n: int, rng: np.random.Generator, lots: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The true labelling, followed by `n` permuted ones: (labelling, lot of the design)."""
        step, lengths = self.step[lots], np.bincount(self.person)
        person, place, sizes = self.person[step], places(self.person)[step], np.bincount(self.unit[self.person])
        unit, starts, slots = self.unit[person], sizes.cumsum() - sizes, np.argsort(self.stratum, kind="stable")
        labellings = np.tile(self.series[0, step], (n + 1, 1))
        donor, offset = np.empty(len(sizes), dtype=int), np.empty(len(lengths), dtype=int)
        for labelling in labellings[1:]:
            donor[slots] = np.argsort(self.stratum + rng.random(len(sizes)))
            queue = np.argsort(self.unit + rng.random(len(lengths)))
            offset[queue] = lengths[queue].cumsum() - lengths[queue]
            position = (offset[person] + place - starts[unit] + rng.random(len(sizes))[unit]) / sizes[unit]
            taken = starts[donor[unit]] + (position * sizes[donor[unit]]).astype(int)
            labelling[:] = self.series[rng.integers(2, size=len(sizes))[unit], taken]
        return labellings + self.kept[lots]

    @property
    def smallest_p(self) -> float:
        """About the share of labellings that equal the true one, or its mirror image."""
        unit = self.unit[self.person]
        alike = groups(self.stratum, np.bincount(unit, self.series[0] * np.sqrt(2 + places(unit))))
        varied = np.bincount(unit, self.series[0] != self.series[1]) > 0
        orders = _log_orders(np.bincount(self.stratum)) - _log_orders(np.bincount(alike))
        orders += _log_orders(np.maximum(np.bincount(self.unit)[varied], 2)) - log(2) * varied.any()
        return exp(-orders)


def relabelling_of(
    design: Design,
    unit: np.ndarray,
    person: np.ndarray,
    stratum: np.ndarray,
    time: np.ndarray | None = None,
    kept: Sequence[np.ndarray] = (),
) -> Relabelling | SeriesRelabelling:
    """All per row. `person` joins subjects that are one under several names; `stratum` is their site or the like.

    Of a number, the means of the groups in `kept` stay where they are, and only what is left of it moves.
    """
    first = representatives(design.lot)
    who = unit[first], person[first], stratum[first]
    if design.values is None:
        return Relabelling.of(design.block_label, *who)
    left = design.lot_truth
    for group in (groups(one[first]) for one in [*kept] * _SWEEPS):
        left = left - (np.bincount(group, left) / np.bincount(group))[group]
    return SeriesRelabelling.of(design.lot_truth, *who, first if time is None else time[first], design.lot_truth - left)


def _log_orders(sizes: np.ndarray) -> float:
    """The log of the product of their factorials."""
    return sum(lgamma(size + 1) * n for size, n in zip(*np.unique(sizes, return_counts=True), strict=True))
