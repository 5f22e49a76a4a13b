from pathlib import Path

import click

from unfool.cli.console import write_table


@click.command()
@click.argument("model_path", metavar="MODEL", type=click.Path(path_type=Path))
@click.argument("data", type=click.Path(path_type=Path))
@click.option("--kind", type=click.Choice(["rr", "peaks"]), help="How heart beats are given, if not as in training.")
@click.option("--rate", type=float, metavar="HZ", help="The sampling rate, if not as in training.")
@click.option("--per-window", is_flag=True, help="One line per window, not per recording.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), metavar="CSV", help="[default: print]")
def predict(
    model_path: Path, data: Path, kind: str | None, rate: float | None, per_window: bool, out: Path | None
) -> None:
    """Apply a saved model to new rows or raw recordings."""
    import pandas as pd

    from unfool.data.readers import read_measurements
    from unfool.data.windows import cut
    from unfool.storage.model_file import load

    model = load(model_path)
    kind = kind or ("peaks" if model.kind == "rr" and model.rate else model.kind)
    rows = read_measurements(data, kind=kind, rate=rate or model.rate, columns=model.columns)
    if per_window and model.window:
        rows = cut(rows, model.window)[0]
    table = model.table(rows)
    described = rows.meta.drop(columns=table.columns, errors="ignore")
    write_table(pd.concat([described, table], axis=1), out, sources=(model_path, data))
