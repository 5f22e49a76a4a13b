"""What every benchmark shares: one thread, timing, peers in their own environments, and a table.

Import this first, before numpy. Peers' environments are made under `.peers` when first needed.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from itertools import chain
from pathlib import Path

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

ROOT = Path(__file__).resolve().parent.parent
PEERS = {
    "main": ["ikpls", "neurokit2", "tsfel", "tsfresh", "ddsimca", "dtaidistance", "tslearn", "setuptools"],
    "aeon": ["aeon"],
    "sleepecg": ["sleepecg"],
    "wildboar": ["wildboar"],
}


def data_folder():
    if "UNFOOL_DATA" not in os.environ:
        sys.exit("Set UNFOOL_DATA to the folder of public data sets.")
    return Path(os.environ["UNFOOL_DATA"])


def timed(work, repeats=3, clock=time.process_time):
    """The least CPU seconds of `repeats` calls, and the answer. With one repeat, warm it up first yourself."""
    seconds = []
    for _ in range(repeats):
        start = clock()
        answer = work()
        seconds.append(clock() - start)
    return min(seconds), answer


def in_peer(environment, function, *arguments):
    """Call a top-level function of the running benchmark in a peer's environment, where unfool is not installed."""
    python = ROOT / ".peers" / environment / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parent.parent], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PEERS[environment]], check=True)
    module = Path(sys.modules[function.__module__].__file__).stem
    with tempfile.TemporaryDirectory() as folder:
        message = Path(folder) / "message"
        message.write_bytes(pickle.dumps((module, function.__name__, arguments)))
        subprocess.run([python, __file__, message], check=True, stdout=sys.stderr)
        return pickle.loads(message.read_bytes())


def table(headings, lines):
    """Print Markdown, with floats to three significant digits."""
    for line in chain([headings, ["---"] * len(headings)], lines):
        cells = [(f"{c:.3g}" if abs(c) < 1000 else f"{c:,.0f}") if isinstance(c, float) else str(c) for c in line]
        print("| " + " | ".join(cells) + " |", flush=True)
    print()


if __name__ == "__main__":
    path = Path(sys.argv[1])
    module_name, function_name, call_arguments = pickle.loads(path.read_bytes())
    path.write_bytes(pickle.dumps(getattr(__import__(module_name), function_name)(*call_arguments)))
