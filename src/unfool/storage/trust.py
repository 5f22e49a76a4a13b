"""What `trust=True` lets a model file name.

A package's name is not enough: NumPy alone has functions that run text, unpickle and write files, and every module
holds whatever it has imported.
"""

import re
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np

from unfool.errors import InputError

Trust = bool | Sequence[Any]

_PLAIN = {
    *(f"builtins.{name}" for name in ("dict", "object", "bytes", "slice", "range", "frozenset", "NoneType")),
    *("collections.OrderedDict", "collections.defaultdict", "functools.partial", "numpy.ndarray", "numpy.dtype"),
    "scipy._lib.array_api_compat.numpy._aliases.asarray",  # held by a spline
}
_CLASSES = re.compile(
    r"(sklearn(?!\.(datasets|externals|conftest|_build_utils))|lightgbm\.(sklearn|basic)|numpy\.(random|ma)"
    r"|scipy\.(sparse|stats|special|spatial|interpolate|optimize)|unfool\.(features|models|fitting|distances|core))\b"
)
_FUNCTIONS = re.compile(r"(sklearn\.(metrics|feature_selection|preprocessing)|scipy\.(special|spatial\.distance))\b")
_NEVER = re.compile(r"\b(_?test|__)")
_ARITHMETIC = {"mean", "median", "std", "var", "sum", "min", "max", "nanmean", "nanmedian", "nan_to_num", "diff"}


def listed_names(trust: Trust) -> set[str]:
    if isinstance(trust, bool):
        return set()
    if not isinstance(trust, list | tuple | set):
        raise InputError(f"trust must be True, False, or a list of classes or their full names, not {trust!r}.")
    return {one if isinstance(one, str) else f"{one.__module__}.{one.__name__}" for one in trust}


def is_standard(name: str) -> bool:
    """Whether it is a class, or a function of mathematics, of the libraries that need not be listed."""
    module, _, attribute = name.rpartition(".")
    if name in _PLAIN or (module == "numpy" and attribute in _ARITHMETIC):
        return True
    if module == "numpy":
        return isinstance(getattr(np, attribute, None), np.ufunc) or attribute in np.sctypeDict
    if not _CLASSES.match(module) or _NEVER.search(name) or not module.islower():
        return False
    found = getattr(import_module(module), attribute)
    home = getattr(found, "__module__", None) or ""
    return home == module and bool(isinstance(found, type) or _FUNCTIONS.match(home))
