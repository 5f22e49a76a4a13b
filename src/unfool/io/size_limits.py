"""How much may be read, and refusing quickly past that."""

import io
import zipfile
from math import prod
from pathlib import Path

import numpy as np

from unfool.errors import InputError
from unfool.memory import gigabytes, require_memory

MOST_BYTES = 16 * 2**30
MOST_COLUMNS = 200_000
# Measurements pack to a tenth or so. Only files of next to nothing, repeated, come near this ratio.
MOST_PACKING = 200
ALWAYS_UNPACKED = 2**27


def require_room(path: Path, n_bytes: float, copies: int = 1) -> None:
    """Refuse data of `n_bytes` if they pass the limit, or if the copies made while reading cannot fit."""
    if n_bytes > MOST_BYTES:
        raise InputError(
            f"{path} holds {gigabytes(n_bytes)} of data, and the limit is {gigabytes(MOST_BYTES)}. Split it, or "
            "keep fewer rows or channels."
        )
    require_memory(n_bytes * copies, f"Reading {path}", "Keep fewer rows or channels, or use a larger machine.")


def most_unpacked(n_packed: int) -> int:
    return max(ALWAYS_UNPACKED, MOST_PACKING * n_packed)


def require_unpackable(path: Path, n_bytes: float) -> None:
    if n_bytes > most_unpacked(path.stat().st_size):
        raise InputError(
            f"{path} unpacks to over {MOST_PACKING} times its size, which is the limit. If you trust it, save it "
            "without compression."
        )
    require_room(path, n_bytes, copies=2)


def open_archive(path: Path) -> zipfile.ZipFile:
    """A zip file whose members are small enough. Python unpacks no more than the sizes that it declares."""
    with zipfile.ZipFile(path) as archive:
        require_unpackable(path, sum(member.file_size for member in archive.infolist()))
    return zipfile.ZipFile(path)


def read_npy(content: bytes) -> np.ndarray:
    """An array without Python objects, which takes no more memory than its bytes, whatever its header claims."""
    shape, dtype = npy_header(io.BytesIO(content))
    if not dtype.hasobject and prod(shape) * max(dtype.itemsize, 1) > len(content):
        raise ValueError(f"an array is shorter than its shape {shape}")
    return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)


def npy_header(file: io.BytesIO) -> tuple[tuple[int, ...], np.dtype]:
    npy = np.lib.format
    shape, _, dtype = (npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0)(file)
    return shape, dtype
