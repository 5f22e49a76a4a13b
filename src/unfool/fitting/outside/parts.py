"""The estimators that an estimator is made of."""

from collections.abc import Iterator, Mapping
from typing import Any

from sklearn.utils import get_tags


def is_estimator(thing: Any) -> bool:
    return hasattr(thing, "get_params") and not isinstance(thing, type)


def parts(thing: Any) -> Iterator[Any]:
    """The estimator itself, then all that it holds at any depth, also those that only a search's grid names."""
    if is_estimator(thing):
        yield thing
        thing = thing.get_params(deep=False)
    if isinstance(thing, Mapping | list | tuple):
        for item in thing.values() if isinstance(thing, Mapping) else thing:
            yield from parts(item)


def package_of(thing: Any) -> str:
    return type(thing).__module__.partition(".")[0]


def input_tag(estimator: Any, name: str) -> bool:
    try:
        return bool(getattr(get_tags(estimator).input_tags, name))
    except AttributeError:  # It has no tags, or wraps one that has none.
        return False


def is_by_column(part: Any) -> bool:
    # It brings half of scikit-learn along, which a run without outside models should not wait for.
    from sklearn.compose import ColumnTransformer

    return isinstance(part, ColumnTransformer)
