"""Subjects and weights for an estimator's own fit, and for the splitters inside it."""

from collections.abc import Iterator
from copy import copy
from itertools import islice
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from unfool.fitting.outside.parts import is_estimator, package_of, parts


def fit_with_groups(estimator: Any, X: Any, y: np.ndarray, weights: np.ndarray, subjects: np.ndarray) -> None:
    """Fit in place. It makes no difference whether the user has switched metadata routing on."""
    if _needs_routing(estimator):
        with config_context(enable_metadata_routing=True):
            for part in filter(_names_groups, parts(estimator)):
                part.set_fit_request(groups=True)
            estimator.fit(X, y, groups=subjects.copy())
        return
    # A splitter that sees all rows is replaced by its splits, since many estimators take no `groups` without routing.
    steps = dict(_steps(estimator))
    extra = {f"{path}groups": subjects.copy() for path, step in steps.items() if _names_groups(step)}
    extra |= {name: weights.copy()} if (name := weight_parameter(estimator)) else {}
    splitters = [(step, step.cv) for step in steps.values() if _splits_groups(step) and not _names_groups(step)]
    for step, splitter in splitters:
        step.cv = _splits(splitter, X, y, subjects)
    with config_context(enable_metadata_routing=False):
        estimator.fit(X, y, **extra)
    for step, splitter in splitters:
        step.cv = splitter


def weight_parameter(estimator: Any) -> str | None:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return (inner := weight_parameter(last)) and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def takes_weights(estimator: Any) -> bool:
    return weight_parameter(estimator) is not None and not _needs_routing(estimator)


def splitting_rows(estimator: Any) -> list[str]:
    """The names of the parts that cross-validate without regard to subjects."""
    splitting = (part for part in parts(estimator) if part.get_params(deep=False).get("cv", "prefit") != "prefit")
    return [*dict.fromkeys(type(part).__name__ for part in splitting if not _wants_groups(part))]


def _splits(splitter: Any, X: Any, y: np.ndarray, subjects: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """A small training set, as on the learning curve, may have fewer subjects than the splitter has folds."""
    if (n_subjects := len(np.unique(subjects))) == 1:  # as in a personal model: there is nobody else to hold out
        subjects, n_subjects = np.arange(len(y)), len(y)
    if getattr(splitter, "n_splits", 0) > n_subjects and "KFold" in type(splitter).__name__:
        splitter = copy(splitter)
        splitter.n_splits = n_subjects
    return list(splitter.split(X, y, subjects))


def _needs_routing(estimator: Any) -> bool:
    """Whether a part that wants groups lies deeper than a pipeline's steps, as inside another's folds."""
    inner = (part for _, step in _steps(estimator) if not _names_groups(step) for part in islice(parts(step), 1, None))
    return any(map(_wants_groups, inner))


def _steps(estimator: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """The steps of a pipeline, each with the prefix of its fit's parameters."""
    if isinstance(estimator, Pipeline):
        for name, step in estimator.steps:
            yield from _steps(step, f"{path}{name}__")
    elif is_estimator(estimator):
        yield path, estimator


def _wants_groups(part: Any) -> bool:
    return _names_groups(part) or _splits_groups(part)


def _names_groups(part: Any) -> bool:
    return package_of(part) != "sklearn" and hasattr(part, "fit") and has_fit_parameter(part, "groups")


def _splits_groups(part: Any) -> bool:
    """A splitter from elsewhere is offered them, since it may not declare what it uses."""
    if isinstance(splitter := getattr(part, "cv", None), str) or not hasattr(splitter, "split"):
        return False
    return package_of(splitter) != "sklearn" or bool(get_routing_for_object(splitter).consumes("split", ["groups"]))
