"""Finished pieces of a long run, kept on disk so that an interrupted run can resume."""

import shutil
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import joblib

from unfool import archive
from unfool.errors import InputError
from unfool.version import __version__

# Work done this early is quicker to redo than to store.
PATIENCE_S = 5.0


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.started = time.monotonic()
        self.resuming = folder.is_dir()
        self.used: set[Path] = set()

    def stage(self, function: Callable[..., Any], shared: Any, pieces: Sequence[Any]) -> "Stage":
        return Stage(self, (__version__, function, shared, list(pieces)))

    def clear(self) -> None:
        """Remove this run's pieces, and no other's."""
        for folder in self.used:
            shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            self.folder.rmdir()


class Stage:
    """Pieces are filed under a hash of all that their answers depend on, so stale ones are never found."""

    def __init__(self, run: Checkpoints, work: Any) -> None:
        self._run = run
        self._work = work

    def finished(self) -> dict[int, Any]:
        results = {}
        for path in self._folder.glob("*.zip") if self._run.resuming else ():
            with suppress(InputError):
                results[int(path.stem)] = archive.load("piece", path)
        return results

    def keep(self, number: int, result: Any) -> None:
        if not self._run.resuming and time.monotonic() - self._run.started < PATIENCE_S:
            return
        # A piece that cannot be stored is only redone; that is no reason to stop the run.
        with suppress(OSError, archive.NotStorableError):
            content = archive.dumps("piece", result)
            self._folder.mkdir(parents=True, exist_ok=True)
            draft = self._folder / uuid.uuid4().hex
            draft.write_bytes(content)
            draft.replace(self._folder / f"{number}.zip")

    @cached_property
    def _folder(self) -> Path:
        folder = self._run.folder / joblib.hash(self._work, "sha1")
        self._run.used.add(folder)
        return folder
