"""Who has which labels: subjects, classes and blocks, as integer codes."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from unfool.core.sampling import linked, n_distinct, places, representatives, runs
from unfool.data.dataset import Dataset, groups
from unfool.data.labels import quantile_bins
from unfool.data.spelling import with_namesakes
from unfool.errors import InputError, listing


@dataclass(frozen=True, eq=False)
class Design:
    """A block is one subject's rows with one label. Subjects of one unit, such as a cage, are never separated.

    A number counts as one class, so its blocks are the subjects. Where a question is about sites, sessions or periods,
    blocks are divided by those levels, and every level weighs the same in the score.

    Attributes
    ----------
    classes, subjects : ndarray
        Their names, sorted. All else holds positions in these.
    block, labels, subject : ndarray
        Per row.
    block_subject, block_label : ndarray
        Per block.
    unit : ndarray
        Per subject.
    values : ndarray or None
        Per row, for a number.
    block_level : ndarray or None
        Per block.
    """

    classes: np.ndarray
    subjects: np.ndarray
    block: np.ndarray
    block_subject: np.ndarray
    block_label: np.ndarray
    unit: np.ndarray
    values: np.ndarray | None = None
    block_level: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        labels: np.ndarray,
        subjects: np.ndarray,
        together: np.ndarray | None = None,
        classes: np.ndarray | None = None,
    ) -> "Design":
        """`together` gives each row its subject's unit. `classes` may name more than occur."""
        classes = np.sort(pd.unique(labels)) if classes is None else classes
        label = pd.Index(classes).get_indexer(labels)
        # Sorted as text, so that folds depend neither on row order nor on whether 7 was read as "7".
        codes, names = pd.factorize(subjects)
        order = np.argsort(np.asarray(names, dtype=str), kind="stable")
        subject = np.argsort(order)[codes]
        block = groups(subject, label)
        first = np.unique(block, return_index=True)[1]
        unit = np.arange(len(names))
        if together is not None:
            unit[subject] = groups(together)
        joined = with_namesakes(names[order], unit)
        unit = unit if joined is None else joined
        return cls(classes, names[order], block, subject[first], label[first], groups(unit))

    @classmethod
    def of_data(cls, data: Dataset, together: np.ndarray | None = None) -> "Design":
        if data.outcome == "class":
            return cls.of(data.labels, data.subjects, together)
        design = cls.of(np.zeros(len(data), dtype=int), data.subjects, together)
        return replace(design, classes=np.array(["value"]), values=data.labels)

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached, so that equal designs hash and travel alike."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def labels(self) -> np.ndarray:
        return self.block_label[self.block]

    @cached_property
    def subject(self) -> np.ndarray:
        return self.block_subject[self.block]

    @property
    def truth(self) -> np.ndarray:
        """Per row, the class code or the number."""
        return self.labels if self.values is None else self.values

    @cached_property
    def lot(self) -> np.ndarray:
        """Per row. A lot keeps one label in every permutation: a block, or a run of one value within it."""
        if self.values is None:
            return self.block
        return runs(np.argsort(self.block, kind="stable"), self.block, self.values)

    @cached_property
    def lot_truth(self) -> np.ndarray:
        return self.block_label if self.values is None else self.values[representatives(self.lot)]

    @cached_property
    def one_label(self) -> bool:
        """Whether no subject has several."""
        return bool(np.all(self.truth[representatives(self.subject)][self.subject] == self.truth))

    @property
    def mostly_one_label(self) -> bool:
        return bool(np.mean(n_distinct(self.truth, self.subject) < 2) > 0.5)

    @cached_property
    def block_stratum(self) -> np.ndarray:
        """What folds should share out evenly: the classes, or low and high numbers."""
        if self.values is None:
            return self.block_label
        return quantile_bins(self.block_means(self.values), int(np.clip(len(self.block_label) // 10, 2, 20)))

    @cached_property
    def block_sizes(self) -> np.ndarray:
        return np.bincount(self.block)

    @cached_property
    def weights(self) -> np.ndarray:
        """Per row, so that every block weighs 1."""
        return 1 / self.block_sizes[self.block]

    @cached_property
    def block_worth(self) -> np.ndarray:
        """In the score, against the other blocks of its class."""
        if self.block_level is None:
            return np.ones(len(self.block_label))
        peers = groups(self.block_level, self.block_label)
        return 1 / np.bincount(peers)[peers]

    @cached_property
    def score_weights(self) -> np.ndarray:
        """Per row, against the other rows of its class."""
        return self.weights if self.block_level is None else self.weights * self.block_worth[self.block]

    @property
    def fit_weights(self) -> np.ndarray:
        """Per row, such that equal blocks give a plain, unweighted fit. No level but the first sets their scale."""
        sizes, level = self.block_sizes, self.block_level
        return self.weights * (sizes if level is None else sizes[level == level.min()]).mean()

    @cached_property
    def has_class(self) -> np.ndarray:
        """(subject, class)."""
        has = np.zeros((len(self.subjects), len(self.classes)), dtype=bool)
        has[self.block_subject, self.block_label] = True
        return has

    @cached_property
    def class_sizes(self) -> np.ndarray:
        """Per class, its number of blocks."""
        return np.bincount(self.block_label, minlength=len(self.classes))

    @property
    def block_unit(self) -> np.ndarray:
        return self.unit[self.block_subject]

    def take(self, rows: np.ndarray) -> "Design":
        """The design of some rows, by index or mask. Every class keeps its code."""
        blocks, block = np.unique(self.block[rows], return_inverse=True)
        subjects, subject = np.unique(self.block_subject[blocks], return_inverse=True)
        unit = groups(self.unit[subjects])
        values = None if self.values is None else self.values[rows]
        level = None if self.block_level is None else self.block_level[blocks]
        return Design(
            self.classes, self.subjects[subjects], block, subject, self.block_label[blocks], unit, values, level
        )

    def by(self, level: np.ndarray) -> "Design":
        """With the blocks divided by each row's numbered level."""
        first = representatives(block := groups(self.block, level))
        return replace(
            self,
            block=block,
            block_subject=self.subject[first],
            block_label=self.labels[first],
            block_level=level[first],
        )

    def in_halves(self) -> "Design":
        """With a number as two classes, low and high, for checks that count."""
        if self.values is None:
            return self
        return Design.of(quantile_bins(self.values, 2), self.subjects[self.subject], self.unit[self.subject])

    def block_means(self, per_row: np.ndarray) -> np.ndarray:
        return np.bincount(self.block, per_row) / self.block_sizes

    def joined(self, *levels: np.ndarray) -> "Design":
        """With one unit for all subjects that share a numbered level of any of these columns."""
        unit = self.unit
        for level in levels:
            n = unit.max() + 1
            unit = groups(linked(np.array([unit[self.subject], n + level]), n + level.max() + 1)[unit])
        return replace(self, unit=unit) if levels else self

    def even_rows(self, quota: np.ndarray) -> np.ndarray:
        """`quota` evenly spaced rows from each block."""
        if np.array_equal(quota, self.block_sizes):
            return np.arange(len(self.block))
        quota = quota[self.block]
        return np.flatnonzero(places(self.block) * quota % self.block_sizes[self.block] < quota)


def evaluable(data: Dataset, together: np.ndarray | None = None) -> tuple[np.ndarray, list[str]]:
    """A mask of the rows whose class occurs in two units or more, and the names of the other classes."""
    together = with_namesakes(data.subjects, together)
    units = data.subjects if together is None else together
    if len(pd.unique(data.subjects)) < 2:
        raise InputError(
            f"Every row is from subject {listing(data.subjects[:1])}, so nobody is left to test on. Add "
            "subjects, or give as --subject whatever must be new at prediction time, such as the session."
        )
    if np.all(data.labels == data.labels[0]):
        raise InputError(
            f"Every row has the label {listing(data.labels[:1])}, so there is nothing to tell apart. "
            "Check --label, or add other rows."
        )
    if data.outcome == "number":
        return np.ones(len(data), dtype=bool), []
    n_units = pd.Series(units).groupby(data.labels).nunique()
    lonely = n_units.index[n_units < 2]
    if len(n_units) - len(lonely) < 2:
        raise InputError(
            f"These classes occur in one subject each: {listing(lonely)}. A class cannot be learned while its "
            "only subject is held out, and fewer than two others remain. Check --label and --subject, or add "
            "subjects. If the label is a number, give --outcome number."
        )
    return ~pd.Series(data.labels).isin(lonely).to_numpy(), [str(label) for label in lonely]
