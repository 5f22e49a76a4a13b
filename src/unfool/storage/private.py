"""Writing what was taken from some files so that nobody can read it who cannot read those."""

import os
import stat
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def write_like(path: Path, content: bytes, sources: Iterable[Path]) -> None:
    """Whole or not at all, and at no time more open than the `sources` and the folders that hide them."""
    files = {source.resolve() for source in sources if source.is_file()}
    folders = {folder for file in files for folder in file.parents} - set(path.resolve().parents)
    mode, groups = 0o666 if files else 0o600, set()
    for one in files | folders:
        found = one.stat()
        # Whoever may enter a folder can read on in it.
        mode &= (found.st_mode & 0o111) * 6 if one in folders else found.st_mode
        groups.add(found.st_gid)
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(handle, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(handle)
        if len(groups) == 1 and groups != {os.stat(draft).st_gid}:
            with suppress(OSError):
                os.chown(draft, -1, min(groups))
        if groups != {os.stat(draft).st_gid}:  # Another group may do only what everyone may.
            mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
        os.chmod(draft, mode | stat.S_IRUSR)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
