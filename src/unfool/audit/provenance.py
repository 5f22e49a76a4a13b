"""What it takes to repeat a run, and how often these data have been analysed."""

import hashlib
import platform
from collections.abc import Collection, Mapping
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
from unfool.evaluation.outcomes import METRICS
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
    analyses: int | None = None  # of this label that the output folder has seen, with this one; None until saved
    label: str = ""  # the name of its column, if it had one

    @classmethod
    def of(cls, data: Dataset, origin: Origin, seed: int) -> "Provenance":
        asked = seed, origin.command, dict(origin.reading)
        return cls(fingerprint(data), versions(), *asked, study_fingerprint(data, origin.data), label=data.label_name)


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


def earlier_analyses(folder: Path, study: StudyFingerprint) -> list[dict[str, Any]]:
    """The `results.json` of each analysis of this study that was saved to `folder`, whatever its label and options."""
    runs = recorded_runs(folder)
    return [run for run in runs if same_study(study, StudyFingerprint(**run["provenance"]["portrait"]))]


def earlier_scores(folder: Path, ours: Provenance, classes: Collection[Any]) -> list[tuple[str, float]]:
    """The metric and the score of those that predicted the same label, whose `classes` are none for a number."""

    def same_label(run: dict[str, Any]) -> bool:
        if ours.label and (name := run["provenance"].get("label")):
            return bool(name == ours.label)
        own, theirs = set(map(str, classes)), set(map(str, run["classes"]))
        return own == theirs or not own.isdisjoint(theirs)

    runs = filter(same_label, earlier_analyses(folder, ours.portrait))
    return [(run.get("metric", "balanced"), run["score"]) for run in runs]


def repeated_analysis(analyses: list[tuple[str, float]]) -> list[Finding]:
    """From metrics and scores, of which the present ones come last. Running the very same analysis again is harmless.

    Trying another metric is another chance too, but scores are compared only within one.
    """
    if len(analyses) < 2:
        return []
    metrics, scores = map(list, zip(*analyses, strict=True))
    spans = pd.Series(scores, dtype=float).groupby(np.array(metrics), sort=False).agg(["min", "max"])
    varied = len(spans) > 1 or (spans["max"] - spans["min"]).max() > 1e-9
    ranges = [
        (f"from {low:.2f} to {high:.2f}" if high - low > 1e-9 else f"{low:.2f}")
        + f" in {METRICS[metric]}" * (len(spans) > 1)
        for metric, low, high in spans.itertuples()
    ]
    message = f"This output folder has seen {len(scores)} analyses of these data, "
    message += f"which scored {' and '.join(ranges)}." if varied else "all with this score."
    remedy = (
        "The best of several analyses is too hopeful, like the best of several models. Report them all, or give all "
        "the options to one run, or confirm the choice on subjects set aside with `unfool lock`."
    )
    evidence = {"analyses": len(scores), "scores": scores, "metrics": metrics}
    return [Finding("repeated-analysis", "warning" if varied else "note", message, remedy, evidence)]


def _text_hashes(values: np.ndarray) -> np.ndarray:
    codes, names = pd.factorize(values)
    digests = b"".join(hashlib.blake2b(str(name).encode(), digest_size=8).digest() for name in names)
    return np.frombuffer(digests, dtype="<u8")[codes]
