"""The files that a study was read from."""

import os
from pathlib import Path

from unfool.data.dataset import Measurements
from unfool.io import names
from unfool.io.layouts.manifest import listed_paths


def input_files(path: str | os.PathLike[str], data: Measurements) -> list[Path]:
    """The files that `data` came from, which no output may replace."""
    column = names.find(list(data.meta), "file")
    listed = listed_paths(Path(path), data.meta[column].dropna().unique()) if column else []
    return [Path(path), Path(path) / "manifest.csv", *listed]
