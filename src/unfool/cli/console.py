"""The progress bar and plain lines."""

import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unfool.errors import Notice, count, duration

if TYPE_CHECKING:
    from unfool.evaluation.parallel.course import Course


@contextmanager
def progress_bar() -> Iterator["Course"]:
    """One bar for a whole run, with the time left. On a terminal only, and cleared at the end."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn

    from unfool.evaluation.parallel.course import Course

    console, start = Console(stderr=True), time.monotonic()
    columns = BarColumn(), TaskProgressColumn(), "{task.fields[left]:<22}", "{task.description}"
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Starting", total=1, left="")

        def show(stage: str, done: float) -> None:
            nonlocal start
            start = start if done else time.monotonic()  # How long reading took says nothing of the rest.
            bar.update(task, description=stage, completed=done, left=time_left(time.monotonic() - start, done))

        yield Course(show)


def time_left(seconds: float, done: float) -> str:
    """At the pace so far. That of the first few percent says too little."""
    return f"{duration(seconds * (1 - done) / done)} left" if done >= 0.03 else ""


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
