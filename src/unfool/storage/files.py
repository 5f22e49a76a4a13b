"""Writing files whole or not at all, and keeping what was there before."""

import errno
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from unfool.errors import InputError

EARLIER = "earlier"
_LEAST_ROOM = 2**18


def write_file(path: Path, content: bytes) -> None:
    """Replace `path` in one step, once the new content is safely on disk."""
    with _explained(path):
        if path.exists() and not path.is_file():  # Such as /dev/null, which must stay what it is.
            path.write_bytes(content)
            return
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
        try:
            _write(draft, content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def spare(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse to write over a file that the command reads."""
    if existing := [path for path in outputs if os.path.isfile(path)]:
        for source in filter(os.path.isfile, inputs):
            if lost := next((path for path in existing if path.samefile(source)), None):
                raise InputError(f"{lost} is an input of this command, and would be lost. Choose another --out.")


def require_writable(folder: Path, names: Iterable[str] = (), inputs: Iterable[Path] = ()) -> None:
    """Say now, not after a long run, if files of these names cannot or must not go into `folder`. Leaves no trace."""
    outputs = [folder / name for name in names]
    spare(outputs, inputs)
    with _explained(folder):
        if taken := next((path for path in outputs if path.is_dir()), None):
            raise InputError(f"{taken} is a folder, and a file must be written there. Choose another --out.")
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        with tempfile.TemporaryFile(dir=nearest) as probe:
            probe.write(bytes(_LEAST_ROOM))
            probe.flush()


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
        remedy = "Free some space, or choose" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Choose"
        raise InputError(f"Cannot write to {path} ({error.strerror}). {remedy} another --out.") from None
