"""Progress bars and plain lines."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from unfool.errors import Notice, count


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """A bar per stage, on a terminal only, cleared at the end."""
    from rich.console import Console
    from rich.progress import Progress, TaskID

    console = Console(stderr=True)
    tasks: dict[str, TaskID] = {}
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bars:

        def show(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
            bars.update(tasks[stage], completed=done, total=total)

        yield show


@contextmanager
def plain_notices() -> Iterator[None]:
    """Say each `Notice`, without the place in the code that a warning comes with."""
    usual = warnings.showwarning

    def show(message: Any, *details: Any, **more: Any) -> None:
        if isinstance(message, Notice):
            say([str(message)], aside=True)
        else:
            usual(message, *details, **more)

    with warnings.catch_warnings(action="always", category=Notice):
        warnings.showwarning = show
        yield


def say(lines: Iterable[str], aside: bool = False) -> None:
    """Remarks `aside` go to standard error, so that they never mix with a table that is piped on."""
    for line in lines:
        click.echo(printable(line), err=aside)


def printable(line: str) -> str:
    """Users' labels are text: none may steer the terminal."""
    return "".join(char if char.isprintable() else " " for char in line)


def write_table(table: Any, out: Path | None, sources: Iterable[Path]) -> None:
    """Write a data frame as CSV to `out`, or print it, but never over a file that it was made from."""
    from unfool.storage.export import to_csv
    from unfool.storage.files import spare, write_file

    if out is None:
        click.echo(to_csv(table), nl=False)
        return
    spare([out], sources)
    write_file(out, to_csv(table))
    say([f"Wrote {count(len(table), 'row')} to {out}"])
