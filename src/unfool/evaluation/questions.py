"""What must be new at prediction time, and all that follows from it: the splits, the permutations and the wording."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from math import ceil
from numbers import Integral
from typing import Any

import numpy as np

from unfool.core.sampling import assign_folds, n_distinct, representatives
from unfool.data.dataset import Dataset, groups
from unfool.errors import InputError, listing
from unfool.evaluation import metrics
from unfool.evaluation.design import Design
from unfool.evaluation.relabelling import Relabelling, SeriesRelabelling, relabelling_of
from unfool.evaluation.splits import INNER_FOLDS, OUTER_FOLDS, NestedSplits, Partition, Split

# Repeats that bring a score's standard deviation over seeds near 0.011 add up to so many subjects of one label, or
# where subjects have several, to so many rows, of which a block counts a few.
_STEADY_SUBJECTS, _STEADY_ROWS, _ROWS_PER_BLOCK = 150, 1000, 8
_MOST_REPEATS, _MOST_TEST_REPEATS, _MOST_REPEATED_ROWS = 10, 5, 20_000
_MOST_STRATA = 30


@dataclass(frozen=True, eq=False)
class Question:
    """Can the label be predicted for a new subject, who shares no cage, family or the like with a known one?"""

    design: Design
    relabelling: Relabelling | SeriesRelabelling
    unit_name: str  # "subject", or in data declared independent a row or a recording
    unseen: str  # such as "new subjects"
    grouped_by: tuple[str, ...]  # the columns whose levels are held out whole
    within: tuple[str, ...]  # the columns within whose levels labels are permuted
    person: np.ndarray  # per subject: it joins those that are one under several names
    stratum: np.ndarray  # per subject: its level of the columns `within`
    _: KW_ONLY
    levels: Mapping[str, np.ndarray] = field(default_factory=dict)  # by column asked about: each row's level, by name
    known: bool = False  # whether the tested subjects have also been learned from
    personal: bool = False
    later: str | None = None  # the column of time
    gap: int = 0  # the rows that were too near a later period to be learned for it
    permuted: Design | None = None  # in the test against chance, if its blocks are others
    lone: np.ndarray | bool = False  # per block: all there is of its class, so learned from and never tested
    adapt: tuple[str, ...] | None = None  # each subject is standardised alone, in each level of these columns

    @classmethod
    def of(
        cls,
        data: Dataset,
        design: Design,
        grouped_by: Mapping[str, np.ndarray] | None = None,
        within: Mapping[str, np.ndarray] | None = None,
    ) -> "Question":
        """The columns give each row's level. The units of `design` are people, who may go by several names."""
        grouped_by, within, person = grouped_by or {}, within or {}, design.unit
        first = representatives(design.subject)
        stratum = groups(0 * first, *(level[first] for level in within.values()))
        design = design.joined(*grouped_by.values())
        unit_name, plural = "subject", "subjects"
        if data.independent:
            unit_name = "row" if len(design.subjects) == len(data) else "recording"
            plural = "rows" if data.kind == "table" else "recordings"
        unseen = f"{plural} of a new {' and '.join(map(repr, grouped_by))}" if grouped_by else f"new {plural}"
        relabelling = relabelling_of(design, *(one[design.subject] for one in (design.unit, person, stratum)))
        return cls(design, relabelling, unit_name, unseen, (*grouped_by,), (*within,), person, stratum)

    @property
    def by_subject(self) -> bool:
        """Whether folds consist of whole subjects, and train on all the others."""
        return self.design.block_level is None

    @property
    def n_units(self) -> int:
        return int(self.design.unit.max()) + 1

    @property
    def lone_classes(self) -> list[str]:
        return [str(name) for name in self.design.classes[np.unique(self.design.block_label[~self._tested])]]

    @property
    def new_columns(self) -> tuple[str, ...]:
        """Those whose levels are held out."""
        return tuple(name for name in {**dict.fromkeys(self.grouped_by), **self.levels} if name != self.later)

    def outer_folds(self, folds: Any, repeats: int | None, rng: np.random.Generator) -> np.ndarray:
        """(repeat, row) folds. `folds` is None, a number, `"subject"`, or each row's fold."""
        design, tested = self.design, self._tested
        if np.ndim(folds):
            fold, rows = self._given(folds, repeats, [design.unit[design.subject]]), tested[design.block]
            fold[0, ~rows], fold[0, rows] = -1, numbered_folds(fold[0, rows])
            return fold
        unit, label, stratum = design.block_unit[tested], design.block_label[tested], design.block_stratum[tested]
        n_units = len(np.unique(unit))
        n_folds = self._counted(folds, n_units) or self._n_folds(unit, label, OUTER_FOLDS)
        # With a fold for each unit, every split is the same.
        drawn = np.full((1 if n_folds == n_units else repeats or self._repeats(), len(tested)), -1)
        drawn[:, tested] = [assign_folds(unit, n_folds, stratum, rng) for _ in drawn]
        return drawn[:, design.block]

    def splits(self, fold: np.ndarray) -> list[Split]:
        """One for each fold."""
        return Partition.of(fold).folds(fold, learned=fold < 0)

    def nested_splits(self, fold: np.ndarray, seed: int, n_groups: int = OUTER_FOLDS) -> NestedSplits:
        """Under five folds the others would leave too little to train on, so the training subjects get new ones."""
        if fold.max() + 1 >= INNER_FOLDS:
            return NestedSplits.of_exchangeable(fold, n_groups)
        design = self.design

        def inner_fold(k: int) -> np.ndarray:
            blocks, rng = (fold[representatives(design.block)] != k) & self._tested, np.random.default_rng([seed, k])
            inner = np.full(len(blocks), -1)
            unit, label = design.block_unit[blocks], design.block_label[blocks]
            inner[blocks] = assign_folds(
                unit, self._n_folds(unit, label, INNER_FOLDS), design.block_stratum[blocks], rng
            )
            return inner[design.block]

        return NestedSplits.of(fold, inner_fold)

    def label_free_folds(self, repeats: int | None, rng: np.random.Generator) -> np.ndarray:
        """(repeat, row) folds for the test against chance. They use only what no permutation changes.

        So every labelling can share them, and with them all the label-free work.
        """
        design, unit, label = self.design, self.design.block_unit, self.design.block_label
        mixed = n_distinct(label, unit)[unit] > 1
        sets = (
            self.relabelling.block_sets
            if isinstance(self.relabelling, Relabelling)
            else self.stratum[design.block_subject]
        )
        stratum = np.where(mixed, label, len(design.classes) + groups(np.where(mixed, -1, sets)) % _MOST_STRATA)
        n = 1 if self.n_units <= INNER_FOLDS else min(repeats or self._repeats(), _MOST_TEST_REPEATS)
        return np.array([assign_folds(unit, INNER_FOLDS, stratum, rng) for _ in range(n)])[:, design.block]

    @property
    def _tested(self) -> np.ndarray:
        return ~np.broadcast_to(self.lone, len(self.design.block_label))

    def _n_folds(self, unit: np.ndarray, label: np.ndarray, most: int) -> int:
        """With one label per unit, no more than the smallest class has: a fold without it lowers the score.

        Among many classes of independent rows one is nearly always rare, and all others would pay for it.
        """
        sizes, n_units = n_distinct(unit, label), len(np.unique(unit))
        sizes = np.sort(sizes[sizes > 0])
        small = sizes[0 if self.unit_name == "subject" else (len(sizes) - 1) // 2]
        return int(min(most, max(2, small if sizes.sum() == n_units else n_units)))

    def _counted(self, folds: Any, most: int) -> int | None:
        if folds is None or folds == "subject":
            return None if folds is None else most
        if not isinstance(folds, Integral) or not 2 <= int(folds) <= most:
            raise self._wrong_folds(most)
        return int(folds)

    def _given(self, folds: Any, repeats: int | None, wholes: Sequence[np.ndarray]) -> np.ndarray:
        """A user's fold for each row, which may divide none of the `wholes`."""
        if np.shape(folds) != self.design.block.shape:
            raise self._wrong_folds(int(wholes[0].max()) + 1)
        if (repeats or 1) > 1:
            raise InputError("Folds that are given row by row cannot be drawn again. Drop repeats, or give a number.")
        fold = numbered_folds(folds)
        if (divided := np.any([fold[representatives(whole)][whole] != fold for whole in wholes], axis=0)).any():
            names, columns = self.design.subjects[np.unique(self.design.subject[divided])], self.new_columns
            others = f"others of their {listing(columns)}" if columns else "copies of their rows"
            raise InputError(f"These subjects, or {others}, lie in several folds: {listing(names)}. Keep each whole.")
        return fold[None]

    def _wrong_folds(self, most: int) -> InputError:
        units = f"groups by {listing(self.new_columns)}" if self.new_columns else "subjects"
        return InputError(f"folds must be a number from 2 to {most} (the {units}), 'subject', or each row's fold.")

    def _repeats(self) -> int:
        design, weights = self.design, metrics.balanced_weights(self.design) * self._tested
        weights /= weights.sum()
        needed = _STEADY_SUBJECTS / metrics.spread(design, weights, weights).n_effective
        if not design.one_label:
            needed = min(needed, _STEADY_ROWS / np.minimum(design.block_sizes, _ROWS_PER_BLOCK).sum())
        return max(1, min(ceil(needed - 1e-9), _MOST_REPEATS, _MOST_REPEATED_ROWS // len(design.block)))


def numbered_folds(folds: Any) -> np.ndarray:
    """A user's fold for each row, numbered from 0."""
    fold = np.unique(folds, return_inverse=True)[1]
    if fold.max() == 0:
        raise InputError("Every row is in one fold, so none is left to train on. Use at least two folds.")
    return fold
