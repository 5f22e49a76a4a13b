"""Who has which labels: subjects, classes and blocks, as integer codes."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from unfool.data.dataset import Dataset, groups
from unfool.data.spelling import with_namesakes
from unfool.errors import InputError, listing
from unfool.fitting.fold_data import RowGroups


@dataclass(frozen=True, eq=False)
class Design:
    """A block is one subject's rows with one label. Subjects of one unit, such as P01 and P1, are never separated."""

    classes: np.ndarray  # (class,) names, sorted
    subjects: np.ndarray  # (subject,) names
    block: np.ndarray  # (row,)
    block_subject: np.ndarray  # (block,)
    block_label: np.ndarray  # (block,)
    unit: np.ndarray  # (subject,), numbered from 0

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

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached, so that equal designs hash and travel alike."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def labels(self) -> np.ndarray:
        return self.block_label[self.block]

    @cached_property
    def subject(self) -> np.ndarray:
        return self.block_subject[self.block]

    @cached_property
    def block_sizes(self) -> np.ndarray:
        return np.bincount(self.block)

    @cached_property
    def weights(self) -> np.ndarray:
        """Per row, so that every block weighs 1."""
        return 1 / self.block_sizes[self.block]

    @cached_property
    def has_class(self) -> np.ndarray:
        """(subject, class)."""
        has = np.zeros((len(self.subjects), len(self.classes)), dtype=bool)
        has[self.block_subject, self.block_label] = True
        return has

    def sampled(self, quota: np.ndarray) -> tuple["Design", np.ndarray]:
        """The design of `quota` evenly spaced rows from each block, and a mask of those rows."""
        position = pd.Series(self.block).groupby(self.block).cumcount().to_numpy()
        used = position * quota[self.block] % self.block_sizes[self.block] < quota[self.block]
        return replace(self, block=self.block[used]), used

    def layout(self, part: np.ndarray | None = None) -> RowGroups:
        """What models may know. `part` groups subjects that every split will keep together."""
        # Weights average 1, so that equal blocks give a plain, unweighted fit.
        weights = self.weights * (len(self.block) / len(self.block_label))
        return RowGroups(self.classes, weights, self.block, self.subject, None if part is None else part[self.subject])


def evaluable(data: Dataset, together: np.ndarray | None = None) -> tuple[np.ndarray, list[str]]:
    """A mask of the rows whose class occurs in two units or more, and the names of the other classes."""
    together = with_namesakes(data.subjects, together)
    units = data.subjects if together is None else together
    if len(pd.unique(data.subjects)) < 2:
        raise InputError(
            f"Every row is from subject {listing(data.subjects[:1])}, so nobody is left to test on. Add "
            "subjects, or give as --subject whatever must be new at prediction time, such as the session."
        )
    n_units = pd.Series(units).groupby(data.labels).nunique()
    if len(n_units) < 2:
        raise InputError(
            f"Every row has the label {listing(n_units.index)}, so there is nothing to tell apart. "
            "Check --label, or add another class."
        )
    lonely = n_units.index[n_units < 2]
    if len(n_units) - len(lonely) < 2:
        raise InputError(
            f"These classes occur in one subject each: {listing(lonely)}. A class cannot be learned while its "
            "only subject is held out, and fewer than two others remain. Check --label and --subject, or add "
            "subjects."
        )
    return ~pd.Series(data.labels).isin(lonely).to_numpy(), [str(label) for label in lonely]
