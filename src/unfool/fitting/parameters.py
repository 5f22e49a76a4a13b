"""Reading a model's parameters out of a setting, with a clear error for a bad value."""

from collections.abc import Callable, Sequence
from functools import cache
from inspect import signature
from numbers import Integral, Real

import numpy as np

from unfool.errors import InputError, listing
from unfool.fitting.estimator import PathModel, Setting


def completed(model: PathModel, settings: Sequence[Setting], varying: Sequence[str] = ()) -> list[Setting]:
    """Each setting, with the model's own values for the parameters that it leaves out.

    If `varying` names any parameters, settings may change only those.
    """
    own = {name: getattr(model, name) for name in _parameter_names(model.__class__.__init__)}
    if unknown := {name for setting in settings for name in setting} - set(varying or own):
        raise InputError(
            f"A search of {type(model).__name__} cannot vary {listing(sorted(unknown))}. "
            f"Choose from {listing(varying or own, 20)}."
        )
    return [own | dict(setting) for setting in settings]


@cache
def _parameter_names(constructor: Callable[..., None]) -> list[str]:
    """`get_params` would look them up anew in every fold, which takes as long as a small fit."""
    return sorted(list(signature(constructor).parameters)[1:])


def whole(setting: Setting, name: str, least: int = 1) -> int:
    if not isinstance(value := setting[name], Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return int(value)


def positive(setting: Setting, name: str) -> float:
    if not isinstance(value := setting[name], Real) or not 0 < float(value) < np.inf:
        raise InputError(f"{name} must be a number above 0, not {value!r}.")
    return float(value)


def share(setting: Setting, name: str) -> float:
    if not isinstance(value := setting[name], Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{name} must lie between 0 and 1, not {value!r}.")
    return float(value)


def one_of(setting: Setting, name: str, *options: str) -> str:
    if (value := setting[name]) not in options:
        raise InputError(f"{name} must be {' or '.join(map(repr, options))}, not {value!r}.")
    return value
