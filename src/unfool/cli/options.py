"""The options that say how to read DATA. Each is a keyword of `unfool.read`."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

_READING = (
    click.option("--label", metavar="COL", help="The column to predict.  [default: label]"),
    click.option("--subject", metavar="COL", help="The column that says whose row it is.  [default: subject]"),
    click.option("--independent", is_flag=True, help="Every row is from a different subject."),
    click.option("--recording", metavar="COL", help="The column that says which recording a row was cut from."),
    click.option("--ignore", metavar="COL,...", default="", help="Columns that are not features."),
    click.option("--kind", type=click.Choice(["table", "spectra", "signal", "rr", "peaks"]), help="What a row is."),
    click.option("--rate", type=float, metavar="HZ", help="The sampling rate of signals or peak positions."),
    click.option("--window", type=float, metavar="SECONDS", help="Cut recordings into rows of this length."),
)


def reading_options(command: F) -> F:
    for option in reversed(_READING):
        command = option(command)
    return command
