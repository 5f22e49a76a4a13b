"""From a path to bytes or text, with every failure explained."""

import gzip
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType

from charset_normalizer import from_bytes

from unfool.errors import InputError
from unfool.io import size_limits

_COPIES_OF_TEXT = 4
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def suffix(path: Path) -> str:
    """The ending that tells the format: `.csv` for `A.CSV.gz`."""
    return os.path.splitext(path.name.lower().removesuffix(".gz"))[1]


def require_file(path: Path) -> int:
    """The size of a file that exists and holds something."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise InputError(f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be opened ({error.strerror}). Check the path.") from None
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path} is not an ordinary file. Give the path of a file.")
    if status.st_size == 0:
        raise InputError(f"{path} is empty. Export or copy it again.")
    return status.st_size


@contextmanager
def parsing(path: Path, what: str) -> Iterator[None]:
    """Blame the file for whatever a format's library raises: on damaged input, that can be anything."""
    require_file(path)
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except PermissionError:
        raise InputError(f"{path} cannot be opened (permission denied). Check who may read it.") from None
    except BaseException as error:  # A library written in Rust panics with something that is no Exception.
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"{path} is damaged, or is not {what} ({cause}). Export or copy it again.") from None


def read_bytes(path: Path) -> bytes:
    size = require_file(path)
    size_limits.require_room(path, size, _COPIES_OF_TEXT)
    if path.suffix.lower() != ".gz":
        with parsing(path, "readable"):
            return path.read_bytes()
    with parsing(path, "a gzip file"), gzip.open(path) as file:
        pieces, n_bytes = [], 0
        while piece := file.read(2**24):
            pieces.append(piece)
            size_limits.require_unpackable(path, n_bytes := n_bytes + len(piece))
        size_limits.require_room(path, n_bytes, _COPIES_OF_TEXT)
        return b"".join(pieces)


def read_text(path: Path, notes: list[str]) -> str:
    # Tables do not look like prose, so of the encodings that fit, our order decides and not the library's score.
    fitting = from_bytes(read_bytes(path), cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    found = min(fitting, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if found is None or "\0" in (text := str(found)):
        raise InputError(
            f"{path} is a binary file, or text in an unknown encoding. Save it as CSV in UTF-8, or give it the "
            "ending of its format, such as .xlsx or .edf."
        )
    if found.encoding != "utf_8":
        notes.append(f"The text was decoded as {found.encoding}.")
    return text.removeprefix("\ufeff").rstrip("\x1a")  # DOS ends a text with Ctrl-Z.


def extra(module: str, path: Path) -> ModuleType:
    """A library of the `formats` extra."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f'Reading {path} needs the package {module}. In the folder of unfool, run: pip install ".[formats]"'
        ) from None
