"""Which rows train and which test, and how the splits of a nested run serve each other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from unfool.core.memo import Memo
from unfool.core.sampling import representatives
from unfool.data.dataset import groups
from unfool.errors import InputError

OUTER_FOLDS, INNER_FOLDS = 10, 5


@dataclass(frozen=True, eq=False)
class Partition(Memo):
    """Rows in parts that some splits never divide, so that those splits can share each part's sums."""

    part: np.ndarray  # (row,), numbered from 0

    @classmethod
    def of(cls, *levels: np.ndarray) -> "Partition":
        """A part is the rows that agree in all `levels`."""
        part = groups(*levels)
        return cls(part.astype(np.min_scalar_type(part.max() + 1)))

    def per_part(self, per_row: np.ndarray) -> np.ndarray:
        return per_row[self.once("first", lambda: representatives(self.part))]

    def split(self, train: np.ndarray, *tests: np.ndarray) -> "Split":
        """From masks of rows."""
        return Split(self, self.per_part(train), tuple(map(self.per_part, tests)))

    def whole(self) -> "Split":
        return self.split(np.ones(len(self.part), dtype=bool))

    def folds(self, fold: np.ndarray, learned: np.ndarray | bool = False) -> list["Split"]:
        """One split for each of the rows' folds. Rows in fold -1 take no part, unless they are `learned` from."""
        fold, usable = self.per_part(fold), self.per_part((fold >= 0) | learned)
        return [Split(self, (fold != k) & usable, (fold == k,)) for k in range(fold.max() + 1)]


@dataclass(frozen=True, eq=False)
class Split:
    """The row indices of one fit, and of each set that it is tested on.

    They are kept as masks of parts, since the indices of a whole plan could outweigh the data.
    """

    partition: Partition
    train_parts: np.ndarray
    test_parts: tuple[np.ndarray, ...]

    @property
    def train(self) -> np.ndarray:
        return np.flatnonzero(self.train_parts[self.partition.part])

    @property
    def tests(self) -> list[np.ndarray]:
        return [np.flatnonzero(parts[self.partition.part]) for parts in self.test_parts]

    def __repr__(self) -> str:
        return f"Split({len(self.train)} rows to train, {[len(rows) for rows in self.tests]} to test)"


@dataclass(frozen=True, eq=False)
class NestedSplits:
    """Rows in fold -1 are only ever learned from."""

    partition: Partition
    outer: list[Split]
    inner: list[Split]
    selectors: list[list[tuple[int, int]]]  # per outer split: the (inner split, test set) pairs that select for it

    @classmethod
    def of_exchangeable(cls, fold: np.ndarray, n_groups: int) -> "NestedSplits":
        """A fold's inner folds are the other outer ones, so the fit without two folds serves both.

        More folds than `n_groups` are merged into so many, and a fold's selection is made without its group.
        """
        partition = Partition.of(fold)
        outer, group = partition.folds(fold, fold < 0), partition.per_part(np.where(fold < 0, -1, fold % n_groups))
        inner: list[Split] = []
        selectors: list[list[tuple[int, int]]] = [[] for _ in outer]
        for a, b in combinations(range(group.max() + 1), 2):
            for served, other_side in ((a, 1), (b, 0)):
                for k in range(served, len(outer), n_groups):
                    selectors[k].append((len(inner), other_side))
            inner.append(Split(partition, (group != a) & (group != b), (group == a, group == b)))
        return cls(partition, outer, inner, selectors)

    @classmethod
    def of(cls, fold: np.ndarray, inner_fold: Callable[[int], np.ndarray]) -> "NestedSplits":
        """`inner_fold(k)` gives each row's inner fold when fold `k` is held out, and -1 for that fold's rows."""
        levels = [inner_fold(k) for k in range(fold.max() + 1)]
        partition = Partition.of(fold, *levels)
        inner: list[Split] = []
        selectors = []
        for level in levels:
            splits = [split for split in partition.folds(level, fold < 0) if split.train_parts.any()]
            selectors.append([(len(inner) + number, 0) for number in range(len(splits))])
            inner += splits
        return cls(partition, partition.folds(fold, fold < 0), inner, selectors)


@dataclass(frozen=True, eq=False)
class Separation:
    """Which rows may be learned from when others are tested. All are codes per row."""

    apart: tuple[np.ndarray, ...]  # a training row shares none of these with a test row
    owner: np.ndarray  # and has that of one
    period: np.ndarray | int = 0
    usable: np.ndarray | int = 0  # the first period that a row may be learned for

    def nested(
        self, fold: np.ndarray, inner: np.ndarray | None = None, spare: np.ndarray | None = None
    ) -> NestedSplits:
        """A split's inner ones test its training rows, by their `inner` folds. Fits that are the same are made once.

        Where that leaves nothing to train on, plain `spare` folds serve.
        """
        folds = np.array([fold, *(0 * fold - 1 if one is None else one for one in (inner, spare))])
        columns = np.array(np.broadcast_arrays(self.owner, self.period, self.usable, *self.apart))
        first = representatives(kind := groups(*folds, *columns))
        (owner, period, usable, *apart), folds = columns[:, first], folds[:, first]

        def training(tested: np.ndarray) -> np.ndarray:
            shared = np.any([np.isin(codes, codes[tested]) for codes in apart], axis=0)
            return np.isin(owner, owner[tested]) & (usable <= period[tested].min()) & ~shared

        masks = [[training(own == k) for k in range(own.max() + 1)] for own in folds[:2]]
        part = groups(*folds, *masks[0], *masks[1])
        partition, first = Partition.of(part[kind]), representatives(part)
        (fold, inner, spare), (trains, allowed) = folds[:, first], ([one[first] for one in some] for some in masks)
        if not all(train.any() for train in trains):
            raise InputError("Holding all that out leaves nothing to train on. Name less with --new, or add data.")
        fits: dict[bytes, tuple[int, np.ndarray, list[np.ndarray]]] = {}

        def selector(train: np.ndarray, test: np.ndarray) -> tuple[int, int]:
            number, _, tests = fits.setdefault(train.tobytes(), (len(fits), train, []))
            if not (same := [side for side, other in enumerate(tests) if np.array_equal(test, other)]):
                tests.append(test)
            return number, same[0] if same else len(tests) - 1

        selectors = []
        for train in trains:
            pairs = [(train & allowed[k], train & (inner == k)) for k in np.unique(inner[train]) if k >= 0]
            if not any(rest.any() for rest, _ in pairs):
                pairs = [(train & (spare != k), train & (spare == k)) for k in np.unique(spare[train]) if k >= 0]
            selectors.append([selector(rest, test) for rest, test in pairs if rest.any()])
        outer = [Split(partition, train, (fold == k,)) for k, train in enumerate(trains)]
        inside = [Split(partition, train, tuple(tests)) for _, train, tests in fits.values()]
        return NestedSplits(partition, outer, inside, selectors)


def on_rows(splits: Sequence[Split], rows: np.ndarray) -> list[Split]:
    """Splits of one partition, for some rows by rising index. Those that are left with an empty side are dropped."""
    part = splits[0].partition.part
    if len(rows) == len(part):
        return list(splits)
    partition = Partition.of(part[rows])
    kept = partition.per_part(part[rows])
    taken = (Split(partition, split.train_parts[kept], (split.test_parts[0][kept],)) for split in splits)
    return [split for split in taken if split.train_parts.any() and split.test_parts[0].any()]


def in_row_order(splits: Sequence[Split], tested: Sequence[np.ndarray]) -> np.ndarray:
    """One array from each split's values for its test rows. A row that none tests gets zeros."""
    whole = np.zeros((len(splits[0].partition.part), *tested[0].shape[1:]))
    for split, values in zip(splits, tested, strict=True):
        whole[split.tests[0]] = values
    return whole
