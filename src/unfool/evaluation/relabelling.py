"""Which labels may change places if they have nothing to do with the data."""

from collections import Counter
from dataclasses import dataclass
from math import exp, lgamma

import numpy as np

from unfool.core.sampling import n_distinct, representatives
from unfool.data.dataset import groups
from unfool.evaluation.design import Design


@dataclass(frozen=True, eq=False)
class Relabelling:
    """Blocks form lots that keep one label, and lots swap labels within their exchangeable set."""

    lot: np.ndarray  # (block,)
    exchangeable: np.ndarray  # (lot,)
    label: np.ndarray  # (lot,)

    @classmethod
    def of(cls, design: Design, person: np.ndarray, stratum: np.ndarray) -> "Relabelling":
        """`person` joins the subjects that are one under several names, and `stratum` is their site or the like.

        Units with one label swap it whole, within their stratum. In a unit of people with one label each, such as
        a matched pair, those swap. Where a person has several classes, the unit's classes change names together.
        """
        unit, label = design.block_unit, design.block_label
        person, stratum = person[design.block_subject], stratum[design.block_subject]
        mixed = n_distinct(label, unit)[unit] > 1
        of_people = mixed & (np.bincount(unit, n_distinct(label, person)[person] > 1)[unit] == 0)
        lot = groups(unit, label, np.where(of_people, person, 0))
        first = representatives(lot)
        sets = groups(np.where(mixed, unit + 1, 0)[first], np.where(mixed & ~of_people, 0, stratum)[first])
        return cls(lot, sets, label[first])

    def draw(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """The true labelling, followed by `n` permuted ones: (labelling, block)."""
        slots = np.argsort(self.exchangeable, kind="stable")
        labellings = np.tile(self.label.astype(np.int16), (n + 1, 1))
        for labelling in labellings[1:]:
            labelling[slots] = self.label[np.argsort(self.exchangeable + rng.random(len(slots)))]
        return labellings[:, self.lot]

    @property
    def smallest_p(self) -> float:
        """The share of labellings that only rename the classes, and so score the same as the true one."""
        counts = np.zeros((self.label.max() + 1, self.exchangeable.max() + 1), dtype=int)
        np.add.at(counts, (self.label, self.exchangeable), 1)
        renamings = _log_orders(np.array([*Counter(map(np.ndarray.tobytes, counts)).values()]))
        return min(1.0, exp(renamings - _log_orders(counts.sum(axis=0)) + _log_orders(counts)))


def _log_orders(sizes: np.ndarray) -> float:
    """The log of the product of their factorials."""
    return sum(lgamma(size + 1) * n for size, n in zip(*np.unique(sizes, return_counts=True), strict=True))
