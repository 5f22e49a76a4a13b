"""Four classifiers on a simulated chair with five pressure sensors, leaving one subject out at a time."""

from pathlib import Path

import pandas as pd

from unfool.cli.console import say
from unfool.cli.examples import run_command, write_study
from unfool.data.simulate.sensors import RATE_HZ, sensor_study


def run(folder: Path) -> None:
    study = sensor_study()
    tables = (pd.DataFrame(readings.T.astype(int), columns=study.columns) for readings in study.X)
    files = [table.to_csv(index=False, lineterminator="\n") for table in tables]
    manifest = write_study(folder / "simulated-sensors", study, files, ".csv")
    say([f"Wrote a simulated study to {manifest.parent}: 5 subjects x 11 actions x 10 repeats, from 5 sensors."])
    reading = ("--kind", "signal", "--rate", f"{RATE_HZ:g}")
    choices = ("--features", "counts", "--models", "knn,bayes-mlp,svm,mixture", "--folds", "subject")
    run_command("evaluate", manifest, *reading, *choices, "--out", folder)
