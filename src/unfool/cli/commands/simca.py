from pathlib import Path
from typing import Any

import click

from unfool.cli.console import say
from unfool.cli.options import some_reading_options
from unfool.errors import InputError

_FILES = ("model.unfool", "membership.csv", "calibration.csv", "report.html", "simca.json")
_LIMITS = ("held-out", "ddmoments", "ddrobust", "jm", "chisq", "wold")
_SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)
_ONE_CLASS = "target"


def _components(ctx: click.Context, option: click.Parameter, text: str) -> Any:
    try:
        if "=" in text:
            return {name.strip(): int(n) for name, n in (part.rsplit("=", 1) for part in text.split(","))}
        return None if text == "auto" else [int(n) for n in text.split(",")] if "," in text else int(text)
    except ValueError:
        raise click.BadParameter("give 'auto', a number, or one per class, as in A=2,B=3.") from None


@click.command()
@click.argument("train", type=click.Path(path_type=Path))
@click.argument("new", nargs=-1, type=click.Path(path_type=Path))
@some_reading_options(
    *("label", "subject", "independent", "ignore", "kind", "rate", "range"),
    *("pattern", "channels", "layout", "sheet", "encoding"),
)
@click.option(
    "--features",
    metavar="NAME",
    default="auto",
    help="Preprocessing, such as snv or despike/asls/norm.  [default: raw for a table, centred for spectra]",
)
@click.option(
    "--components", metavar="N|A=N,...", default="auto", callback=_components, help="[default: by validation]"
)
@click.option("--limits", type=click.Choice(_LIMITS), default=_LIMITS[0], show_default=True)
@click.option("--alpha", type=_SHARE, default=0.05, show_default=True, help="The share of members to reject.")
@click.option(
    "--gamma", type=_SHARE, default=0.01, show_default=True, help="The chance of an outlier in a clean class."
)
@click.option(
    "--leverage",
    type=click.FloatRange(1, min_open=True),
    metavar="FACTOR",
    help="With --limits wold: the most leverage, as a multiple of the mean.",
)
@click.option("--exclude", metavar="NAME,...", default="", help="Rows or subjects to leave out of calibration.")
@click.option(
    "--exclude-outliers/--keep-outliers",
    default=None,
    help="Refit until no outlier is left, or keep every row.  [default: held-out limits leave out what a robust "
    "screen finds]",
)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="unfool-simca", show_default=True)
def simca(
    train: Path,
    new: tuple[Path, ...],
    features: str,
    components: Any,
    limits: str,
    alpha: float,
    gamma: float,
    leverage: float | None,
    exclude: str,
    exclude_outliers: bool | None,
    out: Path,
    **reading: Any,
) -> None:
    """Model each class by itself, and say which classes accept each sample: none, one or several.

    TRAIN may hold a single class. The NEW files need no labels; any that they have are used to count errors.
    """
    from unfool.evaluation.simca.study import simca_study
    from unfool.io import input_files
    from unfool.models.simca import SIMCA
    from unfool.report.simca import verdict
    from unfool.storage.files import publish, require_writable

    data, remarks = _calibration_data(train, reading)
    sets = {path: _new_rows(path, data, reading) for path in new}
    require_writable(
        out, _FILES, [file for path, rows in [(train, data), *sets.items()] for file in input_files(path, rows)]
    )
    short = len({"calibration", *(path.name for path in sets)}) > len(sets)
    named = {path.name if short else str(path.absolute()): rows for path, rows in sets.items()}
    model = SIMCA(
        components, limits=limits, alpha=alpha, gamma=gamma, exclude_outliers=exclude_outliers, wold_leverage=leverage
    )
    study = simca_study(data, named, model, features, [name for name in exclude.split(",") if name.strip()])
    publish(out, dict(zip(_FILES, _contents(study), strict=True)))
    say([*verdict(study), *remarks, f"Report: {out / 'report.html'}"])


def _calibration_data(path: Path, reading: dict[str, Any]) -> tuple[Any, list[str]]:
    import numpy as np

    from unfool.io import survey

    found = survey(path, **reading | {"outcome": "class"})
    if "subject" in found.needs:
        raise InputError(found.needs["subject"])
    if "label" not in found.needs:
        return found.data, []
    remark = f"All rows were taken as one class, {_ONE_CLASS!r}. If they are not: {found.needs['label']}"
    labels = np.full(len(found.data), _ONE_CLASS, dtype=object)
    return found.data.changed(labels=labels, notes=(*found.data.notes, remark)), [remark]


def _new_rows(path: Path, data: Any, reading: dict[str, Any]) -> Any:
    """With labels and subjects, if the file has the columns that held them in the calibration data."""
    import numpy as np

    from unfool.data.dataset import Dataset
    from unfool.io import names, read_measurements

    options = {name: reading[name] for name in ("rate", "channels", "layout", "sheet", "encoding")}
    kind, columns = reading["kind"] or data.kind, () if data.kind == "rr" else data.columns
    rows = read_measurements(path, kind=kind, columns=columns, **options)

    def column_like(values: np.ndarray) -> np.ndarray | None:
        homes = (name for name in data.meta if np.array_equal(data.meta[name].astype(str), values.astype(str)))
        name = next(filter(None, (names.find(list(rows.meta), home) for home in homes)), None)
        return None if name is None else rows.meta[name].fillna("").astype(str).str.strip().to_numpy(dtype=object)

    if (labels := column_like(data.labels)) is None:
        return rows
    return Dataset(labels=labels, subjects=None if data.independent else column_like(data.subjects), **rows.unlabelled)


def _contents(study: Any) -> list[bytes]:
    import numpy as np
    import pandas as pd

    from unfool.report.simca import render
    from unfool.storage.export import to_csv, to_json
    from unfool.storage.model_file import dumps

    calibration, rows = study.membership(study.calibration), np.arange(len(study.data))
    calibration = calibration.assign(outlier=np.isin(rows, study.outliers), left_out=np.isin(rows, study.excluded))
    membership = pd.concat([study.membership(batch) for batch in study.new]) if study.new else calibration
    return [
        dumps(study.model),
        to_csv(membership),
        to_csv(calibration),
        render(study).encode(),
        to_json(study.to_dict()),
    ]
