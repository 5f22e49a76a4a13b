from pathlib import Path

import click

from unfool.cli.console import say
from unfool.cli.options import some_reading_options


@click.command()
@click.argument("scores", type=click.Path(path_type=Path))
@click.option("--train", type=click.Path(path_type=Path), metavar="SCORES", help="Scores from training data alone.")
@click.option("--methods", metavar="A,B", help="The methods to compare.  [default: all]")
@click.option("--dataset", metavar="COL", help="The column that names the data sets.  [default: dataset, or the first]")
@click.option("--lower-is-better", is_flag=True, help="The scores are errors or times.")
@some_reading_options("encoding")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="unfool-comparison", show_default=True)
def compare(
    scores: Path,
    train: Path | None,
    methods: str | None,
    dataset: str | None,
    lower_is_better: bool,
    encoding: str | None,
    out: Path,
) -> None:
    """Compare methods by their scores on many data sets.

    SCORES is a table with a line per data set and a column per method, or with the columns dataset,method,score.
    """
    from unfool.comparison import ranking
    from unfool.report.comparison import render
    from unfool.storage.export import to_csv, to_json
    from unfool.storage.files import publish, spare

    names = None if methods is None else [name for name in methods.split(",") if name.strip()]
    result = ranking.compare(
        scores, train, methods=names, dataset=dataset, lower_is_better=lower_is_better, encoding=encoding
    )
    files = {
        "pairs.csv": to_csv(result.pairs),
        "comparison.html": render(result).encode(),
        "comparison.json": to_json(result.to_dict()),
    }
    spare([out / name for name in files], filter(None, (scores, train)))
    publish(out, files)
    say([*result.verdict(), f"Report: {out / 'comparison.html'}"])
