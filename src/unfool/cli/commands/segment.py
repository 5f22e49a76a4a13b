import math
import os
from pathlib import Path

import click

from unfool.cli.console import say
from unfool.cli.options import some_reading_options
from unfool.errors import InputError

_MOST_LISTED = 12


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--kind", type=click.Choice(["signal", "rr", "peaks"]), help="What the file holds.")
@click.option("--rate", type=float, metavar="HZ", help="The sampling rate of signals or peak positions.")
@click.option("--channels", metavar="A,B", default="", help="The channels to search.  [default: all]")
@click.option("--window", type=float, metavar="SECONDS", help="How much to measure at once.  [default: 50-250 samples]")
@click.option(
    "--method", type=click.Choice(["cspline", "bspline", "lift", "all"]), default="cspline", show_default=True
)
@click.option("--subject", metavar="NAME", help="Whose recording it is.  [default: the file's name]")
@some_reading_options("encoding")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="unfool-segments", show_default=True)
def segment(
    file: Path,
    kind: str | None,
    rate: float | None,
    channels: str,
    window: float | None,
    method: str,
    subject: str | None,
    encoding: str | None,
    out: Path,
) -> None:
    """Split a recording where its complexity changes.

    Writes segments.csv, a manifest that `evaluate` reads, with a picture and a page.
    """
    import numpy as np

    from unfool.audit.lockbox.keeping import without_locked
    from unfool.features import segmentation
    from unfool.features.channels import as_signals
    from unfool.io.timeline import read_timed
    from unfool.report.segments import SegmentedRecording
    from unfool.storage.export import to_csv
    from unfool.storage.files import publish

    if window is not None and not 0 < window < math.inf:
        raise InputError(f"The window must be a positive number of seconds, not {window}.")
    if file.resolve() == (out / "segments.csv").resolve():
        raise InputError(f"{file} is the input of this command, and would be replaced. Choose another --out.")
    data, times = read_timed(file, kind=kind, rate=rate, channels=channels, encoding=encoding)
    signal = as_signals(without_locked(data, file, also=out))
    try:
        length = None if window is None else round(window / np.median(np.diff(times)))
        split = segmentation.segment(signal.X[0], length, method=method)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    recording = SegmentedRecording(file.name, split, times, tuple(signal.columns))
    manifest = recording.table
    manifest.insert(0, "subject", subject or file.stem)
    manifest.insert(0, "file", Path(os.path.relpath(file.resolve(), out.resolve())).as_posix())
    files = {"segments.png": recording.picture(), "segments.html": recording.page().encode()}
    publish(out, files | {"segments.csv": to_csv(manifest)})
    listed = [f"  {line.label}: {line.start_s:g} to {line.end_s:g} s" for line in manifest.itertuples()]
    say(
        [
            recording.headline,
            *listed[:_MOST_LISTED],
            *["  ..."][: len(listed) > _MOST_LISTED],
            recording.resolution,
            *data.notes,
        ]
    )
    say([f"Picture: {out / 'segments.png'}", f"Manifest: {out / 'segments.csv'}"])
    rate = rate or (1 if data.kind == "signal" and not data.rate else None)
    words = f"--kind {kind or data.kind}" + (f" --rate {rate:g}" if rate else "")
    say([f"Put in your own labels, add other subjects' lines, and evaluate it with {words}."])
