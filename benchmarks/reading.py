"""Reading large tables and many small recordings, against pandas.

`--scale 10` repeats it at ten times the size, which takes several minutes and 3 GB of disk.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import table, timed

import numpy as np
import pandas as pd

import unfool

PEAK = """
import sys, unfool.io.reading
def peak_kb():
    return int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
before = peak_kb()
unfool.read(sys.argv[1])
print(peak_kb() - before)
"""


def lines_of(values, decimals):
    return [",".join(f"{value:.{decimals}f}" for value in row) + "\n" for row in values]


def write_table(path, megabytes, width, rng, decimals=6):
    """Simulated measurements, from a pool of lines so that writing takes no time."""
    pool = lines_of(rng.standard_normal((200_000 // width, width)), decimals)
    n_rows = int(megabytes * 1e6 / (len(pool[0]) + 11))
    with path.open("w") as file:
        file.write(",".join(["subject", "label", *(f"f{j}" for j in range(width))]) + "\n")
        file.writelines(f"S{row % 50:02d},class{row % 3},{pool[row % len(pool)]}" for row in range(n_rows))
    return path


def write_recordings(folder, n_files, header, pool, length):
    folder.mkdir()
    manifest = ["file,subject,label\n"]
    for number in range(n_files):
        start = number % (len(pool) - length)
        (folder / f"{number}.csv").write_text(header + "".join(pool[start : start + length]))
        manifest.append(f"{number}.csv,S{number % 50},class{number % 3}\n")
    (folder / "manifest.csv").write_text("".join(manifest))
    return folder / "manifest.csv"


def peak_megabytes(path):
    if sys.platform != "linux":
        return "measured on Linux only"
    answer = subprocess.run([sys.executable, "-c", PEAK, path], capture_output=True, check=True)
    return int(answer.stdout) / 1000


def tables(folder, scale, rng):
    for width, decimals in ((8, 6), (64, 6), (64, 16), (2000, 6)):
        path = write_table(folder / "table.csv", 100 * scale, width, rng, decimals)
        ours, data = timed(lambda path=path: unfool.read(path))
        theirs, frame = timed(lambda path=path: pd.read_csv(path))
        np.testing.assert_allclose(data.X[::97], frame.iloc[::97, 2:], atol=1e-14)
        assert (data.labels == frame["label"]).all()
        yield (
            f"{100 * scale:g} MB, {len(data):,} x {width}, {decimals} decimals",
            ours,
            theirs,
            ours / theirs,
        )


def recordings(folder, scale, rng):
    n_files = int(10_000 * scale)
    kinds = {
        "300 RR intervals": ("", lines_of(rng.normal(800, 50, (2000, 1)), 0), 300, "rr"),
        "128 x 3 samples": ("x,y,z\n", lines_of(rng.standard_normal((2000, 3)), 4), 128, "signal"),
    }
    for name, (header, pool, length, kind) in kinds.items():
        path = write_recordings(folder / kind, n_files, header, pool, length)

        def loop(path=path, header=header):
            files = pd.read_csv(path)["file"]
            return [pd.read_csv(path.parent / file, header=0 if header else None).to_numpy() for file in files]

        ours, data = timed(lambda path=path, kind=kind: unfool.read(path, kind=kind), repeats=2)
        theirs, arrays = timed(loop, repeats=1)
        np.testing.assert_allclose(data.X.ravel(), np.transpose(arrays, (0, 2, 1)).ravel(), rtol=1e-12)
        yield f"{n_files:,} files of {name}", ours, theirs, theirs / ours


def growth(folder, scale, rng):
    pool = lines_of(rng.standard_normal((2000, 3)), 4)
    for size in (scale / 10, scale):
        megabytes, n_files = 100 * size, int(10_000 * size)
        inputs = {
            f"{megabytes:g} MB table": write_table(folder / "table.csv", megabytes, 64, rng),
            f"{n_files:,} files": write_recordings(folder / f"{n_files}", n_files, "x,y,z\n", pool, 128),
        }
        for name, path in inputs.items():
            yield name, timed(lambda path=path: unfool.read(path), repeats=2)[0], peak_megabytes(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1)
    scale, rng = parser.parse_args().scale, np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table(["Table", "unfool, s", "pandas.read_csv, s", "Time ratio"], tables(folder, scale, rng))
        table(["Recordings", "unfool, s", "pandas loop, s", "Speed-up"], recordings(folder, scale, rng))
        table(
            ["Growth", "unfool, s", "Peak memory added, MB"],
            sorted(growth(folder, scale, rng), key=lambda line: line[0][-1]),
        )
