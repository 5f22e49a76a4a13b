"""Writing files whole or not at all, and keeping what was there before."""

import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from unfool.errors import InputError

EARLIER = "earlier"


def write_file(path: Path, content: bytes) -> None:
    """Replace `path` in one step, once the new content is safely on disk."""
    with _explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
        try:
            _write(draft, content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Create `folder`, and keep other runs from writing to it. The same thread may lock it again."""
    with _explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.resolve() / ".lock", is_singleton=True):
            yield


def publish(folder: Path, files: Mapping[str, bytes | None]) -> None:
    """Put one run's files into `folder`; a name with None is one that this run does not have.

    Whatever had those names is first copied, whole, to `earlier/N`. The last file is the last to appear.
    """
    with locked(folder):
        draft = folder / ".draft"
        shutil.rmtree(draft, ignore_errors=True)
        try:
            (draft / EARLIER).mkdir(parents=True)
            for name, content in files.items():
                if content is not None:
                    _write(draft / name, content)
            if previous := [name for name in files if (folder / name).exists()]:
                for name in previous:
                    _write(draft / EARLIER / name, (folder / name).read_bytes())
                (folder / EARLIER).mkdir(exist_ok=True)
                number = max((int(run.name) for run in earlier_runs(folder)), default=0) + 1
                (draft / EARLIER).rename(folder / EARLIER / str(number))
            # Out with all of the old before any of the new, so that a crash never leaves two runs mixed.
            for name in reversed(previous):
                (folder / name).unlink()
            for name in files:
                if files[name] is not None:
                    (draft / name).replace(folder / name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def earlier_runs(folder: Path) -> list[Path]:
    runs = [run for run in (folder / EARLIER).glob("*") if run.name.isdecimal()]
    return sorted(runs, key=lambda run: int(run.name))


def _write(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write to {path} ({error.strerror}). Free some space, or choose another --out."
        ) from None
