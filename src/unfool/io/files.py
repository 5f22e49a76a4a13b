"""From a path to bytes or text, with every failure explained."""

import codecs
import gzip
import logging
import os
import stat
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType

from unfool.errors import InputError
from unfool.io import foreign, size_limits

COPIES_OF_TEXT = 4
_QUIET = threading.RLock()  # Warning filters and loggers belong to the process, and files are read on several threads.
_REMEDY = "Name the right one with --encoding, such as cp1250 or utf-16-le, or save the file as UTF-8."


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
def parsing(path: Path, what: str, export: str = "") -> Iterator[None]:
    """Blame the file for whatever a format's library raises: on damaged input, that can be anything.

    Where the library may also fail on a sound file, `export` names the formats to save it in instead.
    """
    require_file(path)
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except MemoryError:
        raise InputError(
            f"{path} holds more data than fit in memory, or wrongly says so. If it is small, copy it again. If not, "
            "keep fewer rows or channels, or use a larger machine."
        ) from None
    except PermissionError:
        raise InputError(f"{path} cannot be opened (permission denied). Check who may read it.") from None
    except BaseException as error:  # A library written in Rust panics with something that is no Exception.
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        if export:
            raise InputError(
                f"{path} cannot be read as {what} ({cause}). If its own program opens it, export it from there as "
                f"{export}. If not, copy it again."
            ) from None
        raise InputError(f"{path} is damaged, or is not {what} ({cause}). Export or copy it again.") from None


@contextmanager
def quietly(library: str) -> Iterator[list[str]]:
    """Keep a library's warnings and log from the user. Gives the errors that it logs."""
    errors: list[str] = []
    handler, logger = logging.Handler(logging.ERROR), logging.getLogger(library)
    handler.emit = lambda record: errors.append(record.getMessage())  # type: ignore[method-assign]
    with _QUIET, warnings.catch_warnings(action="ignore"):
        before = logger.handlers, logger.propagate
        logger.handlers, logger.propagate = [handler], False
        try:
            yield errors
        finally:
            logger.handlers, logger.propagate = before


def read_bytes(path: Path) -> bytes:
    size = require_file(path)
    size_limits.require_room(path, size, copies=2)
    if path.suffix.lower() != ".gz":
        with parsing(path, "readable"):
            return path.read_bytes()
    with parsing(path, "a gzip file"), gzip.open(path) as file:
        pieces, n_bytes = [], 0
        while piece := file.read(2**24):
            pieces.append(piece)
            size_limits.require_unpackable(path, n_bytes := n_bytes + len(piece))
        size_limits.require_room(path, n_bytes, COPIES_OF_TEXT)
        return b"".join(pieces)


def read_utf8(path: Path, encoding: str | None, notes: list[str]) -> bytes:
    content = read_bytes(path)
    if other := foreign.by_content(path, content):
        raise other
    if encoding or not content.isascii():  # ASCII is UTF-8 already, and a large table is spared two copies.
        size_limits.require_room(path, len(content), COPIES_OF_TEXT)
        content = _decoded(path, content, encoding, notes).encode().removeprefix(codecs.BOM_UTF8)
    if b"\0" in content:
        raise _undecodable(path, encoding)
    return content.rstrip(b"\x1a")  # DOS ends a text with Ctrl-Z.


def read_lines(path: Path, encoding: str | None, notes: list[str]) -> list[str]:
    size_limits.require_room(path, require_file(path), COPIES_OF_TEXT)
    return [line.strip() for line in read_utf8(path, encoding, notes).decode().splitlines()]


def _decoded(path: Path, content: bytes, encoding: str | None, notes: list[str]) -> str:
    if encoding:
        try:
            text = content.decode(encoding)
        except LookupError:
            raise InputError(f"{path} cannot be read as {encoding!r}, which is no known encoding. {_REMEDY}") from None
        except ValueError:
            raise _undecodable(path, encoding) from None
        # Some encodings accept any bytes, but garble a byte-order mark or swallow the line ends.
        if text.startswith("ï»") or (b"\n" in content and "\n" not in text):
            raise _undecodable(path, encoding)
        return text
    from bs4 import UnicodeDammit

    # Latin-1 fits anything, which keeps the library from guessing by statistics: tables are too unlike prose.
    found = UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"])
    if found.original_encoding == "latin-1":
        raise _undecodable(path, None)
    if found.original_encoding != "utf-8":
        notes.append(f"The text was decoded as {found.original_encoding}. --encoding names another encoding.")
    return found.unicode_markup or ""


def _undecodable(path: Path, encoding: str | None) -> InputError:
    if encoding:
        return InputError(f"{path} is not text in the encoding {encoding!r}. {_REMEDY}")
    return InputError(
        f"{path} is a binary file, or text in an unknown encoding. {_REMEDY} If it is not text, give it the ending of "
        "its format, such as .xlsx or .edf."
    )


def extra(module: str, path: Path) -> ModuleType:
    """A library of the `formats` extra."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f'Reading {path} needs the package {module}. In the folder of unfool, run: pip install ".[formats]"'
        ) from None
