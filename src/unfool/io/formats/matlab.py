"""MATLAB files. SciPy's parser crashes the interpreter on some damaged ones, so it runs in a process of its own."""

import faulthandler
from concurrent.futures import BrokenExecutor, Executor
from functools import cache
from math import prod
from pathlib import Path

import numpy as np

from unfool.errors import InputError
from unfool.io import size_limits


def load(path: Path) -> dict[str, np.ndarray]:
    """The variables, and the fields of structs, by name."""
    try:
        return _worker().submit(_load, path.absolute()).result()
    except BrokenExecutor:
        _worker.cache_clear()
        raise ValueError("its parser crashed") from None


@cache
def _worker() -> Executor:
    from joblib.externals.loky import ProcessPoolExecutor

    return ProcessPoolExecutor(1, timeout=10)


def _load(path: Path) -> dict[str, np.ndarray]:
    from scipy.io import matlab

    faulthandler.disable()
    if matlab.matfile_version(str(path))[0] == 2:
        raise InputError(f"{path} is in MATLAB's format 7.3, which is not read. Save it with save(..., '-v7').")
    size_limits.require_unpackable(path, sum(8 * prod(shape) for _, shape, _ in matlab.whosmat(str(path))))
    found = matlab.loadmat(str(path))
    arrays = {name: one for name, one in found.items() if isinstance(one, np.ndarray) and not name.startswith("__")}
    for name in [name for name, one in arrays.items() if one.dtype.names and one.size == 1]:
        struct = arrays.pop(name)
        arrays |= {key: np.asarray(struct[key].item()) for key in struct.dtype.names or () if key not in arrays}
    return arrays
