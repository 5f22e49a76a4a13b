from pathlib import Path
from typing import Any

import click

from unfool.cli.console import say
from unfool.cli.options import reading_options
from unfool.cli.origin import origin_of, out_option
from unfool.errors import count, listing


@click.command()
@click.argument("data", type=click.Path(path_type=Path))
@reading_options
@click.option("--share", type=float, default=0.2, show_default=True, help="The share of subjects to set aside.")
@click.option("--subjects", metavar="A,B", default="", help="Set these aside, instead of drawing at random.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@out_option
def lock(data: Path, share: float, subjects: str, seed: int, out: Path, **reading: Any) -> None:
    """Set whole subjects aside for one final test.

    From now on every other command leaves them out. Do this before any analysis.
    """
    import unfool

    study, origin = unfool.read(data, **reading), origin_of(data, out, reading)
    names = [name.strip() for name in subjects.split(",") if name.strip()]
    box = unfool.audit.lock(study, share, seed, names, origin)
    held = count(len(box.subjects), "independent row" if box.portrait.roster is None else "subject")
    lines = [f"Locked {held} of {len(set(study.subjects.tolist())):,}: {listing(box.subjects, 20)}."]
    if box.analyses_before:
        lines.append(f"Warning: {out} holds earlier analyses that used them. The reports will say so.")
    for folder in origin.folders:
        path = folder / box.file_name
        lines.append(f"Lockbox: {path}" if path.exists() else f"No copy could be written to {folder}.")
    if (values := data.resolve().parent / box.values_name).exists():
        lines.append(f"Their labels and some values, with the data's own permissions: {values}")
    say([*lines, "Run `unfool evaluate` as often as you like, then `unfool test` once."])
