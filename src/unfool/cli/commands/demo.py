from importlib import import_module
from pathlib import Path

import click

from unfool.discovery import module_names


@click.command()
@click.argument("name", type=click.Choice(module_names("unfool.cli.demos")), default="hearts")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="unfool-demo", show_default=True)
def demo(name: str, out: Path) -> None:
    """Write an example study as ordinary files, and analyse it."""
    import_module(f"unfool.cli.demos.{name}").run(out)
