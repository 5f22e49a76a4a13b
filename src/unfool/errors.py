"""The one error that means "fix your input", and helpers for wording it."""

from collections.abc import Iterable
from numbers import Integral


class InputError(ValueError):
    """Bad input or usage. The message says what was found, where, and what to do.

    Examples
    --------
    >>> try:
    ...     unfool.read("absent.csv")
    ... except unfool.InputError as error:
    ...     print(error)
    absent.csv does not exist. Check the path.
    """


class GapError(InputError):
    """A series has missing values that a model cannot take. Whoever holds the study can tell which one it is."""


def require_whole(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")


class Notice(UserWarning):
    """Something that the user must hear of, though the work goes on. The command prints it as a plain line."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """Quote a few items for a message.

    >>> listing("abc", most=2)
    "'a', 'b' and 1 more"
    """
    quoted = [repr(str(item)) for item in items]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def count(n: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun: `count(1, "row")` is "1 row"."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    unit, size = ("hour", 3600) if seconds >= 7200 else ("minute", 60) if seconds >= 120 else ("second", 1)
    return "about " + count(max(1, round(seconds / size)), unit)
