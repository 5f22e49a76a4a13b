"""What evaluate, lock and test share: the output folder, and a record of how they were run."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

if TYPE_CHECKING:
    from unfool.audit.provenance import Origin

out_option = click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), default="unfool-results", show_default=True
)


def origin_of(data: Path, out: Path, reading: dict[str, Any]) -> "Origin":
    from unfool.audit.provenance import Origin

    context = click.get_current_context()
    return Origin(shlex.join(["unfool", str(context.command.name), *_words(context)]), data, out, reading)


def given(context: click.Context, name: str | None) -> bool:
    return context.get_parameter_source(name or "") is not ParameterSource.DEFAULT


def _words(context: click.Context) -> Iterator[str]:
    for parameter in context.command.params:
        if parameter.name in context.params and given(context, parameter.name):
            value = context.params[parameter.name]
            if isinstance(parameter, click.Option):
                yield parameter.opts[0]
            if not isinstance(value, bool):
                yield str(value)
