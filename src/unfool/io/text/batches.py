"""Many small files of plain numbers under one header, parsed as one: finding each one's dialect costs far more."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa

from unfool.io.grid import Grid
from unfool.io.text.delimited import split

_LARGEST_FILE, _BATCH_BYTES = 2**22, 2**20


def grids_like(model: Grid, paths: Sequence[Path]) -> Iterator[Grid | None]:
    """A grid for each file that is laid out as `model`'s, and None for each that needs the full reader."""
    content = _content(model.path)
    first = content.partition(b"\n")[0]
    separator = next((mark for mark in "\t;, " if mark.encode() in first), ",")
    header = first + b"\n" if model.named else b""
    # The shortcut is taken only if it gives what the full reader gave.
    [again] = _parse([content[len(header) :]], separator, len(model.names))
    usable = again is not None and np.array_equal(again, model.values, equal_nan=True)
    waiting: list[tuple[Path, bytes]] = []
    size = 0
    for number, path in enumerate(paths, 1):
        content = _content(path) if usable else b""
        # Two columns of whole numbers may be one column with decimal commas.
        plain = content.startswith(header) and (header or len(model.names) != 2 or b"." in content)
        waiting.append((path, content[len(header) :] if plain else b""))
        size += len(content)
        if size > _BATCH_BYTES or number == len(paths):
            parsed = _parse([body for _, body in waiting], separator, len(model.names))
            for (path, _), values in zip(waiting, parsed, strict=True):
                yield None if values is None else Grid(path, model.names, values, model.named, notes=model.notes)
            waiting, size = [], 0


def _content(path: Path) -> bytes:
    try:
        size = path.stat().st_size  # 0 for pipes and devices, which must not be opened.
        if not 0 < size <= _LARGEST_FILE:
            return b""
        with open(path, "rb", buffering=0) as file:
            return file.read().rstrip(b"\r\n") + b"\n"
    except (OSError, ValueError):
        return b""


def _parse(bodies: list[bytes], separator: str, width: int) -> list[np.ndarray | None]:
    """(column, sample) for each body. A batch that fails is halved until the files at fault stand alone."""
    lengths = [body.count(b"\n") for body in bodies]
    with suppress(pa.ArrowInvalid):
        values = split(b"".join(bodies), separator, width, range(width))[0].T.copy()
        if values.shape[1] == sum(lengths):
            ends = np.cumsum(lengths).tolist()
            return [values[:, end - n : end] if n else None for end, n in zip(ends, lengths, strict=True)]
    if len(bodies) == 1 or not any(lengths):
        return [None] * len(bodies)
    half = len(bodies) // 2
    return _parse(bodies[:half], separator, width) + _parse(bodies[half:], separator, width)
