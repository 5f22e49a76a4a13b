import logging
import os
from pathlib import Path
from typing import Any

import click

from unfool.cli.console import progress_bar, say
from unfool.cli.options import reading_options
from unfool.cli.origin import origin_of, out_option


def _folds(ctx: click.Context, option: click.Parameter, text: str | None) -> int | str | None:
    if text is None or text == "subject":
        return text
    if not text.isdecimal():
        raise click.BadParameter("give a number of folds, or 'subject' to leave one subject out at a time.")
    return int(text)


@click.command()
@click.argument("data", type=click.Path(path_type=Path))
@reading_options
@click.option("--features", metavar="A,B", default="auto", help="Feature sets to choose among.")
@click.option("--models", metavar="A,B", default="auto", help="Models to choose among.")
@click.option("--folds", metavar="N|subject", callback=_folds, help="Outer folds.  [default: up to 10]")
@click.option(
    "--repeats", type=click.IntRange(1), metavar="N", help="Splits to average.  [default: by the study's size]"
)
@click.option("--metric", type=click.Choice(["balanced", "accuracy", "auc", "r2"]), help="[default: balanced, or r2]")
@click.option("--level", type=click.Choice(["row", "recording", "subject"]), help="What gets one prediction.")
@click.option("--new", metavar="COL,...", default="", help="What must be new, such as the site or session.")
@click.option("--later", metavar="COL", help="A column of time: train on the past, and test on the future.")
@click.option("--personal", is_flag=True, help="A model for each subject. It needs --new or --later.")
@click.option("--adapt", is_flag=True, help="Standardise each subject by their own unlabelled rows.")
@click.option("--permutations", type=click.IntRange(0), default=199, show_default=True, help="0 skips the test.")
@click.option("--test", type=click.Path(path_type=Path), metavar="DATA", help="Further data, to score once.")
@click.option("--confound", metavar="COL", help="A column, such as the site, that might predict the label.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--jobs", type=int, default=-1, metavar="N", help="Threads.  [default: one per core]")
@click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler to run on, such as tcp://host:8786.")
@out_option
def evaluate(
    data: Path,
    features: str,
    models: str,
    folds: int | str | None,
    repeats: int | None,
    metric: str | None,
    level: str | None,
    new: str,
    later: str | None,
    personal: bool,
    adapt: bool,
    permutations: int,
    test: Path | None,
    confound: str | None,
    seed: int,
    jobs: int,
    scheduler: str | None,
    out: Path,
    **reading: Any,
) -> None:
    """Score models on unseen subjects; write a report and a model.

    DATA is a table, or a manifest (file,subject,label) of recordings.
    """
    # The run keeps linear algebra to one thread a piece, so starting more would only cost time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    import unfool
    from unfool.data.notes import Advice
    from unfool.evaluation.parallel.workers import executor_for
    from unfool.io import input_files
    from unfool.storage.files import KeptElsewhere, require_writable
    from unfool.storage.runs import FILES

    if scheduler:  # Dask logs tracebacks about a loss that the run explains itself.
        logging.disable(logging.ERROR)
    with progress_bar() as progress, executor_for(jobs, scheduler) as executor:
        progress("Reading", 0, 1)
        aside: dict[str, Any] = {"confound": confound or (), "new": new, "later": later}
        large: dict[str, Any] = {"executor": executor, "cache": out / ".features"}
        study = unfool.read(data, **aside, **reading, **large)
        say([note for note in study.notes if isinstance(note, Advice)], aside=True)
        alike: dict[str, Any] = {"columns": () if study.kind == "rr" else study.columns, "outcome": study.outcome}
        alike |= {"new": new, "later": later, "preparation": study.preparation}
        held_out: Any = test and unfool.read(test, **reading | alike, **large)
        require_writable(out, FILES, [*input_files(data, study), *(input_files(test, held_out) if test else ())])
        with progress.share(0.95, one_stage=False):
            result = unfool.evaluate(
                study,
                models,
                features,
                permutations,
                seed,
                jobs,
                folds=folds,
                repeats=repeats,
                metric=metric,
                level=level,
                new=new,
                later=later,
                personal=personal,
                adapt=adapt,
                test=held_out,
                confound=confound,
                scheduler=scheduler,
                checkpoints=out / ".checkpoints",
                progress=progress,
                origin=origin_of(data, out, reading | aside),
            )
        progress("Writing the report", 0, 1)
        try:
            result = result.save(out)
        except KeptElsewhere as error:  # It ends as an error, since a script would read the old run in `out`.
            say([*str(result).splitlines(), f"Report: {error.place / 'report.html'}"])
            raise
    say([*str(result).splitlines(), f"Report: {out / 'report.html'}"])
