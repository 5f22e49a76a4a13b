"""The default run on public grouped studies: its time against scikit-learn, and against a git revision of unfool.

All are whole programs on two cores. scikit-learn is handed unfool's first feature set ready-made, splits once and gives
the score alone. With --scores, unfool's score on every study is set beside the field's standard method.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import ROOT, table

import numpy as np
from studies import SMALL, STUDIES, Study

TIMED = SMALL | {
    "watch, 4 s windows": Study("watch/manifest.csv", {"rate": 50, "window": 4}, np.nan),
    "myo, 0.25 s windows": Study("myo/manifest.csv", {"rate": 200, "window": 0.25}, np.nan),
}


def stock_search(path):
    from joblib import parallel_config
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.impute import SimpleImputer
    from sklearn.model_selection import GridSearchCV, PredefinedSplit, StratifiedGroupKFold, cross_val_predict
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    X, y, subjects, fold = np.load(path).values()
    grid = [
        {"model": [LinearDiscriminantAnalysis()]},
        {"model": [SVC(class_weight="balanced")], "model__C": [0.1, 1, 10, 100], "model__gamma": ["scale", 0.001]},
        {"model": [RandomForestClassifier(class_weight="balanced", random_state=0)]},
        {"model": [KNeighborsClassifier()], "model__n_neighbors": [1, 3, 5, 9]},
    ]
    pipeline = Pipeline([("fill", SimpleImputer()), ("scale", StandardScaler()), ("model", SVC())])
    search = GridSearchCV(pipeline, grid, scoring="balanced_accuracy", cv=StratifiedGroupKFold(5))
    # Processes that are children of this one, so that their CPU time counts.
    with parallel_config("multiprocessing"):
        predicted = cross_val_predict(search, X, y, cv=PredefinedSplit(fold), params={"groups": subjects}, n_jobs=2)
    np.save(path.with_name("predicted.npy"), predicted)


def seconds(*words, source=ROOT / "src"):
    """Wall and CPU seconds of a Python program."""
    start, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    environment = os.environ | {"PYTHONPATH": str(source)}
    subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True, env=environment)
    return time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu


def timed_study(study, folder, earlier):
    """Each program's wall seconds, CPU seconds and score. They take turns, and the best of up to three counts."""
    import unfool
    from unfool.evaluation import metrics
    from unfool.evaluation.candidates import feature_sets

    plain = unfool.evaluate(study.read(), "constant", permutations=0)
    design, X = plain.design, feature_sets(plain.data, "auto")[0](plain.data)
    np.savez(folder / "features.npz", X, design.labels, design.subject, plain.fold)

    def ours(source):
        out = Path(tempfile.mkdtemp(dir=folder))
        spent = seconds("-m", "unfool.cli", "evaluate", *study.words(), "--jobs", 2, "--out", out, source=source)
        return *spent, json.loads((out / "results.json").read_text())["score"]

    def peer():
        if len(X) > 5000:  # Its support vector machines would take many minutes.
            return np.nan, np.nan, np.nan
        spent = seconds(__file__, "--peer", folder / "features.npz")
        return *spent, metrics.score(design, metrics.block_recalls(design, np.load(folder / "predicted.npy")))

    runs = {lambda: ours(ROOT / "src"): [], lambda: ours(earlier): [], peer: []}
    for _ in range(3):
        for program, found in runs.items():
            found += [program()] if not found or found[0][0] < 60 else []
    return [np.min(found, axis=0).tolist() for found in runs.values()]


def times(revision, names):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        archive = subprocess.check_output(["git", "archive", revision, "src"], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        subprocess.run([sys.executable, "-m", "compileall", "-q", folder, ROOT / "src"], check=True)
        lines = ([name, *np.ravel(timed_study(TIMED[name], folder, folder / "src")).tolist()] for name in names)
        programs = "unfool", revision, "scikit-learn"
        table(["Data", *(f"{one}: {what}" for one in programs for what in ("s", "CPU s", "score"))], lines)


def scores(n_seeds):
    import unfool

    for aside in (False, True):
        lines = []
        for name, study in STUDIES.items():
            if study.is_set_aside == aside:
                data, asking = study.read(), study.asking
                found = [unfool.evaluate(data, permutations=0, seed=seed, **asking).score for seed in range(n_seeds)]
                lines.append([name, np.mean(found), np.std(found, ddof=1), study.standard])
        lines.append(["mean", *np.mean([line[1:] for line in lines], axis=0)])
        headings = ["Set aside" if aside else "Had a say", f"Mean of {n_seeds} seeds", "Standard deviation", "Standard"]
        table(headings, [[name, *(f"{one:.3f}" for one in figures)] for name, *figures in lines])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(TIMED), help="the studies to time")
    parser.add_argument("--against", default="bcc9833", help="a git revision; by default the first release")
    parser.add_argument("--scores", type=int, nargs="?", const=5, metavar="SEEDS")
    parser.add_argument("--peer", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer:
        stock_search(options.peer)
    else:
        scores(options.scores) if options.scores else times(options.against, options.names)
