"""The files of a manifest that cannot be read, where the others are still worth a prediction."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from unfool.data.table import Table
from unfool.errors import InputError
from unfool.io import names


@dataclass(frozen=True, eq=False)
class Unread:
    """`lines` are the manifest's own, by their numbers, each with its `reason`. `files` has those of all lines."""

    lines: pd.DataFrame = field(default_factory=pd.DataFrame)
    files: pd.Series = field(default_factory=pd.Series)

    @classmethod
    def among(cls, manifest: Table, read: Callable[[np.ndarray], object]) -> "Unread":
        """Tries the lines of each file by themselves."""
        listed = manifest.frame(manifest.names)
        files = listed[names.find(manifest.names, "file")]
        reasons: dict[int, str] = {}
        for lines in files.groupby(files, dropna=False).indices.values():
            try:
                read(np.asarray(lines))
            except InputError as error:
                reasons |= dict.fromkeys(lines, str(error).removesuffix("."))
        return cls(listed.iloc[list(reasons)].assign(unusual=True, reason=list(reasons.values())), files)

    @property
    def others(self) -> np.ndarray:
        return np.setdiff1d(self.files.index, self.lines.index)

    def added_to(self, predictions: pd.DataFrame) -> pd.DataFrame:
        """In the manifest's order, if the predictions name their files."""
        if self.lines.empty:
            return predictions
        column = self.files.name
        own = self.lines[[name for name in self.lines if name in predictions or name == column]].drop_duplicates()
        whole = dict.fromkeys(predictions.select_dtypes("integer"), "Int64")  # which a gap would turn into decimals
        table = pd.concat([predictions.astype(whole), own], ignore_index=True)
        if column in predictions:
            table = table.iloc[np.argsort(pd.Index(self.files.unique()).get_indexer(table[column]), kind="stable")]
        return table
