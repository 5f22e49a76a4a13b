"""The ways in which a table gives rows: one a line (wide), one sample a line (long), or one file a line."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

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


def listed_paths(path: Path, files: np.ndarray) -> list[Path]:
    """Where the files are that the manifest or folder at `path` lists."""
    base = os.fspath(path if path.is_dir() else path.parent)
    return [Path(os.path.join(base, name.replace("\\", "/"))) for name in files]
