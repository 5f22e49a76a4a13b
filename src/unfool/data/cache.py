"""What was worked out from a large study's files, kept on disk for the next run."""

import tempfile
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import joblib
import numpy as np

from unfool.data.recordings import Recording

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Entry:
    """One file for each recording and stage, so that other options replace it and do not pile up."""

    path: Path | None
    key: str = ""

    @classmethod
    def of(cls, folder: Path | None, recording: Recording, stage: str, *inputs: object) -> "Entry":
        if folder is None or recording.identity is None:
            return cls(None)
        key = joblib.hash((_code(), recording.identity, inputs), "sha1")
        return cls(folder / f"{joblib.hash((recording.name, stage), 'sha1')}.npz", key)

    def load(self) -> Arrays | None:
        """None if it is absent, stale or damaged."""
        if self.path is not None:
            with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile), np.load(self.path) as saved:
                if saved["key"] == self.key:
                    return {name: saved[name] for name in saved.files if name != "key"}
        return None

    def save(self, arrays: Arrays) -> None:
        """What cannot be stored is only worked out again, which is no reason to stop."""
        if self.path is not None:
            with suppress(OSError):
                # They hold excerpts of the recordings, so the folder and, like any temporary one, the file are private.
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                handle, draft = tempfile.mkstemp(".npz", dir=self.path.parent)
                try:
                    with open(handle, "wb") as file:
                        np.savez(file, key=self.key, **arrays)  # type: ignore[arg-type]
                    Path(draft).replace(self.path)
                finally:
                    Path(draft).unlink(missing_ok=True)


@cache
def _code() -> list[tuple[str, int, int]]:
    """Changes with any upgrade of unfool, also within one version number."""
    files = sorted(Path(__file__).parent.parent.rglob("*.py"))
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
