"""The `unfool` command: the only code that prints.

Each module in `commands` holds one command, and imports numerical libraries only when it runs.
"""

import gc
import io
import os
import sys
import threading
from importlib import import_module
from typing import Any

import click

from unfool.cli.console import plain_notices, printable
from unfool.discovery import module_names
from unfool.errors import InputError
from unfool.version import __version__


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return module_names("unfool.cli.commands")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return getattr(import_module(f"unfool.cli.commands.{cmd_name}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with plain_notices():
                return super().invoke(ctx)
        except InputError as error:
            raise _BadInput("\n".join(map(printable, str(error).split("\n")))) from None
        except MemoryError as error:
            detail = f" ({error})" if str(error) else ""
            raise _BadInput(
                f"This job does not fit in memory{detail}. Use fewer rows, channels or --models, a longer --window or "
                "fewer --jobs, or a larger machine."
            ) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="unfool")
def main() -> None:
    """Compare models on subjects they have never seen. Start with `unfool demo`."""


def program() -> None:
    """`main`, as a process of its own."""
    # Importing the numerical libraries makes many objects and no garbage; collecting took a quarter of the time.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows pipes in an encoding that lacks Greek, say.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        main(prog_name="unfool")
    except SystemExit as leaving:
        # After Ctrl-C or an error, Python would wait for the threads that are still in the middle of a piece.
        if leaving.code and threading.active_count() > 1:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(leaving.code if isinstance(leaving.code, int) else 1)
        raise
    finally:
        gc.freeze()
