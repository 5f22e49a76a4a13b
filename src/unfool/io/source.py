"""What a path holds, before any column has a role."""

from dataclasses import dataclass

import numpy as np

from unfool.data.table import Table


@dataclass(frozen=True, eq=False)
class Source:
    """A table, and for formats that keep them apart from it, each row's `series` as (channels, samples).

    The other fields are what the format itself says, and give way to the user's options.
    """

    table: Table
    series: list[np.ndarray] | None = None
    label: str | None = None
    kind: str | None = None
    rate: float | None = None
    independent: bool = False
    features: tuple[str, ...] = ()
    lists_files: bool = False
    event_label: str | None = None  # the label is this column of the recordings' event files

    @property
    def names_label(self) -> bool:
        """Whether the label that the user named has been looked up already."""
        return self.lists_files and bool(self.label or self.event_label)
