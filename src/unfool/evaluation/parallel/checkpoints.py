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
from filelock import BaseFileLock, FileLock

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
        self._claims: dict[Path, BaseFileLock] = {}

    def stage(self, function: Callable[..., Any], shared: Any, pieces: Sequence[Any]) -> "Stage":
        return Stage(self, (__version__, function, shared, list(pieces)))

    def claim(self, stage: Path) -> None:
        """Create a stage's folder, and keep other runs from removing it for as long as this one lives."""
        if stage not in self._claims:
            stage.mkdir(parents=True, exist_ok=True)
            (lock := FileLock(stage / f"{uuid.uuid4().hex}.lock", thread_local=False)).acquire()
            self._claims[stage] = lock

    def close(self) -> None:
        while self._claims:
            self._claims.popitem()[1].release()

    def clear(self) -> None:
        """Remove this run's pieces, and those of any that has stopped."""
        self.close()
        for stage in self.folder.glob("[0-9a-f]" * 40):
            with suppress(OSError):
                for claim in [*stage.glob("*.lock")]:
                    with FileLock(claim, timeout=0):  # Its timeout is an OSError.
                        pass
                shutil.rmtree(stage)
        with suppress(OSError):
            self.folder.rmdir()


class Stage:
    """Pieces are filed under a hash of all that their answers depend on, so stale ones are never found."""

    def __init__(self, run: Checkpoints, work: Any) -> None:
        self._run = run
        self._work = work

    def finished(self) -> dict[int, Any]:
        results = {}
        if self._run.resuming and self._folder.is_dir():
            with suppress(OSError):
                self._run.claim(self._folder)
            for path in self._folder.glob("*.zip"):
                with suppress(InputError):
                    results[int(path.stem)] = archive.load("piece", path)
        return results

    def keep(self, number: int, result: Any) -> None:
        if not self._run.resuming and time.monotonic() - self._run.started < PATIENCE_S:
            return
        # A piece that cannot be stored is only redone; that is no reason to stop the run.
        with suppress(OSError, archive.NotStorableError):
            content = archive.dumps("piece", result)
            self._run.claim(self._folder)
            draft = self._folder / uuid.uuid4().hex
            draft.write_bytes(content)
            draft.replace(self._folder / f"{number}.zip")

    @cached_property
    def _folder(self) -> Path:
        return self._run.folder / joblib.hash(self._work, "sha1")
