"""Writing files whole or not at all, and keeping what was there before."""

import errno
import json
import os
import shutil
import tempfile
import uuid
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock

from unfool.errors import InputError, Notice, listing

EARLIER, NEWER = "earlier", "newer"
_LEAST_ROOM = 2**18


class KeptElsewhere(InputError):
    """A file is held open, as Excel does on Windows, so what should have replaced it went to `place`."""

    def __init__(self, held: Path, place: Path) -> None:
        super().__init__(
            f"{held} cannot be replaced: another program has it open, or it is protected. Nothing is lost: the new "
            f"results are in {place}. Close that file before the next run."
        )
        self.place = place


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
            try:
                draft.replace(path)
            except PermissionError:
                beside = next(free for n in count(2) if not (free := path.with_stem(f"{path.stem}-{n}")).exists())
                raise KeptElsewhere(path, draft.rename(beside)) from None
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
    spare([*outputs, *(folder / name for run in _runs_with(folder, outputs) for name in run)], inputs)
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

    Whatever had those names is first copied to `earlier/N`, with the rest of its run. The last file is the last to
    appear. If one of the old is held open they all stay, and the new run goes to `newer/N`.
    """
    with locked(folder):
        runs = _runs_with(folder, [folder / name for name in files])
        names = dict.fromkeys([*(name for run in runs for name in run), *files])
        markers = [run[-1] for run in runs]
        previous = sorted((name for name in names if (folder / name).is_file()), key=markers.__contains__)
        is_rerun = _is_rerun(folder, previous, [name for name in markers if name in files])
        draft = folder / ".draft"
        shutil.rmtree(draft, ignore_errors=True)
        try:
            (new := draft / NEWER).mkdir(parents=True)
            for name in (written := [name for name, content in files.items() if content is not None]):
                _write(new / name, files[name] or b"")
            try:
                # Out with all of the old before any of the new, so that a crash never leaves two runs mixed.
                earlier = _put_away(folder, previous, draft / EARLIER) if previous else None
                if earlier and not is_rerun:
                    warnings.warn(f"Moved {listing(previous, 12)} to {earlier}, to make room.", Notice, stacklevel=4)
                _move_all(written, new, folder)
            except PermissionError as error:
                held = folder / Path(error.filename or "").name
                raise KeptElsewhere(held, _file_under(folder / NEWER, new)) from None
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def earlier_runs(folder: Path) -> list[Path]:
    """Those that had to make room, oldest first, then those that found none."""
    return [*_numbered(folder / EARLIER), *_numbered(folder / NEWER)]


def _runs_with(folder: Path, paths: Sequence[Path]) -> list[Sequence[str]]:
    """The names of each run in `folder` that has one of these files' names, with that of its record last."""
    from unfool.storage.runs import FILES, MODEL, REPORT, RESULTS

    # By a key that tells the record from another program's. The other commands share no names.
    runs = {
        "unfool": sorted(FILES, key=RESULTS.__eq__),
        "outliers": [MODEL, REPORT, "membership.csv", "calibration.csv", "simca.json"],
    }
    names = {path.name for path in paths}
    return [run for key, run in runs.items() if names & set(run) and _has_key(folder / run[-1], key)]


def _has_key(record: Path, key: str) -> bool:
    with suppress(OSError, ValueError, RecursionError):
        return isinstance(content := json.loads(record.read_bytes()), dict) and key in content
    return False


def _is_rerun(folder: Path, previous: Sequence[str], records: Sequence[str]) -> bool:
    """Whether all that must move was written by the same command. A file newer than the run's record was not."""
    times = {name: (folder / name).stat().st_mtime_ns for name in previous}
    return any(times[record] == max(times.values()) for record in records)


def _put_away(folder: Path, names: Sequence[str], draft: Path) -> Path:
    """Move all of these files to `earlier/N`, or none."""
    draft.mkdir()
    for name in names:
        _write(draft / name, (folder / name).read_bytes())
    earlier = _file_under(folder / EARLIER, draft)
    try:
        for name in reversed(names):
            (folder / name).unlink()
    except PermissionError:
        for name in names:
            if not (folder / name).exists():
                write_file(folder / name, (earlier / name).read_bytes())
        earlier.rename(draft)
        with suppress(OSError):
            earlier.parent.rmdir()
        raise
    return earlier


def _move_all(names: Sequence[str], source: Path, target: Path) -> None:
    """Or none."""
    for done, name in enumerate(names):
        try:
            (source / name).replace(target / name)
        except PermissionError:
            _move_all(names[:done], target, source)
            raise


def _file_under(parent: Path, run: Path) -> Path:
    parent.mkdir(exist_ok=True)
    return run.rename(parent / str(max((int(other.name) for other in _numbered(parent)), default=0) + 1))


def _numbered(parent: Path) -> list[Path]:
    return sorted((run for run in parent.glob("*") if run.name.isdecimal()), key=lambda run: int(run.name))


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
