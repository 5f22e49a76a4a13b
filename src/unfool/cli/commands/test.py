from pathlib import Path
from typing import Any

import click

from unfool.cli.console import say
from unfool.cli.options import reading_options
from unfool.cli.origin import given, origin_of, out_option
from unfool.errors import InputError


@click.command()
@click.argument("data", type=click.Path(path_type=Path), required=False)
@reading_options
@click.option("--force", is_flag=True, help="Test a second model. Every report will say so.")
@click.option("--trust", is_flag=True, help="Open a model that holds a scikit-learn or LightGBM estimator.")
@out_option
def test(data: Path | None, force: bool, trust: bool, out: Path, **reading: Any) -> None:
    """Score the chosen model on the locked subjects, once.

    The model is the one that `evaluate` left in --out. DATA and how to read it default to that run's.
    """
    import unfool
    from unfool.storage.runs import recorded_run
    from unfool.study import score_lockbox

    if (run := recorded_run(out)) is None:
        raise InputError(f"{out} holds no evaluation. Give the --out of `unfool evaluate`, or run that first.")
    if not (source := data or run["provenance"]["portrait"]["source"]):
        raise InputError(f"The evaluation in {out} does not say where its data lie. Give DATA.")
    context = click.get_current_context()
    reading = run["provenance"]["reading"] | {name: value for name, value in reading.items() if given(context, name)}
    study = unfool.read(Path(source), **reading)
    say([*score_lockbox(study, origin_of(Path(source), out, reading), force, trust), f"Report: {out / 'report.html'}"])
