"""The ways in which a table gives rows: one a line (wide), one sample a line (long), or one file a line."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from unfool.data.dataset import Measurements


@dataclass(frozen=True, eq=False)
class Laid:
    """Rows, and for each the line of the table that describes it (`lines`; None if they correspond one to one).

    `used` has the columns that became measurements. `labels` and `recordings` are given where the layout knows
    them better than a column does, and `extra` is further description.
    """

    rows: Measurements
    used: Collection[str] = ()
    lines: np.ndarray | None = None
    labels: np.ndarray | None = None
    recordings: np.ndarray | None = None
    extra: dict[str, np.ndarray] = field(default_factory=dict)
