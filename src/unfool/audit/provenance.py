"""What it takes to repeat a run, and how often these data have been analysed."""

import hashlib
import platform
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unfool.audit.findings import Finding
from unfool.audit.lockbox.fingerprint import same_study, study_fingerprint
from unfool.audit.values import row_hashes
from unfool.data.dataset import Dataset
from unfool.storage.lockbox import StudyFingerprint
from unfool.storage.runs import recorded_runs
from unfool.version import __version__

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pandas")


@dataclass(frozen=True)
class Origin:
    """How a run was asked for: the command or call, and for a command its files and reading options."""

    command: str = ""
    data: Path | None = None
    out: Path | None = None
    reading: Mapping[str, Any] = field(default_factory=dict)
    beside: Path | None = None  # other data of the same run

    @property
    def folders(self) -> list[Path]:
        """Where copies of a lockbox go: the working folder, beside the data, and the output folder."""
        folders = (Path(), *(one and one.resolve().parent for one in (self.data, self.beside)), self.out)
        return list(dict.fromkeys(folder.resolve() for folder in folders if folder))

    def of_other(self, data: Path | None) -> "Origin":
        """For further data of this run, which lockboxes beside either may hold."""
        return replace(self, data=data, beside=self.data)


@dataclass(frozen=True)
class Provenance:
    fingerprint: str
    versions: dict[str, str]
    seed: int
    command: str
    reading: dict[str, Any]
    portrait: StudyFingerprint  # of all that was read, locked subjects included
    analyses: int | None = None  # of these data that the output folder has seen, with this one; None until saved

    @classmethod
    def of(cls, data: Dataset, origin: Origin, seed: int) -> "Provenance":
        asked = seed, origin.command, dict(origin.reading)
        return cls(fingerprint(data), versions(), *asked, study_fingerprint(data, origin.data))


def fingerprint(data: Dataset) -> str:
    """SHA-256 over each row's values, label and subject. The order of the rows plays no part."""
    columns = [row_hashes(data.at_hand.X), _text_hashes(data.labels)]
    columns += [] if data.independent else [_text_hashes(data.subjects)]
    rows = np.column_stack(columns)[np.lexsort(columns[::-1])]
    return hashlib.sha256(rows.astype("<u8").tobytes()).hexdigest()


@cache
def versions() -> dict[str, str]:
    ours = {"unfool": __version__, "python": platform.python_version()}
    return ours | {name: metadata.version(name) for name in _LIBRARIES}


def earlier_scores(folder: Path, study: StudyFingerprint) -> list[float]:
    """Of the analyses of this study that were saved to `folder`, whatever their options."""
    runs = recorded_runs(folder)
    return [run["score"] for run in runs if same_study(study, StudyFingerprint(**run["provenance"]["portrait"]))]


def repeated_analysis(scores: list[float]) -> list[Finding]:
    """`scores` ends with the present analysis. Running the very same one again is harmless."""
    if len(scores) < 2:
        return []
    varied = max(scores) - min(scores) > 1e-9
    message = f"This output folder has seen {len(scores)} analyses of these data, "
    message += f"which scored from {min(scores):.2f} to {max(scores):.2f}." if varied else "all with this score."
    remedy = (
        "The best of several analyses is too hopeful, like the best of several models. Report them all, or give all "
        "the options to one run, or confirm the choice on subjects set aside with `unfool lock`."
    )
    evidence = {"analyses": len(scores), "scores": scores}
    return [Finding("repeated-analysis", "warning" if varied else "note", message, remedy, evidence)]


def _text_hashes(values: np.ndarray) -> np.ndarray:
    codes, names = pd.factorize(values)
    digests = b"".join(hashlib.blake2b(str(name).encode(), digest_size=8).digest() for name in names)
    return np.frombuffer(digests, dtype="<u8")[codes]
