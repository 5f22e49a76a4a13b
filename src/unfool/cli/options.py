"""The options that say how to read DATA. Each is a keyword of `unfool.read`."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from unfool.io.options import KINDS, LAYOUTS, OUTCOMES

F = TypeVar("F", bound=Callable[..., Any])

_READING = {
    "label": {"metavar": "COL", "help": "The column to predict, by name or position.  [default: label]"},
    "outcome": {"type": click.Choice(OUTCOMES), "help": "What the label is.  [default: by its values]"},
    "subject": {"metavar": "COL", "help": "The column that says whose row it is.  [default: subject]"},
    "independent": {"is_flag": True, "help": "Every row is from a different subject."},
    "recording": {"metavar": "COL", "help": "The column that says which recording a row was cut from."},
    "ignore": {"metavar": "COL,...", "default": "", "help": "Columns that are not features."},
    "kind": {"type": click.Choice(KINDS), "help": "What a row is."},
    "rate": {"type": float, "metavar": "HZ", "help": "The sampling rate of signals or peak positions."},
    "window": {"type": float, "metavar": "SECONDS", "help": "Cut recordings into rows of this length."},
    "range": {
        "metavar": "LO:HI,...",
        "multiple": True,
        "callback": lambda ctx, option, given: ",".join(given) or None,
        "help": "The parts of spectra to use.",
    },
    "epoch": {"metavar": "START:END", "help": "A row for each event, in seconds from it."},
    "events": {"metavar": "COL|FILE", "help": "Where the events are.  [default: in or beside each recording]"},
    "classes": {"metavar": "CODE=NAME,...", "help": "The codes or labels that count, and as what."},
    "band": {"metavar": "LO:HI", "help": "The pass band in Hz, or off.  [default: the kind's]"},
    "notch": {"metavar": "HZ", "help": "The mains frequency, or off.  [default: 50 and 60]"},
    "resample": {"type": float, "metavar": "HZ", "help": "The rate of the rows.  [default: the lowest]"},
    "reference": {"metavar": "average|CH,...", "help": "The reference to subtract.  [default: as recorded]"},
    "reject": {"metavar": "AMPLITUDE", "help": "The largest peak-to-peak amplitude, or off.  [default: relative]"},
    "pattern": {"help": "Such as '{subject}/{label}_*.csv', for a folder's files or the --subject column."},
    "channels": {"metavar": "NAME,...", "default": "", "help": "Read only these channels or columns."},
    "layout": {"type": click.Choice(LAYOUTS), "help": "Whether a line is a whole series or one sample."},
    "sheet": {"metavar": "NAME", "help": "The sheet of a workbook, or the array of a NumPy or MATLAB file."},
    "encoding": {"metavar": "NAME", "help": "Of text files, such as cp1250.  [default: UTF-8, UTF-16 or cp1252]"},
}


def some_reading_options(*names: str) -> Callable[[F], F]:
    def add(command: F) -> F:
        for name in reversed(names):
            command = click.option(f"--{name}", **_READING[name])(command)  # type: ignore[arg-type]
        return command

    return add


def reading_options(command: F) -> F:
    return some_reading_options(*_READING)(command)
