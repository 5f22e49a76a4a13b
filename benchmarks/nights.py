"""Peak memory and time of the command on whole nights of simulated sleep EEG, and of running it again.

python benchmarks/nights.py FOLDER [NIGHTS,...] writes the nights to FOLDER if they are not there: 23 MB each.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness

import edfio
import numpy as np
from scipy import fft

RATE, EPOCH_S, N_EPOCHS = 100, 30, 960
CHANNELS = ("EEG Fpz-Cz", "EEG Pz-Oz", "EEG C3-M2", "EEG C4-M1")
PEAKS_HZ = {"W": 10, "N1": 6, "N2": 13, "N3": 1.5, "REM": 7}


def write_night(path, seed):
    rng, hz = np.random.default_rng(seed), fft.rfftfreq(RATE * EPOCH_S, 1 / RATE)
    stages = np.repeat(rng.integers(len(PEAKS_HZ), size=N_EPOCHS), rng.geometric(0.1, N_EPOCHS))[:N_EPOCHS]
    peaks = np.array(list(PEAKS_HZ.values()))[stages, None] + rng.normal(0, 0.5) + rng.normal(0, 0.7, (N_EPOCHS, 1))
    shape = (1 + 0.6 * np.exp(-((hz - peaks) ** 2) / 2)) / np.sqrt(hz + 0.5) * rng.uniform(40, 80)
    signals = []
    for name in CHANNELS:
        x = fft.irfft(fft.rfft(rng.standard_normal((N_EPOCHS, RATE * EPOCH_S))) * shape).ravel()
        signals.append(edfio.EdfSignal(x, RATE, label=name, physical_dimension="uV", physical_range=(-500, 500)))
    firsts = np.flatnonzero(np.diff(stages, prepend=-1))
    runs = zip(firsts * EPOCH_S, np.diff(firsts, append=N_EPOCHS) * EPOCH_S, stages[firsts], strict=True)
    notes = [edfio.EdfAnnotation(float(onset), float(length), list(PEAKS_HZ)[stage]) for onset, length, stage in runs]
    edfio.Edf(signals, data_record_duration=EPOCH_S, annotations=notes).write(path)


def command(*words):
    """Its seconds, its peak memory in GB, and the first line of its verdict."""
    start = time.perf_counter()
    run = subprocess.Popen([sys.executable, "-m", "unfool.cli", *map(str, words)], stdout=subprocess.PIPE, text=True)
    verdict = run.stdout.read().splitlines()
    _, status, usage = os.wait4(run.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 2**20, verdict[0]


if __name__ == "__main__":
    folder, lines = Path(sys.argv[1]), []
    folder.mkdir(exist_ok=True)
    for n in map(int, (sys.argv[2] if len(sys.argv) > 2 else "50,200").split(",")):
        for night in range(n):
            if not (path := folder / f"night{night}.edf").exists():
                write_night(path, night)
        manifest = folder / f"manifest{n}.csv"
        manifest.write_text("file,subject\n" + "".join(f"night{night}.edf,S{night}\n" for night in range(n)))
        with tempfile.TemporaryDirectory() as out:
            asked = "evaluate", manifest, "--kind", "eeg", "--window", EPOCH_S, "--out", out
            (first, memory, verdict), (again, _, repeated) = command(*asked), command(*asked)
        assert verdict == repeated
        lines.append((n, 8 * n * len(CHANNELS) * N_EPOCHS * EPOCH_S * RATE / 2**30, memory, first, again))
    harness.table(("Nights", "Samples as float64, GB", "Peak memory, GB", "Seconds", "Run again"), lines)
