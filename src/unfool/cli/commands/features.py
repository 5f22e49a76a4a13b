from pathlib import Path
from typing import Any

import click

from unfool.cli.console import say, write_table
from unfool.cli.options import reading_options


@click.command()
@click.argument("data", type=click.Path(path_type=Path))
@reading_options
@click.option("--features", "names", metavar="A,B", default="auto", help="The feature sets to compute.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), metavar="CSV", required=True)
def features(data: Path, names: str, out: Path, **reading: Any) -> None:
    """Write each row's features as a table that `evaluate` reads."""
    import pandas as pd

    from unfool.audit.lockbox.keeping import without_locked
    from unfool.evaluation.candidates import feature_sets
    from unfool.features.base import distinct_names
    from unfool.features.catalogue import extract
    from unfool.io import input_files, read
    from unfool.storage.files import require_writable

    study = read(data, **reading)
    require_writable(out.resolve().parent, [out.name], input_files(data, study))
    study = without_locked(study)
    levels = pd.DataFrame({"subject": study.subjects, "recording": study.recordings, "label": study.labels})
    sets = feature_sets(study, names)
    table = extract(study, sets)
    values = pd.DataFrame(table.X, columns=distinct_names(sets, study, taken=list(levels)))
    write_table(pd.concat([levels, values], axis=1), out, sources=())
    say(table.notes)
