"""SIMCA on Italian wines of three cultivars."""

from pathlib import Path

from sklearn.datasets import load_wine

from unfool.cli.console import say
from unfool.cli.examples import run_command, write_examples
from unfool.storage.export import to_csv

_CULTIVARS = ("Barolo", "Grignolino", "Barbera")
_TESTED = 4  # of each cultivar


def run(folder: Path) -> None:
    wines, cultivar = load_wine(return_X_y=True, as_frame=True)
    wines.insert(0, "label", [_CULTIVARS[code] for code in cultivar])
    wines.insert(0, "name", [f"wine {row + 1}" for row in wines.index])
    test = wines.groupby("label").sample(_TESTED, random_state=0).sort_index()
    home = folder / "wine"
    write_examples(home, {"calibration.csv": to_csv(wines.drop(test.index)), "test.csv": to_csv(test)})
    say(
        [
            f"Wrote {len(wines) - len(test)} wines to calibrate and {len(test)} to test to {home}.",
            "The data are by M. Forina and others (PARVUS), from the UCI repository, as scikit-learn ships them.",
        ]
    )
    run_command("simca", home / "calibration.csv", home / "test.csv", "--independent", "--out", folder)
