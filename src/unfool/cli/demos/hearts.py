"""The main job on a simulated heart-beat study."""

from pathlib import Path

from unfool.cli.console import say
from unfool.cli.examples import run_command, write_study
from unfool.data.simulate.hearts import heart_study


def run(folder: Path) -> None:
    study = heart_study()
    files = ["".join(f"{interval:.0f}\n" for interval in rr_ms) for rr_ms in study.X]
    manifest = write_study(folder / "simulated-hearts", study, files, ".txt")
    say([f"Wrote a simulated study to {manifest.parent}: a file of RR intervals per recording, and a manifest."])
    run_command("evaluate", manifest, "--kind", "rr", "--out", folder)
