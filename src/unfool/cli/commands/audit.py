from pathlib import Path

import click

from unfool.cli.console import say
from unfool.cli.options import some_reading_options


@click.command()
@click.argument("predictions", type=click.Path(path_type=Path))
@click.option("--subject", metavar="COL", help="The column that says whose row it is.  [default: subject]")
@click.option("--independent", is_flag=True, help="Every row is from a different subject.")
@click.option("--label", metavar="COL", default="label", show_default=True, help="The true class or number.")
@click.option("--prediction", metavar="COL", default="prediction", show_default=True, help="The predicted one.")
@click.option("--fold", metavar="COL", help="The fold a row was tested in, or train/test.  [default: fold or split]")
@click.option("--new", metavar="COL", help="The sessions or times that the folds held out, if not subjects.")
@some_reading_options("outcome", "encoding")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Write audit.html and audit.json here.")
def audit(
    predictions: Path,
    subject: str | None,
    independent: bool,
    label: str,
    prediction: str,
    fold: str | None,
    new: str | None,
    outcome: str | None,
    encoding: str | None,
    as_json: bool,
    out: Path | None,
) -> None:
    """Score predictions made anywhere, and check their split.

    PREDICTIONS is a table with the columns subject, label and prediction, and optionally fold and
    a probability p_LABEL for each label.
    """
    if subject and independent:
        raise click.UsageError("Give --subject or --independent, not both.")
    from unfool.audit.predictions import score_predictions
    from unfool.report.predictions import render, verdict
    from unfool.storage.export import to_json
    from unfool.storage.files import publish

    subject = None if independent else subject or "subject"
    result = score_predictions(
        predictions,
        subject=subject,
        label=label,
        prediction=prediction,
        fold=fold,
        new=new,
        outcome=outcome,
        encoding=encoding,
    )
    record = to_json(result.to_dict())
    if out:
        publish(out, {"audit.html": render(result).encode(), "audit.json": record})
    if as_json:
        click.echo(record, nl=False)
    else:
        say([*verdict(result), *([f"Report: {out / 'audit.html'}"] if out else [])])
