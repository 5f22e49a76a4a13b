"""Each command as a user meets it: the first time, with nothing compiled, and again. Wall seconds."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import table, timed

STUDY = "hearts/simulated-hearts/manifest.csv"
COMMANDS = [
    "--help",
    "demo --out hearts",
    f"inspect {STUDY}",
    f"features {STUDY} --out features.csv",
    f"predict hearts/model.unfool {STUDY} --out predictions.csv",
    "audit hearts/predictions.csv",
    *(f"demo {name} --out {name}" for name in ("pitfalls", "wine", "sensors", "complexity")),
]


def main():
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        for number, command in enumerate(COMMANDS):
            environment = os.environ | {"NUMBA_CACHE_DIR": str(Path(folder) / f"compiled-{number}")}
            words = [sys.executable, "-m", "unfool.cli", *command.split()]

            def work(words=words, environment=environment):
                subprocess.run(words, cwd=folder, env=environment, check=True, capture_output=True)

            first, again = (timed(work, 1, time.perf_counter)[0] for _ in range(2))
            name = command.split(" --out")[0].split(" hearts/")[0]
            lines.append([f"`unfool {name}`", first, again])
    table(["Command", "First run, s", "Later runs, s"], lines)


if __name__ == "__main__":
    main()
