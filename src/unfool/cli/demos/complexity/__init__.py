"""Epsilon-complexity on simulated processes: the approximation methods compared, and a recording split."""

from pathlib import Path

import numpy as np
import pandas as pd

from unfool.cli.console import say
from unfool.cli.demos.complexity import report
from unfool.cli.demos.complexity.experiment import compare_approximations
from unfool.cli.examples import run_command, write_examples
from unfool.data import simulate
from unfool.storage.export import to_csv
from unfool.storage.files import publish

_RATE_HZ = 100


def run(folder: Path) -> None:
    experiment = compare_approximations()
    for table in report.tables(experiment):
        say([table.caption, *table.frame.to_string(index=False).splitlines(), ""])
    errors = experiment.approximation.add_suffix("_approximation").join(
        experiment.classification.add_suffix("_classification")
    )
    files = {
        "complexity.csv": to_csv(errors.reset_index()),
        "complexity.html": report.render(experiment).encode(),
    }
    publish(folder, files)
    say([*report.conclusions(experiment), f"Report: {folder / 'complexity.html'}"])

    parts = [simulate.arma(2000), simulate.mackey_glass(3000, noise=0.1), simulate.logistic(2500)]
    samples = np.concatenate([(part - part.mean()) / part.std() for part in parts]).round(4)
    recording = folder / "simulated-processes" / "recording.csv"
    write_examples(recording.parent, {recording.name: to_csv(pd.DataFrame({"signal": samples}))})
    changes = " and ".join(f"{n / _RATE_HZ:g}" for n in np.cumsum([len(part) for part in parts[:-1]]))
    say(["", f"Wrote a simulated recording whose process changes at {changes} s to {recording}."])
    run_command("segment", recording, "--kind", "signal", "--rate", _RATE_HZ, "--out", folder)
